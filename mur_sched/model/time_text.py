"""Times as people read them."""

from datetime import datetime

from mur_sched.model.english import MONTH_NAMES
from mur_sched.model.instants import Span
from mur_sched.model.text import plural
from mur_sched.model.times import DAY, HOUR, MINUTE, local, seconds_after_midnight, start_of_day, wall_time
from mur_sched.model.times_of_day import format_time_of_day

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_NEAR_ENOUGH_FOR_NO_YEAR = 270 * DAY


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


def format_day(instant: float, zone: str, now: float) -> str:
    """`Mon 11 Jan`, with the year if it is past or far ahead."""
    day = local(instant, zone)
    year = "" if -31 * DAY < instant - now < _NEAR_ENOUGH_FOR_NO_YEAR else f" {day.year}"
    return f"{_WEEKDAYS[day.weekday()]} {day.day} {MONTH_NAMES[day.month - 1][:3]}{year}"


def format_day_and_time(instant: float, zone: str, now: float) -> str:
    """`Mon 11 Jan at 09:00`."""
    time_of_day = seconds_after_midnight(wall_time(int(instant), zone))
    return f"{format_day(instant, zone, now)} at {format_time_of_day(time_of_day)}"


def format_span(span: Span, zone: str, now: float) -> str:
    """`on Mon 11 Jan`, `on Mon 11 Jan at 09:00`, or `from Mon 4 Jan to Thu 14 Jan`."""
    format_end = format_day if span.days(zone) else format_day_and_time
    first, last = format_end(span.first, zone, now), format_end(span.last, zone, now)
    return f"on {first}" if first == last else f"from {first} to {last}"


def format_end_of_pause(until: int, zone: str, now: float) -> str:
    if until == start_of_day(local(until, zone).date(), zone):
        return f"until the end of {format_day(until - 1, zone, now)}"
    return f"until {format_day_and_time(until, zone, now)}"
