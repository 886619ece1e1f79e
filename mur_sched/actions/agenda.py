"""The occurrences to come, in time order, and what has become of one that was shown."""

import heapq
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Literal

from msgspec import Struct

from mur_sched.actions.firings import scheduled
from mur_sched.actions.listing import CachedReader, ListPage, PagedQueries, Paging
from mur_sched.actions.owner.removed_entries import restorable
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.week import first_day_shown
from mur_sched.model.describe import schedule_words
from mur_sched.model.exceptions import moves_in
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import end_of_day, local, start_of_day, to_datetime

DAYS_LISTED = 7
_MOST_LISTED_A_DAY = 6  # of one entry. Past that, the day has one row for it, with a count.


class Occurrence(Struct, kw_only=True):
    agent: str
    entry: str
    at: datetime
    title: str
    kind: str
    schedule: str  # in plain words
    zone: str  # of those words
    is_last: bool  # so it cannot be skipped, but its entry can be removed
    times_that_day: int = 1  # more than one if it stands for all of its entry's firings that day


class Agenda(Struct):
    first_day: date
    page: ListPage[Occurrence]


class OccurrenceStatus(Struct, kw_only=True):
    agent: str
    entry: str
    at: datetime
    state: Literal["coming", "skipped", "moved", "removed", "gone"]
    moved_to: datetime | None = None
    skipped_slot: datetime | None = None  # what `skip` takes to undo it. A one-off is moved back instead.


class _Row(Struct, frozen=True):
    timeline: Timeline
    slot: int
    count: int


def agenda(queries: PagedQueries, agent: str | None, paging: Paging, zone: str, day: date | None = None) -> Agenda:
    """Seven days from `day`, which are told apart in `zone`. The page's `total` says only whether more follow."""
    now = queries.home.now()
    first_day = first_day_shown(day, now, zone)
    start = max(start_of_day(first_day, zone) - 1, now)
    end = end_of_day(first_day + timedelta(DAYS_LISTED - 1), zone)

    def find(reader: CachedReader) -> tuple[list[tuple[float, _Row]], int]:
        with reader.snapshot() as snapshot:
            timelines = scheduled(snapshot, snapshot.now)
        in_order = heapq.merge(*(_rows(each, start, end, zone) for each in timelines), key=lambda row: row.slot)
        ranked: list[tuple[float, _Row]] = [(-row.slot, row) for row in islice(in_order, paging.end + 1)]
        return ranked, len(ranked)

    def load(reader: CachedReader, rows: list[_Row]) -> list[Occurrence]:
        return [_occurrence(reader.name, row, zone, now) for row in rows]

    return Agenda(first_day, queries.page(agent, paging, find, load))


def occurrences_of(snapshot: AgentSnapshot, entry_id: str, count: int, zone: str) -> list[Occurrence]:
    """One entry's next ones."""
    timeline = next((each for each in scheduled(snapshot, snapshot.now) if each.entry.id == entry_id), None)
    if timeline is None:
        return []
    slots = islice(timeline.upcoming(snapshot.now), count)
    return [_occurrence(snapshot.agent, _Row(timeline, slot, 1), zone, snapshot.now) for slot in slots]


def occurrence_status(snapshot: AgentSnapshot, entry_id: str, instant: int) -> OccurrenceStatus:
    zone = snapshot.profile.zone_of(entry_id)
    status = OccurrenceStatus(agent=snapshot.agent, entry=entry_id, at=to_datetime(instant, zone), state="gone")
    written = snapshot.written_entries.get(entry_id)
    timeline = snapshot.timeline(written) if written else None
    if written is None or timeline is None:
        if entry_id in restorable(snapshot):
            status.state = "removed"
        return status
    if instant <= snapshot.now:
        return status

    slot = instant - timeline.entry.delay
    skip = next((span for span in written.values.get("skip", ()) if slot in span), None)
    if skip:
        target = moves_in(written.values).get(skip)
        status.state = "moved" if target else "skipped"
        status.moved_to = to_datetime(target + timeline.entry.delay, zone) if target else None
        status.skipped_slot = to_datetime(slot, zone)
    elif timeline.next(instant - 1) == instant:
        status.state = "coming"
    elif "at" in written.values:
        status.state = "moved"
        status.moved_to = to_datetime(written.values["at"] + timeline.entry.delay, zone)
    return status


def _rows(timeline: Timeline, start: float, end: int, zone: str) -> Iterator[_Row]:
    slots = timeline.upcoming(start)
    slot = next(slots, None)
    while slot is not None and slot <= end:
        day_ends = max(end_of_day(local(slot, zone).date(), zone), slot)
        of_the_day: list[int] = []
        while slot is not None and slot <= day_ends and len(of_the_day) <= _MOST_LISTED_A_DAY:
            of_the_day.append(slot)
            slot = next(slots, None)
        if len(of_the_day) <= _MOST_LISTED_A_DAY:
            yield from (_Row(timeline, each, 1) for each in of_the_day)
        else:
            first = of_the_day[0]
            yield _Row(timeline, first, timeline.count(day_ends) - timeline.count(first - 1))
            slots = timeline.upcoming(day_ends)
            slot = next(slots, None)


def _occurrence(agent: str, row: _Row, zone: str, now: float) -> Occurrence:
    entry = row.timeline.entry
    return Occurrence(
        agent=agent,
        entry=entry.id,
        at=to_datetime(row.slot, zone),
        title=entry.label,
        kind=entry.work.kind,
        schedule=schedule_words(row.timeline, now),
        zone=entry.zone,
        is_last=row.timeline.next(now) == row.slot and row.timeline.next(row.slot) is None,
        times_that_day=row.count,
    )
