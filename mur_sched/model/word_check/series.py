"""Compares words with a schedule that repeats."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from mur_sched.model.times import DAY
from mur_sched.model.word_check.clocks import fits_time
from mur_sched.model.word_check.comparison import Comparison, minute_of_day
from mur_sched.model.word_check.days import dates_meant, is_on
from mur_sched.model.word_check.faults import Cause, Fault
from mur_sched.model.word_check.mentions import Kind, Mention, Slack
from mur_sched.model.word_check.repeats import fits_period, periods, said_repeats, usual_weekdays, weekdays_in
from mur_sched.model.word_check.views import View

_EVE_HOUR = 16  # from this hour, a reminder may be for an event on the next day


def series_faults(comparison: Comparison, view: View) -> list[Fault]:
    moments = [view.wall_time(firing) for firing in comparison.schedule.firings]
    one_occasion = _one_occasion_asked_for(comparison, moments)
    if one_occasion:
        return [Fault(Cause.REPEATS, one_occasion)]
    wrong_periods = _wrong_periods(comparison)
    if wrong_periods:
        return [Fault(Cause.PERIOD, comparison.with_their_days(wrong_periods))]
    faults = [
        Fault(Cause.DAY, _wrong_days(comparison, moments)),
        Fault(Cause.TIME, _wrong_times(comparison, view, moments)),
    ]
    return [fault for fault in faults if fault.mentions]


def _one_occasion_asked_for(comparison: Comparison, moments: Sequence[datetime]) -> list[Mention]:
    reading = comparison.reading
    delays = [delay for delay in reading.checked(Kind.DELAY) if delay.unit < DAY]
    days = [day for day in comparison.checked_days() if day.kind is not Kind.SPAN]
    said = days or (delays if comparison.applies_to_every_part(delays) else [])
    if not said or _may_repeat(comparison):
        return []
    if not comparison.schedule.has_more and _stays_within_days(comparison, moments):
        return []
    if len(weekdays_in(days)) > 1 and all(day.weeks_ahead is None for day in days):
        return []
    # A birthday comes every year, and a bill "on the 12th" every month, whether or not that is said.
    is_anniversary = reading.has(Kind.ANNIVERSARY) and any(day.month for day in days)
    is_day_of_month = any((day.day or day.nth) and not day.month and day.months_ahead is None for day in days)
    is_weekly = reading.has(Kind.WEEKLY_EVENT) and any(_is_weekday_of_event(day) for day in days)
    return [] if is_anniversary or is_day_of_month or is_weekly else said


def _is_weekday_of_event(day: Mention) -> bool:
    return bool(day.weekdays) and day.slack is not Slack.NONE and day.weeks_ahead is None and not day.is_next


def _may_repeat(comparison: Comparison) -> bool:
    reading = comparison.reading
    days = reading.checked(Kind.DAY, Kind.DELAY)
    own_groups = {day.group for day in days if day.slack is Slack.NONE}
    groups = own_groups | {day.group for day in days if day.days_ahead}
    for mention in reading.mentions:
        # "Tomorrow, cancel the weekly newsletter" is still for one day.
        is_in_message = bool(groups) and mention.group not in groups and mention.is_doubtful
        if mention.repeats or (mention.kind is Kind.PERIOD and not is_in_message):
            return True
        if mention.marker in (Kind.START, Kind.UNTIL) or (mention.kind is Kind.DURATION and not own_groups):
            return True
    is_polling = reading.has(Kind.CONDITION) and not reading.checked(Kind.CLOCK)
    is_bounded = not comparison.schedule.has_more
    has_bound = bool(reading.of(Kind.DURATION, Kind.LEAD)) or reading.has(
        Kind.UNTIL, Kind.BY, Kind.DEADLINE, Kind.BEFORE
    )
    return is_polling or (is_bounded and has_bound) or bool(said_repeats(reading))


def _stays_within_days(comparison: Comparison, moments: Sequence[datetime]) -> bool:
    """As does "tomorrow at 8 and at 20", or a few reminders that lead up to an event."""
    dates = _dates_said(comparison)
    return bool(dates) and min(comparison.days_of(moments[-1])) <= max(dates)


def _dates_said(comparison: Comparison) -> set[date]:
    return {day for mention in comparison.days for day in dates_meant(mention, comparison.now)}


def _wrong_periods(comparison: Comparison) -> list[Mention]:
    reading, schedule = comparison.reading, comparison.schedule
    said = periods(reading)
    is_sure = not reading.has(Kind.OTHER_CALENDAR) and comparison.applies_to_every_part(said_repeats(reading))
    unsure = [period for period in reading.of(Kind.PERIOD) if not period.is_checked]
    has_own_period = any(period.slack is Slack.NONE for period in said)
    if not is_sure or (not has_own_period and any(not period.unit for period in unsure)):
        return []
    if any(fits_period(period, schedule, reading) for period in said + [period for period in unsure if period.unit]):
        return []
    return said


def _wrong_days(comparison: Comparison, moments: Sequence[datetime]) -> list[Mention]:
    reading = comparison.reading
    named = [day for day in comparison.days if day.kind is Kind.DAY and day.days_ahead is None]
    checked = [day for day in comparison.checked_days() if day in named and _names_days_of_series(comparison, day)]
    days = {moment.date(): comparison.days_of(moment) for moment in moments}
    excepted = [day for day in reading.exceptions if day.weekdays and _is_every_week(day)]
    is_by_night = any(len(options) > 1 for options in days.values())
    if excepted and not is_by_night and _fires_on_excepted_days(comparison, excepted, list(days)):
        return [*said_repeats(reading), *excepted]
    if not comparison.schedule.has_more and not said_repeats(reading) and set(days) <= _dates_said(comparison):
        return []
    if not checked:
        return _missed_days_of_daily(comparison, list(days))
    if any(day.slack >= Slack.HOURS or (day.slack and moments[0].hour >= _EVE_HOUR) for day in checked):
        # The reminder may come on the day before the event, but it then always does.
        days_before = [day + timedelta(days=1) for day in days]
        if all(any(is_on(mention, day) for mention in named) for day in days_before):
            return []
    fitting = [day for day, options in days.items() if any(is_on(one, option) for one in named for option in options)]
    if all(_is_every_week(day) for day in checked):
        has_other_days = not usual_weekdays(list(days)) <= {day.weekday() for day in fitting}
        missed = set() if is_by_night else _missed_weekdays(comparison, weekdays_in(checked), list(days))
        return checked if has_other_days or missed else []
    # Many of a month's dates are moved to a working day, or to the end of a shorter month.
    is_early_enough = any(day.slack is Slack.DAYS for day in checked) and _is_days_before(named, moments[0].date())
    return [] if 2 * len(fitting) >= len(days) or is_early_enough else checked


def _names_days_of_series(comparison: Comparison, day: Mention) -> bool:
    """And not where it starts, nor something in its message: "every day, study for Friday's exam"."""
    repeats = said_repeats(comparison.reading)
    if day.marker is not None and day.last_weekday is None:
        return False
    if not repeats:
        return not comparison.reading.of(Kind.PERIOD, Kind.DURATION) and not comparison.reading.has(Kind.CONDITION)
    lengths = [period.length for period in periods(comparison.reading)]
    if day.day or day.nth:
        return max(lengths) >= 28 * DAY
    is_beside_repeat = any(repeat.group == day.group for repeat in repeats)
    return day.repeats or (is_beside_repeat and (len(day.all_weekdays) > 1 or max(lengths) != DAY))


def _is_every_week(day: Mention) -> bool:
    return bool(day.weekdays) and day.nth is None


def _is_days_before(named: Sequence[Mention], day: date) -> bool:
    return any(is_on(mention, day + timedelta(days=days)) for mention in named for days in range(1, 15))


def _fires_on_excepted_days(comparison: Comparison, excepted: Sequence[Mention], dates: Sequence[date]) -> bool:
    """An exception may have its own time or be for one week, so this counts only the plain case."""
    is_plain = len(comparison.reading.of(Kind.CLOCK)) <= 1 and not comparison.schedule.is_part
    is_one_week = any(day.weeks_ahead is not None or day.is_next for day in excepted)
    counts = Counter(day.weekday() for day in dates)
    is_not_skipped = any(counts[weekday] >= max(counts.values()) - 1 > 0 for weekday in weekdays_in(excepted))
    first_dates = [day for day in dates if (day - dates[0]).days < 7 and day.weekday() in weekdays_in(excepted)]
    return is_plain and not is_one_week and is_not_skipped and bool(first_dates)


def _missed_days_of_daily(comparison: Comparison, dates: Sequence[date]) -> list[Mention]:
    reading = comparison.reading
    said = periods(reading)
    is_daily = bool(said) and all(period.length == DAY for period in said)
    # A daily stand-up is commonly meant for working days.
    if not is_daily or reading.of(Kind.DAY) or reading.has(Kind.EVENT, Kind.UNKNOWN_DAY) or len(dates) < 7:
        return []
    return said if len(_missed_weekdays(comparison, set(range(7)), dates)) > 2 else []


def _missed_weekdays(comparison: Comparison, wanted: set[int], dates: Sequence[date]) -> set[int]:
    reading = comparison.reading
    covers_weeks = (dates[-1] - dates[0]).days >= 14
    if not covers_weeks or comparison.schedule.is_part or reading.has(Kind.OR, Kind.NEGATION, Kind.CHANGE):
        return set()
    if len({day.group for day in reading.checked(Kind.DAY)}) > 1 or len(reading.checked(Kind.CLOCK)) > 1:
        return set()
    if any(len(day.weekdays) == 2 and not day.last_weekday for day in reading.of(Kind.DAY)):
        wanted = wanted - {5, 6}  # either day will do for "every weekend"
    return wanted - weekdays_in(reading.exceptions) - {day.weekday() for day in dates}


def _wrong_times(comparison: Comparison, view: View, moments: Sequence[datetime]) -> list[Mention]:
    reading = comparison.reading
    checked = comparison.checked_times(view)
    said = reading.of(Kind.PERIOD)
    is_often = any(period.times > 1 or period.length < DAY or period.length % DAY for period in said if period.unit)
    is_unknown = reading.has(Kind.CONDITION) or any(not period.unit for period in said)
    fires_often = len({moment.time() for moment in moments}) > 2
    if not checked or is_often or (is_unknown and fires_often):
        return []
    # Two zones change their clocks on different dates, and a moved occurrence is no fault.
    is_converted = view.zone != comparison.schedule.firings[0].tzinfo or comparison.schedule.interval
    counts = Counter(map(minute_of_day, moments[:1] if is_converted else moments))
    usual = [minute for minute, count in counts.items() if 4 * count >= max(counts.values())]
    if not all(fits_time(comparison.times, minute, is_rough=comparison.is_rough, may_be_eve=True) for minute in usual):
        return checked
    return checked if not is_converted and _misses_a_time(comparison, usual) else []


def _misses_a_time(comparison: Comparison, minutes: Sequence[int]) -> bool:
    reading = comparison.reading
    if comparison.schedule.is_part or comparison.is_rough or reading.has(Kind.OR, Kind.CHANGE, Kind.EXCEPT):
        return False
    own = [time for time in comparison.times if time.is_clock and time.mention.slack is Slack.NONE]
    is_one_list = len({time.mention.group for time in own}) == 1 and len(weekdays_in(reading.of(Kind.DAY))) in (0, 1, 5)
    is_missed = any(not any(time.includes(minute, early=1) for minute in minutes) for time in own)
    return len(own) > 1 and is_one_list and is_missed
