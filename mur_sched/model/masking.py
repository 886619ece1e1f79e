"""Secrets out of text, before it is stored or sent."""

import re
from collections.abc import Iterable
from functools import cache
from urllib.parse import quote, unquote

MASK = "***"
_SHORTEST = 6  # a port or a short chat id is no secret, and masking it would mangle ordinary numbers

# A pattern's group is kept. Each comes with words without which it cannot match, so that most text needs no search.
_TOKENS = (
    (("authorization",), r"(?i)(authorization\\?[\"']?\s*[:=]\s*\\?[\"']?(?:bearer|basic|token|bot)\s+)[^\s\"'\\]+"),
    (("bearer",), r"(?i)(\bbearer\s+)(?:(?=[\w.~+/=-]{0,200}[\d_])[\w.~+/=-]{8,}|[\w.~+/=-]{20,})"),
    (("://",), r"(://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)"),
    (("hooks.slack", "/webhooks/"), r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]+"),
    (("key", "token", "secret", "passw"), r"(?i)((?:api[_-]?key|token|secret|password|passwd)=)[^\s&\"']{6,}"),
    (("key", "token", "secret", "passw"), r"(?i)((?:api[_-]?key|token|secret|password)\":\s*\")[^\"]{6,500}"),
    (("api-key",), r"(?i)(api-key:\s*)[\w.-]{8,}"),
    (("sk-", "xox"), r"()\b(?:sk-[\w-]{20,}|xox[abeprs]-[\w-]{10,})"),
    (("_",), r"()\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    (("akia", "aiza"), r"()\b(?:AKIA[0-9A-Z]{16}\b|AIza[\w-]{35})"),
    ((":aa",), r"()(?<!\d)\d{6,12}:AA[\w-]{30,}"),
    (("eyj",), r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+"),
    (("private key",), r"(?s)(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----).*?(?=-----END|\Z)"),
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


@cache
def _any_hint() -> re.Pattern[str]:
    return re.compile("|".join(sorted({re.escape(hint) for hints, _ in _TOKENS for hint in hints})))


class Masker:
    """Hides the secrets that it is told of, and whatever has the shape of a token."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        known = {spelling for secret in secrets for spelling in (secret, quote(secret, safe=""))}
        self._secrets = sorted((secret for secret in known if len(secret) >= _SHORTEST), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        lower = text.lower()
        if _any_hint().search(lower):
            for hints, pattern in _TOKENS:
                if any(hint in lower for hint in hints):
                    text = re.sub(pattern, rf"\1{MASK}", text)
        return text
