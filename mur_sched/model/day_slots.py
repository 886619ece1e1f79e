"""One day's slots, and the rule for a day on which the clocks change.

A fixed time in the spring gap fires when the gap ends, and one in the repeated autumn hour fires once.
"""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from msgspec import Struct

from mur_sched.model.times import (
    DAY,
    at_time_of_day,
    instant_at,
    instants_at,
    seconds_after_midnight,
    wall_time,
    zone_named,
)


class DaySlots(Struct, frozen=True, gc=False):
    """Each slot is `base` plus an offset. On an ordinary day the offsets are times of day, which many days share."""

    day: date
    base: int
    offsets: Sequence[int]  # in order
    has_clock_change: bool = False

    def times_of_day(self, zone: str) -> Sequence[int]:
        if not self.has_clock_change:
            return self.offsets
        return [seconds_after_midnight(wall_time(self.base + offset, zone)) for offset in self.offsets]


def slots_at_times(day: date, times: tuple[int, ...], zone: str, *, follows_real_time: bool = False) -> DaySlots:
    """With `follows_real_time`, there are no slots in the gap, and two of each in the repeated hour."""
    midnight = _midnight_of_ordinary_day(day, zone)
    if midnight is None:
        return DaySlots(day, 0, _instants_across_change(day, times, zone, follows_real_time), has_clock_change=True)
    return DaySlots(day, midnight, times)


def slots_at_instants(day: date, instants: range, zone: str) -> DaySlots:
    midnight = _midnight_of_ordinary_day(day, zone)
    if midnight is None:
        return DaySlots(day, 0, instants, has_clock_change=True)
    return DaySlots(day, midnight, range(instants.start - midnight, instants.stop - midnight, instants.step))


@lru_cache(maxsize=4096)
def _midnight_of_ordinary_day(day: date, zone: str) -> int | None:
    """The instant when `day` starts, unless the clocks change in it."""
    start = datetime.combine(day, time(), zone_named(zone))
    end = (start + timedelta(1)).replace(fold=1)
    return int(start.timestamp()) if end.timestamp() - start.timestamp() == DAY else None


@lru_cache(maxsize=256)
def _instants_across_change(day: date, times: tuple[int, ...], zone: str, follows_real_time: bool) -> list[int]:
    wall_times = [at_time_of_day(day, seconds) for seconds in times]
    if follows_real_time:
        return sorted(instant for wall in wall_times for instant in instants_at(wall, zone))
    return sorted({instant_at(wall, zone) for wall in wall_times})
