"""How often the words say that something happens, and whether a schedule's firings keep to that."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from statistics import median_low

from msgspec.structs import replace

from mur_sched.model.times import DAY
from mur_sched.model.word_check.mentions import MONTH, WEEK, YEAR, Kind, Mention, Slack
from mur_sched.model.word_check.reading import Reading
from mur_sched.model.word_check.values import Schedule

_SMALLEST_WEEKLY_LIST = 3  # "Monday and Wednesday" may be this week's, but "Mon/Wed/Fri" is a habit


def said_repeats(reading: Reading) -> list[Mention]:
    """The mentions that clearly ask for a schedule that repeats."""
    mentions = [mention for mention in reading.mentions if mention.kind is Kind.PERIOD or mention.repeats]
    return [mention for mention in mentions if mention.is_checked] or _weekly_list(reading)


def _weekly_list(reading: Reading) -> list[Mention]:
    days = [day for day in reading.checked(Kind.DAY) if day.weekdays]
    is_one_week = bool(reading.of(Kind.SPAN)) or any(day.weeks_ahead is not None or day.is_next for day in days)
    is_own_time = all(day.slack <= Slack.LITTLE for day in days)
    is_list = len(weekdays_in(days)) >= _SMALLEST_WEEKLY_LIST and not reading.has(Kind.OR)
    return days if is_list and is_own_time and not is_one_week else []


def weekdays_in(mentions: Sequence[Mention]) -> set[int]:
    return {weekday for mention in mentions for weekday in mention.all_weekdays}


def periods(reading: Reading) -> list[Mention]:
    """The periods that were said, or else those that "Mondays" or "every morning" imply. A unit of 0 is unknown."""
    repeats = said_repeats(reading)
    explicit = [mention for mention in repeats if mention.kind is Kind.PERIOD]
    within_a_day = [period for period in explicit if 0 < period.length < DAY]
    if within_a_day or explicit:
        return within_a_day or explicit
    return [replace(mention, unit=_implied_unit(mention, reading)) for mention in repeats]


def _implied_unit(mention: Mention, reading: Reading) -> int:
    if mention.month:
        return YEAR
    if mention.day or mention.nth:
        return MONTH
    # In "Sunday nights" the nights repeat, and the day before them says how often.
    days_before = [day for day in reading.of(Kind.DAY) if day.group == mention.group and day.start < mention.start]
    has_weekday = any(day.weekdays and day.marker is None for day in days_before)
    return WEEK if mention.weekdays or has_weekday else DAY


def fits_period(period: Mention, schedule: Schedule, reading: Reading) -> bool:
    if not period.unit or len(schedule.firings) < 2:
        return True
    lengths = [period.length]
    if period.may_count_gaps and period.unit >= DAY:
        lengths.append(period.length + period.unit)
    if period.times > 1:
        return _fits_times_per_period(period, schedule)
    if period.halves and period.unit >= WEEK:
        lengths += [period.length - DAY, period.length + DAY]  # half a month is no exact number of days
    elif period.length < DAY or period.length % DAY:
        return _has_gap(schedule, period.length)
    if schedule.interval and schedule.interval < DAY and not _may_fire_often(reading):
        return False
    dates = sorted({firing.date() for firing in schedule.firings})
    if period.length >= WEEK and _names_uncounted_days(reading):
        return all((later - earlier).days * DAY <= period.length + WEEK for earlier, later in pairwise(dates))
    return any(_fits_dates(dates, length // DAY, _days_per_period(reading)) for length in lengths)


def _names_uncounted_days(reading: Reading) -> bool:
    """Then one period may hold any number of firings: "every year in March and September"."""
    has_count = any(period.times > 1 for period in reading.of(Kind.PERIOD))
    has_range = any(day.day and day.marker is Kind.UNTIL for day in reading.of(Kind.DAY))
    months = [span for span in reading.of(Kind.SPAN) if span.month]
    is_monthly_range = has_range and any(period.unit == MONTH for period in reading.of(Kind.PERIOD))
    return has_count or is_monthly_range or len(months) > 1 or reading.has(Kind.UNKNOWN_DAY)


def _has_gap(schedule: Schedule, seconds: int) -> bool:
    """One gap is enough, since a window or a change of the clocks makes the others longer."""
    gaps = (later.timestamp() - earlier.timestamp() for earlier, later in pairwise(schedule.firings))
    return schedule.interval == seconds or seconds in gaps


def _fits_times_per_period(period: Mention, schedule: Schedule) -> bool:
    firings = schedule.firings
    spans = [
        later.timestamp() - earlier.timestamp()
        for earlier, later in zip(firings, firings[period.times :], strict=False)
    ]
    return schedule.is_part or not spans or abs(median_low(spans) - period.length) <= period.length / 6


def _may_fire_often(reading: Reading) -> bool:
    return len(reading.of(Kind.CLOCK, Kind.PART, Kind.PERIOD, Kind.DURATION)) > 1 or reading.has(Kind.CONDITION)


def _days_per_period(reading: Reading) -> int:
    """At most how many dates the words name within one period."""
    days = reading.of(Kind.DAY)
    return max(1, len(weekdays_in(days)) + sum(1 for day in days if not day.weekdays or day.nth))


def _fits_dates(dates: Sequence[date], length: int, most_per_period: int) -> bool:
    if len(dates) <= most_per_period:
        return True
    tolerance = 0 if length < 28 else 5 + length // 100
    # Not every month has a 31st.
    is_rare_date = length >= 28 and all(day.day >= 29 for day in dates)
    for step in range(1, most_per_period + 1):
        gaps = [(later - earlier).days for earlier, later in zip(dates, dates[step:], strict=False)]
        usual_gap = min(gaps) if is_rare_date else median_low(gaps)
        if abs(usual_gap - length) <= tolerance:
            return True
    is_leap_day = length == 365 and (dates[0].month, dates[0].day) == (2, 29)
    is_daily_on_named_days = length == 1 and most_per_period > 1
    return is_leap_day or is_daily_on_named_days


def usual_weekdays(dates: Sequence[date]) -> set[int]:
    """Without those that occur only now and then, such as a make-up Saturday or a moved occurrence."""
    counts = Counter(day.weekday() for day in set(dates))
    most = max(counts.values())
    return {weekday for weekday, count in counts.items() if 2 * count >= most}
