"""Five-field cron with Debian's rules for days and clock changes.

croniter reads the fields and finds the days. The times within a day are laid out in `day_slots`, because croniter's
handling of clock changes differs from Debian's, and because whole days can be counted without visiting each slot.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from croniter import CroniterBadDateError, CroniterError, croniter
from msgspec import Struct

from mur_sched.model.text import plural, quoted
from mur_sched.model.times import HOUR, MINUTE

MINUTE_FIELD, HOUR_FIELD, DAY_FIELD, MONTH_FIELD, WEEKDAY_FIELD = range(5)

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
_MAX_LENGTH = 1000
_SHORT_NAME_LENGTH = 3


class Pattern(Struct, frozen=True, gc=False):
    """A parsed cron expression."""

    fields: tuple[str, ...]
    times: tuple[int, ...]  # seconds after midnight, in order
    days: tuple[str, ...]  # `day month weekday` for croniter; a date matches if it matches any of them
    follows_real_time: bool

    def first_day(self, start: date) -> date | None:
        return min(filter(None, [_first_day(days, start) for days in self.days]), default=None)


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
    if len(expression) > _MAX_LENGTH or _has_special_numerals(expression):
        raise ValueError(f"{quoted(expression)} is not a cron expression. Write it like `0 9 * * 1-5`.")
    try:
        fields = tuple(_field(index, text) for index, text in enumerate(typed))
    except ValueError as error:
        raise ValueError(f"In {quoted(expression)}, {error}") from None
    minute, hour, day, month, weekday = fields
    follows_real_time = minute.startswith("*") or hour.startswith("*")
    pattern = Pattern(fields, _times(minute, hour), _day_expressions(day, month, weekday), follows_real_time)
    if pattern.first_day(date(2000, 1, 1)) is None:
        raise ValueError(f"{quoted(expression)} names a date that never comes. Check the day against the month.")
    return pattern


def _has_special_numerals(text: str) -> bool:
    """Such as `²` or `①`, which normalising would turn into plain digits."""
    return not text.isascii() and "No" in map(unicodedata.category, text)


def _day_expressions(day: str, month: str, weekday: str) -> tuple[str, ...]:
    """Debian's rule: if both the day and the weekday are restricted, a date needs to match only one of them."""
    day = _day_for_croniter(day)
    if day.startswith("*") or weekday.startswith("*"):
        return (f"{day} {month} {weekday}",)
    return f"{day} {month} *", f"* {month} {weekday}"


def _day_for_croniter(day: str) -> str:
    """To croniter, the last weekday of a month is the weekday nearest day 31."""
    return "31w" if day == "lw" else day


@lru_cache(maxsize=1024)
def _field(index: int, text: str) -> str:
    """One field, checked, in the spelling for which croniter and Debian agree."""
    if re.search(r"(^|,)[rh](\W|$)", text):
        raise ValueError(f"{quoted(text)} is random, so it cannot be forecast. To spread load, use `stagger`.")
    if index == MINUTE_FIELD:
        _check_steps(text, size=60, unit="m", period="hour")
    elif index == HOUR_FIELD:
        _check_steps(text, size=24, unit="h", period="day")
    if text == "?" and index in (DAY_FIELD, WEEKDAY_FIELD):
        field = "*"
    else:
        field = ",".join(_term(index, term) for term in text.split(","))
    try:
        expand(index, _day_for_croniter(field) if index == DAY_FIELD else field)
    except CroniterError:
        raise ValueError(f"{quoted(text)} is not a valid {_FIELDS[index]}.") from None
    return field


def _check_steps(text: str, *, size: int, unit: str, period: str) -> None:
    for step in re.findall(r"/(\d+)", text):
        if int(step) > size:
            raise ValueError(
                f"a step of {step} is longer than the {period}, so cron would not keep it. Use `every {step}{unit}`."
            )


def _term(index: int, term: str) -> str:
    term = re.sub(r"[a-z]{4,}", lambda match: _short_name(match[0]), term)
    if index == WEEKDAY_FIELD:
        term = re.sub(r"^([0-7])l$", r"l\1", term)
    # croniter reads a range with equal ends as the whole field.
    ends = re.fullmatch(r"(?P<first>\w+)-(?P<last>\w+)(?:/0*[1-9]\d*)?", term)
    if ends and _number(index, ends["first"]) == _number(index, ends["last"]):
        return ends["first"]
    return term


def backward_ranges(fields: Sequence[str]) -> list[str]:
    """Those such as `22-2` and `fri-mon`, which go round the end of their field. `fields` are a pattern's."""
    found = []
    for index, field in enumerate(fields):
        for ends in re.finditer(r"(\w+)-(\w+)", field):
            first, last = _number(index, ends[1]), _number(index, ends[2])
            if first.isdecimal() and last.isdecimal() and int(first) > int(last):
                found.append(ends[0])
    return found


def _short_name(word: str) -> str:
    return word[:_SHORT_NAME_LENGTH] if word in _FULL_NAMES else word


def _number(index: int, word: str) -> str:
    if index == MONTH_FIELD and word in _MONTHS:
        return str(_MONTHS.index(word) + 1)
    if index == WEEKDAY_FIELD and word in _WEEKDAYS:
        return str(_WEEKDAYS.index(word))
    return word.lstrip("0") or "0"


@lru_cache(maxsize=1024)
def expand(index: int, field: str) -> tuple[Sequence[int | str], Mapping[int, Collection[int | str]]]:
    """A field's values, and for a weekday with `#` or `L`, which of its days in the month."""
    fields = ["*"] * len(_FIELDS)
    fields[index] = field
    values, nth = croniter.expand(" ".join(fields))
    return values[index], nth


def numbers(index: int, field: str) -> Sequence[int]:
    values, _ = expand(index, field)
    if "*" in values:
        return range(60 if index == MINUTE_FIELD else 24)
    return sorted(map(int, values))


@lru_cache(maxsize=1024)
def _times(minute: str, hour: str) -> tuple[int, ...]:
    minutes = numbers(MINUTE_FIELD, minute)
    return tuple(h * HOUR + m * MINUTE for h in numbers(HOUR_FIELD, hour) for m in minutes)


@lru_cache(maxsize=4096)
def _first_day(days: str, start: date) -> date | None:
    if days == "* * *":
        return start
    just_before = datetime.combine(start, time()) - timedelta(minutes=1)
    try:
        found: datetime = croniter(f"0 0 {days}", just_before, day_or=False).get_next(datetime)
    except (CroniterBadDateError, OverflowError, ValueError):
        return None
    return found.date()
