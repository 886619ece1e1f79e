"""What every trigger can say of itself, and how the slots of one that goes day by day are found and counted."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from datetime import date
from itertools import islice, pairwise
from typing import Any, ClassVar

from msgspec import Struct

from mur_sched.model.day_slots import DaySlots
from mur_sched.model.phrases import Phrase
from mur_sched.model.phrases.writing import write_phrase
from mur_sched.model.times import DAY, END_OF_TIME, local

_DAYS_SEARCHED_FOR_A_GAP = 40


class Trigger(Struct, frozen=True, gc=False):
    @property
    def field(self) -> str:
        """The key of an entry that gives it this trigger."""
        return str(self.__struct_config__.tag)

    @property
    def fingerprint(self) -> str:
        """This is stored, to tell when an entry has been retimed. Changing its form needs a migration."""
        raise NotImplementedError

    @property
    def adjustments_fingerprint(self) -> str:
        """Stored likewise, for what drops, moves or adds slots and leaves the series as it is."""
        return ""

    @property
    def identity(self) -> Hashable:
        """Equal for triggers that fire at the same times, however they were spelled."""
        return self

    @property
    def only_slot(self) -> int | None:
        """The instant, for a trigger that by its nature fires once."""
        return None

    @property
    def has_end(self) -> bool:
        """It runs out of slots by itself."""
        return False

    @property
    def extra_slots(self) -> tuple[int, ...]:
        """The instants under `also`, in order."""
        return ()

    @property
    def follows_the_calendar(self) -> bool:
        """Its slots recur whatever `since` is, and are counted day by day."""
        return False

    def phrase(self, since: int) -> Phrase | None:
        """How it repeats, if that is by the clock."""
        return None

    @property
    def implied_fields(self) -> dict[str, Any]:
        """What a listing shows for the fields that were left out."""
        return {}

    def describe(self, zone: str, now: float, since: int) -> str:
        """In plain words."""
        raise NotImplementedError

    def describe_first_wait(self) -> str:
        """For a review, where the first slot depends on when the proposal is accepted."""
        return ""

    def warnings(self) -> list[str]:
        """What is legal in how it is written, but more often a mistake than meant."""
        return []

    def has_moved_to_the_past(self, slot: int, now: float) -> bool:
        """Whether `workdays` takes this slot to an earlier day, and to before the present."""
        return False

    def shortest_gap(self, after: float) -> float:
        """The least time between two slots, clock changes aside."""
        return END_OF_TIME

    def bound_for_once(self, after: float) -> dict[str, Any]:
        """The fields that end an entry after its first firing."""
        return {"max_runs": 1}


class ClockTrigger(Trigger, frozen=True, gc=False):
    """Its slots are known in advance.

    It finds and counts them without visiting those in between, so a year of downtime costs no more than a minute.
    """

    resolution: ClassVar[int] = 1  # its slots are whole multiples of this many seconds apart
    drift: ClassVar[int] = 0  # how far a slot that has fired can come to lie later, with the fingerprint unchanged

    @property
    def without_exceptions(self) -> "ClockTrigger":
        """Its series, without `skip` and `also`."""
        return self

    def nth(self, n: int, after: float, since: int) -> int | None:
        """The n-th slot after an instant, counting from 1."""
        raise NotImplementedError

    def count(self, after: float, until: float, since: int) -> int:
        """How many slots lie after one instant, up to and including another."""
        raise NotImplementedError

    def slots_after(self, after: float, since: int) -> Iterator[int]:
        slot = self.nth(1, after, since)
        while slot is not None:
            yield slot
            slot = self.nth(1, slot, since)

    def days_from(self, first: date, since: int, zone: str) -> Iterator[DaySlots]:
        """Each day that has slots, in order. One day may come in several parts."""
        raise NotImplementedError

    def describe(self, zone: str, now: float, since: int) -> str:
        phrase = self.phrase(since)
        assert phrase
        return write_phrase(phrase) + self.describe_dates(zone, now, since)

    def describe_dates(self, zone: str, now: float, since: int) -> str:
        """What the phrase needs after it, so that it gives the same slots if it is typed back now."""
        return ""


class DayByDay(ClockTrigger, frozen=True, gc=False):
    """A subclass gives `days_from`, and the rest follows from that."""

    zone: str

    def nth(self, n: int, after: float, since: int) -> int | None:
        for day, first in self._days_after(after, since):
            if first + n <= len(day.offsets):
                return day.base + day.offsets[first + n - 1]
            n -= len(day.offsets) - first
        return None

    def count(self, after: float, until: float, since: int) -> int:
        total = 0
        for day, first in self._days_after(after, since):
            last = bisect_right(day.offsets, until - day.base)
            total += max(last - first, 0)
            if last < len(day.offsets):
                break
        return total

    def slots_after(self, after: float, since: int) -> Iterator[int]:
        for day, first in self._days_after(after, since):
            for index in range(first, len(day.offsets)):
                yield day.base + day.offsets[index]

    def shortest_gap(self, after: float) -> float:
        coming = self.days_from(local(after, self.zone).date(), int(after), self.zone)
        days = [day for day in islice(coming, _DAYS_SEARCHED_FOR_A_GAP) if not day.has_clock_change]
        gaps = [(later.day - day.day).days * DAY + later.offsets[0] - day.offsets[-1] for day, later in pairwise(days)]
        for offsets in {day.offsets for day in days}:
            enough_to_compare = offsets[:2] if isinstance(offsets, range) else offsets
            gaps += [later - earlier for earlier, later in pairwise(enough_to_compare)]
        return min(gaps, default=END_OF_TIME)

    def _days_after(self, after: float, since: int) -> Iterator[tuple[DaySlots, int]]:
        """Each day with slots past `after`, and the index of the first of those."""
        for day in self.days_from(local(after, self.zone).date(), since, self.zone):
            first = bisect_right(day.offsets, after - day.base)
            if first < len(day.offsets):
                yield day, first
                after = day.base + day.offsets[-1]  # a slot in a skipped hour can land on the next day's first
