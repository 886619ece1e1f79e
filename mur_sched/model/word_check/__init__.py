"""Compares the owner's words with a proposed schedule, and says where they disagree.

A false alarm is worse than a miss, so a schedule passes if any sensible reading of the words explains it.

    english, chinese               each language's table, in the form that `language` describes
    grammar, scanner               find mentions of time with such a table
    reading                        decides what each is for, and so how closely a firing must keep to it
    clocks, days, repeats, views   work out what the mentions can mean
    comparison, one_off, series    compare that with the firings
    faults, corrections            say what is wrong, and what would be right
"""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from msgspec.structs import replace

from mur_sched.model.word_check.chinese import CHINESE
from mur_sched.model.word_check.comparison import Comparison
from mur_sched.model.word_check.corrections import correction_for
from mur_sched.model.word_check.english import ENGLISH
from mur_sched.model.word_check.faults import Fault, sentence
from mur_sched.model.word_check.mentions import Kind
from mur_sched.model.word_check.one_off import one_off_faults
from mur_sched.model.word_check.reading import Reading, read
from mur_sched.model.word_check.series import series_faults
from mur_sched.model.word_check.values import Correction, Once, OtherTimeOfDay, Repeat, Schedule, WordCheck
from mur_sched.model.word_check.views import views_of

__all__ = [
    "MAX_CHARACTERS",
    "Correction",
    "Once",
    "OtherTimeOfDay",
    "Repeat",
    "Schedule",
    "WordCheck",
    "check_move",
    "check_words",
]

# Past either limit, the words are a document whose times are mostly about other things, and are not checked.
MAX_CHARACTERS = 500
_MAX_MENTIONS = 16
_MAX_DESTINATIONS = 4
_LAST_YEAR = 9000  # leaves room to add a lead time


def check_words(words: str, schedule: Schedule, now: datetime) -> WordCheck:
    """`now` is when the words were said, in the owner's zone."""
    if len(words) > MAX_CHARACTERS or not schedule.firings or schedule.firings[-1].year > _LAST_YEAR:
        return WordCheck([])
    reading = _read_in_its_language(words)
    if reading is None or len(reading.mentions) > _MAX_MENTIONS:
        return WordCheck([])
    comparison = Comparison.of(reading, schedule, now)
    faults = _faults(comparison)
    if not faults:
        return WordCheck([])
    zone = views_of(reading, schedule, now)[0].zone
    mismatches = [sentence(fault, reading, schedule, now, zone) for fault in faults]
    return WordCheck(mismatches, _checked_correction(comparison, faults))


def check_move(words: str, target: datetime, now: datetime) -> list[str]:
    """Such words also name the old time, so only the new one is compared."""
    if len(words) > MAX_CHARACTERS:
        return []
    schedule = Schedule([target], repeats=False, has_more=False, interval=None, is_part=False)
    checks = [check_words(each, schedule, now).mismatches for each in _new_times(words)]
    return min(checks, key=len, default=[])


def _new_times(words: str) -> Iterator[str]:
    """The "8pm" of "move my 9am to 8pm"."""
    for language in (CHINESE, ENGLISH):
        for destination in islice(re.finditer(language.destinations, words, re.IGNORECASE), _MAX_DESTINATIONS):
            reading = read(words[destination.end() :].strip(), language)
            first = [mention for mention in reading.mentions if mention.group == 0]
            if any(mention.kind is Kind.CLOCK for mention in first) and not reading.text[: first[0].start]:
                # A weekday or a week may count from the old time.
                kept = [each for each in first if each.kind not in (Kind.DAY, Kind.SPAN) or each.days_ahead is not None]
                yield " ".join(reading.quote([each]) for each in kept)


def _read_in_its_language(words: str) -> Reading | None:
    """Words in two languages are read only if all that they say of time is in one."""
    languages = [language for language in (CHINESE, ENGLISH) if language.is_script_in(words)]
    readings = [read(words, language) for language in languages]
    for reading in readings:
        if all(reading.covers(other) for other in readings):
            return reading
    return None


def _faults(comparison: Comparison) -> list[Fault]:
    """Those of the view that has the fewest."""
    compare = series_faults if comparison.schedule.repeats else one_off_faults
    views = views_of(comparison.reading, comparison.schedule, comparison.now)
    return min((compare(comparison, view) for view in views), key=len, default=[])


def _checked_correction(comparison: Comparison, faults: list[Fault]) -> Correction | None:
    correction = correction_for(comparison, faults)
    match correction:
        case Once(at):
            corrected = Schedule([at], repeats=False, has_more=False, interval=None, is_part=False)
        case OtherTimeOfDay(at):
            firings = [firing.replace(hour=at.hour, minute=at.minute) for firing in comparison.schedule.firings]
            corrected = replace(comparison.schedule, firings=firings)
        case _:
            return correction  # a phrase is put together from the words alone, and its firings are not known here
    return None if _faults(replace(comparison, schedule=corrected)) else correction
