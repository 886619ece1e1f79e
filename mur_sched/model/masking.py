"""Secrets out of text, before it is stored, sent or shown.

A known secret is masked everywhere. A guess, which goes by the shape of the text or by a variable's name alone, is
applied only to what a program printed, never to what the owner wrote or approved.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

T = TypeVar("T")

MASK = "***"
_SHORTEST = 6  # a port or a short chat id is no secret, and masking it would mangle ordinary numbers
_ELLIPSIS = "…"

_NAMES_A_SECRET = r"(?i)(^|_)(token|secret|password|passwd|pass|(api|access|secret|private)_?key)$"
_MAY_NAME_A_SECRET = r"(?i)(^|_)key$"
_SMALL_LETTER = r"[a-zß-öø-ž]"
_WORD = rf"(?:{_SMALL_LETTER}{{1,14}}|[A-ZÀ-ÖØ-ž]{_SMALL_LETTER}{{1,13}}|[A-Z]{{1,14}}|[^\x00-\x7f]{{1,14}})"
_WORDS = rf"{_WORD}(?:(?:[ _./-]|\. ){_WORD})?"

# A run of characters that words do not have: a digit, or a capital after a small letter.
_RANDOM = r"(?=[\w.~+/=-]{0,200}?(?:\d|(?-i:[a-z][A-Z])))"

# A pattern's group is kept. Each comes with words without which it cannot match, so that most text needs no search.
_SHAPES = (
    (
        ("authorization",),
        rf"(?i)(authorization\\?[\"']?\s*[:=]\s*\\?[\"']?(?:bearer|basic|token|bot)\s+)(?!(?-i:{_WORD})\b(?![\w+/=-]|\.\w))"
        r"[^\s\"'\\]+",
    ),
    (("bearer",), rf"(?i)(\bbearer\s+){_RANDOM}(?=\d*[a-z])[\w.~+/=-]{{8,}}"),
    (("://",), r"(://[^\s/:@?#]{0,200}:)[^\s/@?#]{1,500}(?=@)"),
    (("hooks.slack", "/webhooks/"), r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]+"),
    (
        ("key", "token", "secret", "passw"),
        r"(?i)((?:api[_-]?key|(?<!page)(?<!page_)(?<!next)(?<!next_)token|secret|password|passwd)=)[^\s&\"']{6,}",
    ),
    (("key", "token", "secret", "passw"), r"(?i)((?:api[_-]?key|token|secret|password)\":\s*\")[^\"\n]{6,500}"),
    (("api-key",), rf"(?i)(api-key:\s*){_RANDOM}[\w.-]{{8,}}"),
    (("sk-",), rf"()(?<![\w/.-])sk-{_RANDOM}(?=[\w-]{{0,200}}?[A-Za-z0-9]{{16}})[\w-]{{20,}}"),
    (("xox",), r"()\bxox[abeprs]-\d[\w-]{9,}"),
    (("_",), r"()\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    (("akia", "aiza"), r"()\b(?:AKIA[0-9A-Z]{16}\b|AIza[\w-]{35})"),
    ((":aa",), r"()(?<!\d)\d{6,12}:AA[\w-]{30,}"),
    (("eyj",), r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+"),
    # Only the key's own lines, so that a header without a key hides nothing that follows it.
    (
        ("private key",),
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)"
        r"(?:(?:\s|\\n)*(?:[A-Za-z0-9+/=]{20,}|(?:Proc-Type|DEK-Info): \S+|[A-Za-z0-9+/=]+(?=(?:\s|\\n)*-----END)))+",
    ),
)


def pieces_of(url: str) -> list[str]:
    """The hosts, names, tokens and topics of an address, as written and decoded."""
    pieces = re.split(r"[/?&=@:#]", url.partition("://")[2])
    return [*pieces, *map(unquote, pieces)]


def secrets_in(url: str) -> list[str]:
    """An address, and what would be a secret apart from it: its password, and pieces shaped like a token."""
    passwords = re.findall(r"://[^/:@]*:([^/@]+)@", url) + re.findall(r"[?&](?:pass|password|token)=([^&]+)", url)
    tokens = [piece for piece in pieces_of(url) if re.fullmatch(r"(?=.*(?:\d|[a-z][A-Z]))[\w-]{16,}", piece)]
    return [url, *passwords, *map(unquote, passwords), *tokens]


def is_ordinary(value: str) -> bool:
    """A word or two, a path, or a link that holds no password, query or token."""
    if re.fullmatch(r"https?://[^\s?@]+", value):
        return secrets_in(value) == [value]
    return bool(re.fullmatch(_WORDS, value) or re.fullmatch(r"~?(/[a-z0-9._-]+)+/?", value))


def secrets_among(stored: Mapping[str, str], environment: Mapping[str, str]) -> tuple[set[str], set[str]]:
    """The known secrets and the suspected ones, among the values of secrets.env and of the environment."""
    known = set()
    suspected = set()
    for name, value in stored.items():
        if re.search(_NAMES_A_SECRET, name) or "hook" in name.lower() or not is_ordinary(value):
            known.add(value)
    for name, value in environment.items():
        if name in stored or re.search(_NAMES_A_SECRET, name):
            known.update(() if is_ordinary(value) else [value])
        elif re.search(_MAY_NAME_A_SECRET, name) and not is_ordinary(value):
            suspected.add(value)
    return known, suspected


@cache
def _any_hint() -> re.Pattern[str]:
    return re.compile("|".join(sorted({re.escape(hint) for hints, _ in _SHAPES for hint in hints})))


class Masker:
    def __init__(self, known: Iterable[str] = (), suspected: Iterable[str] = ()) -> None:
        self._known = _spellings(known)
        self._suspected = _spellings(suspected)
        self._known_as_json = [msgspec.json.encode(secret[:_SHORTEST])[1:-1] for secret in self._known]

    def known(self, text: str) -> str:
        """For the owner's own text, and for ours."""
        return _without(text, self._known)

    def output(self, text: str) -> str:
        """For what a program or a server said: this also masks whatever has the shape of a token."""
        text = _without(self.known(text), self._suspected)
        lower = text.lower()
        if _any_hint().search(lower):
            for hints, pattern in _SHAPES:
                if any(hint in lower for hint in hints):
                    text = re.sub(pattern, rf"\1{MASK}", text)
        return text

    def fields(self, record: T) -> T:
        """The record with known secrets masked in each of its texts. It is the same object if it has none."""
        if not self._known:
            return record
        try:
            as_json = msgspec.json.encode(record)
        except UnicodeEncodeError:  # a file's name can hold half of a surrogate pair
            as_json = None
        if as_json is not None and not any(start in as_json for start in self._known_as_json):
            return record
        masked: T = self._in_each_text(record)
        return masked

    def _in_each_text(self, value: Any) -> Any:
        if type(value) is str:
            return self.known(value)
        if isinstance(value, Struct):
            # An id is needed whole, to find the thing again.
            texts = {name: item for name, item in asdict(value).items() if name not in _NEVER_MASKED}
            return replace(value, **self._in_each_text(texts))
        if isinstance(value, dict):
            return {key: self._in_each_text(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._in_each_text(item) for item in value)
        return value


_NEVER_MASKED = ("id", "agent", "entry", "run", "digest", "zone", "kind", "type", "state")


def _spellings(secrets: Iterable[str]) -> list[str]:
    """Longest first, so that a secret inside another does not break that one up."""
    whole = [secret.encode(errors="replace").decode() for secret in secrets if len(secret) >= _SHORTEST]
    return sorted({*whole, *(quote(secret, safe="") for secret in whole)}, key=len, reverse=True)


def _without(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        if secret in text:
            if secret.isascii() and secret.isalpha() and is_ordinary(secret):  # not inside a longer word
                text = re.sub(rf"(?<![A-Za-z]){secret}(?![A-Za-z])", MASK, text)
            else:
                text = text.replace(secret, MASK)
    if _ELLIPSIS in text:
        for secret in secrets:
            text = _without_shortened(text, secret)
    return text


def _without_shortened(text: str, secret: str) -> str:
    """Mask the start of a secret where a title was shortened in the middle of it."""
    start = secret[:_SHORTEST]
    if start not in text or "://" in secret:  # the start of an address is that of many links
        return text
    shortened = rf"{re.escape(start)}[^{_ELLIPSIS}]{{0,{len(secret)}}}(?={_ELLIPSIS})"
    return re.sub(shortened, lambda found: MASK if secret.startswith(found[0]) else found[0], text)
