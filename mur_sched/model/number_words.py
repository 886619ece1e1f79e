"""The numbers of a time or a date that were typed in words, put into the digits that the readers of times take."""

import re

from mur_sched.model import english
from mur_sched.model.english import MINUTES_TO_AN_HOUR, NUMBER_IN_WORDS, NUMBERS, ORDINALS, START_OF_AN_HOUR

_MONTH = rf"\b(?:{'|'.join(english.MONTHS)})\b"
# It makes the number before it a length of time, unless an hour follows, as in "ten minutes past eight".
_UNIT = rf"(?:{'|'.join(english.UNITS)}|months?|years?)\b(?! (?:past|to) {START_OF_AN_HOUR})"
_HOUR_AND_MINUTES = (
    rf"(?P<month>{_MONTH} )?(?P<hour>{NUMBER_IN_WORDS})(?P<joiner> oh? |[ -])(?P<minute>{NUMBER_IN_WORDS})"
    rf"(?! (?:{_UNIT}|{_MONTH}|of |times))"
)
_MINUTES_AFTER = {" ": range(10, 60), "-": range(25, 60)}  # "nine-ten" may be from 9 to 10


def in_digits(text: str) -> str:
    """`text` is in lower case, with single spaces.

    Two kinds of word stay, since in digits they could be taken for a date: the count in "two weeks", and "first" to
    "fifth", which may count weekdays.
    """
    text = re.sub(rf"(?<=\bat ){MINUTES_TO_AN_HOUR}", r"\g<0> minutes", text)  # elsewhere it may be from 10 to 6
    text = _with_ordinals_in_digits(text)
    text = re.sub(_HOUR_AND_MINUTES, _as_clock, text)
    return re.sub(rf"{NUMBER_IN_WORDS}(?! {_UNIT})", lambda word: str(NUMBERS[word[0]]), text)


def _with_ordinals_in_digits(text: str) -> str:
    """Without a word of a date beside it, "twenty second" is a length of time."""

    def converted(word: re.Match[str]) -> str:
        is_converted = word[0] in ORDINALS and word[0] not in english.FIRST_TO_FIFTH
        return english.ordinal_in_digits(ORDINALS[word[0]]) if is_converted else word[0]

    text = re.sub(rf"(\bthe |{_MONTH} )twenty second\b|\btwenty second(?= of | {_MONTH})", r"\g<1>22nd", text)
    return re.sub(r"\b(?:(?:twenty|thirty)(?:-| (?!second)))?[a-z]+", converted, text)


def _as_clock(match: re.Match[str]) -> str:
    """`nine thirty` or `seven oh five`. After a month the first number is a day, and `twenty thirty` may be a year."""
    hour, minute = NUMBERS[match["hour"]], NUMBERS[match["minute"]]
    is_time = not match["month"] and hour < 20 and minute in _MINUTES_AFTER.get(match["joiner"], range(10))
    return f"{hour}:{minute:02}" if is_time else match[0]
