"""Seven days of firings, a row for each entry, with waiting proposals laid against them."""

from collections.abc import Collection, Iterator
from datetime import date, datetime, timedelta

from msgspec import Struct

from mur_sched.actions.clashes import HORIZON, ClashFinder
from mur_sched.actions.firings import scheduled
from mur_sched.actions.listing import CachedReader, ListPage, PagedQueries, Paging
from mur_sched.errors import FieldsError, SchedError
from mur_sched.model.describe import schedule_words
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import END_OF_TIME, MINUTE, end_of_day, local, start_of_day, to_datetime

_MARK_SPACING = 40 * MINUTE  # firings closer than this would be drawn on top of each other


class WeekRow(Struct, kw_only=True):
    agent: str
    id: str
    title: str
    kind: str
    trigger: str
    count: int  # all of its firings in the week
    marks: list[datetime]  # thinned, where they are dense
    near: bool = False  # it clashes with the proposal


class Week(Struct, kw_only=True):
    zone: str
    days: list[date]
    now: datetime
    proposed: list[WeekRow]
    scheduled: ListPage[WeekRow]


class _Span(Struct, frozen=True):
    """What is left of the week that is drawn."""

    zone: str
    now: float
    start: float
    end: int
    near: Collection[tuple[str, str]] = ()  # the entries that clash with the proposal, by agent and id

    def find(self, reader: CachedReader) -> tuple[list[tuple[float, Timeline]], int]:
        """The timelines that fire in it: those that clash, and then the soonest."""
        with reader.snapshot() as snapshot:
            timelines = scheduled(snapshot, max(self.start, snapshot.now))
        ranked: list[tuple[float, Timeline]] = []
        for timeline in timelines:
            slot = timeline.next(self.start)
            if slot and slot <= self.end:
                is_near = (reader.name, timeline.entry.id) in self.near
                ranked.append((-slot + (END_OF_TIME if is_near else 0), timeline))
        return sorted(ranked, key=lambda each: -each[0]), len(ranked)

    def row(self, agent: str, row_id: str, timeline: Timeline) -> WeekRow:
        entry = timeline.entry
        return WeekRow(
            agent=agent,
            id=row_id,
            title=entry.label,
            kind=entry.work.kind,
            trigger=schedule_words(timeline, self.now),
            count=timeline.count(self.end) - timeline.count(self.start),
            marks=[to_datetime(slot, self.zone) for slot in _thinned(timeline, self.start, self.end)],
            near=(agent, row_id) in self.near,
        )


def week(
    queries: PagedQueries,
    agent: str | None,
    paging: Paging,
    first_day: date | None = None,
    proposal: str | None = None,
    zone: str | None = None,
    finder: ClashFinder | None = None,
) -> Week:
    """What is still to fire. For one `proposal`, it is the week of its first firing, across all agents."""
    now = queries.home.now()
    zone = zone or queries.zone()
    today = local(now, zone).date()
    proposed = _proposed(queries.readers(agent), proposal)
    if first_day is None and proposal and proposed:
        _, _, timeline = proposed[0]
        first = local(min(timeline.next(now) or now, now + HORIZON), zone).date()
        first_day = first - timedelta(3) if (first - today).days >= 7 else today
    first_day = first_day_shown(first_day, now, zone)
    begins = start_of_day(first_day, zone) - 1
    ends = end_of_day(first_day + timedelta(6), zone)
    near = set()
    if agent and proposal:
        clashes = (finder or ClashFinder(queries.readers(), now)).of_proposal(agent, proposal)
        near = {(clash.agent, clash.id) for clash in clashes.found if not clash.is_proposal}
    span = _Span(zone, now, max(begins, now), ends, near)
    rows = [span.row(*each) for each in proposed]

    def load(reader: CachedReader, timelines: list[Timeline]) -> list[WeekRow]:
        return [span.row(reader.name, each.entry.id, each) for each in timelines]

    return Week(
        zone=zone,
        days=[first_day + timedelta(n) for n in range(7)],
        now=to_datetime(now, zone),
        proposed=[each for each in rows if each.count or proposal],
        scheduled=queries.page(None if proposal else agent, paging, span.find, load),
    )


def first_day_shown(asked: date | None, now: float, zone: str) -> date:
    """Today at the earliest."""
    if asked and asked > local(now + HORIZON, zone).date():
        raise FieldsError({"day": f"{asked} is too far ahead. Choose a day within two years."})
    today = local(now, zone).date()
    return max(asked or today, today)


def _proposed(readers: list[CachedReader], only: str | None) -> list[tuple[str, str, Timeline]]:
    """Each with its agent and its own id, not that of an entry which it replaces."""
    found = []
    for reader in readers:
        try:
            with reader.snapshot() as snapshot:
                proposals = [snapshot.proposal(only)] if only else snapshot.proposals
        except SchedError:
            if only:
                raise
            continue  # the page of entries says why
        found += [
            (reader.name, each.id, timeline_from_now(snapshot.mask.fields(each.entry), snapshot.now))
            for each in proposals
            if each.entry
        ]
    return found


def _thinned(timeline: Timeline, after: float, end: int) -> Iterator[int]:
    slot = timeline.next(after)
    while slot and slot <= end:
        yield slot
        slot = timeline.next(slot + _MARK_SPACING - 1)
