"""A language's table, indexed for matching."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from mur_sched.model.word_check.language import Language, Rule
from mur_sched.model.word_check.mentions import Kind

NUMBER = "NUMBER"


class Element(Struct, frozen=True):
    """One element of a pattern."""

    names: frozenset[str]  # classes, blocks and literal phrases
    field: str
    is_optional: bool
    condition: str  # empty for an element that is part of the match


class Pattern(Struct, frozen=True):
    rule: Rule
    elements: list[Element]
    rank: int


# Patterns by the names that they can begin with.
PatternIndex = dict[str, list[Pattern]]


class Grammar(Struct, frozen=True):
    phrases: set[str]  # all that the table knows
    literals: set[str]
    meanings: dict[str, list[tuple[str, object]]]  # a phrase's classes, and its value in each
    cues: dict[str, Kind]
    blocks: dict[str, PatternIndex]
    rules: PatternIndex


@cache
def grammar_of(language: Language) -> Grammar:
    meanings = defaultdict(list)
    for name, phrases in {**language.classes, NUMBER: language.numbers}.items():
        for phrase, value in phrases.items():
            meanings[phrase].append((name, value))
    cues: dict[str, Kind] = {}
    for kind, cue_phrases in language.cues.items():
        cues |= dict.fromkeys(cue_phrases.split(), kind)
    literals: set[str] = set()
    blocks = {name: _index(forms, literals) for name, forms in language.blocks.items()}
    rules = _index(language.rules, literals)
    return Grammar({*literals, *meanings, *cues}, literals, meanings, cues, blocks, rules)


def _index(rules: Iterable[Rule], literals: set[str]) -> PatternIndex:
    """Also adds the names that the rules use to `literals`. Those of classes are harmless: text is in lower case."""
    index = defaultdict(list)
    for rank, rule in enumerate(rules):
        pattern = Pattern(rule, list(map(_parse_element, rule.pattern.split())), rank)
        for element in pattern.elements:
            literals.update(element.names)
        for name in _first_names(pattern):
            index[name].append(pattern)
    return index


def _first_names(pattern: Pattern) -> set[str]:
    names: set[str] = set()
    for element in pattern.elements:
        if not element.condition:
            names |= element.names
            if not element.is_optional:
                break
    return names


@cache
def _parse_element(text: str) -> Element:
    body = text.lstrip("<>!")
    field, _, names = body.removesuffix("?").rpartition("=")
    return Element(frozenset(names.split("|")), field, body.endswith("?"), text.removesuffix(body))
