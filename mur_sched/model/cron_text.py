"""A cron expression in plain words, and warnings about it. The words come from the values that fire."""

from collections.abc import Callable, Sequence
from itertools import groupby

from mur_sched.model.cron import (
    DAY_FIELD,
    HOUR_FIELD,
    MINUTE_FIELD,
    MONTH_FIELD,
    WEEKDAY_FIELD,
    Pattern,
    expand,
    numbers,
)
from mur_sched.model.times import HOUR, MINUTE

_WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("", "January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", "l": "last"}
_SATURDAY = 6
_SUNDAY_AT_WEEK_END = 7  # cron has Sunday as both 0 and 7
_MOST_TIMES_LISTED = 6


def cron_words(pattern: Pattern) -> str:
    _, hour, _, month, _ = pattern.fields
    alternatives = [_days(*expression.split()) for expression in pattern.days]
    every_day = _days("*", month, "*")
    days = every_day if every_day in alternatives else ", and also ".join(alternatives)
    if not days and len(numbers(HOUR_FIELD, hour)) < 24:
        days = "every day"
    return ", ".join(filter(None, (_times(pattern), days)))


def cron_warnings(pattern: Pattern, *, is_bounded: bool) -> list[str]:
    minute, hour, day, month, weekday = pattern.fields
    warnings = []
    if len(pattern.days) > 1:
        first_in_month = f"{weekday if weekday.isalnum() else 1}#1"
        warnings.append(
            f"It fires on day {day} OR on weekday {weekday}, not only when both hold. "
            f"For the first such weekday of a month, write `{minute} {hour} * {month} {first_in_month}`."
        )
    warnings += _uneven_steps(minute, size=60, unit="m", period="hour")
    warnings += _uneven_steps(hour, size=24, unit="h", period="day")
    if day.startswith("*/") and day != "*/1":
        warnings.append(f"`{day}` gives uneven steps: it starts again each month. For a steady interval, use `every`.")
    if day.isdigit() and month.isalnum() and weekday == "*" and not is_bounded:
        warnings.append("It names one date, and repeats every year. For a one-off, use `once` or `at`.")
    return warnings


def _uneven_steps(field: str, *, size: int, unit: str, period: str) -> list[str]:
    start, _, step = field.partition("/")
    runs_to_the_end = start.isdigit() or start in ("*", f"0-{size - 1}")
    if not (runs_to_the_end and step.isdigit() and size % int(step) != 0):
        return []
    advice = f"For a steady interval, use `every: {step}{unit}`."
    return [f"`{field}` gives uneven steps: it starts again each {period}. {advice}"]


def _times(pattern: Pattern) -> str:
    if len(pattern.times) <= _MOST_TIMES_LISTED:
        return "at " + _and([f"{time // HOUR:02}:{time % HOUR // MINUTE:02}" for time in pattern.times])
    minute, hour, *_ = pattern.fields
    minutes = numbers(MINUTE_FIELD, minute)
    hours = numbers(HOUR_FIELD, hour)
    step = 60 // len(minutes)
    if list(minutes) == list(range(0, 60, step)):
        each = {1: "every minute", 60: "every hour on the hour"}.get(step, f"every {step} minutes")
    else:
        each = f"at minute {_spans(minutes)} of each hour"
    if len(hours) == 24:
        return each
    are_consecutive = hours[-1] - hours[0] < len(hours)
    if are_consecutive:
        return f"{each} from {hours[0]:02}:{minutes[0]:02} through {hours[-1]:02}:{minutes[-1]:02}"
    return f"{each}, in the hours {_spans(hours)}"


def _days(day: str, month: str, weekday: str) -> str:
    months = _months(month)
    days = _days_of_month(day)
    weekdays = _weekdays(weekday)
    if days:
        dates = f"on {days} of {months or 'the month'}"
        return f"{dates}, if that is a {weekdays}" if weekdays else dates
    if weekdays:
        return f"on {weekdays} in {months}" if months else f"on {weekdays}"
    return f"every day in {months}" if months else ""


def _months(field: str) -> str:
    values, _ = expand(MONTH_FIELD, field)
    if "*" in values:
        return ""
    return _spans(numbers(MONTH_FIELD, field), lambda month: _MONTHS[month])


def _days_of_month(field: str) -> str:
    values, _ = expand(DAY_FIELD, field)
    if "w" in field:
        return "the last weekday" if values == [31] else f"the weekday nearest day {values[0]}"
    dates = [value for value in values if isinstance(value, int)]
    parts = [f"day {_spans(dates)}"] if dates else []
    if "l" in values:
        parts.append("the last day")
    return _and(parts)


def _weekdays(field: str) -> str:
    values, nth = expand(WEEKDAY_FIELD, field)
    if nth:
        each = []
        for day in sorted(nth):
            each += [f"{_ORDINALS[ordinal]} {_WEEKDAYS[day]}" for ordinal in sorted(nth[day], key=str)]
        return f"the {_and(each)} of the month"
    if "*" in values:
        return ""
    days = numbers(WEEKDAY_FIELD, field)
    if _SATURDAY in days:  # so that a weekend reads "Saturday and Sunday"
        days = sorted(_SUNDAY_AT_WEEK_END if day == 0 else day for day in days)
    return _spans(days, lambda day: _WEEKDAYS[day])


def _spans(values: Sequence[int], name: Callable[[int], str] = str) -> str:
    """A list in words, with three or more consecutive values as a range."""
    parts = []
    # Consecutive values all differ from their positions by the same amount.
    for _, pairs in groupby(enumerate(values), lambda pair: pair[1] - pair[0]):
        run = [name(value) for _, value in pairs]
        parts += [f"{run[0]} through {run[-1]}"] if len(run) > 2 else run
    return _and(parts)


def _and(parts: list[str]) -> str:
    if len(parts) <= 1:
        return "".join(parts)
    *others, last = parts
    return f"{', '.join(others)} and {last}"
