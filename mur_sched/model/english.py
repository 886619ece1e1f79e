"""The English words for days, months, numbers and units of time. All keys are in lower case."""

WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

# Monday is 0, as in `date.weekday`.
WEEKDAYS = {
    **{name.lower(): number for number, name in enumerate(WEEKDAY_NAMES)},
    **{name.lower()[:3]: number for number, name in enumerate(WEEKDAY_NAMES)},
    "tues": 1,
    "weds": 2,
    "thur": 3,
    "thurs": 3,
}
# January is 1.
MONTHS = {
    **{name.lower(): number for number, name in enumerate(MONTH_NAMES, 1)},
    **{name.lower()[:3]: number for number, name in enumerate(MONTH_NAMES, 1)},
    "sept": 9,
}

_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_FIRST_TO_NINTH = "first second third fourth fifth sixth seventh eighth ninth"
_TENTH_TO_TWENTIETH = (
    "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)


def counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + place * step for place, word in enumerate(words.split())}


def _compounds(tens: dict[str, int], ones: dict[str, int]) -> dict[str, int]:
    """Such as "twenty one" and "twenty-one"."""
    return {f"{ten}{joiner}{one}": tens[ten] + ones[one] for ten in tens for one in ones for joiner in " -"}


def _any_of(words: str) -> str:
    return f"(?:{words.replace(' ', '|')})"


# From 0 to 99.
NUMBERS = {
    **counted(f"zero {_ONES} {_TEENS}", 0),
    **counted(_TENS, 20, 10),
    **_compounds(counted(_TENS, 20, 10), counted(_ONES, 1)),
}
# A pattern for the same words. It never takes only the first half of "twenty one".
NUMBER_IN_WORDS = rf"\b(?>{_any_of(_TENS)}(?:[ -]{_any_of(_ONES)}\b)?|{_any_of(f'{_TEENS} {_ONES} zero')})\b"
# For the days of a month.
ORDINALS = {
    **counted(f"{_FIRST_TO_NINTH} {_TENTH_TO_TWENTIETH}", 1),
    **_compounds({"twenty": 20}, counted(_FIRST_TO_NINTH, 1)),
    "thirtieth": 30,
    **_compounds({"thirty": 30}, {"first": 1}),
}
# These also count the weekdays of a month, as in "the second Thursday".
FIRST_TO_FIFTH = {word: number for word, number in ORDINALS.items() if number <= 5}
# In seconds. Months and years have no fixed length, so they are not here.
UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 604800),
}
NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
START_OF_AN_HOUR = rf"(?:\d|{NUMBER_IN_WORDS}|{'|'.join(NAMED_HOURS)})"
# The minutes of "ten to six", which people say without the word "minutes".
MINUTES_TO_AN_HOUR = rf"\b(?:twenty[ -]five|twenty|ten|five)(?= to {START_OF_AN_HOUR})"


def ordinal_in_digits(number: int) -> str:
    """`1st`, `12th` or `23rd`."""
    is_teen = number % 100 in (11, 12, 13)
    return f"{number}{'th' if is_teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
