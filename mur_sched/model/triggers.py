"""When an entry is due.

The three timed triggers answer the same two questions, each without visiting the slots in between, so that a year
of downtime costs no more than a minute of it: which is the n-th slot after an instant, and how many lie in a span.

A trigger's `fingerprint` is stored, to tell when an entry has been retimed. Changing its form needs a migration.
"""

from bisect import bisect_right
from datetime import datetime, time, timedelta
from itertools import pairwise
from math import ceil

from msgspec import Struct

from mur_sched.model.cron import parse_cron
from mur_sched.model.times import DAY, END_OF_TIME, MINUTE, instant_at, local


class Cron(Struct, frozen=True, gc=False, tag="cron"):
    expression: str
    zone: str

    @property
    def fingerprint(self) -> str:
        return f"cron {self.expression} {self.zone}"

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

    def shortest_gap(self, after: float) -> float:
        """The least time between two slots, clock changes aside."""
        pattern = parse_cron(self.expression)
        days = [pattern.first_day(local(after, self.zone).date())]
        while days[-1] and len(days) < 40:
            days.append(pattern.first_day(days[-1] + timedelta(1)))
        nights = [(b - a).days * DAY + pattern.times[0] - pattern.times[-1] for a, b in pairwise(days) if a and b]
        return min(nights + [b - a for a, b in pairwise(pattern.times)], default=END_OF_TIME)


class Every(Struct, frozen=True, gc=False, tag="every"):
    seconds: int

    @property
    def fingerprint(self) -> str:
        return f"every {self.seconds}"

    def nth(self, n: int, after: float, since: int) -> int | None:
        slot = since + (max(int(after) - since, 0) // self.seconds + n) * self.seconds
        return slot if slot <= END_OF_TIME else None

    def count(self, after: float, until: float, since: int) -> int:
        return max((int(until) - since) // self.seconds - max(int(after) - since, 0) // self.seconds, 0)

    def shortest_gap(self, after: float) -> float:
        return self.seconds


class At(Struct, frozen=True, gc=False, tag="at"):
    instant: int

    @property
    def fingerprint(self) -> str:
        return f"at {self.instant}"

    def nth(self, n: int, after: float, since: int) -> int | None:
        return self.instant if n == 1 and self.instant > after else None

    def count(self, after: float, until: float, since: int) -> int:
        return int(after < self.instant <= until)

    def shortest_gap(self, after: float) -> float:
        return END_OF_TIME


class QuietHours(Struct, frozen=True):
    """Minutes after midnight. They cross midnight when `end` is the smaller."""

    start: int
    end: int
    zone: str

    def held_until(self, instant: int) -> int:
        """`instant`, or the end of the quiet hours that it falls in."""
        moment = local(instant, self.zone)
        minute = moment.hour * 60 + moment.minute
        if (minute - self.start) % 1440 >= (self.end - self.start) % 1440:
            return instant
        end = datetime.combine(moment.date(), time()) + timedelta(days=minute >= self.end, minutes=self.end)
        return max(instant_at(end, self.zone), instant)


class Idle(Struct, frozen=True, gc=False, tag="idle"):
    after_secs: int
    cooldown_secs: int = 10 * MINUTE
    quiet_hours: QuietHours | None = None

    @property
    def fingerprint(self) -> str:
        return f"idle {self.after_secs}"

    def due(self, *, activity: float, last_firing: int, now: float) -> int:
        """When it fires if nothing more happens. Idleness is a state, so it is never late and never missed."""
        idle_at = max(ceil(activity), last_firing) + self.after_secs
        due = max(idle_at, last_firing + self.cooldown_secs if last_firing else 0, int(now))
        return self.quiet_hours.held_until(due) if self.quiet_hours else due


Trigger = Cron | Every | At | Idle
