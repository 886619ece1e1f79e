"""Commands that skip, move and pause, and leave an entry's series as it is."""

from collections.abc import Iterator
from typing import Annotated

import typer

from mur_sched.actions.owner import Owner
from mur_sched.actions.views import AdjustedEntry, EntryView
from mur_sched.cli import options as o
from mur_sched.cli.render.output import show
from mur_sched.cli.render.records import entry_line, entry_table
from mur_sched.commands import Command
from mur_sched.model.progress import State
from mur_sched.model.text import one_line
from mur_sched.model.time_text import format_end_of_pause
from mur_sched.model.times import is_duration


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
    """Move one occurrence of an entry. The series stays.

    `mur-sched move stand-up --from tomorrow --to 10:30`
    """
    owner = Owner(o.home(ctx), agent)
    show(owner.move(entry, to, source=source), json, lambda view: _after_adjustment(view, owner))


def pause(
    ctx: typer.Context,
    agent: o.AgentName,
    entry: o.AnyEntry = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Resume by itself then. A bare date means after that whole day.")
    ] = None,
    span: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="Resume by itself after this long, such as 2w.")
    ] = None,
    json: o.Json = False,
) -> None:
    """Pause an entry, or the whole agent.

    `mur-sched pause --until "the 14th"`

    `mur-sched pause stand-up --for 2w`
    """
    if until and is_duration(until):
        raise typer.BadParameter("--until takes a date or a time. Give a length of time to --for.")
    owner = Owner(o.home(ctx), agent)
    views = owner.pause(entry, until=until, span=span)
    show(views, json, lambda views: _after_pause_or_resume("Paused", owner, entry, views))


def resume(ctx: typer.Context, agent: o.AgentName, entry: o.AnyEntry = None, json: o.Json = False) -> None:
    """Resume a paused, suspended or cancelled entry, or the whole agent. Nothing is caught up."""
    owner = Owner(o.home(ctx), agent)
    resumption = owner.resume_if_needed(entry)
    if resumption.was_needed:
        show(resumption.entries, json, lambda views: _after_pause_or_resume("Resumed", owner, entry, views))
    else:
        show(resumption.entries, json, lambda views: _nothing_to_resume(owner, entry, views))


def _nothing_to_resume(owner: Owner, entry: str | None, views: list[EntryView]) -> Iterator[str]:
    if entry is not None:
        yield from entry_line("Not paused, so nothing was changed:", views[0], owner.home.now())
        return
    yield f"{owner.name} is not paused, so nothing was changed."
    paused = [view for view in views if view.state in (State.PAUSED, State.SUSPENDED)]
    if paused:
        yield from entry_table(paused)
        yield f"To resume one of these: {Command.RESUME.step(owner.name, 'ENTRY')}"


def _after_adjustment(view: AdjustedEntry, owner: Owner) -> Iterator[str]:
    yield f"{one_line(view.adjustment)}."
    yield from entry_line("Updated", view, owner.home.now())


def _after_pause_or_resume(verb: str, owner: Owner, entry: str | None, views: list[EntryView]) -> Iterator[str]:
    now = owner.home.now()
    if entry is not None:
        yield from entry_line(verb, views[0], now)
        return
    settings = owner.profile().settings
    until = f" {format_end_of_pause(settings.paused_until, settings.zone, now)}" if settings.paused_until else ""
    yield f"{verb} {owner.name}{until}."
    live = [view for view in views if view.state.is_live]
    yield from entry_table(live) if live else ()
