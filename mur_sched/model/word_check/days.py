"""The dates that words can mean."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from msgspec.structs import replace

from mur_sched.model.times import DAY
from mur_sched.model.word_check.mentions import LAST, MONTH, YEAR, Kind, Mention
from mur_sched.model.word_check.reading import Reading

NIGHT_ENDS = 6  # before this hour, people may still count from the day on which they got up
_DAYS_ROUGHLY = 6
_LONGEST_DELAY = 100 * YEAR


def day_mentions(reading: Reading) -> list[Mention]:
    """The mentions that name days. A week or a month counts only where nothing names a day within it."""
    days = reading.of(Kind.DAY)
    dated = {day.group for day in days if day.day and day.is_checked}
    days = [day for day in days if day.day or not day.weekdays or day.repeats or day.group not in dated]
    wide = reading.of(Kind.SPAN) + [delay for delay in reading.of(Kind.DELAY) if delay.unit >= DAY]
    if not any(day.is_checked for day in days):
        return days + wide
    return days + [mention for mention in wide if mention.unit == DAY]


def is_on(mention: Mention, day: date) -> bool:
    """Whether the date has the weekday, day and month that the mention names, in whichever week or year."""
    if mention.may_be_swapped:
        return (day.month, day.day) in ((mention.month, mention.day), (mention.day, mention.month))
    if mention.weekdays and day.weekday() not in mention.all_weekdays:
        return False
    if mention.month not in (None, day.month):
        return False
    if mention.nth is None and mention.day is None:
        return True
    days_left = monthrange(day.year, day.month)[1] - day.day
    if mention.nth is not None:
        return days_left < 7 if mention.nth == LAST else (day.day + 6) // 7 == mention.nth
    if mention.day == LAST:
        return days_left <= (_DAYS_ROUGHLY if mention.is_roughly else 0)
    return mention.day == day.day


def dates_meant(mention: Mention, now: datetime) -> list[date]:
    """Every date that the mention can mean when it is said of one occasion, in order."""
    today = now.date()
    if mention.kind is Kind.DELAY:
        return _dates_after_delay(mention, now)
    if mention.days_ahead is not None:
        return _counted_days(mention.days_ahead, now)
    dates = [day for day in _days_to_search(mention, today) if day >= today and is_on(mention, day)]
    if mention.weekdays and not dates and mention.weeks_ahead == 0:
        return dates_meant(replace(mention, weeks_ahead=None), now)
    is_open_ended = (mention.day or mention.nth) and not (mention.may_be_swapped or mention.is_roughly)
    return dates[: 2 if today in dates else 1] if is_open_ended else dates


def _counted_days(count: int, now: datetime) -> list[date]:
    day = now.date() + timedelta(days=count)
    return [day - timedelta(days=1), day] if now.hour < NIGHT_ENDS else [day]


def _dates_after_delay(delay: Mention, now: datetime) -> list[date]:
    days = min(delay.length, _LONGEST_DELAY) // DAY
    if delay.unit < MONTH and not (delay.halves or delay.extra_count):
        return _counted_days(days, now)
    if delay.unit < MONTH:
        return list(_days_from(now.date() + timedelta(days=days), 2))
    # A month may be counted as four weeks or by the calendar.
    spread = 3 + days // 60
    return list(_days_from(now.date() + timedelta(days=days - spread), 2 * spread + 1))


def _days_to_search(mention: Mention, today: date) -> Iterator[date]:
    if mention.weeks_ahead is not None and not mention.is_next:
        return _days_of_week(mention, today)
    if mention.months_ahead == 0 and (today + timedelta(days=1)).day == 1:
        return _days_from(today, 32)  # on its last day, "this month" may be the one about to begin
    if mention.months_ahead is not None:
        return _days_of_month(today.year, today.month + mention.months_ahead)
    if mention.month or mention.year or mention.years_ahead is not None:
        return _days_of_year(mention, today)
    if mention.day or mention.nth:
        return _days_from(today, 32 if mention.is_roughly else 63)
    if mention.is_next:
        return _days_from(today + timedelta(days=1), 21 if mention.weeks_ahead else 14)
    return _days_from(today, 8)


def _days_of_week(mention: Mention, today: date) -> Iterator[date]:
    """A week begins on Monday for some and on Sunday for others, which matters only on or for a Sunday."""
    monday = today + timedelta(days=7 * (mention.weeks_ahead or 0) - today.weekday())
    if today.weekday() == 6:
        return _days_from(monday, 14)
    return _days_from(monday, 7) if len(mention.weekdays) > 1 else _days_from(monday - timedelta(days=1), 8)


def _days_of_year(mention: Mention, today: date) -> Iterator[date]:
    if mention.may_be_swapped:
        months = sorted({month for month in (mention.month, mention.day) if month and month <= 12})
    else:
        months = [mention.month] if mention.month else list(range(1, 13))
    for month in months:
        for year in _years(mention, month, today):
            yield from _days_of_month(year, month)


def _years(mention: Mention, month: int, today: date) -> list[int]:
    if mention.years_ahead is not None:
        return [today.year + mention.years_ahead]
    if mention.year is not None:
        return [2000 + mention.year % 1000]
    if month == today.month:
        return [today.year, today.year + 1]
    return [today.year if month > today.month else today.year + 1]


def _days_of_month(year: int, month: int) -> Iterator[date]:
    years, month_index = divmod(month - 1, 12)
    first = date(year + years, month_index + 1, 1)
    return _days_from(first, monthrange(first.year, first.month)[1])


def _days_from(first: date, count: int) -> Iterator[date]:
    return map(date.fromordinal, range(first.toordinal(), first.toordinal() + count))
