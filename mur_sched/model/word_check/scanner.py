"""Finds the mentions in a text, with one language's table."""

import re
from collections.abc import Iterator
from typing import Any

from mur_sched.model.word_check.grammar import NUMBER, Element, Pattern, PatternIndex, grammar_of
from mur_sched.model.word_check.language import Language
from mur_sched.model.word_check.mentions import Kind, Mention

_UNIT = re.compile(r"[0-9]+|[a-z]+|[^ \t]")
_LONGEST_PHRASE = 5  # units
_LONGEST_NUMBER = 6  # digits
_MOST_NUMBERS = 24  # a text with more is a table or a list, and each number is costly to read
_NUMBER_RANGES = {
    NUMBER: range(10**_LONGEST_NUMBER),
    "HOUR": range(25),
    "MINUTE": range(60),
    "DAY": range(1, 32),
    "MONTH_NUMBER": range(1, 13),
    "YEAR": range(2000, 2200),
}
# Each character becomes exactly one, so that places in the result are places in what was typed.
_PLAIN_CHARACTERS = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **str.maketrans("\u3000\xa0\u202f\r’‘–—〜。İ", "    ''--~;i"),
}

Fields = tuple[tuple[str, Any], ...]
Option = tuple[int, Any]  # where a word or a block ends, and its value or its fields


def scan(text: str, language: Language) -> list[Mention]:
    """Mentions and cues in order, with `Kind.OTHER` for each stretch that is neither. Fillers are left out."""
    scanner = _Scanner(text, language)
    if scanner.count_numbers() > _MOST_NUMBERS:
        return []
    scanner.find_blocks()
    mentions: list[Mention] = []
    position = 0
    while position < len(scanner.units):
        mention, position = scanner.mention_at(position)
        continues_other = mention.kind is Kind.OTHER and bool(mentions) and mentions[-1].kind is Kind.OTHER
        if mention.kind is not Kind.FILLER and not continues_other:
            mentions.append(mention)
    return mentions


class _Scanner:
    """Every way to read each place in a text. Chinese has no spaces, so words cannot be told apart beforehand."""

    def __init__(self, text: str, language: Language) -> None:
        plain = text.translate(_PLAIN_CHARACTERS).lower().translate(language.spellings)
        self.units = list(_UNIT.finditer(plain))
        self._texts = [unit[0] for unit in self.units]
        self._joiner = language.joiner
        self._grammar = grammar_of(language)
        places = range(len(self.units) + 1)
        self._starting: list[dict[str, list[Option]]] = [{} for _ in places]
        self._ending: list[set[str]] = [set() for _ in places]
        self._cues: dict[int, tuple[int, Kind]] = {}
        self._ending[0].add("START")
        self._starting[-1]["END"] = []
        for position in places[:-1]:
            self._find_words(position)

    def count_numbers(self) -> int:
        return sum(NUMBER in names for names in self._starting)

    def find_blocks(self) -> None:
        for position in reversed(range(len(self.units))):
            if self._starting[position]:
                self._find_blocks_at(position)

    def mention_at(self, position: int) -> tuple[Mention, int]:
        """The longest mention or cue that begins here, and where it ends."""
        end, kind = self._cues.get(position, (position + 1, Kind.OTHER))
        fields: Fields = ()
        matches = list(self._matches(self._grammar.rules, position)) if self._starting[position] else []
        if matches:
            pattern, longest, captured = max(matches, key=lambda match: (match[1], -match[0].rank))
            if longest >= end:
                end, kind, fields = longest, pattern.rule.kind, captured
        span = self.units[position].start(), self.units[end - 1].end()
        return Mention(kind, *span, **_merge(fields)), end

    def _find_words(self, position: int) -> None:
        longest_number = None
        phrase = ""
        for end, text in enumerate(self._texts[position : position + _LONGEST_PHRASE], position + 1):
            phrase = phrase + self._joiner + text if phrase else text
            if phrase not in self._grammar.phrases:
                continue
            if phrase in self._grammar.literals:
                self._add(phrase, position, end, None)
            if phrase in self._grammar.cues:
                self._cues[position] = end, self._grammar.cues[phrase]
            for name, value in self._grammar.meanings.get(phrase, ()):
                if name != NUMBER:
                    self._add(name, position, end, value)
                elif isinstance(value, int):
                    longest_number = end, value
        if longest_number:
            self._add_number(position, *longest_number)
        self._find_digits(position)

    def _find_digits(self, position: int) -> None:
        text, end = self._texts[position], position + 1
        if not (text.isascii() and text.isdigit()) or len(text) > _LONGEST_NUMBER:
            return
        value = int(text)
        is_padded = text.startswith("0")
        self._add_number(position, end, value)
        self._add("DIGITS", position, end, value)
        if len(text) == 2 and value < 60:
            self._add("TWO_DIGITS", position, end, value)
        if len(text) == 2 and is_padded:
            self._add("PADDED", position, end, value)
        hour, minute = divmod(value, 100)
        if len(text) in (3, 4) and hour <= 24 and minute < 60:
            self._add("PADDED_HHMM" if is_padded else "HHMM", position, end, (("hour", hour), ("minute", minute)))

    def _add_number(self, position: int, end: int, value: int) -> None:
        for name, values in _NUMBER_RANGES.items():
            if value in values:
                self._add(name, position, end, value)

    def _find_blocks_at(self, position: int) -> None:
        for name, index in self._grammar.blocks.items():
            for _, end, fields in sorted(self._matches(index, position), key=lambda match: match[0].rank):
                self._add(name, position, end, fields)

    def _add(self, name: str, start: int, end: int, value: object) -> None:
        self._starting[start].setdefault(name, []).append((end, value))
        self._ending[end].add(name)

    def _matches(self, index: PatternIndex, position: int) -> Iterator[tuple[Pattern, int, Fields]]:
        patterns = {pattern.rank: pattern for name in self._starting[position] for pattern in index.get(name, ())}
        for pattern in patterns.values():
            for end, fields in self._match(pattern, position):
                yield pattern, end, (*fields, *pattern.rule.fields.items())

    def _match(self, pattern: Pattern, position: int) -> list[tuple[int, Fields]]:
        """Each place where the pattern can end, with the fields of the first way to get there."""
        reached: dict[int, Fields] = {position: ()}
        for element in pattern.elements:
            reached = self._advance(reached, element)
            if not reached:
                break
        return list(reached.items())

    def _advance(self, reached: dict[int, Fields], element: Element) -> dict[int, Fields]:
        if element.condition:
            return {place: fields for place, fields in reached.items() if self._holds(element, place)}
        further: dict[int, Fields] = {}
        for place, fields in reached.items():
            for name, options in self._starting[place].items():
                if name in element.names:
                    for end, value in options:
                        further.setdefault(end, fields + _captured(element, value))
        return reached | further if element.is_optional else further

    def _holds(self, element: Element, place: int) -> bool:
        names = self._ending[place] if "<" in element.condition else self._starting[place]
        return element.names.isdisjoint(names) == ("!" in element.condition)


def _captured(element: Element, value: Any) -> Fields:
    if element.field:
        return () if value is None else ((element.field, value),)
    return value if isinstance(value, tuple) else ()


def _merge(fields: Fields) -> dict[str, Any]:
    """A later value replaces an earlier one, except that weekdays add up."""
    merged = dict(fields)
    if "weekday" in merged:
        del merged["weekday"]
        merged["weekdays"] = tuple(value for name, value in fields if name == "weekday")
    return merged
