"""Compares words with a schedule that fires once."""

from datetime import date, datetime, timedelta

from mur_sched.model.times import DAY, MINUTE
from mur_sched.model.word_check.clocks import EVENING, fits_time
from mur_sched.model.word_check.comparison import Comparison, minute_of_day
from mur_sched.model.word_check.days import dates_meant, is_on
from mur_sched.model.word_check.faults import Cause, Fault
from mur_sched.model.word_check.mentions import Kind, Mention, Slack
from mur_sched.model.word_check.repeats import periods, said_repeats
from mur_sched.model.word_check.views import View

_DAYS_EARLY = {Slack.HOURS: 1, Slack.DAYS: 366}
_DAYS_EARLY_FOR_DATES = 7  # an event with a date and no hour is often announced further ahead
_SECONDS_TO_PROPOSE = 2 * MINUTE  # between the words and the moment from which the agent counts


def one_off_faults(comparison: Comparison, view: View) -> list[Fault]:
    repeats = _repeats_asked_for(comparison)
    if repeats:
        return [Fault(Cause.FIRES_ONCE, comparison.with_their_days(repeats))]
    if _is_after_a_said_delay(comparison, view):
        return []
    delays = [delay for delay in comparison.reading.checked(Kind.DELAY) if delay.unit < DAY]
    if delays and _is_only_a_delay(comparison, delays):
        return [Fault(Cause.DELAY, delays)]
    moment = view.wall_time(comparison.schedule.firings[0])
    wrong_days = _wrong_days(comparison, view, moment)
    wrong_times = _wrong_times(comparison, view, moment)
    if wrong_days and wrong_times:
        return [Fault(Cause.DAY_AND_TIME, wrong_days + wrong_times)]
    if wrong_days or wrong_times:
        return [Fault(Cause.DAY if wrong_days else Cause.TIME, wrong_days or wrong_times)]
    return _year_faults(comparison, view, moment)


def _repeats_asked_for(comparison: Comparison) -> list[Mention]:
    reading = comparison.reading
    repeats = said_repeats(reading)
    if reading.has(Kind.ONCE, Kind.CHANGE, Kind.OTHER_CALENDAR) or not comparison.applies_to_every_part(repeats):
        return []
    if _ends_before_a_second_firing(comparison):
        return []
    if any(repeat.slack is Slack.NONE for repeat in repeats):
        return repeats
    if reading.has(Kind.UNKNOWN_DAY) and not reading.has(Kind.EXCEPT):
        return []
    # "I swim every Monday, so remind me tomorrow to buy goggles."
    groups = {repeat.group for repeat in repeats}
    said = reading.checked(Kind.DAY, Kind.SPAN, Kind.DELAY, Kind.CLOCK)
    others = [mention for mention in said if mention.group not in groups]
    ends_the_words = any(not reading.text[repeat.end :].strip(" .!。") for repeat in repeats)
    for other in others:
        is_one_occasion = other.kind is Kind.DELAY or other.days_ahead is not None or other.weeks_ahead is not None
        is_own_time = other.slack is Slack.NONE and (other.kind is Kind.DAY or not ends_the_words)
        if other.marker is not Kind.START and (is_one_occasion or is_own_time):
            return []
    return repeats


def _ends_before_a_second_firing(comparison: Comparison) -> bool:
    """As does "every morning until tomorrow"."""
    ends = [day for day in comparison.days if day.marker is Kind.UNTIL and not day.last_weekday]
    last_dates = [day for end in ends for day in dates_meant(end, comparison.now)[:1]]
    shortest = min((period.length for period in periods(comparison.reading)), default=0)
    first = comparison.schedule.firings[0].date()
    return shortest >= DAY and any(0 <= (last - first).days < shortest // DAY for last in last_dates)


def _is_after_a_said_delay(comparison: Comparison, view: View) -> bool:
    waited = comparison.schedule.firings[0].timestamp() + view.lead - comparison.now.timestamp()
    has_clock = bool(comparison.reading.checked(Kind.CLOCK, Kind.PART))
    for delay in comparison.reading.of(Kind.DELAY, Kind.DURATION):
        if delay.unit >= DAY and has_clock:
            continue
        tolerance = min(_SECONDS_TO_PROPOSE, delay.length / 2) + delay.length * (0.25 if comparison.is_rough else 0.03)
        earliest = delay.length * _share_of_delay(delay) - tolerance
        if delay.unit and earliest <= waited <= delay.length + tolerance:
            return True
    return False


def _share_of_delay(delay: Mention) -> float:
    """How much of the delay must pass before a reminder is sensible."""
    if delay.unit >= DAY:
        return 1
    return {Slack.LITTLE: 0.6, Slack.HOURS: 0.2, Slack.DAYS: 0.05}.get(delay.slack, 1)


def _is_only_a_delay(comparison: Comparison, delays: list[Mention]) -> bool:
    others = comparison.reading.checked(Kind.CLOCK, Kind.PART, Kind.DAY)
    if not comparison.applies_to_every_part(delays) or comparison.reading.has(Kind.CHANGE):
        return False
    if comparison.reading.has(Kind.PAST, Kind.DONE) and comparison.reading.of(Kind.CLOCK):
        return False  # it may count from that time
    if any(clock.group == delays[0].group for clock in comparison.reading.of(Kind.CLOCK) if clock.is_doubtful):
        return False  # "in 10 minutes and again in 20"
    if any(delay.slack is Slack.NONE for delay in delays):
        return not any(other.slack is Slack.NONE for other in others)
    return not others and not comparison.reading.has(Kind.CONDITION, Kind.UNKNOWN_TIME)


def _wrong_days(comparison: Comparison, view: View, moment: datetime) -> list[Mention]:
    checked = comparison.checked_days()
    has_own_day = any(day.slack is Slack.NONE for day in checked)
    for mention in comparison.days:
        if has_own_day and mention.is_label:
            continue
        days_early = 0 if has_own_day else _days_early(comparison, mention, moment)
        if any(_fits_day(comparison, view, mention, day, days_early) for day in comparison.days_of(moment)):
            return []
    return checked


def _days_early(comparison: Comparison, mention: Mention, moment: datetime) -> int:
    if mention.slack is Slack.LITTLE and not comparison.times and minute_of_day(moment) >= EVENING:
        return 1  # a task for a day, with no hour, may be brought up on the evening before
    if mention.slack is Slack.HOURS and mention.day and not comparison.reading.checked(Kind.CLOCK):
        return _DAYS_EARLY_FOR_DATES
    return _DAYS_EARLY.get(mention.slack, 0)


def _fits_day(comparison: Comparison, view: View, mention: Mention, day: date, days_early: int) -> bool:
    dates = _dates_in_view(comparison, view, mention)
    if any(0 <= (meant - day).days <= days_early for meant in dates):
        return True
    if mention.kind is not Kind.DAY or mention.days_ahead is not None:
        return False
    # Other words may say which week or month is meant: "on Tuesday, in the week after Easter".
    reading = comparison.reading
    is_placed_elsewhere = bool(reading.of(Kind.SPAN, Kind.DELAY, Kind.DURATION, Kind.LAG)) or reading.has(
        Kind.UNKNOWN_DAY, Kind.BEFORE, Kind.AFTER, Kind.START, Kind.EXCEPT
    )
    is_relative = mention.weeks_ahead is not None or mention.months_ahead is not None
    is_within_a_year = (day - comparison.now.date()).days < 360 or bool(reading.of(Kind.SPAN, Kind.DELAY))
    may_be_any = not dates or (is_placed_elsewhere and is_within_a_year and not is_relative)
    return may_be_any and is_on(mention, day)


def _dates_in_view(comparison: Comparison, view: View, mention: Mention) -> list[date]:
    now = comparison.now
    there = now.astimezone(view.zone)
    dates = dates_meant(mention, now)
    if there.date() != now.date():
        dates += dates_meant(mention, there)
    if view.lead > 0 and mention.weekdays:
        # "Two days before Monday", said on a Sunday, is about the Monday after.
        dates += dates_meant(mention, now + timedelta(seconds=view.lead))
    return dates


def _wrong_times(comparison: Comparison, view: View, moment: datetime) -> list[Mention]:
    checked = comparison.checked_times(view)
    if not checked or _are_times_of_another_day(comparison, checked, moment.date()):
        return []
    days = comparison.checked_days()
    is_for_event = all(mention.slack >= Slack.HOURS for mention in checked)
    dates = [day for mention in days for day in dates_meant(mention, comparison.now)]
    if is_for_event and dates and moment.date() < min(dates):
        return []
    has_own_day = any(day.slack <= Slack.LITTLE for day in days)
    has_passed_today = any(time.starts[0] < minute_of_day(comparison.now) for time in comparison.times)
    is_today = moment.date() == comparison.now.date()
    may_be_eve = (has_own_day and is_for_event) or (not days and has_passed_today and is_today)
    fits = fits_time(comparison.times, minute_of_day(moment), is_rough=comparison.is_rough, may_be_eve=may_be_eve)
    return [] if fits else checked


def _are_times_of_another_day(comparison: Comparison, times: list[Mention], day: date) -> bool:
    """As is "night" for a firing on Sunday, in "watch Saturday Night Live on Sunday"."""
    if any(time.slack is Slack.NONE for time in times):
        return False
    with_a_day = {mention.group for mention in comparison.days}
    with_this_day = {mention.group for mention in comparison.days if day in dates_meant(mention, comparison.now)}
    return bool(with_this_day) and {time.group for time in times} <= with_a_day - with_this_day


def _year_faults(comparison: Comparison, view: View, moment: datetime) -> list[Fault]:
    """With only a time said, the day may come from the conversation. Exactly a year on is still a slip."""
    times = comparison.checked_times(view)
    has_other_words = (
        comparison.days or comparison.reading.of(Kind.DURATION) or comparison.reading.has(Kind.UNKNOWN_DAY)
    )
    is_a_year_on = 365 <= (moment.date() - comparison.now.date()).days <= 367
    return [Fault(Cause.DAY_AND_TIME, times)] if times and is_a_year_on and not has_other_words else []
