"""The form of a language's table.

Text is cut into units: a run of digits, a run of Latin letters, or any other single character. A pattern is a row of
elements with spaces between them:

    noon            these very words; `_` joins the units of a phrase in a language that is written with spaces
    MONTH           a word of that class, or a match of that building block
    a|b|MONTH       any one of these
    MONTH?          optional
    month=MONTH     the word's value goes to this field of the mention
    >MONTH  !MONTH  must, or must not, come next, and is not part of the match
    <at  <!at       must, or must not, come before

Every language also has the classes START and END, for the ends of the text, and these for numbers: NUMBER, HOUR,
MINUTE, DAY, MONTH_NUMBER and YEAR by their value; DIGITS, TWO_DIGITS, PADDED (07), HHMM (730) and PADDED_HHMM (0730) by
how they are written.

At each place the longest match wins, and among equals the earliest rule. Patterns are not regular expressions because
compiling this many would take several times as long as a check may.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from mur_sched.model.word_check.mentions import Kind


class Rule(Struct, frozen=True):
    kind: Kind
    pattern: str
    fields: Mapping[str, object]


class Language(Struct, frozen=True, eq=False):
    letters: tuple[str, str]  # the first and the last of its script
    joiner: str  # between the units of a phrase in the table
    spellings: Mapping[int, int]  # characters that are read as others, for `str.translate`
    numbers: Mapping[str, int]
    classes: Mapping[str, Mapping[str, object]]  # each class's words, with their values
    blocks: Mapping[str, Sequence[Rule]]  # a block may begin with one that is listed before it
    rules: Sequence[Rule]
    cues: Mapping[Kind, str]  # phrases with spaces between them
    destinations: str  # a regular expression for what comes before the new time in a request to move something
    is_time_after_request: bool  # "remind me at 9" gives the reminder's own time, and not that of its subject

    def is_script_in(self, text: str) -> bool:
        first, last = self.letters
        return any(first <= character <= last for character in text.lower())


def rule(kind: Kind, pattern: str, **fields: object) -> Rule:
    """Words that match `pattern` are a mention of this kind, with these fields besides those that they fill."""
    return Rule(kind, pattern, fields)


def form(pattern: str, **fields: object) -> Rule:
    """One way to write a building block."""
    return Rule(Kind.OTHER, pattern, fields)


def words(phrases: str, value: object = None) -> dict[str, object]:
    """Phrases with spaces between them, which all have one value."""
    return dict.fromkeys(phrases.split(), value)
