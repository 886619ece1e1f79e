"""The triggers that `every` gives, and the one-off that `at` gives."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any, ClassVar

from mur_sched.model.day_patterns import DayPattern
from mur_sched.model.day_slots import DaySlots, slots_at_instants, slots_at_times
from mur_sched.model.phrases import Phrase
from mur_sched.model.phrases.writing import write_date
from mur_sched.model.time_text import format_wall_time
from mur_sched.model.times import (
    DAY,
    END_OF_TIME,
    HOUR,
    LAST_DAY,
    WholeDays,
    at_time_of_day,
    end_of_day,
    format_duration,
    instant_at,
    local,
    seconds_after_midnight,
    start_of_day,
    wall_time,
)
from mur_sched.model.times_of_day import Window, format_window
from mur_sched.model.triggers.base import ClockTrigger, DayByDay


class Every(ClockTrigger, frozen=True, gc=False, tag="every", omit_defaults=True):
    """Elapsed time. Without a first slot of its own, that is one interval after `since`."""

    seconds: int
    first: int | None = None

    @property
    def fingerprint(self) -> str:
        return f"every {self.seconds}" + ("" if self.first is None else f" from {self.first}")

    def phrase(self, since: int) -> Phrase:
        return Phrase(interval=self.seconds)

    def describe_dates(self, zone: str, now: float, since: int) -> str:
        coming = None if self.first is None else self.nth(1, now, since)
        if coming is None:
            return ""
        when = write_date(wall_time(coming, zone), with_time=True)
        return f", starting {when}" if coming == self.first else f", next on {when}"

    def describe_first_wait(self) -> str:
        return f"first {format_duration(self.seconds)} after you accept" if self.first is None else ""

    def shortest_gap(self, after: float) -> float:
        return self.seconds

    def nth(self, n: int, after: float, since: int) -> int | None:
        slot = self._origin(since) + (self._slots_by(after, since) + n) * self.seconds
        return slot if slot <= END_OF_TIME else None

    def count(self, after: float, until: float, since: int) -> int:
        return max(self._slots_by(until, since) - self._slots_by(after, since), 0)

    def days_from(self, first: date, since: int, zone: str) -> Iterator[DaySlots]:
        slot = self.nth(1, start_of_day(first, zone) - 1, since)
        while slot is not None and (day := local(slot, zone).date()) < LAST_DAY:
            slots = range(slot, max(end_of_day(day, zone), slot) + 1, self.seconds)
            yield slots_at_instants(day, slots, zone)
            slot = self.nth(1, slots[-1], since)

    def _origin(self, since: int) -> int:
        """One interval before the first slot."""
        return since if self.first is None else self.first - self.seconds

    def _slots_by(self, instant: float, since: int) -> int:
        return max(int(instant) - self._origin(since), 0) // self.seconds


class EveryDays(DayByDay, frozen=True, gc=False, tag="days"):
    """Whole days, at the wall-clock time of its first slot, or else of `since`."""

    # Under other rules for the zone, the time of day that `since` stands for can be an hour or two later.
    drift: ClassVar[int] = 2 * HOUR

    days: int
    first: datetime | None = None

    @property
    def field(self) -> str:
        return "every"

    @property
    def fingerprint(self) -> str:
        return f"every {self.days * DAY}" + ("" if self.first is None else f" from {self.first} {self.zone}")

    def phrase(self, since: int) -> Phrase:
        if self.first is None:
            return Phrase(interval=WholeDays(self.days))
        weekdays = (self.first.weekday(),) if self.days % 7 == 0 else ()
        return Phrase(DayPattern("day", self.days, weekdays=weekdays), (seconds_after_midnight(self.first),))

    def describe_dates(self, zone: str, now: float, since: int) -> str:
        coming = None if self.first is None else self.nth(1, now, since)
        if self.first is None or coming is None:
            return ""
        day = wall_time(coming, zone)
        days_earlier = 7 if self.days % 7 == 0 else 1  # when the phrase alone would first match
        if instant_at(datetime.combine(day - timedelta(days_earlier), self.first.time()), zone) <= now:
            return ""
        return f", {'starting' if day.date() == self.first.date() else 'next on'} {write_date(day, with_time=False)}"

    def describe_first_wait(self) -> str:
        return f"first {self.days}d after you accept" if self.first is None else ""

    def shortest_gap(self, after: float) -> float:
        return self.days * DAY

    def days_from(self, first: date, since: int, zone: str) -> Iterator[DaySlots]:
        first_slot = self.first or wall_time(since, zone) + timedelta(self.days)
        start = first_slot.toordinal()
        intervals_passed = max(-((start - first.toordinal()) // self.days), 0)
        times = (seconds_after_midnight(first_slot),)
        for ordinal in range(start + intervals_passed * self.days, LAST_DAY.toordinal(), self.days):
            yield slots_at_times(date.fromordinal(ordinal), times, zone)


class EveryInWindow(DayByDay, frozen=True, gc=False, tag="window"):
    """Elapsed time, counted afresh from the start of each day's window."""

    seconds: int
    window: Window
    weekdays: tuple[int, ...] = ()  # on which the window opens: Friday night goes on into Saturday

    @property
    def field(self) -> str:
        return "every"

    @property
    def fingerprint(self) -> str:
        return (
            f"every {self.seconds} between {format_window(self.window)} {self.zone} {''.join(map(str, self.weekdays))}"
        )

    @property
    def follows_the_calendar(self) -> bool:
        return True

    def phrase(self, since: int) -> Phrase:
        return Phrase(DayPattern(weekdays=self.weekdays), interval=self.seconds, window=self.window)

    def days_from(self, first: date, since: int, zone: str) -> Iterator[DaySlots]:
        for ordinal in range(first.toordinal() - 1, LAST_DAY.toordinal()):  # yesterday's may reach into the first day
            day = date.fromordinal(ordinal)
            if self.weekdays and day.weekday() not in self.weekdays:
                continue
            opens = instant_at(at_time_of_day(day, self.window.start), zone)
            closes = instant_at(at_time_of_day(day, self.window.start + self.window.length), zone)
            slots = range(opens, closes + 1, self.seconds)
            before_midnight = range(opens, min(closes, end_of_day(day, zone)) + 1, self.seconds)
            after_midnight = slots[len(before_midnight) :]
            if before_midnight and day >= first:
                yield slots_at_instants(day, before_midnight, zone)
            if after_midnight:
                yield slots_at_instants(day + timedelta(1), after_midnight, zone)


class At(ClockTrigger, frozen=True, gc=False, tag="at"):
    instant: int

    @property
    def fingerprint(self) -> str:
        return f"at {self.instant}"

    @property
    def only_slot(self) -> int:
        return self.instant

    @property
    def has_end(self) -> bool:
        return True

    def describe(self, zone: str, now: float, since: int) -> str:
        return f"at {format_wall_time(local(self.instant, zone))}"

    def bound_for_once(self, after: float) -> dict[str, Any]:
        return {}

    def nth(self, n: int, after: float, since: int) -> int | None:
        return self.instant if n == 1 and self.instant > after else None

    def count(self, after: float, until: float, since: int) -> int:
        return 1 if after < self.instant <= until else 0

    def days_from(self, first: date, since: int, zone: str) -> Iterator[DaySlots]:
        day = local(self.instant, zone).date()
        if first <= day < LAST_DAY:
            yield slots_at_instants(day, range(self.instant, self.instant + 1), zone)
