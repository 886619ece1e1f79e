"""What may be laid over any clock trigger: `days` and `workdays`, and then `starts`, `skip` and `also`."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from datetime import date, datetime, timedelta
from heapq import merge
from itertools import groupby, islice, takewhile
from typing import Any, Literal

from msgspec.structs import replace

from mur_sched.model.day_slots import DaySlots, slots_at_times
from mur_sched.model.instants import Span
from mur_sched.model.phrases import Phrase
from mur_sched.model.phrases.writing import write_date
from mur_sched.model.text import digest
from mur_sched.model.times import DAY, END_OF_TIME, instant_at, local, start_of_day, wall_time
from mur_sched.model.triggers.base import ClockTrigger, DayByDay
from mur_sched.model.triggers.calendars import Cron, RecurrenceRule
from mur_sched.model.triggers.intervals import At, Every, EveryDays, EveryInWindow
from mur_sched.model.working_days import WorkdayRule, is_holiday, is_working_day, nearest_working_day

PlainClockTrigger = Cron | RecurrenceRule | Every | EveryDays | EveryInWindow | At

# After so many dropped days in a row, or so many years of them, no slot is taken to be left.
_MOST_DAYS_DROPPED = 400
_MOST_YEARS_DROPPED = 30


class OnCertainDays(DayByDay, frozen=True, gc=False):
    """It drops the slots of other weekdays, and drops or moves those of days that are not working days."""

    base: PlainClockTrigger
    weekdays: tuple[int, ...] = ()
    workdays: WorkdayRule | None = None
    country: str | None = None

    def phrase(self, since: int) -> Phrase | None:
        phrase = self.base.phrase(since)
        if phrase is None:
            return None
        return replace(
            phrase, days=replace(phrase.days, weekdays=self.weekdays or phrase.days.weekdays), workdays=self.workdays
        )

    def describe_dates(self, zone: str, now: float, since: int) -> str:
        # A slot that is still to come may have been moved from any side of the next one, so name the very first.
        return self.base.describe_dates(zone, 0 if self.workdays in ("before", "after") else now, since)

    def days_from(self, first: date, since: int, zone: str) -> Iterator[DaySlots]:
        if self.workdays in ("before", "after"):
            return self._moved(first, since, self.workdays)
        return self._kept(first, since)

    def _kept(self, first: date, since: int) -> Iterator[DaySlots]:
        dropped: list[date] = []
        for slots in self.base.days_from(first, since, self.zone):
            if self._keeps(slots.day):
                dropped.clear()
                yield slots
                continue
            dropped.append(slots.day)
            if len(dropped) > _MOST_DAYS_DROPPED or slots.day.year - dropped[0].year > _MOST_YEARS_DROPPED:
                return

    def _keeps(self, day: date) -> bool:
        if self.weekdays and day.weekday() not in self.weekdays:
            return False
        if self.workdays == "except-holidays":
            return not is_holiday(day, self.country)
        return self.workdays != "only" or is_working_day(day, self.country)

    def _moved(self, first: date, since: int, direction: Literal["before", "after"]) -> Iterator[DaySlots]:
        def working_day_of(slots: DaySlots) -> date:
            return nearest_working_day(slots.day, direction, self.country)

        # The slots of the days off just before `first` may move forward onto it.
        start = nearest_working_day(first - timedelta(1), "before", self.country) if direction == "after" else first
        for day, sources in groupby(self._kept(start, since), working_day_of):
            if day >= first:
                yield self._together_on(day, list(sources))

    def _together_on(self, day: date, sources: list[DaySlots]) -> DaySlots:
        if len(sources) == 1 and sources[0].day == day:
            return sources[0]
        moved_times = {time for slots in sources if slots.day != day for time in slots.times_of_day(self.zone)}
        moved = slots_at_times(day, tuple(sorted(moved_times)), self.zone)
        own = {slots.base + offset - moved.base for slots in sources if slots.day == day for offset in slots.offsets}
        return replace(moved, offsets=tuple(sorted(own.union(moved.offsets))))


class Adjusted(ClockTrigger, frozen=True, gc=False, tag="adjusted"):
    """A series with exceptions. `skip` also drops what `also` adds, but `starts` does not."""

    plain: PlainClockTrigger
    zone: str
    on_certain_days: OnCertainDays | None = None
    starts: int = 0
    skip: tuple[Span, ...] = ()  # in order
    also: tuple[int, ...] = ()  # in order

    @property
    def field(self) -> str:
        return self.plain.field

    @property
    def fingerprint(self) -> str:
        return self.plain.fingerprint

    @property
    def adjustments_fingerprint(self) -> str:
        days = self.on_certain_days
        day_rules = days and [days.weekdays, days.workdays, days.country, days.zone]
        return digest([day_rules, self.starts, self.skip, self.also])[:12]

    @property
    def without_exceptions(self) -> ClockTrigger:
        return replace(self, skip=(), also=())

    @property
    def identity(self) -> Hashable:
        return self.plain.identity, self.adjustments_fingerprint

    @property
    def only_slot(self) -> int | None:
        slots = [] if self.plain.only_slot is None else list(islice(self.slots_after(0, 0), 2))
        return slots[0] if len(slots) == 1 else None

    @property
    def has_end(self) -> bool:
        return self.plain.has_end

    @property
    def extra_slots(self) -> tuple[int, ...]:
        return self.also

    @property
    def follows_the_calendar(self) -> bool:
        return self.plain.follows_the_calendar

    def phrase(self, since: int) -> Phrase | None:
        return self._series.phrase(since)

    def describe(self, zone: str, now: float, since: int) -> str:
        if self.plain.only_slot is None:
            return super().describe(zone, now, since)
        return At(self._series.nth(1, 0, 0) or self.plain.only_slot).describe(zone, now, since)

    def describe_dates(self, zone: str, now: float, since: int) -> str:
        words = self._series.describe_dates(zone, now, since)
        if words or (self._series.nth(1, now, since) or END_OF_TIME) >= self.starts:
            return words
        is_whole_day = self.starts == start_of_day(local(self.starts, zone).date(), zone)
        return f", starting {write_date(wall_time(self.starts, zone), with_time=not is_whole_day)}"

    def describe_first_wait(self) -> str:
        return self.plain.describe_first_wait()

    def warnings(self) -> list[str]:
        return self.plain.warnings()

    def has_moved_to_the_past(self, slot: int, now: float) -> bool:
        days = self.on_certain_days
        if days is None or days.workdays != "before":
            return False
        wall = wall_time(slot, self.zone)
        working_day = nearest_working_day(wall.date(), "before", days.country)
        return instant_at(datetime.combine(working_day, wall.time()), self.zone) <= now

    def shortest_gap(self, after: float) -> float:
        since = int(after)
        least = min(self._series.shortest_gap(max(after, self.starts)), self.plain.shortest_gap(after))
        for extra in self._extra_slots_after(after, since):
            reach = min(least, 366 * DAY)
            following = self.nth(1, extra, since)
            earlier = self.count(extra - reach, extra - 1, since)
            previous = self.nth(earlier, extra - reach, since) if earlier else None
            least = min([least, *(abs(slot - extra) for slot in (previous, following) if slot)])
        return least

    def bound_for_once(self, after: float) -> dict[str, Any]:
        bound = self.plain.bound_for_once(after)
        return {"not_after": self.nth(1, after, int(after))} if "not_after" in bound else bound

    def nth(self, n: int, after: float, since: int) -> int | None:
        for extra in self._extra_slots_after(after, since):
            # It is quicker to look for the n-th than to count up to an extra slot that is far away.
            in_series = self._nth_of_series(n, after, since)
            if in_series is not None and in_series < extra:
                return in_series
            n -= self._count_of_series(after, extra, since) + 1
            if n == 0:
                return extra
            after = extra
        return self._nth_of_series(n, after, since)

    def count(self, after: float, until: float, since: int) -> int:
        extra = takewhile(lambda slot: slot <= until, self._extra_slots_after(after, since))
        return self._count_of_series(after, until, since) + sum(1 for _ in extra)

    def slots_after(self, after: float, since: int) -> Iterator[int]:
        return merge(self._slots_of_series(after, since), self._extra_slots_after(after, since))

    @property
    def _series(self) -> ClockTrigger:
        return self.on_certain_days or self.plain

    def _unskipped(self, after: float) -> Iterator[tuple[float, int]]:
        """The stretches in which the series fires: after one instant, up to and including another."""
        after = max(after, self.starts - 1)
        for span in self.skip:
            if span.first - 1 > after:
                yield after, span.first - 1
            after = max(after, span.last)
        yield after, END_OF_TIME

    def _nth_of_series(self, n: int, after: float, since: int) -> int | None:
        for start, end in self._unskipped(after):
            slot = self._series.nth(n, start, since)
            if slot is None or slot <= end:
                return slot
            n -= self._series.count(start, end, since)
        return None

    def _count_of_series(self, after: float, until: float, since: int) -> int:
        stretches = takewhile(lambda stretch: stretch[0] < until, self._unskipped(after))
        return sum(self._series.count(start, min(end, until), since) for start, end in stretches)

    def _slots_of_series(self, after: float, since: int) -> Iterator[int]:
        for start, end in self._unskipped(after):
            for slot in self._series.slots_after(start, since):
                if slot > end:
                    break
                yield slot
            else:
                return

    def _extra_slots_after(self, after: float, since: int) -> Iterator[int]:
        """Those of `also` that are neither skipped nor slots already."""
        for instant in self.also[bisect_right(self.also, after) :]:
            is_in_series = instant >= self.starts and self._series.count(instant - 1, instant, since)
            if not is_in_series and not any(instant in span for span in self.skip):
                yield instant
