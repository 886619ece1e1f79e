"""From the words of a schedule to the fields that store it: `cron` where cron can say it, and else the others."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from mur_sched.errors import nearest
from mur_sched.model.day_patterns import LAST, MONDAY_TO_FRIDAY, DayPattern
from mur_sched.model.english import UNITS, WEEKDAY_NAMES
from mur_sched.model.phrases import Phrase
from mur_sched.model.phrases import grammar as g
from mur_sched.model.phrases.reading import NoTimeOfDayError, UnknownWordError, read_phrase
from mur_sched.model.rules import format_rule
from mur_sched.model.text import quoted, quoted_as_typed
from mur_sched.model.times import DAY, HOUR, MINUTE, WholeDays, format_interval, parse_duration
from mur_sched.model.times_of_day import (
    ANY_TIME,
    CLEAR_TIME,
    UP_TO,
    Window,
    format_time_of_day,
    format_window,
    normalised,
)

Fields = dict[str, str | list[str]]

_LONGEST = 1000
_END_OF_CLOCK_CHANGES = 4 * HOUR  # across a change, cron and an interval would differ
_WINDOW = rf"from {ANY_TIME}{UP_TO}{ANY_TIME}(?![a-z\d:]| {g.MONTH})"
_NO_DATE = rf"(?!{g.WEEKDAY}{g.TO}|{g.MONTH}{g.TO})"
# The clauses that may end a phrase, each with the field that takes its words.
_ENDINGS = {
    "tz": r" ?\((?:(?P<local>local)[^()]*|(?P<words>[^()]+))\)",
    "not_after": r",? (?:until|till) (?P<words>(?:(?! (?:starting|beginning) ).)+?),?",
    "starts": rf",? (?:(?:starting|beginning)(?: from)?|next on|(?!{_WINDOW})from) {_NO_DATE}(?P<words>.+)",
    "for": rf",? for (?:the next )?(?P<words>(?:an? |{g.NUMBER} ?)?{g.any_of(UNITS)})",
    "max_runs": r",? (?P<words>\d{1,9}) times",
}


@lru_cache(maxsize=1024)
def fields_of_phrase(text: str) -> Fields:
    """As text, which is then read like any other field. Raises ValueError with the cause."""
    if len(text) > _LONGEST:
        raise ValueError(f"This has {len(text):,} characters, past the limit of {_LONGEST:,}.")
    words, endings = _split_off_endings(re.sub(r"^(every|each) ", "", normalised(text).removesuffix(".")))
    try:
        phrase = read_phrase(words)
        if "for" in endings:
            parse_duration(str(endings["for"]))  # so that it is refused here, as a part of the phrase
        if isinstance(phrase.interval, WholeDays) and not re.search(CLEAR_TIME, str(endings.get("starts", "0:00"))):
            raise NoTimeOfDayError
        fields = _with_interval(phrase) if phrase.interval else _with_times(phrase.days, phrase.times)
    except ValueError as error:
        raise _refusal(text, words, error) from None
    return fields | ({"workdays": phrase.workdays} if phrase.workdays else {}) | endings


def _refusal(text: str, words: str, error: ValueError) -> ValueError:
    example = nearest(f"every {words}", g.EXAMPLES, cutoff=0)
    if isinstance(error, NoTimeOfDayError):
        return ValueError(f"{quoted(text)} has no time of day. Add one, such as `at 9:00`.")
    if " Write " in str(error):  # it has an example of its own
        return ValueError(f"In {quoted(text)}, {error}")
    if not isinstance(error, UnknownWordError):
        cause = str(error)
    elif error.word == words:
        return ValueError(f"{quoted(text)} is not a duration such as `90m`, nor a phrase such as `{example}`.")
    else:
        cause = f"the word {quoted_as_typed(error.word, text)} is not understood."
    return ValueError(f"In {quoted(text)}, {cause} A phrase reads like `{example}`.")


def _split_off_endings(words: str) -> tuple[str, Fields]:
    words = re.sub(rf"(from {ANY_TIME}) (?:until|till) (?=\d|{CLEAR_TIME})", r"\1 to ", words)  # that is a window
    endings: Fields = {}
    for _ in _ENDINGS:  # they may come in any order
        for name, pattern in _ENDINGS.items():
            match = re.search(f"{pattern}$", words)
            if match and name not in endings and not _ends_with_another(match["words"] or "", name):
                endings[name] = match["words"] or "local"
                words = words[: match.start()]
    return words, endings


def _ends_with_another(words: str, name: str) -> bool:
    return name != "tz" and any(re.search(f"{pattern}$", words) for pattern in _ENDINGS.values())


def _with_interval(phrase: Phrase) -> Fields:
    assert phrase.interval
    days, window = phrase.days, phrase.window
    if window and isinstance(phrase.interval, int) and window.start < window.end:
        times = range(window.start, window.end + 1, phrase.interval)
        suits_cron = window.start >= _END_OF_CLOCK_CHANGES and phrase.interval < DAY and _as_grid(times)
        if suits_cron or not days.is_only_weekdays:
            return _with_times(days, tuple(times))
    if not days.is_only_weekdays:
        raise ValueError("an interval on those days needs a window within the day, such as `from 9:00 to 17:00`.")

    fields: Fields = {"every": format_interval(phrase.interval)}
    if days.weekdays:
        fields["days"] = [WEEKDAY_NAMES[day] for day in days.weekdays]
    return fields | _between(window)


def _between(window: Window | None) -> Fields:
    return {"between": format_window(window)} if window else {}


def _with_times(days: DayPattern, times: tuple[int, ...]) -> Fields:
    grid = _as_grid(times)
    cron_days = _cron_days(days)
    if grid and cron_days:
        hours, minutes = grid
        return {"cron": f"{_cron_steps(minutes, 60)} {_cron_steps(hours, 24)} {cron_days}"}

    if days.weekday_nearest in (1, 31) and len(times) == 1 and not days.tests_the_weekday:
        position = 1 if days.weekday_nearest == 1 else LAST
        days = replace(days, weekday_nearest=None, weekdays=MONDAY_TO_FRIDAY, positions=(position,))
    if days.weekday_nearest or days.is_day_or_weekday:
        raise ValueError("those days and times do not fit in one schedule. Make two.")
    if grid:
        return {"rrule": format_rule(days, *grid)}
    return {"rrule": format_rule(days), "times": list(map(format_time_of_day, times))}


def _as_grid(times: Sequence[int]) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """The hours and the minutes, if the times are each of those minutes in each of those hours."""
    hours = tuple(sorted({time // HOUR for time in times}))
    minutes = tuple(sorted({time % HOUR // MINUTE for time in times}))
    is_grid = list(times) == [hour * HOUR + minute * MINUTE for hour in hours for minute in minutes]
    return (hours, minutes) if is_grid else None


def _cron_days(days: DayPattern) -> str | None:
    """The last three fields, if cron can say these days."""
    has_both_tests = days.tests_the_date and days.tests_the_weekday
    is_beyond_cron = (
        days.interval > 1
        or days.positions
        or days.year_days
        or any(day < LAST for day in days.month_days)
        or (has_both_tests and not days.is_day_or_weekday)
        or (days.nth_weekdays and (days.weekdays or days.counts_weekdays_by_year))
        or any(nth < LAST for nth, _ in days.nth_weekdays)
    )
    if is_beyond_cron:
        return None
    if days.weekday_nearest:
        month_days = ["LW" if days.weekday_nearest == 31 else f"{days.weekday_nearest}W"]
    else:
        month_days = _cron_ranges([day for day in days.month_days if day > 0]) + ["L"] * (LAST in days.month_days)
    weekdays = _cron_ranges(sorted(map(_cron_weekday, days.weekdays)))
    for nth, day in days.nth_weekdays:
        weekdays.append(f"{_cron_weekday(day)}L" if nth == LAST else f"{_cron_weekday(day)}#{nth}")
    return " ".join(",".join(terms) or "*" for terms in (month_days, _cron_ranges(days.months), weekdays))


def _cron_weekday(weekday: int) -> int:
    return (weekday + 1) % 7


def _cron_steps(values: tuple[int, ...], size: int) -> str:
    """A `*` makes cron follow real time when the clocks change, which suits only what fires often."""
    if len(values) == size:
        return "*"
    step = size // len(values)
    is_often = len(values) > (2 if size == 60 else 6)
    return f"*/{step}" if is_often and values == tuple(range(0, size, step)) else ",".join(_cron_ranges(values))


def _cron_ranges(values: Sequence[int]) -> list[str]:
    runs: list[list[int]] = []
    for value in values:
        if runs and runs[-1][-1] == value - 1:
            runs[-1].append(value)
        else:
            runs.append([value])
    return [f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in runs]
