"""The pieces of a phrase, as patterns for text in lower case, and the values that they stand for."""

import re
from collections.abc import Callable

from mur_sched.model.day_patterns import MONDAY_TO_FRIDAY
from mur_sched.model.english import FIRST_TO_FIFTH, MONTHS, NUMBER_IN_WORDS, NUMBERS, UNITS, WEEKDAYS
from mur_sched.model.text import quoted

EXAMPLES = (
    "every weekday at 8:30",
    "every day at 8:00 and 20:00",
    "every mon, wed and fri 7am",
    "every other tuesday 7pm",
    "every 3 days at 9:00",
    "every month on the 1st at 9:00",
    "every second thursday 10:00",
    "every last friday 16:00",
    "every last workday 17:00",
    "every year on 15 March at 9:00",
    "every hour",
    "every 90 minutes from 9:00 to 17:00 on weekdays",
)
# Single words that stand for others.
SYNONYMS = {
    "hourly": "hour",
    "daily": "day",
    "everyday": "day",
    "nightly": "night",
    "weekly": "week",
    "fortnight": "2 weeks",
    "fortnightly": "2 weeks",
    "monthly": "month",
    "yearly": "year",
    "annually": "year",
}

AND = r"(?:,? (?:and|&) |, ?|/)"
TO = r"(?: to | through | thru | ?[-–] ?)"

_WEEKDAY_SETS = {"weekday": MONDAY_TO_FRIDAY, "weekend": (5, 6)}


def any_of(words: dict[str, int]) -> str:
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


def list_of(item: str) -> str:
    return rf"{item}(?:{AND}{item})*"


def ranges_of(item: str) -> str:
    return list_of(rf"{item}(?:{TO}{item})?")


NUMBER = rf"(?:\d{{1,9}}|{NUMBER_IN_WORDS})"
CALENDAR_UNIT = r"(?:day|week|month|year)"
_COUNT = rf"(?:\d{{1,9}}(?:\.\d+)? ?|{NUMBER_IN_WORDS} (?=[a-z]{{2}}))"
_FRACTION = r"half (?:an? )?hour|quarter (?:of an )?hour|(?:hour|minute|day) and a half"
# Such as `90 minutes`, `1h30m`, `one hour and 30 minutes`, `two and a half hours` or `half hour`.
DURATION = (
    rf"(?:{_FRACTION}|(?:(?:hour and )?{_COUNT}(?:and a half )?{any_of(UNITS)}(?: and a half)?"
    rf"(?:,? (?:and )?(?={_COUNT}(?:[mh]|s(?![au]))))?)+)"
)
WEEKDAY = rf"{any_of(WEEKDAYS)}s?\b"
WEEKDAY_LIST = ranges_of(rf"(?:weekdays?\b|weekends?\b|{WEEKDAY})")
MONTH = rf"{any_of(MONTHS)}\b"
WORKDAY = r"(?:work(?:ing)?[ -]?day|business day)s?"
_POSITION = rf"(?:{any_of(FIRST_TO_FIFTH)}|\d{{1,3}}(?:st|nd|rd|th))"
ORDINAL = rf"(?:{_POSITION}(?:[ -](?:to[ -])?last)?|last)"
ORDINAL_LIST = list_of(rf"(?:the )?{ORDINAL}")
DAY_OF_MONTH_LIST = ranges_of(rf"(?:the )?{_POSITION}")


def number(word: str) -> int:
    return NUMBERS[word] if word in NUMBERS else int(word)


def ordinal(words: str) -> int:
    """`the 2nd last` is -2."""
    position = re.search(_POSITION, words)
    count = 1 if position is None else FIRST_TO_FIFTH.get(position[0]) or int(position[0][:-2])
    if not count:
        raise ValueError(f"{quoted(words)} never comes.")
    return -count if words.endswith("last") else count


def ordinals(words: str) -> set[int]:
    return {ordinal(item) for item in re.split(AND, words)}


def weekday(word: str) -> int:
    return WEEKDAYS[word if word in WEEKDAYS else word.removesuffix("s")]


def weekdays(words: str) -> set[int]:
    days: set[int] = set()
    for item in re.split(AND, words):
        named_set = _WEEKDAY_SETS.get(item.removesuffix("s"))
        if named_set is None and "week" in item:
            raise ValueError(f"{quoted(item)} is no range of days. Write it like `monday to friday`.")
        days.update(named_set or in_ranges(item, weekday, range(7)))
    return days


def in_ranges(words: str, value_of: Callable[[str], int], cycle: range) -> set[int]:
    """The values of a list of ranges. One such as `friday to monday` goes round the end of the cycle."""
    values: set[int] = set()
    for item in re.split(AND, words):
        ends = [value_of(end) for end in re.split(TO, item)]
        if any(end not in cycle for end in ends):
            raise ValueError(f"{quoted(item)} is outside {cycle[0]} to {cycle[-1]}.")
        first = cycle.index(ends[0])
        length = (ends[-1] - ends[0]) % len(cycle) + 1
        values.update(cycle[(first + step) % len(cycle)] for step in range(length))
    return values
