"""Cron expressions whose day and weekday combine by another program's rule, as triggers that fire on the same days."""

import re
from collections.abc import Sequence

from mur_sched.model.cron import DAY_FIELD, HOUR_FIELD, MINUTE_FIELD, MONTH_FIELD, WEEKDAY_FIELD, parse_cron
from mur_sched.model.cron import expand as expand_field
from mur_sched.model.cron import numbers as numbers_in
from mur_sched.model.day_patterns import DayPattern
from mur_sched.model.field_types import Values
from mur_sched.model.importing.source import SourceJob
from mur_sched.model.rules import format_rule
from mur_sched.model.text import quoted
from mur_sched.model.times import DAY, iso, seconds_after_midnight, wall_time

_WEEKS_OF_A_MONTH = [tuple(range(first, min(first + 7, 32))) for first in range(1, 32, 7)]


def five_fields(expression: str) -> list[str]:
    """Checked, and with an alias spelled out. To the other programs, `*/90` is the first minute of the hour."""
    fields = expression.split()
    for index, size in ((MINUTE_FIELD, 60), (HOUR_FIELD, 24)):
        step = re.fullmatch(r"\*/([0-9]{1,9})", fields[index]) if len(fields) > index else None
        if step and int(step[1]) > size:
            fields[index] = "0"
    return list(parse_cron(" ".join(fields)).fields)


def covers_every_day(index: int, field: str) -> bool:
    values, numbered = expand_field(index, field) if "w" not in field or index == WEEKDAY_FIELD else ((), {})
    return not numbered and ("*" in values or len(set(values) - {"l"}) == (31 if index == DAY_FIELD else 7))


def on_day_or_weekday(fields: Sequence[str]) -> Values:
    """A date needs to match only one, unless one is `*`. Here a field such as `*/2` would mean that both must."""
    minute, hour, day, month, weekday = fields
    if "*" not in (day, weekday):
        day, weekday = re.sub(r"^\*", "1-31", day), re.sub(r"^\*", "0-6", weekday)
    return {"cron": f"{minute} {hour} {day} {month} {weekday}"}


def on_day_and_weekday(fields: Sequence[str]) -> Values:
    """A date must match both. Cron can say that for one weekday in one week of the month, and a rule says the rest."""
    minute, hour, day, month, weekday = fields
    if day.startswith("*") or weekday.startswith("*"):
        return {"cron": " ".join(fields)}
    if covers_every_day(DAY_FIELD, day):
        return {"cron": f"{minute} {hour} * {month} {weekday}"}
    if covers_every_day(WEEKDAY_FIELD, weekday):
        return {"cron": f"{minute} {hour} {day} {month} *"}
    if re.search("[lw]", day) or expand_field(WEEKDAY_FIELD, weekday)[1]:
        raise ValueError(f"Nothing here fires only when both the day {quoted(day)} and {quoted(weekday)} hold.")

    dates = tuple(numbers_in(DAY_FIELD, day))
    weekdays = numbers_in(WEEKDAY_FIELD, weekday)
    if dates in _WEEKS_OF_A_MONTH and len(weekdays) == 1:
        return {"cron": f"{minute} {hour} * {month} {weekdays[0]}#{_WEEKS_OF_A_MONTH.index(dates) + 1}"}
    days = DayPattern(
        "month",
        months=() if "*" in expand_field(MONTH_FIELD, month)[0] else tuple(numbers_in(MONTH_FIELD, month)),
        month_days=dates,
        weekdays=tuple(sorted((each - 1) % 7 for each in weekdays)),
    )
    return {"rrule": format_rule(days, tuple(numbers_in(HOUR_FIELD, hour)), tuple(numbers_in(MINUTE_FIELD, minute)))}


def read_seconds(job: SourceJob, seconds: str, others: Sequence[str], now: float, zone: str) -> Values | None:
    """For an expression with a sixth field. Returns an interval, or None if the five other fields say when it fires."""
    step = re.fullmatch(r"\*(?:/([1-9][0-9]?))?", seconds)
    if step and set(others) == {"*"} and 60 % int(step[1] or 1) == 0:
        return {"every": f"{step[1] or 1}s", "starts": iso(now // 60 * 60, zone)}
    if not re.fullmatch("[0-5]?[0-9]", seconds):
        raise ValueError(f"Cron has no seconds here, so {quoted(seconds)} cannot be kept. Add it with `every`.")
    if int(seconds):
        job.notes.append(f"It fires on the minute, and not at second {int(seconds)}.")
    return None


def check_zone(job: SourceJob, fields: Sequence[str], zone: str, next_run: float | None, leeway: float = 0) -> None:
    """A job that names no zone followed that of its machine. The next run that it had planned shows a wrong guess."""
    if next_run is None:
        return
    planned = seconds_after_midnight(wall_time(next_run, zone))
    if not any((planned - time) % DAY < leeway + 60 for time in parse_cron(" ".join(fields)).times):
        job.notes.append(
            f"Its next run was planned for {iso(int(next_run), zone)}, which does not fit its cron in {zone}. "
            "If it ran in another zone, import the file again with `--tz`."
        )
