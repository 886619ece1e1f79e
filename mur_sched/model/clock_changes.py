"""When a zone's clocks go forward or back."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import pairwise

from msgspec import Struct

from mur_sched.model.times import DAY, format_duration, local

_WIDEST_GAP = 93 * DAY  # between firings further apart than this, a change is only noise


class ClockChange(Struct, frozen=True):
    instant: int
    zone: str
    shift: int  # seconds; negative when the clocks go back

    @property
    def words(self) -> str:
        after = local(self.instant, self.zone).replace(tzinfo=None)
        before = after - timedelta(seconds=self.shift)
        direction = f"{'forward' if self.shift > 0 else 'back'} {format_duration(abs(self.shift))}"
        return f"clocks go {direction} in {self.zone}: {before:%H:%M} → {after:%H:%M}"


def changes_between(instants: Iterable[int], zone: str) -> Iterator[ClockChange]:
    """The changes that fall between neighbours of these instants, which are in order."""

    def offset(instant: int) -> int:
        return int((local(instant, zone).utcoffset() or timedelta()).total_seconds())

    def first_after_change(before: int, span: range) -> int:
        return span[bisect_left(span, True, key=lambda instant: offset(instant) != before)]

    for (early, before), (late, after) in pairwise((instant, offset(instant)) for instant in instants):
        if before != after and late - early <= _WIDEST_GAP:
            instant = first_after_change(before, range(early, late + 1))
            yield ClockChange(instant, zone, offset(instant) - before)
