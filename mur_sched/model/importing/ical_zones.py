"""The zones of a calendar's times. A calendar can define zones of its own, and an entry needs a place's."""

from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache, lru_cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Struct

from mur_sched.model.text import quoted
from mur_sched.model.times import wall_time, zone_named

_DAYS_COMPARED = 2 * 366
_BEST_KNOWN = (
    *("UTC", "Europe/London", "Europe/Berlin", "Europe/Athens", "Asia/Kolkata", "Asia/Shanghai", "Asia/Tokyo"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "Australia/Sydney"),
)


class EventZone(Struct, frozen=True):
    """The zone of the entry that an event becomes."""

    name: str

    @classmethod
    def of(cls, start: Any, default: str, now: float, *, repeats: bool) -> "EventZone":
        """A single time means the same in any zone. A series keeps its time of day only in its own."""
        own = getattr(start.dt, "tzinfo", None)
        if own is None:
            if "TZID" in start.params and isinstance(start.dt, datetime):
                raise ValueError(f"Its zone, {quoted(start.params['TZID'])}, is unknown.")
            return cls(default)
        if isinstance(own, ZoneInfo) and own.key:
            return cls(default if own.key == "UTC" and not repeats else own.key)
        if not repeats:
            return cls(default)
        place = _place_with(own, wall_time(now, "UTC").date(), default)
        if place is None:
            raise ValueError(f"No place has the clock changes of its zone, {quoted(start.params.get('TZID', ''))}.")
        return cls(place)

    def wall_time(self, moment: date, time_of_day: time) -> datetime:
        """What this zone's clocks show then. A bare date gets `time_of_day`."""
        if not isinstance(moment, datetime):
            return datetime.combine(moment, time_of_day)
        if moment.tzinfo is None or getattr(moment.tzinfo, "key", None) == self.name:
            return moment.replace(tzinfo=None)
        return wall_time(moment.timestamp(), self.name)


def _noons(first: date) -> list[datetime]:
    return [datetime.combine(first + timedelta(days), time(12)) for days in range(_DAYS_COMPARED)]


@lru_cache(maxsize=64)
def _place_with(zone: tzinfo, today: date, preferred: str) -> str | None:
    """One whose clocks agree with a zone's on each day of the next two years."""
    offsets = {noon: zone.utcoffset(noon) for noon in _noons(today)}
    for name in (preferred, *_places()):
        place = zone_named(name)
        if all(place.utcoffset(noon) == offset for noon, offset in offsets.items()):
            return name
    return None


@cache
def _places() -> list[str]:
    return [*_BEST_KNOWN, *sorted(name for name in available_timezones() if "/" in name)]
