"""Seven days of firings, a lane for each entry, with waiting proposals laid against them."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from msgspec import Struct

from mur_sched.actions import forecasts
from mur_sched.actions.board import Board, Lookout, Page, Span
from mur_sched.model.errors import SchedError
from mur_sched.model.requests import starting
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import MINUTE, instant_at, local, stamp
from mur_sched.model.wording import trigger_text
from mur_sched.store.home import machine_zone

_GRAIN = 40 * MINUTE  # firings closer than this would be drawn on top of each other
_NEAR = 10 * MINUTE
_MOST_PROPOSALS = 8


class Lane(Struct, kw_only=True):
    agent: str
    id: str
    title: str
    kind: str
    trigger: str
    count: int  # all of its firings in the week
    marks: list[datetime]  # thinned, where they are dense
    near: bool = False  # it fires within ten minutes of one of the proposal's marks


class Week(Struct, kw_only=True):
    zone: str
    days: list[date]
    now: datetime
    proposed: list[Lane]
    scheduled: Page[Lane]


def week(
    board: Board, agent: str | None, span: Span, first_day: date | None = None, proposal: str | None = None
) -> Week:
    """What is still to fire. For one `proposal`, it is the week of its first firing, across all agents."""
    now, zone = board.home.now(), _zone(board.lookouts(agent))
    today = local(now, zone).date()
    proposed = _proposed(board.lookouts(agent), proposal)
    if first_day is None and proposal and proposed:
        first = local(proposed[0][1].next(now) or now, zone).date()
        first_day = first - timedelta(3) if (first - today).days >= 7 else today
    first_day = min(max(first_day or today, today), date(9999, 12, 1))
    begins, ends = (instant_at(datetime.combine(first_day + timedelta(n), time()), zone) - 1 for n in (0, 7))
    start = max(begins, now)

    def lane(name: str, timeline: Timeline, against: list[datetime]) -> Lane:
        entry = timeline.entry
        return Lane(
            agent=name,
            id=entry.id,
            title=entry.name or entry.summary,
            kind=entry.work.kind,
            trigger=trigger_text(entry.trigger, entry.zone),
            count=timeline.count(ends) - timeline.count(start),
            marks=[stamp(slot, zone) for slot in _thinned(timeline, start, ends)],
            near=any(_fires_near(timeline, mark.timestamp(), now) for mark in against),
        )

    def find(side: Lookout) -> tuple[list[tuple[float, Timeline]], int]:
        with side.desk() as desk:
            timelines = forecasts.scheduled(desk, max(start, desk.now))
        ranked = [(-slot, each) for each in timelines if (slot := each.next(start)) and slot <= ends]
        return sorted(ranked, key=lambda each: -each[0]), len(ranked)

    lanes = [lane(name, timeline, []) for name, timeline, _ in proposed]
    for each, (_, _, proposal_id) in zip(lanes, proposed, strict=True):
        each.id = proposal_id  # not that of an entry which it replaces
    against = lanes[0].marks if proposal and lanes else []
    return Week(
        zone=zone,
        days=[first_day + timedelta(n) for n in range(7)],
        now=stamp(now, zone),
        proposed=[each for each in lanes if each.count or proposal],
        scheduled=board.page(
            None if proposal else agent,
            span,
            find,
            lambda side, found: [lane(side.name, each, against) for each in found],
        ),
    )


def _zone(sides: list[Lookout]) -> str:
    """That of the agents, if they share one."""
    zones = {side.readable_profile().settings.zone for side in sides}
    return zones.pop() if len(zones) == 1 else machine_zone()


def _proposed(sides: list[Lookout], only: str | None) -> list[tuple[str, Timeline, str]]:
    found = []
    for side in sides:
        try:
            with side.desk() as desk:
                proposals = [desk.proposal(only)] if only else desk.proposals[:_MOST_PROPOSALS]
        except SchedError:
            if only:
                raise
            continue  # the page of entries says why
        found += [(side.name, starting(each.entry, desk.now), each.id) for each in proposals if each.entry]
    return found[:_MOST_PROPOSALS]


def _thinned(timeline: Timeline, after: float, end: int) -> Iterator[int]:
    while (slot := timeline.next(after)) and slot <= end:
        yield slot
        after = slot + _GRAIN - 1


def _fires_near(timeline: Timeline, instant: float, now: float) -> bool:
    slot = timeline.next(max(instant - _NEAR - 1, now))
    return slot is not None and slot <= instant + _NEAR
