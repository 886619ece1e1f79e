"""From the occurrences of an event to a trigger that fires a fixed time before or after each."""

import re
from datetime import date, datetime, timedelta
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.day_patterns import DayPattern
from mur_sched.model.field_types import Values
from mur_sched.model.rules import Rule, format_rule, parse_rule
from mur_sched.model.series import Series
from mur_sched.model.times import (
    DAY,
    HOUR,
    MINUTE,
    at_time_of_day,
    end_of_day,
    instant_at,
    instant_of,
    iso,
    seconds_after_midnight,
    wall_time,
)
from mur_sched.model.triggers.calendars import RecurrenceRule

_SECONDS_IN = {"HOURLY": HOUR, "MINUTELY": MINUTE, "SECONDLY": 1}
_DAYS_COMPARED = 60
_MOST_LISTED = 100


class EventSeries(Struct, frozen=True, kw_only=True):
    """All its times are wall-clock times in `zone`."""

    zone: str
    start: datetime
    is_all_day: bool
    rule: str
    extra: list[datetime]
    excluded: list[date]  # times, and whole days
    ends_before: datetime | None

    def has(self, occurrence: datetime) -> bool:
        is_excluded = occurrence in self.excluded or occurrence.date() in self.excluded
        return not is_excluded and (self.ends_before is None or occurrence < self.ends_before)


def trigger_for(series: EventSeries, offset: timedelta, now: float) -> tuple[Values | None, tuple[str, ...]]:
    """The fields, or None if nothing is to come; and notes for the owner."""
    if not series.rule:
        return _listed(series, [series.start, *series.extra], offset, now), ()
    parts = dict(part.partition("=")[::2] for part in series.rule.upper().split(";"))
    if parts.get("FREQ") in _SECONDS_IN:
        return _interval(series, parts, offset), ()

    rule = parse_rule(re.sub(r";BYSECOND=0(?=;|$)", "", series.rule))
    original = Series.of(rule, series.start, ())
    if original.first_from(original.start) != series.start:  # the start counts, even if the rule does not give it
        series = replace(series, extra=[series.start, *series.extra])
        if rule.count == 1:
            return _listed(series, series.extra, offset, now), ()
        rule = replace(rule, count=rule.count and rule.count - 1)
    end = _end(series, rule)
    if end is not None and _fires_at(series, wall_time(end, series.zone), offset) <= now:
        return _listed(series, series.extra, offset, now), ()

    shifted = _shifted_rule(series, rule, original, offset)
    if shifted is None:
        return _next_of_rule(series, original, end, offset, now)
    if end is not None:  # in the rule, since `not_after` would also cut off the extra occurrences
        last = instant_at(wall_time(end, series.zone) + offset, series.zone)
        shifted["rrule"] += f";UNTIL={wall_time(last, 'UTC'):%Y%m%dT%H%M%SZ}"
    return shifted | _exceptions(series, original.times, offset), ()


def _fires_at(series: EventSeries, occurrence: datetime, offset: timedelta) -> int:
    """Whole days keep the time of day when the clocks change, and the rest of an offset is elapsed time."""
    if series.is_all_day:
        return instant_at(occurrence + offset, series.zone)
    days = timedelta(int(offset / timedelta(1)))
    return instant_at(occurrence + days, series.zone) + int((offset - days).total_seconds())


def _listed(series: EventSeries, occurrences: list[datetime], offset: timedelta, now: float) -> Values | None:
    instants = sorted({_fires_at(series, each, offset) for each in occurrences if series.has(each)})
    coming = [iso(instant, series.zone) for instant in instants if instant > now]
    return {"at": coming[0], "also": coming[1:] or None, "tz": series.zone} if coming else None


def _next_of_rule(
    series: EventSeries, original: Series, end: int | None, offset: timedelta, now: float
) -> tuple[Values | None, tuple[str, ...]]:
    """For times that no rule gives, such as two days before the first Monday of each month."""
    first_day = max((wall_time(now, series.zone) - offset).date() - timedelta(1), series.start.date())
    walls = (at_time_of_day(day, each) for day, times in original.occurrences(first_day) for each in times)
    listed = [wall for wall in islice(walls, _MOST_LISTED) if end is None or instant_at(wall, series.zone) <= end]
    fields = _listed(series, listed + series.extra, offset, now)
    if len(listed) < _MOST_LISTED:
        return fields, ()
    return fields, (f"No rule gives the times of this alarm, so they are listed. The list ends on {listed[-1]:%F}.",)


def _end(series: EventSeries, rule: Rule) -> int | None:
    """No occurrence of the rule comes after this."""
    ends = [] if series.ends_before is None else [instant_at(series.ends_before, series.zone) - 1]
    if rule.count:
        text = f"{format_rule(rule.days, rule.hours, rule.minutes)};COUNT={rule.count}"
        trigger = RecurrenceRule(series.zone, text, (), series.start.date(), series.start.time())
        problem = trigger.why_it_never_fires(0)
        if problem:
            raise ValueError(problem)
        ends.append(trigger.nth(rule.count, instant_at(series.start, series.zone) - 1, 0) or 0)
    elif isinstance(rule.until, datetime):
        ends.append(instant_of(rule.until, series.zone))
    elif rule.until:
        ends.append(end_of_day(rule.until, series.zone))
    return min(ends, default=None)


def _shifted_rule(series: EventSeries, rule: Rule, original: Series, offset: timedelta) -> Values | None:
    """A rule for the same occurrences, each moved by the offset. None if there is no such rule."""
    start = series.start + offset
    if not offset:
        return {"rrule": format_rule(rule.days, rule.hours, rule.minutes), "starts": start.isoformat()}
    moved = [divmod(each + int(offset.total_seconds()), DAY) for each in original.times]
    days_later = moved[0][0]
    if moved[-1][0] != days_later or (rule.days.positions and len(moved) > 1):
        return None
    times = tuple(each for _, each in moved)
    if (start.date() - series.start.date()).days != days_later:
        return None
    days = rule.days if days_later == 0 else _shifted_days(original.days, days_later)
    if days is None:
        return None
    has_own_times = times != (seconds_after_midnight(start),)
    if days_later:
        expected = [day + timedelta(days_later) for day in _first_days(original)]
        if _first_days(Series.of(parse_rule(format_rule(days)), start, times if has_own_times else ())) != expected:
            return None
    listed_times = [f"{at_time_of_day(start.date(), each):%H:%M}" for each in times] if has_own_times else None
    return {"rrule": format_rule(days), "starts": start.isoformat(), "times": listed_times}


def _first_days(series: Series) -> list[date]:
    return [day for day, _ in islice(series.occurrences(series.start.date()), _DAYS_COMPARED)]


def _shifted_days(days: DayPattern, shift: int) -> DayPattern | None:
    """A guess, which the caller checks against the dates themselves."""
    if days.positions or days.year_days or len(days.nth_weekdays) > 1 or (days.nth_weekdays and days.weekdays):
        return None
    month_days, weekdays = days.month_days, days.weekdays
    for nth, weekday in days.nth_weekdays:  # the second Tuesday is the Tuesday among days 8 to 14
        first = 7 * nth - 6 if nth > 0 else 7 * nth
        month_days, weekdays = tuple(range(first, first + 7)), (weekday,)
    # There is no day 0: the day before the 1st is day -1, of the month before.
    dates = [day + shift - (day > 0 >= day + shift) + (day < 0 <= day + shift) for day in month_days]
    if any(abs(day) > 31 for day in dates):
        return None
    has_left_its_month = bool(dates) and (dates[0] > 0) != (month_days[0] > 0)
    months_later = (1 if shift > 0 else -1) if has_left_its_month else 0
    return replace(
        days,
        months=tuple(sorted((month + months_later - 1) % 12 + 1 for month in days.months)),
        month_days=tuple(dates),
        weekdays=tuple(sorted((weekday + shift) % 7 for weekday in weekdays)),
        nth_weekdays=(),
        week_start=(days.week_start + shift) % 7 if days.unit == "week" and days.interval > 1 else 0,
    )


def _exceptions(series: EventSeries, times: tuple[int, ...], offset: timedelta) -> Values:
    zone = series.zone

    def slot(occurrence: datetime) -> int:
        return instant_at(occurrence + offset, zone)

    skipped = set()
    for each in series.excluded:
        skipped.update([each] if isinstance(each, datetime) else [at_time_of_day(each, seconds) for seconds in times])
    also = sorted({slot(each) for each in series.extra if series.has(each)})
    return {
        "skip": [iso(slot(each), zone) for each in sorted(skipped)] or None,
        "also": [iso(instant, zone) for instant in also] or None,
        "tz": zone,
    }


def _interval(series: EventSeries, parts: dict[str, str], offset: timedelta) -> Values:
    """A rule that is finer than daily."""
    unread = parts.keys() - {"FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST"}
    if unread or series.extra or series.excluded:
        raise ValueError(f"FREQ={parts['FREQ']} is taken only as a plain interval. Add this with `every`.")
    seconds = _SECONDS_IN[parts["FREQ"]] * int(parts.get("INTERVAL", 1))
    first = _fires_at(series, series.start, offset)
    end = None
    if "COUNT" in parts:
        end = first + (int(parts["COUNT"]) - 1) * seconds
    elif "UNTIL" in parts:
        end = (_end(series, parse_rule(f"FREQ=DAILY;UNTIL={parts['UNTIL']}")) or 0) + int(offset.total_seconds())
    zone = series.zone
    return {"every": f"{seconds}s", "starts": iso(first, zone), "not_after": end and iso(end, zone), "tz": zone}
