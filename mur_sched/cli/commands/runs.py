"""Running by hand, and reading what happened."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from mur_sched.actions.owner import Owner, reader
from mur_sched.actions.permission_views import PermissionView
from mur_sched.actions.reader import Reader
from mur_sched.actions.views import DecisionView, RunView
from mur_sched.cli import options as o
from mur_sched.cli.render.layout import spinner
from mur_sched.cli.render.output import show, show_json_list, style
from mur_sched.cli.render.records import clock, run_card
from mur_sched.cli.render.tables import table
from mur_sched.errors import SchedError
from mur_sched.model.outcomes import without_reasoning
from mur_sched.model.records import Outcome
from mur_sched.model.text import escape_hidden, one_line
from mur_sched.model.usage import format_usd


def fire(
    ctx: typer.Context,
    agent: o.AgentName,
    entry: o.EntryReference,
    test: Annotated[bool, typer.Option("--test", help="Let the next run find the same news again.")] = False,
    json: o.Json = False,
) -> None:
    """Run an entry now, and wait for it. Its coming times stay as they are, and so does a pause.

    `mur-sched fire briefing --test`
    """
    owner = Owner(o.home(ctx), agent)
    run = _finished(owner, owner.request_firing(entry, test=test))
    show(run, json, run_card)
    if not run.succeeded:
        raise typer.Exit(1)


def send(
    ctx: typer.Context,
    agent: o.AgentName,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    conversation: Annotated[str, typer.Option(metavar="NAME", help="`main`, `fresh`, or an id.")] = "main",
    json: o.Json = False,
) -> None:
    """Give the agent a turn, and print its reply. This counts as activity."""
    owner = Owner(o.home(ctx), agent)
    _print_answer(_finished(owner, owner.request_turn(text, conversation=conversation)), json)


def reply(
    ctx: typer.Context,
    agent: o.AgentName,
    item: Annotated[int, typer.Argument(metavar="ITEM", min=1, max=2**62, help="The result's number in the inbox.")],
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    json: o.Json = False,
) -> None:
    """Give the agent a turn that goes on from one of its results. Its answer is printed, and delivered as that was.

    `mur-sched reply 12 "Yes, push it"`
    """
    owner = Owner(o.home(ctx), agent)
    _print_answer(_finished(owner, owner.request_reply(item, text)), json)


def _print_answer(run: RunView, json: bool) -> None:
    show(run, json, lambda run: [escape_hidden(without_reasoning(run.output))] if run.output else [], wrap=False)
    if not run.succeeded:
        raise SchedError(f"The turn's outcome is {run.outcome}: {run.error}")


def stop(ctx: typer.Context, agent: o.AgentName, entry: o.EntryReference, json: o.Json = False) -> None:
    """End the run that an entry has under way, with all of its processes."""
    owner = Owner(o.home(ctx), agent)
    show(_finished(owner, owner.request_stop(entry)), json, run_card)


def runs(
    ctx: typer.Context,
    agent: o.AgentName,
    entry: o.AnyEntry = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Such as yesterday, 'last tuesday', 7d or a date.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="Likewise. A day counts whole.")] = None,
    limit: o.Limit = None,
    json: o.Json = False,
) -> None:
    """List what fired, newest first: the last 50, or with --json all of it.

    `mur-sched runs --since "last tuesday" --until "last tuesday"`
    """
    agent_reader = reader(o.home(ctx), agent)
    if json:
        show_json_list(agent_reader.pages_of_runs(entry, limit=limit, since=since, until=until))
    else:
        found = agent_reader.runs(entry, limit=limit or o.SHORT_LIST + 1, since=since, until=until)
        views = found[: limit or o.SHORT_LIST]
        show(views, json, lambda views: [*_run_table(views, agent_reader), *_note_of_older(len(views), len(found))])


def log(ctx: typer.Context, agent: o.AgentName, limit: o.Limit = None, json: o.Json = False) -> None:
    """List what was proposed, decided and edited, oldest first: the last 50, or with --json all of it."""
    agent_reader = reader(o.home(ctx), agent)
    found = agent_reader.decisions(limit=limit or (None if json else o.SHORT_LIST + 1))
    views = found if limit or json else found[-o.SHORT_LIST :]
    show(views, json, lambda views: [*_decision_table(views), *_note_of_older(len(views), len(found))])


def _note_of_older(shown: int, found: int) -> list[str]:
    """So that a list which is cut short is not taken for all that happened."""
    return [style(f"These are the last {shown}. For older ones, use --limit N.", dim=True)] if found > shown else []


def _finished(owner: Owner, run_id: str) -> RunView:
    """Whoever waits for it is told when it waits for them."""
    import asyncio

    from mur_sched.cli.daemon import run_async
    from mur_sched.runtime.manual import run_and_wait, tell_of_requests

    async def wait() -> RunView:
        telling = asyncio.create_task(tell_of_requests(owner, run_id, _show_request))
        try:
            return await run_and_wait(owner, run_id)
        finally:
            telling.cancel()

    with spinner("Running"):
        return run_async(wait())


def _show_request(view: PermissionView) -> None:
    from mur_sched.cli.commands.permissions import permission_listing

    print("The turn waits for your answer, on the phone or in another terminal:", file=sys.stderr)
    print(*permission_listing([view]), sep="\n", file=sys.stderr, flush=True)


def _run_table(views: list[RunView], agent_reader: Reader) -> list[str]:
    names = {}
    with suppress(SchedError):  # history can be read beside a broken profile
        names = {written.id: written.values.get("name") for written in agent_reader.profile().written_entries}
    rows = [
        [
            *(clock(run.due), names.get(run.entry or "") or run.entry or "-", run.outcome or run.phase, _remarks(run)),
            ", ".join(f"{each.channel} {each.state}" for each in run.deliveries) or "-",
            run.error or run.output,
        ]
        for run in views
    ]
    headers = ["DUE", "ENTRY", "OUTCOME", "NOTE", "DELIVERY", "OUTPUT"]
    return table(headers, rows, flexible="OUTPUT", optional=("DELIVERY",)) if rows else ["There are no such runs."]


def _remarks(run: RunView) -> str:
    remarks = []
    if run.late and run.outcome != Outcome.MISSED:
        remarks.append("late")
    if run.attempts > 1:
        remarks.append(f"{run.attempts} attempts")
    if run.slots > 1:
        remarks.append(f"{run.slots:,} times")
    if run.cause != "slot":
        remarks.append({"hand": "by hand", "agent": "from an agent"}.get(run.cause, run.cause))
    if run.waits_for_permission:
        remarks.append("waits for permission")
    if run.usage.cost_usd is not None:
        remarks.append(format_usd(run.usage.cost_usd))
    if run.answer and run.answered_at:
        day = "" if run.answered_at.date() == run.due.date() else f"{run.answered_at:%Y-%m-%d} "
        remarks.append(f"{run.answer} {day}{run.answered_at:%H:%M}")
    elif run.is_reminder:
        remarks.append("not answered")
    return ", ".join(remarks) or "-"


def _by(decision: DecisionView) -> str:
    return f"{decision.by} ({decision.via})" if decision.via not in (None, "terminal") else decision.by


def _decision_table(views: list[DecisionView]) -> list[str]:
    rows = [[clock(each.at), each.decision, each.id or "-", _by(each), each.summary] for each in views]
    notes = [[f"↳ {one_line(each.reason)}"] if each.reason else [] for each in views]
    headers = ["AT", "DECISION", "ID", "BY", "WHAT"]
    return table(headers, rows, flexible="WHAT", optional=("BY",), notes=notes) if rows else ["Nothing yet."]
