"""Commands that skip, move and pause, and leave an entry's series as it is."""

from collections.abc import Iterator
from typing import Annotated

import typer

from mur_sched.actions.owner import Owner
from mur_sched.actions.views import AdjustedEntry, EntryView
from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.render.output import show
from mur_sched.cli.render.records import entry_line, entry_table
from mur_sched.commands import Command
from mur_sched.model.progress import State
from mur_sched.model.text import one_line
from mur_sched.model.time_text import format_end_of_pause
from mur_sched.model.times import is_duration

_MOST_IN_A_COMMAND = 30


def skip(
    ctx: typer.Context,
    agent: o.AgentName,
    entry: o.EntryReference,
    when: Annotated[
        list[str] | None, typer.Argument(metavar="[WHEN]", help="A date, a time or a range. Default: the next one.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back that skip, or else the last one.")] = False,
    json: o.Json = False,
) -> None:
    """Skip an entry's next occurrence, or those of a date or a range. The series stays.

    `mur-sched skip stand-up monday`

    `mur-sched skip stand-up 2027-01-04..2027-01-14`
    """
    owner = Owner(o.home(ctx), agent)
    view = owner.skip(entry, " ".join(when) if when else None, undo=undo)
    show(view, json, lambda view: _after_adjustment(view, owner))


def move(
    ctx: typer.Context,
    agent: o.AgentName,
    entry: o.EntryReference,
    to: Annotated[
        str, typer.Option(metavar="TIME", help="A time of day alone stays on its day. A date alone keeps its time.")
    ],
    source: Annotated[
        str | None, typer.Option("--from", metavar="WHEN", help="The occurrence's date or time. Default: the next one.")
    ] = None,
    json: o.Json = False,
) -> None:
    """Move one occurrence of an entry. The series stays, and `skip ENTRY --undo` takes the move back.

    `mur-sched move stand-up --from tomorrow --to 10:30`
    """
    owner = Owner(o.home(ctx), agent)
    show(owner.move(entry, to, source=source), json, lambda view: _after_adjustment(view, owner))


def pause(
    ctx: typer.Context,
    agent: o.AgentName,
    entries: o.AnyEntries = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Resume by itself then. A bare date means after that whole day.")
    ] = None,
    span: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="Resume by itself after this long, such as 2w.")
    ] = None,
    going_on: Annotated[
        list[str] | None,
        typer.Option(
            "--except",
            metavar="ENTRY",
            help="Pause every entry but this one. Can be repeated.",
            autocompletion=completion.entries,
        ),
    ] = None,
    json: o.Json = False,
) -> None:
    """Pause entries, or the whole agent.

    `mur-sched pause --until "the 14th"`

    `mur-sched pause stand-up --for 2w`

    `mur-sched pause --for 10d --except pills`
    """
    if until and is_duration(until):
        raise typer.BadParameter("--until takes a date or a time. Give a length of time to --for.")
    if entries and going_on:
        raise typer.BadParameter("Name the entries to pause, or else give each one that goes on its own --except.")
    owner = Owner(o.home(ctx), agent)
    if going_on:
        views = owner.pause_all_except(going_on, until=until, span=span)
        show(views, json, lambda views: [*_paused_entries(owner, views), _how_to_resume(owner, views)])
    elif entries:
        views = owner.pause_entries(entries, until=until, span=span)
        show(views, json, lambda views: _paused_entries(owner, views))
    else:
        show(owner.pause(until=until, span=span), json, lambda views: _changed_agent("Paused", owner, views))


def resume(ctx: typer.Context, agent: o.AgentName, entries: o.AnyEntries = None, json: o.Json = False) -> None:
    """Resume paused, suspended or cancelled entries, or the whole agent. Nothing is caught up."""
    owner = Owner(o.home(ctx), agent)
    resumption = owner.resume_if_needed(entries or ())
    if entries:
        show(resumption.entries, json, lambda views: _resumed_entries(owner, views, resumption.resumed_ids))
    elif resumption.was_needed:
        show(resumption.entries, json, lambda views: _changed_agent("Resumed", owner, views))
    else:
        show(resumption.entries, json, lambda views: _agent_not_paused(owner, views))


def _how_to_resume(owner: Owner, views: list[EntryView]) -> str:
    names = [view.id for view in views] if len(views) <= _MOST_IN_A_COMMAND else ["ENTRY"]
    return f"To resume these: {Command.RESUME.step(owner.name, *names)}"


def _agent_not_paused(owner: Owner, views: list[EntryView]) -> Iterator[str]:
    yield f"{owner.name} is not paused, so nothing was changed."
    paused = [view for view in views if view.state in (State.PAUSED, State.SUSPENDED)]
    if paused:
        yield from entry_table(paused)
        yield _how_to_resume(owner, paused)


def _after_adjustment(view: AdjustedEntry, owner: Owner) -> Iterator[str]:
    yield f"{one_line(view.adjustment)}."
    yield from entry_line("Updated", view, owner.home.now())


def _paused_entries(owner: Owner, views: list[EntryView]) -> Iterator[str]:
    for view in views:
        yield from entry_line("Paused", view, owner.home.now())


def _resumed_entries(owner: Owner, views: list[EntryView], resumed_ids: set[str]) -> Iterator[str]:
    for view in views:
        verb = "Resumed" if view.id in resumed_ids else "Not paused, so nothing was changed:"
        yield from entry_line(verb, view, owner.home.now())


def _changed_agent(verb: str, owner: Owner, views: list[EntryView]) -> Iterator[str]:
    now = owner.home.now()
    settings = owner.profile().settings
    until = f" {format_end_of_pause(settings.paused_until, settings.zone, now)}" if settings.paused_until else ""
    yield f"{verb} {owner.name}{until}."
    live = [view for view in views if view.state.is_live]
    yield from entry_table(live) if live else ()
