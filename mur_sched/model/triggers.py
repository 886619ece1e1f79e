"""When an entry is due. There are two families: triggers that follow the clock, and those that wait for idleness.

Whatever differs from one trigger to another is a method here, so timelines and reviews need not ask which they have.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable
from datetime import datetime, time, timedelta
from itertools import pairwise
from math import ceil
from typing import Any, ClassVar

from msgspec import Struct

from mur_sched.model.cron import parse_cron
from mur_sched.model.cron_text import cron_warnings, cron_words
from mur_sched.model.text import plural
from mur_sched.model.time_text import format_wall_time, format_with_zone
from mur_sched.model.times import DAY, END_OF_TIME, HOUR, MINUTE, format_duration, instant_at, local

_DAYS_SEARCHED_FOR_A_GAP = 40
_MINUTES_IN_A_DAY = DAY // MINUTE


class Trigger(Struct, frozen=True, gc=False):
    field: ClassVar[str]  # the key of an entry that gives it this trigger
    follows_the_calendar: ClassVar[bool] = False  # its slots recur whatever `since` is, and are counted day by day

    @property
    def fingerprint(self) -> str:
        """This is stored, to tell when an entry has been retimed. Changing its form needs a migration."""
        raise NotImplementedError

    @property
    def identity(self) -> Hashable:
        """Equal for triggers that fire at the same times, however they were spelled."""
        return self

    @property
    def only_slot(self) -> int | None:
        """The instant, for a trigger that by its nature fires once."""
        return None

    @property
    def implied_fields(self) -> dict[str, Any]:
        """What a listing shows for the fields that were left out."""
        return {}

    def label(self, zone: str) -> str:
        """As a table's column shows it."""
        raise NotImplementedError

    def describe(self, zone: str) -> str:
        """In plain words."""
        raise NotImplementedError

    def describe_start(self) -> str:
        """For a review, where the first slot depends on when the proposal is accepted."""
        return ""

    def describe_rate(self, noun: str, count_within: Callable[[int], int]) -> str | None:
        """`288 turns a day`, if it has a rate. `count_within` counts the slots in so many seconds from the first."""
        return None

    def warnings(self, *, is_bounded: bool) -> list[str]:
        """What is legal, but more often a mistake than meant."""
        return []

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

    def nth(self, n: int, after: float, since: int) -> int | None:
        """The n-th slot after an instant, counting from 1."""
        raise NotImplementedError

    def count(self, after: float, until: float, since: int) -> int:
        """How many slots lie after one instant, up to and including another."""
        raise NotImplementedError


class Cron(ClockTrigger, frozen=True, gc=False, tag="cron"):
    field: ClassVar[str] = "cron"
    follows_the_calendar: ClassVar[bool] = True
    resolution: ClassVar[int] = MINUTE

    expression: str
    zone: str

    @property
    def fingerprint(self) -> str:
        return f"cron {self.expression} {self.zone}"

    @property
    def identity(self) -> Hashable:
        return parse_cron(self.expression).fields, self.zone

    def label(self, zone: str) -> str:
        return self.expression

    def describe(self, zone: str) -> str:
        return f"{cron_words(parse_cron(self.expression))} ({zone})"

    def describe_rate(self, noun: str, count_within: Callable[[int], int]) -> str:
        pattern = parse_cron(self.expression)
        each_day = f"{plural(len(pattern.times), noun)} a day"
        if pattern.fires_every_day:
            return each_day
        days, span = (7, "week") if pattern.repeats_weekly else (365, "year")
        count = count_within(days * DAY - 2 * HOUR)  # a clock change must not bring in the next span's first slot
        return f"{each_day} on its days, {count:,} in the first {span}"

    def warnings(self, *, is_bounded: bool) -> list[str]:
        return cron_warnings(parse_cron(self.expression), is_bounded=is_bounded)

    def shortest_gap(self, after: float) -> float:
        pattern = parse_cron(self.expression)
        gaps = [later - earlier for earlier, later in pairwise(pattern.times)]
        day = pattern.first_day(local(after, self.zone).date())
        for _ in range(_DAYS_SEARCHED_FOR_A_GAP - 1):
            next_day = pattern.first_day(day + timedelta(days=1)) if day else None
            if day is None or next_day is None:
                break
            gaps.append((next_day - day).days * DAY + pattern.times[0] - pattern.times[-1])
            day = next_day
        return min(gaps, default=END_OF_TIME)

    def bound_for_once(self, after: float) -> dict[str, Any]:
        return {"not_after": self.nth(1, after, 0)}

    def nth(self, n: int, after: float, since: int) -> int | None:
        for base, offsets, first in parse_cron(self.expression).slots_by_day(after, self.zone):
            if first + n <= len(offsets):
                return base + offsets[first + n - 1]
            n -= len(offsets) - first
        return None

    def count(self, after: float, until: float, since: int) -> int:
        total = 0
        for base, offsets, first in parse_cron(self.expression).slots_by_day(after, self.zone):
            last = bisect_right(offsets, until - base)
            total += max(last - first, 0)
            if last < len(offsets):
                break
        return total


class Every(ClockTrigger, frozen=True, gc=False, tag="every"):
    field: ClassVar[str] = "every"

    seconds: int

    @property
    def fingerprint(self) -> str:
        return f"every {self.seconds}"

    def label(self, zone: str) -> str:
        return f"every {format_duration(self.seconds)}"

    def describe(self, zone: str) -> str:
        return self.label(zone)

    def describe_start(self) -> str:
        return f"first {format_duration(self.seconds)} after you accept"

    def describe_rate(self, noun: str, count_within: Callable[[int], int]) -> str:
        daily = DAY / self.seconds
        shown = round(daily) if daily >= 10 or daily.is_integer() else round(daily, 2)
        return f"{plural(shown, noun)} a day"

    def shortest_gap(self, after: float) -> float:
        return self.seconds

    def nth(self, n: int, after: float, since: int) -> int | None:
        slot = since + (self._slots_by(after, since) + n) * self.seconds
        return slot if slot <= END_OF_TIME else None

    def count(self, after: float, until: float, since: int) -> int:
        return max(self._slots_by(until, since) - self._slots_by(after, since), 0)

    def _slots_by(self, instant: float, since: int) -> int:
        return max(int(instant) - since, 0) // self.seconds


class At(ClockTrigger, frozen=True, gc=False, tag="at"):
    field: ClassVar[str] = "at"

    instant: int

    @property
    def fingerprint(self) -> str:
        return f"at {self.instant}"

    @property
    def only_slot(self) -> int:
        return self.instant

    def label(self, zone: str) -> str:
        return f"at {format_wall_time(local(self.instant, zone))}"

    def describe(self, zone: str) -> str:
        return f"at {format_with_zone(self.instant, zone)}"

    def bound_for_once(self, after: float) -> dict[str, Any]:
        return {}

    def nth(self, n: int, after: float, since: int) -> int | None:
        return self.instant if n == 1 and self.instant > after else None

    def count(self, after: float, until: float, since: int) -> int:
        return 1 if after < self.instant <= until else 0


class QuietHours(Struct, frozen=True):
    """Minutes after midnight. They cross midnight when `end` is the smaller."""

    start: int
    end: int
    zone: str

    def held_until(self, instant: int) -> int:
        """`instant`, or the end of the quiet hours that it falls in."""
        wall = local(instant, self.zone)
        minute = wall.hour * 60 + wall.minute
        length = (self.end - self.start) % _MINUTES_IN_A_DAY
        if (minute - self.start) % _MINUTES_IN_A_DAY >= length:
            return instant
        end = datetime.combine(wall.date(), time()) + timedelta(minutes=self.end)
        if minute >= self.end:
            end += timedelta(days=1)
        return max(instant_at(end, self.zone), instant)


class Idle(Trigger, frozen=True, gc=False, tag="idle"):
    """It fires after a time without activity. Idleness is a state, so it is never late and never missed."""

    field: ClassVar[str] = "after_secs"

    after_secs: int
    cooldown_secs: int = 10 * MINUTE
    quiet_hours: QuietHours | None = None

    @property
    def fingerprint(self) -> str:
        return f"idle {self.after_secs}"

    @property
    def implied_fields(self) -> dict[str, Any]:
        return {"cooldown_secs": self.cooldown_secs, "respect_quiet_hours": True}

    def label(self, zone: str) -> str:
        return f"idle {format_duration(self.after_secs)}"

    def describe(self, zone: str) -> str:
        words = f"after {format_duration(self.after_secs)} without activity"
        if self.cooldown_secs:
            words += f", at most every {format_duration(self.cooldown_secs)}"
        if self.quiet_hours:
            words += ", outside quiet hours"
        return words

    def shortest_gap(self, after: float) -> float:
        return max(self.after_secs, self.cooldown_secs)

    def due(self, *, activity: float, last_firing: int, now: float) -> int:
        """When it fires if nothing more happens."""
        idle_at = max(ceil(activity), last_firing) + self.after_secs
        cooled_at = last_firing + self.cooldown_secs if last_firing else 0
        due = max(idle_at, cooled_at, int(now))
        return self.quiet_hours.held_until(due) if self.quiet_hours else due


# A run stores a copy of its entry, which is read back by each trigger's tag.
AnyTrigger = Cron | Every | At | Idle
