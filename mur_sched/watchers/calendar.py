"""`watch:calendar`: each event of an iCalendar file or address, once, a chosen time before it starts."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.errors import SchedError
from mur_sched.files import read_bytes
from mur_sched.model.time_text import format_day, format_day_and_time
from mur_sched.model.times import DAY, at_time_of_day, instant_at, local, seconds_after_midnight, wall_time
from mur_sched.model.times_of_day import format_time_of_day
from mur_sched.watchers.arguments import SKIP, calendar_address, is_path, origin
from mur_sched.watchers.calendar_cache import CalendarCache, Event
from mur_sched.watchers.environment import RunEnvironment
from mur_sched.watchers.main import main
from mur_sched.watchers.state import NewsItem, WatcherState, short_digest

_MAX_FILE_BYTES = 50 << 20
_LONGEST_LOOK_BACK = 7 * DAY
_FROM_A_COPY = "The calendar cannot be read now, so this is from its last copy"


class _Occurrence(Struct, frozen=True):
    start: int  # for an all-day event, the time that `--all-day` gives
    item: NewsItem


def poll(options: Namespace, state: WatcherState) -> None:
    run = RunEnvironment.read()
    source = options.calendar if is_path(options.calendar) else calendar_address(options.calendar, os.environ)
    # An event that began since the last good run is still told, so none is lost to downtime or a long interval.
    first = max(min(state.unread_since or run.watermark, run.watermark, run.started), run.started - _LONGEST_LOOK_BACK)
    last = run.started + options.before
    path = run.state_folder / "calendar.json"
    cache = CalendarCache.load(path, short_digest([source, run.zone]))
    if not cache.covers(first, last):
        state.validators.clear()
    failure = None
    try:
        with _content(source, state, options.timeout) as content:
            if content is not None:
                cache.update(path, content, _name_of(source), run.zone, first, last)
    except SchedError as error:
        failure = error
    occurrences = _occurrences(cache, options.all_day, run, first, last)
    _report(sorted(occurrences, key=lambda each: (each.start, each.item.text)), run.started, state)
    problems = [series.problem for series in cache.series.values() if series.problem]
    state.take("Events that cannot be read", [NewsItem(problem, problem) for problem in problems])
    if failure and not state.queue:
        raise failure
    # A failed run delivers nothing, and a meeting that is about to start cannot wait for the calendar to come back.
    state.unread_since = first if failure else None
    if failure and state.queue[-1][0] != _FROM_A_COPY:
        state.enqueue(_FROM_A_COPY, str(failure))


@contextmanager
def _content(source: str, state: WatcherState, timeout: int) -> Iterator[bytes | None]:
    """None if the server says that it has not changed."""
    if is_path(source):
        yield _file_content(source)
        return
    from mur_sched.watchers.http import Fetcher  # a file does not wait for httpx to load

    fetcher = Fetcher(source, state, timeout, {"Accept": "text/calendar, */*;q=0.1"}, {}, name=_name_of(source))
    with fetcher.changed(source) as page:
        yield page.body if page else None


def _file_content(path: str) -> bytes:
    try:
        return read_bytes(Path(os.path.expanduser(path)), _MAX_FILE_BYTES)
    except OSError as error:
        raise SchedError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise SchedError(f"Cannot read {path}. {error}") from None


def _name_of(source: str) -> str:
    """All of an address but its host is a secret."""
    return source if is_path(source) else f"The calendar at {origin(source).partition('://')[2]}"


def _occurrences(
    cache: CalendarCache, all_day: int | str, run: RunEnvironment, first: float, last: float
) -> Iterator[_Occurrence]:
    """Those that start from `first` to `last`."""
    for event in (event for series in cache.series.values() for event in series.events):
        if event.is_all_day and all_day == SKIP:
            continue
        for start, end in event.times:
            day = local(start, run.zone).date() if event.is_all_day else None
            counted_start = instant_at(at_time_of_day(day, int(all_day)), run.zone) if day else start
            if first <= counted_start <= last:
                # A moved event has another key, so it is reported for its new time. An edited one keeps its key.
                key = f"{event.uid or event.text} {day or start}"
                yield _Occurrence(counted_start, NewsItem(key, f"{_when(event, start, end, run)} | {event.text}"))


def _when(event: Event, start: int, end: int, run: RunEnvironment) -> str:
    if event.is_all_day:
        days = [format_day(instant, run.zone, run.started) for instant in (start, max(start, end - 1))]
        return f"{' to '.join(dict.fromkeys(days))}, all day"
    begins = format_day_and_time(start, run.zone, run.started)
    if end <= start:
        return begins
    if local(start, run.zone).date() != local(end, run.zone).date():
        return f"{begins} until {format_day_and_time(end, run.zone, run.started)}"
    return f"{begins} until {format_time_of_day(seconds_after_midnight(wall_time(end, run.zone)))}"


def _report(occurrences: list[_Occurrence], now: float, state: WatcherState) -> None:
    state.take("Coming up", [each.item for each in occurrences if each.start >= now])
    # These have keys of their own, so an event is still announced on time after a clock that was ahead is set right.
    late = [each.item for each in occurrences if each.start < now and not state.knows(each.item.key)]
    state.take("Began since the last check", [replace(item, key=f"late {item.key}") for item in late])


if __name__ == "__main__":
    main("calendar", poll)
