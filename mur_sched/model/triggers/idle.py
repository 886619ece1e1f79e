"""The trigger that waits for a time without activity, and the quiet hours that hold it back."""

from datetime import datetime, time, timedelta
from math import ceil
from typing import Any

from msgspec import Struct

from mur_sched.model.times import DAY, MINUTE, format_duration, instant_at, local
from mur_sched.model.triggers.base import Trigger

_MINUTES_IN_A_DAY = DAY // MINUTE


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

    after_secs: int
    cooldown_secs: int = 10 * MINUTE
    quiet_hours: QuietHours | None = None

    @property
    def field(self) -> str:
        return "after_secs"

    @property
    def fingerprint(self) -> str:
        return f"idle {self.after_secs}"

    @property
    def implied_fields(self) -> dict[str, Any]:
        return {"cooldown_secs": self.cooldown_secs, "respect_quiet_hours": True}

    def describe(self, zone: str, now: float, since: int) -> str:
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
