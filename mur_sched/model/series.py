"""The wall-clock times that a rule gives from its start.

dateutil can only iterate from a rule's start, and searches to the year 9999 for one that never matches. So it is asked
for one year's matching days at a time, and the interval is applied here by arithmetic. A rule's age then costs nothing.
"""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.day_patterns import ALL_WEEK, DayPattern
from mur_sched.model.instants import as_wall_time
from mur_sched.model.rules import Rule
from mur_sched.model.times import HOUR, LAST_DAY, MINUTE, at_time_of_day, seconds_after_midnight

YEARS_SEARCHED = 100  # for the next day that matches, and for the end of a COUNT

Times = tuple[int, ...]


class Series(Struct, frozen=True, cache_hash=True):
    """A rule without its end, and with all that it leaves out taken from its start."""

    days: DayPattern
    times: Times
    start: datetime

    @classmethod
    def of(cls, rule: Rule, start: date | datetime, times: Times = ()) -> "Series":
        """`times` are used in place of the rule's hours and minutes."""
        wall = as_wall_time(start)
        return cls(_with_days_of(wall, rule.days), times or _times_of(rule, start), wall)

    def occurrences(self, first: date) -> Iterator[tuple[date, Times]]:
        """Each day from `first` on that has any, with its times."""
        first = max(first, self.start.date())
        year = last_match = first.year
        while year < min(last_match + YEARS_SEARCHED, LAST_DAY.year):
            days = _days_in_year(self.days, self.times, year)
            for index in range(bisect_left(days, (first, ())), len(days)):
                day, times = days[index]
                if day == self.start.date():
                    times = times[bisect_left(times, seconds_after_midnight(self.start)) :]
                if times and self._units_from_start(day) % self.days.interval == 0:
                    last_match = year
                    yield day, times
            year += 1

    def first_from(self, wall: datetime) -> datetime | None:
        """The first occurrence at or after a time."""
        for day, times in self.occurrences(wall.date()):
            index = bisect_left(times, seconds_after_midnight(wall)) if day == wall.date() else 0
            if index < len(times):
                return at_time_of_day(day, times[index])
        return None

    def first_match(self, wall: datetime) -> datetime | None:
        """Where it would start if it were set up at this time: its first match, whatever its interval."""
        return Series(replace(self.days, interval=1), self.times, wall).first_from(wall)

    def _units_from_start(self, day: date) -> int:
        start = self.start.date()
        match self.days.unit:
            case "day":
                return (day - start).days
            case "week":
                start_of_week = start - timedelta((start.weekday() - self.days.week_start) % 7)
                return (day - start_of_week).days // 7
            case "month":
                return (day.year - start.year) * 12 + day.month - start.month
            case "year":
                return day.year - start.year


@lru_cache(maxsize=1024)
def nth_occurrence(series: Series, n: int) -> datetime | None:
    """Counting from 1. None if it is further from the start than is searched."""
    for day, times in series.occurrences(series.start.date()):
        if day.year > series.start.year + YEARS_SEARCHED:
            break
        if n <= len(times):
            return at_time_of_day(day, times[n - 1])
        n -= len(times)
    return None


def _with_days_of(start: datetime, days: DayPattern) -> DayPattern:
    names_no_day = not (days.tests_the_date or days.tests_the_weekday)
    if days.unit == "year" and not (days.months or days.year_days or days.tests_the_weekday):
        days = replace(days, months=(start.month,))
    if names_no_day and days.unit in ("month", "year"):
        return replace(days, month_days=(start.day,))
    if names_no_day and days.unit == "week":
        return replace(days, weekdays=(start.weekday(),))
    return days


def _times_of(rule: Rule, start: date | datetime) -> Times:
    wall = as_wall_time(start)
    if not rule.hours and not isinstance(start, datetime):
        return (0,)  # RFC 5545 has BYMINUTE ignored beside a date
    minutes = rule.minutes or (wall.minute,)
    return tuple(
        hour * HOUR + minute * MINUTE + wall.second for hour in rule.hours or (wall.hour,) for minute in minutes
    )


@lru_cache(maxsize=256)
def _days_in_year(pattern: DayPattern, times: Times, year: int) -> list[tuple[date, Times]]:
    days = _matching_days(replace(pattern, interval=1, positions=()), year)
    if not pattern.positions:
        return [(day, times) for day in days]
    chosen: list[tuple[date, Times]] = []
    for _, of_one_unit in groupby(days, lambda day: day.month if pattern.unit == "month" else day.year):
        chosen += _at_positions(list(of_one_unit), times, pattern.positions)
    return chosen


def _at_positions(days: list[date], times: Times, positions: tuple[int, ...]) -> Iterator[tuple[date, Times]]:
    total = len(days) * len(times)
    indexes = {position - 1 if position > 0 else total + position for position in positions if abs(position) <= total}
    for day_index, on_that_day in groupby(sorted(indexes), lambda index: index // len(times)):
        yield days[day_index], tuple(times[index % len(times)] for index in on_that_day)


@lru_cache(maxsize=256)
def _matching_days(pattern: DayPattern, year: int) -> list[date]:
    from dateutil import rrule

    every_month = None if pattern.counts_weekdays_by_year else range(1, 13)
    plain = [rrule.weekday(day) for day in (pattern.weekdays if pattern.tests_the_weekday else ALL_WEEK)]
    numbered = [rrule.weekday(day, nth) for nth, day in pattern.nth_weekdays]
    days: set[date] = set()
    for weekdays in filter(None, (plain, numbered)):  # given both at once, dateutil finds no day at all
        one_year = rrule.rrule(
            rrule.YEARLY,
            dtstart=datetime(year, 1, 1),
            interval=LAST_DAY.year,  # so that there is no second year for it to search
            bymonth=pattern.months or every_month,
            bymonthday=pattern.month_days or None,
            byyearday=pattern.year_days or None,
            byweekday=weekdays,
        )
        days.update(moment.date() for moment in one_year)
    return sorted(days)
