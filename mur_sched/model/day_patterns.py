"""Which days something repeats on. Rules, cron expressions and phrases all come down to this."""

from typing import Literal

from msgspec import Struct

Unit = Literal["day", "week", "month", "year"]

LAST = -1  # of the days of a month, or of its Fridays
MONDAY_TO_FRIDAY = (0, 1, 2, 3, 4)
ALL_WEEK = (0, 1, 2, 3, 4, 5, 6)


class DayPattern(Struct, frozen=True, cache_hash=True):
    """The days of every n-th `unit` that pass each test which is not empty, as in RFC 5545.

    Monday is 0 and January is 1. A negative number counts from the end.
    """

    unit: Unit = "day"
    interval: int = 1
    months: tuple[int, ...] = ()
    month_days: tuple[int, ...] = ()
    year_days: tuple[int, ...] = ()
    weekdays: tuple[int, ...] = ()
    nth_weekdays: tuple[tuple[int, int], ...] = ()  # (2, 3) is the second Thursday. These add to `weekdays`.
    positions: tuple[int, ...] = ()  # only these of each month's or year's slots
    week_start: int = 0
    # Only cron can say these two.
    weekday_nearest: int | None = None  # the Monday to Friday that is nearest to this day of the month
    is_day_or_weekday: bool = False  # it is enough to pass the test of the day, or that of the weekday

    @property
    def tests_the_date(self) -> bool:
        return bool(self.month_days or self.year_days or self.weekday_nearest)

    @property
    def tests_the_weekday(self) -> bool:
        return bool(self.weekdays or self.nth_weekdays)

    @property
    def counts_weekdays_by_year(self) -> bool:
        return self.unit == "year" and not self.months

    @property
    def is_only_weekdays(self) -> bool:
        """The same days in every week of the year."""
        has_other_tests = self.tests_the_date or self.nth_weekdays or self.months or self.positions
        return self.interval == 1 and not has_other_tests


def in_order(numbers: set[int]) -> tuple[int, ...]:
    """As they come in a month: those that count from its start, then those that count from its end."""
    return tuple(sorted(numbers, key=lambda number: (number < 0, number)))
