"""The schedule that the words ask for, where they can be read in only one way."""

from calendar import monthrange
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta

from mur_sched.model.english import FIRST_TO_FIFTH, MONTH_NAMES, WEEKDAY_NAMES, ordinal_in_digits
from mur_sched.model.text import plural
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.model.word_check.clocks import TimeOfDay
from mur_sched.model.word_check.comparison import Comparison, minute_of_day
from mur_sched.model.word_check.days import NIGHT_ENDS, dates_meant
from mur_sched.model.word_check.faults import Cause, Fault, listed
from mur_sched.model.word_check.mentions import LAST, MONTH, WEEK, WORKDAYS, YEAR, Kind, Mention
from mur_sched.model.word_check.repeats import periods, weekdays_in
from mur_sched.model.word_check.values import Correction, Once, OtherTimeOfDay, Repeat

_UNCLEAR_MENTIONS = (Kind.LEAD, Kind.LAG, Kind.ZONE, Kind.DURATION, Kind.SPAN)
_UNCLEAR_CUES = (
    *(Kind.OR, Kind.UNTIL, Kind.START, Kind.EXCEPT, Kind.BY, Kind.BEFORE, Kind.AFTER, Kind.NEGATION, Kind.CHANGE),
    *(Kind.UNKNOWN_DAY, Kind.UNKNOWN_TIME, Kind.OTHER_CALENDAR),
)
_NTH_WORDS = {number: word for word, number in FIRST_TO_FIFTH.items()} | {LAST: "last"}
_LEAP_YEAR = 2028


def correction_for(comparison: Comparison, faults: Sequence[Fault]) -> Correction | None:
    reading, schedule, now = comparison.reading, comparison.schedule, comparison.now
    if schedule.is_part or reading.of(*_UNCLEAR_MENTIONS) or reading.has(*_UNCLEAR_CUES):
        return None
    causes = {fault.cause for fault in faults}
    is_series = Cause.FIRES_ONCE in causes or (schedule.repeats and Cause.REPEATS not in causes)
    if not is_series:
        return _once(comparison)
    # These two are given in the entry's zone, and the words were said in the owner's.
    first = schedule.firings[0]
    if first.utcoffset() != first.astimezone(now.tzinfo).utcoffset():
        return None
    times = _clear_times(comparison)
    has_one_time = len({firing.time() for firing in schedule.firings}) == 1 and not schedule.interval
    if causes == {Cause.TIME} and has_one_time and len(times) == 1 and not _is_after_midnight(comparison, times):
        return OtherTimeOfDay(times[0])
    phrase = _phrase(comparison, times)
    return Repeat(phrase) if phrase else None


def _clear_times(comparison: Comparison) -> list[time]:
    """The times that were said, or else the schedule's own. Empty if any is in doubt."""
    firings = [firing.astimezone(comparison.now.tzinfo) for firing in comparison.schedule.firings]
    own = sorted({minute_of_day(firing) for firing in (firings[:1] if comparison.schedule.interval else firings)})
    said = [one for one in comparison.times if one.mention.is_checked]
    if len({one.mention.group for one in said}) > 1:
        return []
    minutes = [_clear_minute(one, own) for one in said] or (own if len(own) == 1 else [])
    clear = [minute for minute in minutes if minute is not None]
    return [time(*divmod(minute, 60)) for minute in sorted(set(clear))] if len(clear) == len(minutes) else []


def _clear_minute(said: TimeOfDay, own: Sequence[int]) -> int | None:
    if len(said.starts) == 1 and not said.length:
        return said.starts[0]
    fitting = [minute for minute in own if said.includes(minute)]
    return fitting[0] if len(fitting) == 1 else None


def _is_after_midnight(comparison: Comparison, times: Sequence[time]) -> bool:
    """Then "Friday night" is on a Saturday, or perhaps not."""
    moments = [datetime.combine(comparison.now.date(), at) for at in times]
    return bool(comparison.days) and any(len(comparison.days_of(moment)) > 1 for moment in moments)


def _once(comparison: Comparison) -> Once | None:
    now = comparison.now
    delays = [delay for delay in comparison.reading.checked(Kind.DELAY) if delay.unit < DAY]
    if delays:
        return _once_after(delays[0], now) if len(delays) == 1 else None
    times = _clear_times(comparison)
    if len(times) != 1:
        return None
    moments = [datetime.combine(day, times[0], now.tzinfo) for day in _clear_dates(comparison, times[0])]
    coming = [moment for moment in moments if moment.timestamp() > now.timestamp()]
    # A time that the clocks jump over comes back from UTC as another.
    if len(coming) != 1 or coming[0].astimezone(UTC).astimezone(now.tzinfo).time() != times[0]:
        return None
    return Once(coming[0])


def _once_after(delay: Mention, now: datetime) -> Once | None:
    if not 0 < delay.length <= YEAR:
        return None
    return Once((now.astimezone(UTC) + timedelta(seconds=delay.length)).astimezone(now.tzinfo))


def _clear_dates(comparison: Comparison, at: time) -> list[date]:
    now = comparison.now
    days = comparison.checked_days()
    if not days:
        coming = now.date() + timedelta(days=0 if at > now.time() else 1)
        own = comparison.schedule.firings[0].astimezone(now.tzinfo).date()
        # A day further off may come from the conversation.
        return [own if 1 < (own - now.date()).days < 365 else coming]
    dates = sorted({day for mention in days for day in dates_meant(mention, now)})
    if not _is_after_midnight(comparison, [at]):
        return dates
    is_tonight = all(day.days_ahead == 0 for day in days) and now.hour >= NIGHT_ENDS
    return [now.date() + timedelta(days=1)] if is_tonight else []


def _phrase(comparison: Comparison, times: Sequence[time]) -> str | None:
    said = periods(comparison.reading)
    days = [day for day in comparison.days if day.is_checked and day.kind is Kind.DAY and day.days_ahead != 0]
    if len({period.length for period in said}) != 1 or len({mention.group for mention in (*said, *days)}) > 1:
        return None
    period = said[0]
    if not 0 < period.length <= YEAR or period.times > 1 or (period.may_count_gaps and period.unit >= DAY):
        return None
    if not _is_whole_rhythm(comparison, period):
        return None
    if period.unit < DAY or period.length % DAY:
        return None if days or comparison.times else _interval(period.length)
    if not times or _is_after_midnight(comparison, times):
        return None
    which_days = _which_days(period.length, days)
    return which_days and f"{which_days} at {listed([f'{at:%H:%M}' for at in times])}"


def _is_whole_rhythm(comparison: Comparison, period: Mention) -> bool:
    """Not so in "biweekly on Tuesdays", "every half month" or "every hour while I work"."""
    reading = comparison.reading
    has_unclear_period = any(not other.is_checked for other in reading.of(Kind.PERIOD))
    is_inexact = period.halves and period.unit >= WEEK
    has_unclear_day = any(
        not day.is_checked and (day.repeats or day.group == period.group) for day in reading.of(Kind.DAY)
    )
    return not (has_unclear_period or has_unclear_day or is_inexact or reading.has(Kind.CONDITION))


def _interval(seconds: int) -> str:
    for unit, name in ((HOUR, "hour"), (MINUTE, "minute")):
        if seconds % unit == 0:
            return plural(seconds // unit, name).replace(",", "").removeprefix("1 ")
    return f"{seconds} seconds"


def _which_days(length: int, days: Sequence[Mention]) -> str | None:
    if not days:
        return plural(length // DAY, "day").removeprefix("1 ") if length < WEEK else None
    if all(day.weekdays and day.nth is None for day in days):
        # "Every day, Monday to Friday" is clear, and "every day on Monday" is not.
        is_clear = length != DAY or all(len(day.all_weekdays) > 1 for day in days)
        return _which_weekdays(length, weekdays_in(days)) if is_clear else None
    day = days[0]
    if len(days) > 1 or day.may_be_swapped or day.is_roughly:
        return None
    if length == MONTH and day.nth in _NTH_WORDS and not day.month:
        return f"{_NTH_WORDS[day.nth]} {WEEKDAY_NAMES[day.weekdays[0]].lower()}"
    if day.day is None or day.day == LAST:
        return None
    if length == MONTH and not day.month:
        return f"month on the {ordinal_in_digits(day.day)}"
    if length in (YEAR, 12 * MONTH) and day.month and day.day <= monthrange(_LEAP_YEAR, day.month)[1]:
        return f"year on {day.day} {MONTH_NAMES[day.month - 1].lower()}"
    return None


def _which_weekdays(length: int, weekdays: set[int]) -> str | None:
    names = [WEEKDAY_NAMES[weekday].lower() for weekday in sorted(weekdays)]
    if length in (DAY, WEEK):
        return "weekday" if weekdays == set(WORKDAYS) else listed(names)
    return f"other {names[0]}" if length == 2 * WEEK and len(names) == 1 else None
