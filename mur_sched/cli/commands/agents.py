"""Making, changing and listing agents."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mur_sched.actions.agent import Agent
from mur_sched.actions.owner import agents
from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.render.output import show, style
from mur_sched.cli.render.records import entry_table
from mur_sched.cli.render.tables import table
from mur_sched.commands import Command
from mur_sched.errors import SchedError
from mur_sched.model.text import one_line, plural

if TYPE_CHECKING:
    from mur_sched.actions.owner.mur_import import Imported

Runner = Annotated[str | None, typer.Option(metavar="PRESET", help="claude, codex, gemini or llm.")]
RunnerCommand = Annotated[
    str | None, typer.Option(metavar="CMD", help="Any command that reads a prompt and prints a reply.")
]
AcpCommand = Annotated[
    str | None,
    typer.Option(metavar="CMD", help="An agent that speaks the Agent Client Protocol, such as 'gemini --acp'."),
]
Zone = Annotated[
    str | None,
    typer.Option(
        metavar="ZONE", help="For entries that name none; else the machine's.", autocompletion=completion.zones
    ),
]


Holidays = Annotated[
    str | None,
    typer.Option(metavar="COUNTRY", help="Whose public holidays `workdays` leaves out, such as TW or DE-BY."),
]


def create(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name for the new agent.")],
    runner: Runner = None,
    command: RunnerCommand = None,
    acp: AcpCommand = None,
    tz: Zone = None,
    holidays: Holidays = None,
    template: Annotated[
        str | None, typer.Option(metavar="PROFILE", help="A profile to copy, or the name of an example.")
    ] = None,
    json: o.Json = False,
) -> None:
    """Make an agent. Without a runner it delivers reminders and runs scripts, with no model at all.

    `mur-sched agent create mur --runner claude --tz Asia/Taipei`
    """
    view = agents.create(
        o.home(ctx), name, runner=runner, command=command, acp=acp, tz=tz, holidays=holidays, template=template
    )
    show(view, json, _created)


def update(
    ctx: typer.Context,
    agent: o.AgentName,
    runner: Runner = None,
    command: RunnerCommand = None,
    acp: AcpCommand = None,
    tz: Zone = None,
    holidays: Holidays = None,
    json: o.Json = False,
) -> None:
    """Change an agent's runner, zone or holidays. Entries that name their own keep them.

    `mur-sched agent update --tz Asia/Tokyo`

    `mur-sched agent update --runner claude`
    """
    view = agents.update(o.home(ctx), agent, runner=runner, command=command, acp=acp, tz=tz, holidays=holidays)
    show(view, json, _updated)


def list_agents(ctx: typer.Context, json: o.Json = False) -> None:
    """List agents."""
    show(agents.describe_all(o.home(ctx)), json, _agent_table)


def import_agents(
    ctx: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="mur's home, such as ~/.mur.")],
    json: o.Json = False,
) -> None:
    """Copy the agents of a mur home. Nothing is changed there."""
    from mur_sched.actions.owner import mur_import

    imported = mur_import.import_agents(o.home(ctx), path)
    show(imported, json, _import_report)
    if not any(each.copied for each in imported):
        raise SchedError("No agent was imported.")


def touch(
    ctx: typer.Context,
    agent: o.AgentName,
    source: Annotated[str | None, typer.Option(metavar="ID", help="What happened, for `cancel_on`.")] = None,
) -> None:
    """Report activity: idle triggers start again, and entries that wait for it with `cancel_on` end."""
    Agent(o.home(ctx), agent).touch(source)


def _created(view: agents.AgentView) -> Iterator[str]:
    yield f"Created {agent_line(view)}."
    yield f"  {one_line(view.profile)}"
    if view.entries:
        yield f"It has the template's {plural(view.entries, 'entry')}: see `mur-sched list {view.name}`."
    yield from map(one_line, view.problems)


def _updated(view: agents.UpdatedAgent) -> Iterator[str]:
    yield f"Updated {agent_line(view)}."
    yield from map(one_line, view.problems)
    if view.moved:
        yield from ("", f"Moved to {view.timezone} time:", *entry_table(view.moved))
    if view.stayed:
        yield from ("", "Stayed as they were:", *entry_table(view.stayed))
        yield f"To make one follow the agent's zone: {Command.UPDATE.step(view.name, 'ENTRY', '--tz', 'local')}"


def agent_line(view: agents.AgentView) -> str:
    work = f"turns run by {one_line(view.runner, 40)}" if view.runner else "no runner, so reminders and scripts only"
    holidays = f", with the holidays of {view.holidays}" if view.holidays else ""
    return f"{view.name}, in {view.timezone or 'an unknown zone'}{holidays}; {work}"


def _agent_table(views: list[agents.AgentView]) -> list[str]:
    rows = [
        [
            view.name,
            view.timezone or "-",
            view.entries,
            view.proposals,
            view.unread,
            "alive" if view.runtime_alive else "-",
            view.runner or "-",
        ]
        for view in views
    ]
    notes = [[style(f"! {one_line(problem)}", "red") for problem in view.problems] for view in views]
    headers = ["NAME", "ZONE", "ENTRIES", "PROPOSALS", "UNREAD", "RUNTIME", "RUNNER"]
    return (
        table(headers, rows, flexible="RUNNER", notes=notes)
        if rows
        else ["No agents. Make one with `mur-sched agent create NAME`."]
    )


def _import_report(imported: "list[Imported]") -> Iterator[str]:
    for each in imported:
        counts = f"{plural(each.entries, 'entry')}, {plural(each.proposals, 'proposal')}"
        yield f"Imported {each.name}: {counts}." if each.copied else f"Skipped {one_line(each.name)}."
        yield from (f"  - {one_line(step)}" for step in each.todo)
