"""A cron expression as a phrase, and warnings about how it is spelled."""

from functools import lru_cache

from mur_sched.model.cron import DAY_FIELD, MONTH_FIELD, WEEKDAY_FIELD, Pattern, expand, numbers
from mur_sched.model.day_patterns import LAST, DayPattern, in_order
from mur_sched.model.phrases import Phrase


@lru_cache(maxsize=1024)
def cron_phrase(pattern: Pattern) -> Phrase:
    _, _, day, month, weekday = pattern.fields
    months = () if "*" in expand(MONTH_FIELD, month)[0] else tuple(numbers(MONTH_FIELD, month))
    dates, _ = expand(DAY_FIELD, "31w" if day == "lw" else day)
    weekdays, numbered = expand(WEEKDAY_FIELD, weekday)
    is_day_or_weekday = len(pattern.days) > 1
    if is_day_or_weekday and ("*" in dates or ("*" in weekdays and not numbered)):
        return Phrase(DayPattern("month", months=months), pattern.times)

    nth_weekdays = [(_number(nth), _from_monday(each)) for each in numbered for nth in numbered[each]]
    days = DayPattern(
        "month",
        months=months,
        month_days=() if "*" in dates or "w" in day else in_order(set(map(_number, dates))),
        weekdays=() if "*" in weekdays or numbered else tuple(sorted({_from_monday(each) for each in weekdays})),
        nth_weekdays=tuple(sorted(nth_weekdays)),
        weekday_nearest=int(dates[0]) if "w" in day else None,
        is_day_or_weekday=is_day_or_weekday,
    )
    return Phrase(days, pattern.times)


def cron_warnings(pattern: Pattern) -> list[str]:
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
        warnings.append(
            "It has uneven steps, since the count starts again each month. For a steady interval, use `every`."
        )
    return warnings


def _uneven_steps(field: str, *, size: int, unit: str, period: str) -> list[str]:
    start, _, step = field.partition("/")
    runs_to_the_end = start.isdigit() or start in ("*", f"0-{size - 1}")
    if not (runs_to_the_end and step.isdigit() and size % int(step) != 0):
        return []
    advice = f"For a steady interval, use `every {step}{unit}`."
    return [f"It has uneven steps, since the count starts again each {period}. {advice}"]


def _number(value: int | str) -> int:
    return LAST if value == "l" else int(value)


def _from_monday(cron_weekday: int | str) -> int:
    return (int(cron_weekday) - 1) % 7
