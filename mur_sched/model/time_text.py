"""Times as people read them."""

from datetime import datetime

from mur_sched.model.text import plural
from mur_sched.model.times import DAY, HOUR, MINUTE, local

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def format_instant(instant: float, zone: str) -> str:
    return format_datetime(local(int(instant), zone))


def format_datetime(time: datetime) -> str:
    """`Tue 2026-09-01 10:00 +08:00`."""
    offset = time.isoformat(timespec="seconds")[len("2026-09-01T10:00:00") :]
    return f"{_WEEKDAYS[time.weekday()]} {format_wall_time(time)} {offset}"


def format_wall_time(time: datetime) -> str:
    """`2026-09-01 10:00`, with seconds only where there are some."""
    return time.replace(tzinfo=None).isoformat(" ", "seconds" if time.second else "minutes")


def format_with_zone(instant: float, zone: str) -> str:
    return f"{format_instant(instant, zone)} ({zone})"


def format_relative(instant: float, now: float) -> str:
    """`in 2 hours` or `3 days ago`."""
    seconds = abs(instant - now)
    if seconds < 1:
        return "now"
    return f"in {_roughly(seconds)}" if instant > now else f"{_roughly(seconds)} ago"


def _roughly(seconds: float) -> str:
    if seconds >= 730 * DAY:
        return plural(round(seconds / (365.25 * DAY)), "year")
    if seconds >= 2 * DAY:
        return plural(round(seconds / DAY), "day")
    if seconds >= 90 * MINUTE:
        return plural(round(seconds / HOUR), "hour")
    if seconds >= 90:
        return plural(round(seconds / MINUTE), "minute")
    return plural(int(seconds), "second")


def format_with_relative(instant: float, zone: str, now: float) -> str:
    return f"{format_instant(instant, zone)} ({format_relative(instant, now)})"
