"""Firings to come, from the same timelines that fire."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise, takewhile
from math import inf

from msgspec.structs import replace

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Firing
from mur_sched.errors import FieldsError, SchedError, reading_field
from mur_sched.model.field_types import to_raw
from mur_sched.model.instants import BareDate, parse_instant
from mur_sched.model.progress import State
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, END_OF_TIME, to_datetime

MAX_ROWS = 100_000
DEFAULT_COUNT = 5
# Spans to sample, each with how far off its rate can be. Days and weekdays come round again in 28 years.
_SAMPLES = ((32 * DAY, inf), (366 * DAY, 50), (28 * 366 * DAY, 1.2))


def forecast_window(start: object, until: object, zone: str, now: float) -> tuple[float, int | None]:
    """The two ends of a forecast, as they were typed."""

    def read(name: str, typed: object, bare_date: BareDate) -> int:
        with reading_field(name):
            return parse_instant(to_raw(typed), zone, now=now, bare_date=bare_date)

    first = now if start is None else read("from", start, "start")
    if start is not None and first != read("from", start, "end"):
        first -= 0.5  # a bare date takes in its own midnight
    last = None if until is None else read("until", until, "end")
    if last is not None and last < first:
        raise FieldsError({"until": "This is before the start of the forecast."})
    return first, last


def scheduled(snapshot: AgentSnapshot, start: float) -> list[Timeline]:
    """The timelines that fire after `start`. From a past instant, they show what the schedule said then."""
    return firing_after(timelines_of(snapshot), start, snapshot.now)


def timelines_of(snapshot: AgentSnapshot) -> list[Timeline]:
    """For showing: their entries have known secrets masked."""
    timelines = (
        snapshot.timeline(written) for written in snapshot.profile.written_entries if written.section == "schedule"
    )
    return [replace(timeline, entry=snapshot.mask.fields(timeline.entry)) for timeline in timelines if timeline]


def firing_after(timelines: Iterable[Timeline], start: float, now: float) -> list[Timeline]:
    if start >= now:
        return [timeline for timeline in timelines if timeline.is_armed]
    return [_as_of(timeline, start, now) for timeline in timelines if _is_shown_in_the_past(timeline)]


def _is_shown_in_the_past(timeline: Timeline) -> bool:
    progress = timeline.progress
    if not timeline.entry.enabled or progress.paused_by_agent or progress.unknown_reason:
        return False
    return progress.ended not in (State.CANCELLED, State.SUSPENDED)


def _as_of(timeline: Timeline, start: float, now: float) -> Timeline:
    entry = timeline.entry
    was_added_since = start < (entry.since or 0) <= now
    if was_added_since and entry.trigger.follows_the_calendar and not entry.bounds.max_runs:
        entry = replace(entry, since=None)
    return Timeline.of(entry, None, start)


def list_firings(
    owned: Sequence[tuple[str, Timeline]], start: float, until: int | None, count: int | None
) -> list[Firing]:
    """For timelines with their agents: `count` of each, or all up to `until`, in time order."""
    if count is not None and count < 1:
        raise FieldsError({"count": "Give 1 or more."})
    past_limit = MAX_ROWS + 1
    default_count = DEFAULT_COUNT if until is None else past_limit
    most = min(count or default_count, past_limit)
    end = END_OF_TIME if until is None else until
    if most * len(owned) > MAX_ROWS:  # too many are refused before any is made
        totals = accumulate(_count_rows(timeline, start, end, most) for _, timeline in owned)
        if any(total > MAX_ROWS for total in totals):
            raise SchedError(
                f"That forecast is past the limit of {MAX_ROWS:,} rows.", "Ask for fewer, or a shorter span."
            )
    found: list[Firing] = []
    for agent, timeline in owned:
        found += islice(_firings(agent, timeline, start, end), most)
    return sorted(found, key=lambda firing: firing.at.timestamp())


def _count_rows(timeline: Timeline, start: float, end: int, most: int) -> int:
    """How many rows it gives, `most` at most. A sample shows what is far past that, without a walk of centuries."""
    bounds, progress = timeline.entry.bounds, timeline.progress
    if not bounds.max_runs:  # then the slots before the start need no counting
        void_until = max(progress.void_until, int(start) - timeline.entry.delay)
        timeline = replace(timeline, progress=replace(progress, void_until=void_until))
    if timeline.entry.trigger.has_end:  # no sample tells when that comes
        return sum(1 for _ in takewhile(lambda slot: slot <= end, islice(timeline.upcoming(start), most)))
    start = (timeline.next(start) or end + 1) - 1  # a sample from before it begins would show nothing
    passed = timeline.count(start)
    slots_left = (bounds.max_runs or END_OF_TIME) - progress.slots_used - passed
    most = min(most, max(slots_left, 0))
    end = min(end, (bounds.not_after or END_OF_TIME) + timeline.entry.delay)
    for span, margin in _SAMPLES:
        found = timeline.count(min(start + span, end)) - passed
        if found >= most or end <= start + span:
            return min(found, most)
        estimate = found * (end - start) / span
        if timeline.entry.trigger.follows_the_calendar and estimate > margin * most:
            return most
    return min(timeline.count(end) - passed, most)


def _firings(agent: str, timeline: Timeline, start: float, end: int) -> Iterator[Firing]:
    entry = timeline.entry
    for slot, following in pairwise(chain(timeline.upcoming(start), [0])):
        if slot > end:
            return
        is_last = not following
        yield Firing(
            agent, entry.id, to_datetime(slot, entry.zone), entry.summary, entry.work.kind, entry.zone, is_last
        )
