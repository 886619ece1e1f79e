"""An entry's slots, given its progress. Forecasts, states and firing all ask here, so they cannot disagree."""

from collections.abc import Iterator
from itertools import islice
from typing import ClassVar, Literal, cast

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.entry import Entry
from mur_sched.model.late_slots import LONGEST_LATE_LIMIT, ON_TIME, default_late_limit
from mur_sched.model.progress import EntryProgress, State, progress_for
from mur_sched.model.times import DAY, END_OF_TIME, HOUR, MINUTE
from mur_sched.model.triggers.base import ClockTrigger
from mur_sched.model.triggers.idle import Idle

_MANY_SLOTS_A_DAY = 6


class SlotRange(Struct, frozen=True, gc=False):
    """Consecutive slots, by their two ends."""

    first: int
    last: int
    count: int


class DueSlots(Struct, frozen=True, gc=False):
    """What becomes of the slots that have passed: the newest may run, and the rest are missed."""

    run: int | None = None
    missed: SlotRange | None = None


class Timeline(Struct, frozen=True, gc=False):
    """All times in and out are firing times, with the entry's stagger applied. Only the cursor is without it.

    There is a subclass for each family of triggers, and `make_timeline` chooses it.
    """

    cause: ClassVar[Literal["slot", "idle"]]  # of the runs that it starts

    entry: Entry
    progress: EntryProgress
    activity: float = 0  # when the owner was last there

    @staticmethod
    def of(entry: Entry, progress: EntryProgress | None, now: float, activity: float = 0) -> "Timeline":
        """On a copy of the progress that is brought in step with the entry as it is now written."""
        return make_timeline(entry, progress_for(entry, progress, now), activity)

    def state(self, now: float) -> State:
        if self.progress.ended:
            return self.progress.ended
        if now < (self.entry.paused_until or 0):
            return self.with_open_pause().state(now)
        if self.entry.is_bounded and self.next(now) is None:
            has_a_slot_to_run = self.is_armed and self.run_or_miss(now).run
            if not has_a_slot_to_run:
                return State.DONE if self.progress.has_run else State.EXPIRED
        return State.ACTIVE if self.is_armed else State.PAUSED

    @property
    def is_armed(self) -> bool:
        """Whether its slots fire: it has not ended, and is in no open pause. A pause with an end only has no slots."""
        progress = self.progress
        return self.entry.enabled and not (progress.paused_by_agent or progress.ended or progress.unknown_reason)

    def with_open_pause(self) -> "Timeline":
        """As if its pause had no end. That shows the slots inside the pause, which an early `resume` would give it."""
        return replace(self, entry=replace(self.entry, enabled=False, paused_until=None))

    def pending(self, now: float) -> int | None:
        """The first slot without an outcome, which may have passed."""
        raise NotImplementedError

    def upcoming(self, after: float) -> Iterator[int]:
        """The slots after an instant."""
        raise NotImplementedError

    def run_or_miss(self, now: float, expected_due: int | None = None) -> DueSlots:
        """Which slot runs now, and which are missed. `expected_due` is what `pending` said earlier."""
        raise NotImplementedError

    def late_limit(self, slot: int) -> float:
        """How late this slot may still run."""
        raise NotImplementedError

    def is_missed(self, slot: int, now: float) -> bool:
        """It is too late for this slot to run."""
        return now - slot > ON_TIME and now - slot > self.late_limit(slot)

    def next(self, now: float) -> int | None:
        """The first slot still to come."""
        return next(self.upcoming(now), None)

    # The rest is about slots that are known in advance. These answers are for a trigger that has none.

    def count(self, until: float) -> int:
        """How many slots without an outcome lie at or before an instant."""
        return 0

    def passed(self, until: float) -> SlotRange | None:
        """The slots that `count` counts."""
        return None

    def last(self, horizon: float) -> int | None:
        """The final slot, if the bounds bring one by `horizon`."""
        return None

    @property
    def is_one_off(self) -> bool:
        return False

    @property
    def fires_often(self) -> bool:
        """More often than hourly, and not merely a few times in a day."""
        return False

    def silenced_until(self, now: float) -> int | None:
        """After the clock was set back: until when the entry's slots count as dealt with, if that hides any."""
        return None

    @property
    def _end(self) -> int:
        return END_OF_TIME if self.entry.bounds.not_after is None else self.entry.bounds.not_after

    @property
    def _slots_left(self) -> int:
        return (self.entry.bounds.max_runs or END_OF_TIME) - self.progress.slots_used


class ClockTimeline(Timeline, frozen=True, gc=False):
    cause: ClassVar[Literal["slot", "idle"]] = "slot"

    def pending(self, now: float) -> int | None:
        return self._nth(1)

    def upcoming(self, after: float) -> Iterator[int]:
        trigger, delay = self._trigger, self.entry.delay
        left = self._slots_left
        if self.entry.bounds.max_runs and self.is_armed:
            left -= self.count(after)  # slots that have passed use it up, whether they run or are missed
        slots = trigger.slots_after(max(self._start, after - delay), self.progress.since)
        for slot in islice(slots, max(left, 0)):
            if slot > self._end:
                return
            yield slot + delay

    def run_or_miss(self, now: float, expected_due: int | None = None) -> DueSlots:
        # Finding a slot in the calendar again would double the time that a burst takes.
        first = expected_due if self._is_still_pending(expected_due) else self.pending(now)
        if first is None or first > now:
            return DueSlots()
        is_only_slot_due = now - first < self._trigger.resolution
        count = 1 if is_only_slot_due else max(self.count(now), 1)
        newest = first if count == 1 else self._nth(count) or first
        if self.is_missed(newest, now):
            return DueSlots(missed=SlotRange(first, newest, count))
        if count == 1:
            return DueSlots(run=newest)
        return DueSlots(run=newest, missed=SlotRange(first, self._nth(count - 1) or first, count - 1))

    def late_limit(self, slot: int) -> float:
        if self.entry.policy.late_limit is not None:
            return self.entry.policy.late_limit
        slot -= self.entry.delay
        since = self.progress.since
        following = self._trigger.nth(1, slot, since)
        is_first = self._trigger.nth(1, since, since) == slot
        if following is None or self.entry.bounds.max_runs == 1 or (is_first and following > self._end):
            return default_late_limit(None)
        return default_late_limit(following - slot)

    def count(self, until: float) -> int:
        until = min(until - self.entry.delay, self._end)
        if until <= self._start:
            return 0
        in_span = self._trigger.count(self._start, until, self.progress.since)
        return max(min(in_span, self._slots_left), 0)

    def passed(self, until: float) -> SlotRange | None:
        count = self.count(until)
        first = self._nth(1)
        if not count or first is None:
            return None
        return SlotRange(first, self._nth(count) or first, count)

    def last(self, horizon: float) -> int | None:
        count = self.count(horizon)
        if count == 0 or self._nth(count + 1) is not None:
            return None
        return self._nth(count)

    @property
    def is_one_off(self) -> bool:
        return self.progress.slots_used == 0 and self._nth(1) is not None and self._nth(2) is None

    @property
    def fires_often(self) -> bool:
        if self._trigger.shortest_gap(self._start) >= HOUR:
            return False
        first = self._trigger.nth(1, self._start, self.progress.since) or self._start
        return self._trigger.count(first, first + DAY - 1, self.progress.since) >= _MANY_SLOTS_A_DAY

    def silenced_until(self, now: float) -> int | None:
        reached = max(self.progress.cursor, self.progress.void_until)
        if reached - now < MINUTE or not self.is_armed:
            return None
        hidden = self._trigger.count(now, min(reached - 1, self._end), min(self.progress.since, int(now)))
        return reached if hidden else None

    def _is_still_pending(self, slot: int | None) -> bool:
        return slot is not None and slot - self.entry.delay > self._start and self._slots_left > 0

    def _nth(self, n: int) -> int | None:
        """The n-th slot without an outcome, if the bounds allow it."""
        if n > self._slots_left:
            return None
        slot = self._trigger.nth(n, self._start, self.progress.since)
        if slot is None or slot > self._end:
            return None
        return slot + self.entry.delay

    @property
    def _trigger(self) -> ClockTrigger:
        return cast(ClockTrigger, self.entry.trigger)

    @property
    def _start(self) -> int:
        """Slots up to here have an outcome, or do not count."""
        progress = self.progress
        cursor = progress.cursor + self._trigger.drift if progress.cursor > progress.void_until else progress.cursor
        end_of_pause = (self.entry.paused_until or 0) - 1
        return max(progress.since, progress.void_until, cursor, progress.cursor_in_this_zone, end_of_pause)


class IdleTimeline(Timeline, frozen=True, gc=False):
    cause: ClassVar[Literal["slot", "idle"]] = "idle"

    def pending(self, now: float) -> int | None:
        activity = max(self.activity, self.progress.since, self.progress.void_until, self.entry.paused_until or 0)
        due = cast(Idle, self.entry.trigger).due(activity=activity, last_firing=self.progress.cursor, now=now)
        return due if due <= self._end and self._slots_left > 0 else None

    def upcoming(self, after: float) -> Iterator[int]:
        """Idleness cannot be foreseen past its next firing."""
        due = self.pending(after)
        if due is not None:
            yield due

    def run_or_miss(self, now: float, expected_due: int | None = None) -> DueSlots:
        due = self.pending(now)
        return DueSlots(run=due) if due is not None and due <= now else DueSlots()

    def late_limit(self, slot: int) -> float:
        return LONGEST_LATE_LIMIT


def make_timeline(entry: Entry, progress: EntryProgress, activity: float = 0) -> Timeline:
    """On the progress itself, not a copy."""
    if isinstance(entry.trigger, ClockTrigger):
        return ClockTimeline(entry, progress, activity)
    return IdleTimeline(entry, progress, activity)
