"""Times of day and daily windows, as people type them. A time of day is seconds after midnight."""

import re
import unicodedata
from itertools import pairwise

from msgspec import Struct

from mur_sched.model.english import NAMED_HOURS, NUMBERS, ORDINALS
from mur_sched.model.text import quoted
from mur_sched.model.times import DAY, HOUR, MINUTE

_NAMED = "|".join(NAMED_HOURS)
_AM_OR_PM = r" ?[ap]\.?m\b\.?"
_PAST_OR_TO = r"(?:(?:a )?quarter (?:past|after|to)|half[ -]past|\d\d? past|\d\d? min(?:ute)?s? (?:past|to))"
_HOUR = rf"(?:{_NAMED}|\d\d?(?: o'?clock)?(?:{_AM_OR_PM})?)"
_ON_THE_CLOCK = rf"\d\d?(?:[:.]\d\d(?::\d\d)?(?:{_AM_OR_PM})?|{_AM_OR_PM}| o'?clock)"
# Patterns for normalised text, with no groups. A bare number is a time only where the words around it say so.
CLEAR_TIME = rf"(?:(?:12 )?(?:{_NAMED})|{_PAST_OR_TO} {_HOUR}|{_ON_THE_CLOCK})"
ANY_TIME = rf"(?:{CLEAR_TIME}|\d\d?)"
HALF_OF_DAY = "(?:morning|afternoon|evening|night)"
UP_TO = r"(?: to | until | till | through | ?[-–—~] ?)"

# The hours that each word can go with. After midnight, "Friday night" is on Saturday, so those hours are left out.
_HOURS_OF = {"morning": range(12), "afternoon": range(12, 20), "evening": range(16, 24), "night": range(18, 24)}
_EARLIEST_UNMARKED = 6 * HOUR  # that is taken for the morning without am or a leading zero


class Window(Struct, frozen=True):
    """A part of each day, with both ends. It crosses midnight when `end` is the smaller."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return (self.end - self.start) % DAY


def normalised(text: str) -> str:
    """In lower case, with single spaces, and with the numbers of times and dates in plain digits."""
    plain = " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").split())
    if not any(word in NUMBERS or word in ORDINALS for word in re.findall("[a-z]+", plain)):
        return plain
    from mur_sched.model.number_words import in_digits

    return in_digits(plain)


def parse_time_of_day(text: str, half_of_day: str = "") -> int:
    """`9`, `9:30`, `9.30pm`, `quarter to nine` or `noon`. `half_of_day` is a word such as `evening` beside it."""
    typed = normalised(text)
    if not re.fullmatch(ANY_TIME, typed):
        raise _not_a_time_of_day(text)
    past_or_to = re.match(_PAST_OR_TO, typed)
    clock = typed[past_or_to.end() :] if past_or_to else typed
    seconds = _on_the_clock(clock, text)
    if past_or_to:
        seconds = _past_or_to(seconds, past_or_to[0], text)
    if not half_of_day:
        return seconds
    readings = [seconds] if re.search(f"{_AM_OR_PM}|{_NAMED}", clock) else [seconds, seconds + 12 * HOUR]
    fitting = [each for each in readings if each // HOUR in _HOURS_OF[half_of_day]]
    if not fitting:
        raise ValueError(f"{quoted(text)} is not in the {half_of_day}. Give the day, and a time such as 01:30.")
    return fitting[0]


def _on_the_clock(clock: str, text: str) -> int:
    named = re.search(_NAMED, clock)
    numbers = [NAMED_HOURS[named[0]]] if named else [int(number) for number in re.findall(r"\d+", clock)]
    hour, minute, second = [*numbers, 0, 0][:3]
    am_or_pm = re.search(r"([ap])\.?m", clock)
    if hour > (12 if am_or_pm else 24) or minute > 59 or second > 59:
        raise _not_a_time_of_day(text)
    if am_or_pm:
        hour = hour % 12 + (12 if am_or_pm[1] == "p" else 0)
    return hour * HOUR + minute * MINUTE + second


def _past_or_to(hour: int, words: str, text: str) -> int:
    """`words` are such as `half past`, and `hour` is in seconds."""
    minutes = 15 if "quarter" in words else 30 if "half" in words else int(words.split()[0])
    if minutes > 59:
        raise _not_a_time_of_day(text)
    seconds = hour + minutes * (-MINUTE if words.endswith("to") else MINUTE)
    if hour % DAY == 0:
        clock = format_time_of_day(seconds % DAY)
        raise ValueError(f"{quoted(text)} counts from midnight, so its day could be misread. Write it as {clock}.")
    return seconds


def _not_a_time_of_day(text: str) -> ValueError:
    return ValueError(f"{quoted(text)} is not a time of day. Write it like 22:00.")


def parse_times_of_day(texts: list[str], half_of_day: str = "") -> tuple[int, ...]:
    """Those of a list such as `8 and 20:00`, in order."""
    times = _times_in_a_row(texts, half_of_day)
    if not half_of_day:
        refuse_unmarked_early_hours(texts)
    for text, (earlier, time) in zip(texts[1:], pairwise(times), strict=True):
        if time < earlier < time + 12 * HOUR and _could_be_either_half(text) and not half_of_day:
            raise ValueError(f"{quoted(text)} is ambiguous after {format_time_of_day(earlier)}. Add am or pm.")
    return tuple(sorted(set(times)))


def _times_in_a_row(texts: list[str], half_of_day: str = "") -> list[int]:
    times = [parse_time_of_day(text, half_of_day) % DAY for text in texts]
    for text, time in zip(texts, times, strict=True):
        could_share_pm = re.search(r"(?i)p\.?m", texts[-1]) and time % (12 * HOUR) + 12 * HOUR < times[-1]
        if could_share_pm and _could_be_either_half(text) and not half_of_day:
            raise ValueError(f"{quoted(text)} is ambiguous beside {quoted(texts[-1])}. Add am or pm.")
    return times


def parse_window(text: str) -> Window:
    """`09:00-17:00`, or `9am to 5pm`."""
    ends = re.fullmatch(rf"(?:from |between )?({ANY_TIME})(?:{UP_TO}| and )({ANY_TIME})", normalised(text))
    if not ends:
        raise ValueError(f"{quoted(text)} is not a daily window. Write it like 09:00-17:00.")
    start, end = _times_in_a_row([ends[1], ends[2]])
    if start == end:
        raise ValueError(f"{quoted(text)} starts and ends at the same time of day. For a whole day, write 00:00-23:59.")
    if end < start <= 12 * HOUR and _could_be_either_half(ends[2]):
        afternoon = format_time_of_day(end + 12 * HOUR)
        raise ValueError(
            f"{quoted(text)} is ambiguous: until {afternoon}, or through the night? "
            f"Write {afternoon} or {format_time_of_day(end)}."
        )
    refuse_unmarked_early_hours([ends[1], ends[2]])
    return Window(start, end)


def refuse_unmarked_early_hours(texts: list[str]) -> None:
    """Most people who say "at 3" mean the afternoon. Beside a time such as 15, it is clearly on the 24-hour clock."""
    if not all(map(_could_be_either_half, texts)):
        return
    for text in texts:
        time = parse_time_of_day(text)
        if time < _EARLIEST_UNMARKED:
            early, late = format_time_of_day(time), format_time_of_day(time + 12 * HOUR)
            raise ValueError(f"{quoted(text)} is ambiguous: {early}, or {late}? Write one of those, or add am or pm.")


def _could_be_either_half(text: str) -> bool:
    hour = rf"(?:{_PAST_OR_TO} )?(?:[1-9]|1[01])|{_PAST_OR_TO}(?<=to) 12"
    return re.fullmatch(rf"(?:{hour})(?:[:.]\d\d| o'?clock)?", normalised(text)) is not None


def format_time_of_day(seconds: int) -> str:
    """`09:30`, with seconds only where there are some."""
    minutes, second = divmod(seconds, MINUTE)
    clock = f"{minutes // 60:02}:{minutes % 60:02}"
    return f"{clock}:{second:02}" if second else clock


def format_window(window: Window) -> str:
    return f"{format_time_of_day(window.start)}-{format_time_of_day(window.end)}"
