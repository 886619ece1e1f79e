"""The words for a `Phrase`. They come from the values that fire, and not from how those were spelled."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import groupby, pairwise

from msgspec.structs import replace

from mur_sched.model.day_patterns import ALL_WEEK, LAST, MONDAY_TO_FRIDAY, DayPattern, in_order
from mur_sched.model.english import FIRST_TO_FIFTH, MONTH_NAMES, WEEKDAY_NAMES, ordinal_in_digits
from mur_sched.model.phrases import Phrase
from mur_sched.model.text import plural
from mur_sched.model.times import DAY, HOUR, MINUTE, WholeDays, seconds_after_midnight
from mur_sched.model.times_of_day import Window, format_time_of_day

_MOST_TIMES_LISTED = 6
_ORDINAL_WORDS = {number: word for word, number in FIRST_TO_FIFTH.items()}
_WORKDAY_CLAUSES = {
    None: "",
    "only": ", on working days only",
    "except-holidays": ", except on public holidays",
    "before": ", or the working day before",
    "after": ", or the working day after",
}
_EVERY_DAY = DayPattern()


@lru_cache(maxsize=1024)
def write_phrase(phrase: Phrase) -> str:
    days = _simplest(phrase.days)
    workdays = _WORKDAY_CLAUSES[phrase.workdays]
    repeat_in_a_day = _interval(phrase) if phrase.interval else _many_times(phrase.times)
    if repeat_in_a_day and days.is_only_weekdays:
        on_days = "weekdays" if days.weekdays == MONDAY_TO_FRIDAY else _weekdays(days.weekdays)
        return repeat_in_a_day + (f" on {on_days}" if on_days else "") + workdays

    on_days = _working_days(days, phrase)
    if on_days:
        workdays = ""
    else:
        on_days = _days(days)
    times = f", {repeat_in_a_day}" if repeat_in_a_day else " at " + _and(list(map(format_time_of_day, phrase.times)))
    return f"every {on_days}{times}{_positions(days)}{workdays}"


def names_its_days_by_working_days(phrase: Phrase) -> bool:
    """As in "the last working day". Its rule for working days is then a part of its days, and not an addition."""
    return bool(_working_days(_simplest(phrase.days), phrase))


def write_date(wall: datetime, *, with_time: bool) -> str:
    """`5 January 2027 at 19:00`."""
    day = f"{wall.day} {MONTH_NAMES[wall.month - 1]} {wall.year}"
    return f"{day} at {format_time_of_day(seconds_after_midnight(wall))}" if with_time else day


# Times


def _interval(phrase: Phrase) -> str:
    if isinstance(phrase.interval, WholeDays):
        count = phrase.interval.count
        return f"every {_units(count // 7, 'week') if count % 7 == 0 else _units(count, 'day')}"
    assert phrase.interval
    return f"every {_length(phrase.interval)}{_window(phrase.window) if phrase.window else ''}"


def _length(seconds: int) -> str:
    """`hour`, `90 minutes` or `2 hours 15 minutes`."""
    for unit, size in (("hour", HOUR), ("minute", MINUTE), ("second", 1)):
        count, rest = divmod(seconds, size)
        if not rest and (count < 120 or size == HOUR):
            return unit if count == 1 else f"{count} {unit}s"
    parts = {"hour": seconds // HOUR, "minute": seconds % HOUR // MINUTE, "second": seconds % MINUTE}
    return " ".join(plural(count, unit).replace(",", "") for unit, count in parts.items() if count)


def _window(window: Window) -> str:
    return f" from {format_time_of_day(window.start)} to {format_time_of_day(window.end)}"


def _many_times(times: tuple[int, ...]) -> str:
    """Empty if it is better to list them."""
    if len(times) <= _MOST_TIMES_LISTED:
        return ""
    steps = {later - earlier for earlier, later in pairwise(times)}
    if len(steps) == 1:
        step = steps.pop()
        if times == tuple(range(0, DAY, step)) and (HOUR % step == 0 or step % HOUR == 0):
            return f"every {_length(step)} on the {'clock' if step < HOUR else 'hour'}"
        if step != HOUR or len(times) < 24:
            return f"every {_length(step)}{_window(Window(times[0], times[-1]))}"

    hours = sorted({time // HOUR for time in times})
    minutes = sorted({time % HOUR // MINUTE for time in times})
    if list(times) != [hour * HOUR + minute * MINUTE for hour in hours for minute in minutes]:
        return ""
    past_the_hour = _ranges(minutes, lambda minute: f":{minute:02}")
    return f"every hour at {past_the_hour}" + (f" in the hours {_ranges(hours, str)}" if len(hours) < 24 else "")


# Days


def _simplest(days: DayPattern) -> DayPattern:
    """The same days, under the unit that a person would name."""
    if days.weekdays == ALL_WEEK and (days.tests_the_date or (days.interval == 1 and not days.positions)):
        days = replace(days, weekdays=(), nth_weekdays=())
    if days.unit == "day" and days.interval % 7 == 0 and len(days.weekdays) == 1 and not days.tests_the_date:
        days = replace(days, unit="week", interval=days.interval // 7)
    if days.interval > 1 or days.positions or days.year_days or (days.nth_weekdays and days.counts_weekdays_by_year):
        return days
    if days.tests_the_date or days.nth_weekdays:
        return replace(days, unit="year" if days.months else "month")
    return replace(days, unit="week" if days.weekdays else "day")


def _working_days(days: DayPattern, phrase: Phrase) -> str:
    """Where there are words that say the days and the rule for working days at once."""
    if phrase.workdays == "only" and days == _EVERY_DAY:
        return "working day"
    for workdays, month_day, name in (("before", LAST, "last"), ("after", 1, "first")):
        if phrase.workdays == workdays and days == DayPattern("month", month_days=(month_day,)):
            return f"month on the {name} working day"
    return ""


def _days(days: DayPattern) -> str:
    """What follows "every"."""
    months = _ranges(days.months, lambda month: MONTH_NAMES[month - 1])
    in_months = f" in {months}" if months else ""
    if days.unit == "week":
        return _weeks(days) + in_months + _week_start(days)

    units = _units(days.interval, days.unit)
    is_one_date = len(days.months) == 1 and len(days.month_days) == 1 and days.month_days[0] > 0
    if days.unit == "year" and is_one_date and not (days.tests_the_weekday or days.year_days):
        return f"{units} on {days.month_days[0]} {months}"
    tests = [test for test in (_year_days(days), _month_days(days), _all_weekdays(days)) if test]
    joiner = ", and also on " if days.is_day_or_weekday else " if it is "
    return units + (f" on {joiner.join(tests)}" if tests else "") + in_months


def _weeks(days: DayPattern) -> str:
    if days.interval == 1:
        return "weekday" if days.weekdays == MONDAY_TO_FRIDAY else _weekdays(days.weekdays)
    if days.interval == 2 and len(days.weekdays) == 1:
        return f"other {_weekdays(days.weekdays)}"
    return f"{_units(days.interval, 'week')} on {_weekdays(days.weekdays)}"


def _week_start(days: DayPattern) -> str:
    """It matters only where it falls between two of the days, and weeks are left out."""
    if days.interval > 1 and days.weekdays[0] < days.week_start <= days.weekdays[-1]:
        return f", in weeks that start on {WEEKDAY_NAMES[days.week_start]}"
    return ""


def _units(count: int, unit: str) -> str:
    return {1: unit, 2: f"other {unit}"}.get(count, f"{count} {unit}s")


def _year_days(days: DayPattern) -> str:
    return f"the {_and(list(map(_ordinal, days.year_days)))} day of the year" if days.year_days else ""


def _month_days(days: DayPattern) -> str:
    if days.weekday_nearest:
        names = {1: "the first weekday", 31: "the last weekday"}
        return names.get(days.weekday_nearest, f"the weekday nearest the {_ordinal(days.weekday_nearest)}")
    if not days.month_days:
        return ""
    if days.month_days[-1] > 0:
        return f"the {_ranges(days.month_days, _ordinal)}"
    return f"the {_and(list(map(_ordinal, days.month_days)))} day"


def _all_weekdays(days: DayPattern) -> str:
    numbered = []
    for weekday in sorted({weekday for _, weekday in days.nth_weekdays}):
        numbers = in_order({nth for nth, day in days.nth_weekdays if day == weekday})
        numbered.append(f"the {_and(list(map(_ordinal_word, numbers)))} {WEEKDAY_NAMES[weekday]}")
    if not days.weekdays:
        return _and(numbered)
    plain = _weekdays(days.weekdays)
    if days.tests_the_date and not days.is_day_or_weekday:
        return _and([*numbered, f"a {plain.replace(' and ', ' or ')}"])
    return _and([*numbered, f"each {plain}"])


def _weekdays(weekdays: Sequence[int]) -> str:
    return _ranges(weekdays, lambda day: WEEKDAY_NAMES[day])


def _positions(days: DayPattern) -> str:
    if not days.positions:
        return ""
    return f", taking only the {_and(list(map(_ordinal_word, days.positions)))} of those"


# Lists and numbers


def _ordinal(number: int) -> str:
    """`3rd`, `last` or `2nd last`."""
    if number < 0:
        return "last" if number == LAST else f"{_ordinal(-number)} last"
    return ordinal_in_digits(number)


def _ordinal_word(number: int) -> str:
    return _ORDINAL_WORDS.get(number) or _ordinal(number)


def _ranges(values: Sequence[int], name: Callable[[int], str]) -> str:
    """A list in words, with three or more consecutive values as a range."""
    parts = []
    # Consecutive values all differ from their positions by the same amount.
    for _, pairs in groupby(enumerate(values), lambda pair: pair[1] - pair[0]):
        run = [name(value) for _, value in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return _and(parts)


def _and(parts: list[str]) -> str:
    if len(parts) <= 1:
        return "".join(parts)
    *others, last = parts
    return f"{', '.join(others)} and {last}"
