"""Five-field cron with Debian's rules for days and clock changes.

croniter reads the fields and finds the days. The times within a day are laid out here, because croniter's own
handling of clock changes differs from Debian's, and because whole days can be counted without visiting each slot.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from croniter import CroniterBadDateError, CroniterError, croniter
from msgspec import Struct

from mur_sched.model.text import plural, quoted
from mur_sched.model.times import DAY, HOUR, MINUTE, instant_at, instants_at, local, zone_named

_FIELDS = ("minute (0-59)", "hour (0-23)", "day (1-31)", "month (1-12)", "weekday (0-7)")
_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FULL_NAMES = (
    *("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"),
    *("january", "february", "march", "april", "june", "july", "august", "september", "october", "november"),
    "december",
)
_LAST_DAY = date(9999, 12, 1)


class Pattern(Struct, frozen=True, gc=False):
    """A cron expression, read."""

    fields: tuple[str, ...]
    times: tuple[int, ...]  # seconds after midnight, in order
    days: tuple[str, ...]  # `day month weekday` for croniter; a date matches if it matches any of them
    follows_real_time: bool

    @property
    def fires_every_day(self) -> bool:
        return self.days == ("* * *",)

    @property
    def repeats_weekly(self) -> bool:
        _, _, day, month, weekday = self.fields
        return day == "*" and month == "*" and "#" not in weekday and "l" not in weekday

    def first_day(self, start: date) -> date | None:
        return min(filter(None, [_first_day(days, start) for days in self.days]), default=None)

    def slots_by_day(self, after: float, zone: str) -> Iterator[tuple[int, Sequence[int], int]]:
        """For each day with slots past `after`: an instant, the slots as offsets from it, and the first one's index."""
        day = self.first_day(local(after, zone).date())
        while day and day < _LAST_DAY:
            midnight = _midnight_without_dst(day, zone)
            base, offsets = (0, _slots_on_dst_day(self, day, zone)) if midnight is None else (midnight, self.times)
            first = bisect_right(offsets, after - base)
            if first < len(offsets):
                yield base, offsets, first
                after = base + offsets[-1]
            day = self.first_day(day + timedelta(1))


@lru_cache(maxsize=1024)
def parse_cron(expression: str) -> Pattern:
    """Raises ValueError with the cause for whatever would not fire as it reads."""
    typed = unicodedata.normalize("NFKC", expression).lower().split()
    if len(typed) == 1 and typed[0].startswith("@"):
        if typed[0] not in _ALIASES:
            raise ValueError(f"{quoted(expression)} is not one of {', '.join(_ALIASES)}.")
        typed = _ALIASES[typed[0]].split()
    if len(typed) != len(_FIELDS):
        raise ValueError(
            f"{quoted(expression)} has {plural(len(typed), 'field')}, but cron has five: minute hour day month "
            "weekday, as in `0 9 * * 1-5`. For seconds or a plain interval, use `every`."
        )
    if len(expression) > 1000 or (not expression.isascii() and "No" in map(unicodedata.category, expression)):
        raise ValueError(f"{quoted(expression)} is not a cron expression. Write it like `0 9 * * 1-5`.")
    try:
        minute, hour, day, month, weekday = fields = tuple(map(_field, range(len(typed)), typed))
    except ValueError as error:
        raise ValueError(f"In {quoted(expression)}, {error}") from None
    either = not day.startswith("*") and not weekday.startswith("*")
    day = "31w" if day == "lw" else day
    days = (f"{day} {month} *", f"* {month} {weekday}") if either else (f"{day} {month} {weekday}",)
    pattern = Pattern(fields, _times(minute, hour), days, minute.startswith("*") or hour.startswith("*"))
    if pattern.first_day(date(2000, 1, 1)) is None:
        raise ValueError(f"{quoted(expression)} names a date that never comes. Check the day against the month.")
    return pattern


@lru_cache(maxsize=1024)
def _field(index: int, text: str) -> str:
    """One field, checked, in the spelling for which croniter and Debian agree."""
    if re.search(r"(^|,)[rh](\W|$)", text):
        raise ValueError(f"{quoted(text)} is random, so it cannot be forecast. To spread load, use `stagger`.")
    for step in re.findall(r"/(\d+)", text) if index < 2 else ():
        if int(step) > (60, 24)[index]:
            raise ValueError(
                f"a step of {step} is longer than the {('hour', 'day')[index]}, so cron would not keep it. "
                f"Use `every: {step}{'mh'[index]}`."
            )
    field = "*" if text == "?" and index in (2, 4) else ",".join(_term(index, term) for term in text.split(","))
    try:
        expand(index, "31w" if (index, field) == (2, "lw") else field)
    except CroniterError:
        raise ValueError(f"{quoted(text)} is not a valid {_FIELDS[index]}.") from None
    return field


def _term(index: int, term: str) -> str:
    term = re.sub(r"[a-z]{4,}", lambda word: word[0][:3] if word[0] in _FULL_NAMES else word[0], term)
    if index == 4:
        term = re.sub(r"^([0-7])l$", r"l\1", term)
    # croniter reads a range with equal ends as the whole field.
    ends = re.fullmatch(r"(\w+)-(\w+)(?:/0*[1-9]\d*)?", term)
    return ends[1] if ends and _number(index, ends[1]) == _number(index, ends[2]) else term


def _number(index: int, word: str) -> str:
    names = {3: ("", *_MONTHS), 4: _WEEKDAYS}.get(index, ())
    return str(names.index(word)) if word in names else word.lstrip("0") or "0"


@lru_cache(maxsize=1024)
def expand(index: int, field: str) -> tuple[Sequence[int | str], Mapping[int, Collection[int | str]]]:
    """A field's values, and for a weekday with `#` or `L`, which of its days in the month."""
    values, nth = croniter.expand(" ".join(field if place == index else "*" for place in range(len(_FIELDS))))
    return values[index], nth


def numbers(index: int, field: str) -> Sequence[int]:
    values = expand(index, field)[0]
    return range(60 if index == 0 else 24) if "*" in values else sorted(map(int, values))


@lru_cache(maxsize=1024)
def _times(minute: str, hour: str) -> tuple[int, ...]:
    minutes = numbers(0, minute)
    return tuple(h * HOUR + m * MINUTE for h in numbers(1, hour) for m in minutes)


@lru_cache(maxsize=4096)
def _first_day(days: str, start: date) -> date | None:
    if days == "* * *":
        return start
    eve = datetime.combine(start, time()) - timedelta(minutes=1)
    try:
        found: datetime = croniter(f"0 0 {days}", eve, day_or=False).get_next(datetime)
    except (CroniterBadDateError, OverflowError, ValueError):
        return None
    return found.date()


@lru_cache(maxsize=4096)
def _midnight_without_dst(day: date, zone: str) -> int | None:
    """The instant when `day` starts, unless the clocks change in it."""
    start = datetime.combine(day, time(), zone_named(zone))
    end = (start + timedelta(1)).replace(fold=1)
    return int(start.timestamp()) if end.timestamp() - start.timestamp() == DAY else None


@lru_cache(maxsize=256)
def _slots_on_dst_day(pattern: Pattern, day: date, zone: str) -> list[int]:
    walls = [datetime.combine(day, time()) + timedelta(seconds=seconds) for seconds in pattern.times]
    if pattern.follows_real_time:
        return sorted(instant for wall in walls for instant in instants_at(wall, zone))
    return sorted({instant_at(wall, zone) for wall in walls})
