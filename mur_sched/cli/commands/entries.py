"""Commands that add, show and change entries."""

from collections.abc import Iterator
from typing import Annotated

import typer

from mur_sched.actions.owner import Owner, reader
from mur_sched.actions.owner.removed_entries import RestorableEntry
from mur_sched.actions.reader import Reader
from mur_sched.actions.views import EntryView
from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.all_agents import for_each_agent, shows_several_agents
from mur_sched.cli.field_flags import entry_fields, request, with_flags
from mur_sched.cli.render.output import show, warn
from mur_sched.cli.render.records import clock, entry_card, entry_line, entry_table, removal_lines, warn_if_no_runtime
from mur_sched.cli.render.tables import table
from mur_sched.commands import Command
from mur_sched.model.progress import State

_SIGNS_OF_A_TURN = {"kind", "runner", "script", "exec", "conversation", "clone_from"}


@with_flags(*entry_fields("clock"))
def add(
    ctx: typer.Context,
    agent: o.AgentName,
    cron_argument: o.CronArgument = None,
    message_argument: o.MessageArgument = None,
    id_: o.Id = None,
    clone_from: o.CloneFrom = None,
    json: o.Json = False,
) -> None:
    """Add an entry yourself. If the agent has a runner, the message goes to the model unless --kind is `reminder`.

    `mur-sched add "every weekday at 8:30" "Stand-up" --kind reminder`

    `mur-sched add "in 20 minutes" "Take the bread out" --kind reminder`

    `mur-sched add "0 7 * * 1-5" "Sum up my calendar" --kind turn`
    """
    owner = Owner(o.home(ctx), agent)
    asked = request(ctx)

    def added(view: EntryView) -> Iterator[str]:
        yield from entry_line("Added", view, owner.home.now())
        if view.kind == "turn" and not asked.keys() & _SIGNS_OF_A_TURN:
            step = Command.UPDATE.step(agent, view.id, "--kind", "reminder")
            yield f"To send the text as it is, with no model: {step}"
        if view.kind == "script" and "name" not in view.fields:
            step = Command.UPDATE.step(agent, view.id, "--name", "NAME")
            yield f"Its messages are headed by its command. To head them with a name: {step}"

    show(owner.add(asked), json, added)
    warn_if_no_runtime(owner.folder)


def list_entries(
    ctx: typer.Context,
    agent: o.AnyAgent = None,
    state: Annotated[State | None, typer.Option(help="Only entries in this state.")] = None,
    json: o.Json = False,
) -> None:
    """List entries, with their state and next firing.

    `mur-sched list --state active`
    """

    def read(agent_reader: Reader) -> list[EntryView]:
        profile = agent_reader.profile()
        for problem in profile.problems:
            warn(f"{agent_reader.folder.profile_path}: {agent_reader.masker(profile).known(problem)}")
        return agent_reader.entries(state=state)

    views = for_each_agent(ctx, agent, read)
    with_agent = shows_several_agents(ctx, agent)
    show(views, json, lambda views: entry_table(views, with_agent=with_agent) if views else ["No entries."])


def show_entry(ctx: typer.Context, agent: o.AgentName, entry: o.EntryReference, json: o.Json = False) -> None:
    """Show an entry, with all of its state."""
    show(reader(o.home(ctx), agent).entry(entry), json, entry_card)


@with_flags(*entry_fields())
def update(
    ctx: typer.Context,
    agent: o.AgentName,
    entry: o.EntryReference,
    unset: o.Unset = None,
    reset: Annotated[bool, typer.Option("--reset", help="Forget what it has seen and sent.")] = False,
    json: o.Json = False,
) -> None:
    """Change only the fields that you give. The entry keeps its id and history.

    `mur-sched update 0 --every "day at 7:00" --unset not_after`
    """
    owner = Owner(o.home(ctx), agent)
    view = owner.update(entry, request(ctx), unset=unset or (), reset=reset)
    show(view, json, lambda view: entry_line("Updated", view, owner.home.now()))


def remove(ctx: typer.Context, agent: o.AgentName, entry: o.EntryReference, json: o.Json = False) -> None:
    """Remove an entry. For 90 days, `restore` brings it back with its history."""
    show(Owner(o.home(ctx), agent).remove(entry), json, lambda view: removal_lines([view]))


def restore(
    ctx: typer.Context,
    agent: o.AgentName,
    entry: Annotated[
        str | None,
        typer.Argument(
            metavar="[ENTRY]",
            help="Its id or name. Without one, list what can be restored.",
            autocompletion=completion.removed_entries,
        ),
    ] = None,
    json: o.Json = False,
) -> None:
    """Bring back an entry that was removed in the last 90 days, with its history. Nothing is caught up.

    `mur-sched restore pills`
    """
    owner = Owner(o.home(ctx), agent)
    if entry is None:
        show(owner.restorable(), json, _restorable_table)
        return
    show(owner.restore(entry), json, lambda view: entry_line("Restored", view, owner.home.now()))
    warn_if_no_runtime(owner.folder)


def _restorable_table(views: list[RestorableEntry]) -> list[str]:
    if not views:
        return ["Nothing was removed in the last 90 days, so there is nothing to restore."]
    rows = [[view.id, clock(view.removed_at), view.title] for view in views]
    step = Command.RESTORE.step(views[0].agent, "ID")
    return [*table(["ID", "REMOVED", "ENTRY"], rows, flexible="ENTRY"), f"To bring one back: {step}"]


def prune(ctx: typer.Context, agent: o.AgentName, json: o.Json = False) -> None:
    """Remove the entries that are done, expired or cancelled."""
    pruned = Owner(o.home(ctx), agent).prune()
    show(pruned, json, lambda views: removal_lines(views) if views else ["Nothing to prune."])
