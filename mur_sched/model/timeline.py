"""An entry's slots, given its facts. Forecasts, states and firing all ask here, so they cannot disagree."""

from collections.abc import Iterator

from msgspec import Struct

from mur_sched.model.entry import Entry
from mur_sched.model.progress import EntryProgress, State, progress_for
from mur_sched.model.times import DAY, END_OF_TIME, HOUR, MINUTE
from mur_sched.model.triggers import Cron, Idle

ON_TIME = 2  # seconds within which a slot is not called late
LONGEST_LATE_LIMIT = 12 * HOUR
ONE_OFF_LATE_LIMIT = DAY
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
    """All times in and out are firing times, with the entry's stagger applied. Only the cursor is without it."""

    entry: Entry
    progress: EntryProgress
    activity: float = 0

    @classmethod
    def of(cls, entry: Entry, progress: EntryProgress | None, now: float, activity: float = 0) -> "Timeline":
        return cls(entry, progress_for(entry, progress, now), activity)

    def state(self, now: float) -> State:
        if self.progress.ended:
            return self.progress.ended
        if self.entry.is_bounded and self.next(now) is None and not (self.is_armed and self.resolve_due(now).run):
            return State.DONE if self.progress.has_run else State.EXPIRED
        return State.ACTIVE if self.is_armed else State.PAUSED

    @property
    def is_armed(self) -> bool:
        return self.entry.enabled and not (
            self.progress.paused_by_agent or self.progress.ended or self.progress.unknown_reason
        )

    def pending(self, now: float) -> int | None:
        """The first slot without an outcome, which may have passed."""
        trigger = self.entry.trigger
        if not isinstance(trigger, Idle):
            return self._nth(1)
        activity = max(self.activity, self.progress.since, self.progress.void_until)
        due = trigger.due(activity=activity, last_firing=self.progress.cursor, now=now)
        return due if due <= self._end and self._left > 0 else None

    def next(self, now: float) -> int | None:
        """The first slot still to come."""
        return next(self.upcoming(now), None)

    def upcoming(self, after: float) -> Iterator[int]:
        """The slots after an instant. Idleness cannot be foreseen past its next firing."""
        trigger, delay = self.entry.trigger, self.entry.delay
        if isinstance(trigger, Idle):
            yield from filter(None, [self.pending(after)])
            return
        left = self._left - (self.count(after) if self.entry.bounds.max_runs and self.is_armed else 0)
        slot: float | None = max(self._start, after - delay)
        while left > 0 and slot is not None:
            slot, left = trigger.nth(1, slot, self.progress.since), left - 1
            if slot is None or slot > self._end:
                return
            yield slot + delay

    def count(self, until: float) -> int:
        """How many slots without an outcome lie at or before an instant."""
        trigger, until = self.entry.trigger, min(until - self.entry.delay, self._end)
        if isinstance(trigger, Idle) or until <= self._start:
            return 0
        return max(min(trigger.count(self._start, until, self.progress.since), self._left), 0)

    def last(self, horizon: float) -> int | None:
        """The final slot, if the bounds bring one by `horizon`."""
        count = self.count(horizon)
        return self._nth(count) if count and self._nth(count + 1) is None else None

    @property
    def is_one_off(self) -> bool:
        return self.progress.slots_used == 0 and self._nth(1) is not None and self._nth(2) is None

    @property
    def fires_often(self) -> bool:
        """More often than hourly, and not merely a few times in a day."""
        trigger, start = self.entry.trigger, self._start
        if isinstance(trigger, Idle) or trigger.shortest_gap(start) >= HOUR:
            return False
        first = trigger.nth(1, start, self.progress.since) or start
        return trigger.count(first, first + DAY - 1, self.progress.since) >= _MANY_SLOTS_A_DAY

    def passed(self, until: float) -> SlotRange | None:
        """The slots up to an instant that have no outcome."""
        count = self.count(until)
        first = self._nth(1)
        if not count or first is None:
            return None
        return SlotRange(first, self._nth(count) or first, count)

    def silenced_until(self, now: float) -> int | None:
        """After the clock was set back: until when the entry's slots count as dealt with, if that hides any."""
        trigger, reached = self.entry.trigger, max(self.progress.cursor, self.progress.void_until)
        if reached - now < MINUTE or isinstance(trigger, Idle) or not self.is_armed:
            return None
        hidden = trigger.count(now, min(reached - 1, self._end), min(self.progress.since, int(now)))
        return reached if hidden else None

    def resolve_due(self, now: float, expected_due: int | None = None) -> DueSlots:
        """`foreseen` is what `pending` said earlier. While that still holds, a punctual slot needs no calendar."""
        trigger = self.entry.trigger
        holds = (
            expected_due
            and not isinstance(trigger, Idle)
            and expected_due - self.entry.delay > self._start
            and self._left > 0
        )
        first = expected_due if holds else self.pending(now)
        if first is None or first > now:
            return DueSlots()
        count = 1 if now - first < (MINUTE if isinstance(trigger, Cron) else 1) else max(self.count(now), 1)
        newest = first if count == 1 else self._nth(count) or first
        if now - newest > ON_TIME and now - newest > self.late_limit(newest):
            return DueSlots(missed=SlotRange(first, newest, count))
        return DueSlots(newest, SlotRange(first, self._nth(count - 1) or first, count - 1) if count > 1 else None)

    def late_limit(self, slot: int) -> float:
        trigger = self.entry.trigger
        if self.entry.policy.late_limit is not None:
            return self.entry.policy.late_limit
        if isinstance(trigger, Idle):
            return LONGEST_LATE_LIMIT
        slot -= self.entry.delay
        following = trigger.nth(1, slot, self.progress.since)
        is_first = trigger.nth(1, self.progress.since, self.progress.since) == slot
        if following is None or self.entry.bounds.max_runs == 1 or (is_first and following > self._end):
            return ONE_OFF_LATE_LIMIT
        return min((following - slot) / 2, LONGEST_LATE_LIMIT)

    def _nth(self, n: int) -> int | None:
        trigger = self.entry.trigger
        if isinstance(trigger, Idle) or n > self._left:
            return None
        slot = trigger.nth(n, self._start, self.progress.since)
        return None if slot is None or slot > self._end else slot + self.entry.delay

    @property
    def _start(self) -> int:
        return max(self.progress.since, self.progress.void_until, self.progress.cursor)

    @property
    def _end(self) -> int:
        return END_OF_TIME if self.entry.bounds.not_after is None else self.entry.bounds.not_after

    @property
    def _left(self) -> int:
        return (self.entry.bounds.max_runs or END_OF_TIME) - self.progress.slots_used
