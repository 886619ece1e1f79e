"""A disagreement between words and a schedule, and the sentence that reports it."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, tzinfo
from enum import Enum, auto
from itertools import pairwise
from statistics import median_low

from msgspec import Struct

from mur_sched.model.english import MONTH_NAMES, WEEKDAY_NAMES
from mur_sched.model.text import one_line, plural
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.model.word_check.mentions import WEEK, WORKDAYS, Mention
from mur_sched.model.word_check.reading import Reading
from mur_sched.model.word_check.repeats import usual_weekdays
from mur_sched.model.word_check.values import Schedule

_LONGEST_QUOTE = 80
_MOST_TIMES_LISTED = 4


class Cause(Enum):
    FIRES_ONCE = auto()
    REPEATS = auto()
    PERIOD = auto()
    DAY = auto()
    TIME = auto()
    DAY_AND_TIME = auto()
    DELAY = auto()


class Fault(Struct, frozen=True):
    cause: Cause
    mentions: Sequence[Mention]  # the words that the schedule contradicts


def sentence(fault: Fault, reading: Reading, schedule: Schedule, now: datetime, zone: tzinfo) -> str:
    """The firings are given in `zone`, which is named if it is not the owner's."""
    firings = [firing.astimezone(zone) for firing in schedule.firings]
    if schedule.repeats:
        fires = _describe_series(fault.cause, firings, schedule, now)
    else:
        fires = _describe_one_off(fault.cause, firings[0], now)
    if firings[0].utcoffset() != firings[0].astimezone(now.tzinfo).utcoffset():
        fires += f" ({zone})"
    return f'You said "{one_line(reading.quote(fault.mentions), _LONGEST_QUOTE)}", but this fires {fires}.'


def _describe_one_off(cause: Cause, firing: datetime, now: datetime) -> str:
    match cause:
        case Cause.FIRES_ONCE:
            return f"only once, on {_date(firing, now)}"
        case Cause.DAY:
            return f"on {_date(firing, now)}"
        case Cause.TIME:
            return f"at {_time(firing)}"
        case Cause.DELAY if firing.timestamp() - now.timestamp() < DAY:
            return f"in {_length(firing.timestamp() - now.timestamp())}, at {firing:%H:%M}"
        case _:
            return f"on {_date(firing, now)} at {_time(firing)}"


def _describe_series(cause: Cause, firings: Sequence[datetime], schedule: Schedule, now: datetime) -> str:
    if cause is Cause.TIME:
        return _times(firings)
    if len(firings) == 1:
        return f"on {_date(firings[0], now)}"
    if len(firings) == 2 and not schedule.interval:
        return "twice, on " + listed([f"{_date(firing, now)} at {firing:%H:%M}" for firing in firings])
    within_days = None if cause is Cause.DAY else _rhythm_within_days(firings)
    rhythm = within_days or _rhythm(firings, schedule.interval)
    if cause is Cause.REPEATS:
        return f"{rhythm}, not just once"
    return f"{rhythm}, first on {_date(firings[0], now)}" if cause is Cause.DAY else rhythm


def _rhythm_within_days(firings: Sequence[datetime]) -> str | None:
    """For a series that fires several times on each of its days, and rests between them."""
    per_day = Counter(firing.date() for firing in firings)
    count = median_low(per_day.values())
    gaps = [later - earlier for earlier, later in pairwise(firings)]
    if count < 2 or len(per_day) < 3 or len(set(gaps)) == 1:
        return None
    short_gaps = {gap for gap, firing in zip(gaps, firings, strict=False) if (firing + gap).date() == firing.date()}
    if count > 2 and len(short_gaps) == 1:
        return "every " + _length(short_gaps.pop().total_seconds()).removeprefix("1 ")
    return "twice a day" if count == 2 else f"{count} times a day"


def _rhythm(firings: Sequence[datetime], interval: int | None) -> str:
    gaps = [later.timestamp() - earlier.timestamp() for earlier, later in pairwise(firings)]
    if interval or (max(gaps) < DAY and max(gaps) - min(gaps) <= HOUR) or median_low(gaps) <= HOUR:
        return "every " + _length(interval or median_low(gaps)).removeprefix("1 ")
    dates = sorted({firing.date() for firing in firings})
    if len(dates) == 1:
        return f"{len(firings)} times in one day"
    day_gaps = [(later - earlier).days for earlier, later in pairwise(dates)]
    days = median_low(day_gaps)
    weekdays = usual_weekdays(dates)
    if days >= 360:
        return "every " + plural(round(days / 365), "year").removeprefix("1 ")
    if days >= 28 and set(day_gaps) != {days}:
        return "every " + plural(round(days / 30), "month").removeprefix("1 ")
    if days <= 7 and len(weekdays) < 7:
        return f"every {_weekdays(weekdays)}"
    return "every " + _length(days * DAY).removeprefix("1 ")


def _weekdays(weekdays: set[int]) -> str:
    return "weekday" if weekdays == set(WORKDAYS) else listed([WEEKDAY_NAMES[day] for day in sorted(weekdays)])


def _times(firings: Sequence[datetime]) -> str:
    times = sorted({f"{firing:%H:%M}" for firing in firings})
    if len(times) == 1:
        return f"at {_time(firings[0])}"
    return f"at {listed(times)}" if len(times) <= _MOST_TIMES_LISTED else "at many times of day"


def _time(moment: datetime) -> str:
    clock = f"{moment:%H:%M}"
    if clock in ("00:00", "12:00"):
        return "midnight" if moment.hour == 0 else "noon"
    for end, part in ((5, "at night"), (12, "in the morning"), (18, "in the afternoon"), (22, "in the evening")):
        if moment.hour < end:
            return f"{clock} {part}"
    return f"{clock} at night"


def _date(day: date, now: datetime) -> str:
    text = f"{WEEKDAY_NAMES[day.weekday()][:3]} {day.day} {MONTH_NAMES[day.month - 1][:3]}"
    return text if day.year == now.year else f"{text} {day.year}"


def _length(seconds: float) -> str:
    for unit, name in ((WEEK, "week"), (DAY, "day"), (HOUR, "hour")):
        if seconds >= unit and seconds % unit < MINUTE:
            return plural(int(seconds // unit), name)
    if seconds >= 3 * HOUR:
        return f"about {plural(round(seconds / HOUR), 'hour')}"
    return plural(round(seconds / MINUTE), "minute") if seconds >= MINUTE else plural(round(seconds), "second")


def listed(items: Sequence[str]) -> str:
    """`a, b and c`."""
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
