"""What `mur-sched` shows with no command: what waits for the owner, and what is next."""

from collections.abc import Iterator

import typer
from msgspec import Struct

from mur_sched.actions.reader import Reader, visible_agents
from mur_sched.actions.views import EntryView
from mur_sched.cli import options as o
from mur_sched.cli.all_agents import for_each_agent
from mur_sched.cli.render.layout import wrapped
from mur_sched.cli.render.output import say, style
from mur_sched.cli.render.progress import progress_line
from mur_sched.model.progress import State
from mur_sched.model.text import one_line, plural
from mur_sched.model.time_text import format_day_and_time, format_end_of_pause, format_relative
from mur_sched.model.times import DAY

_MOST_SHOWN = 5
_RECENT_ITEMS = 50
_LONGEST_TEXT = 60


class _Overview(Struct):
    """Of one agent. Each text is a line."""

    requests: list[str]
    open_reminders: list[str]
    coming: list[tuple[float, str]]
    troubles: list[str]
    pauses: list[str]
    unread: int


def overview(ctx: typer.Context) -> None:
    names = visible_agents(o.home(ctx))
    if not names:
        say(ctx.get_help())
        raise typer.Exit(2)
    progress_line.show_if_slow()
    ctx.call_on_close(progress_line.erase)
    overviews = for_each_agent(ctx, None, lambda agent_reader: [_read(agent_reader, is_one_of_many=len(names) > 1)])
    say(*wrapped(_lines(overviews), hang=4))


def _read(reader: Reader, *, is_one_of_many: bool) -> _Overview:
    settings = reader.profile().settings
    now, zone = reader.home.now(), settings.zone
    whose = f"{reader.name}: " if is_one_of_many else ""
    entries = [*reader.entries(), *reader.entries("idle_triggers")] if _has_idle_triggers(reader) else reader.entries()
    items = reader.inbox(limit=_RECENT_ITEMS)

    def text_of(view: EntryView) -> str:
        return whose + one_line(view.summary, _LONGEST_TEXT)

    requests = [
        f"{whose}may it use {each.tool}? {one_line(each.detail, _LONGEST_TEXT)}" for each in reader.permissions()
    ]
    for proposal in reader.proposals():
        asked = proposal.adjustment or f"{proposal.trigger}  →  {proposal.summary}"
        flag = style("  (not what you said)", "red") if proposal.mismatches else ""
        requests.append(whose + one_line(asked, 2 * _LONGEST_TEXT) + flag)
    open_reminders = [
        f"{item.id}  {whose}{one_line(item.text, _LONGEST_TEXT)} ({format_relative(item.at.timestamp(), now)})"
        for item in reversed(items)
        if "done" in item.choices and now - item.at.timestamp() < DAY
    ]
    slots = [(view.next.timestamp(), view) for view in entries if view.next]
    soonest = sorted(slots, key=lambda slot: slot[0])[:_MOST_SHOWN]
    coming = [(slot, f"{format_day_and_time(slot, zone, now)}  {text_of(view)}") for slot, view in soonest]
    troubles = [
        f"{text_of(view)} is {view.state}" for view in entries if view.state in (State.INVALID, State.SUSPENDED)
    ]
    pauses = []
    if settings.is_paused(now):
        end = settings.paused_until if settings.enabled else None
        pauses.append(
            f"{reader.name} is paused {format_end_of_pause(end, zone, now) if end else 'until you resume it'}"
        )
    if not reader.folder.runtime_is_alive():
        troubles.append(f"{whose}no runtime is alive, so nothing fires")
    with reader.folder.database.read() as queries:
        return _Overview(requests, open_reminders, coming, troubles, pauses, queries.unread_count())


def _has_idle_triggers(reader: Reader) -> bool:
    return any(written.section == "idle_triggers" for written in reader.profile().written_entries)


def _lines(overviews: list[_Overview]) -> Iterator[str]:
    coming = [line for _, line in sorted(slot for each in overviews for slot in each.coming)][:_MOST_SHOWN]
    yield from _section("Needs attention", "status", [line for each in overviews for line in each.troubles])
    yield from _section("Paused", "resume", [line for each in overviews for line in each.pauses])
    yield from _section("Waiting for your answer", "review", [line for each in overviews for line in each.requests])
    yield from _section("Not marked done", "done", [line for each in overviews for line in each.open_reminders])
    yield from _section("Next", "next", coming) if coming else ["Nothing is scheduled. See `mur-sched add --help`.", ""]
    unread = sum(each.unread for each in overviews)
    if unread:
        yield f"The inbox has {plural(unread, 'unread item')}: mur-sched inbox"
    yield style("All commands: mur-sched --help", dim=True)


def _section(heading: str, command: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield f"{style(heading, bold=True)}  {style(f'(mur-sched {command})', dim=True)}"
        yield from (f"  {line}" for line in lines[:_MOST_SHOWN])
        yield from [f"  and {len(lines) - _MOST_SHOWN:,} more", ""] if len(lines) > _MOST_SHOWN else [""]
