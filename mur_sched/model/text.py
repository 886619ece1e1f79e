"""Text from users and agents: shown safely, compared fairly, and kept within limits."""

import hashlib
import re
import unicodedata

import msgspec

MAX_MESSAGE = 16_000

_WORD_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+/="
_HIDDEN = (
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e"
    "\u2060-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_SUBDIVISION_FLAGS = {"".join(chr(0xE0000 + ord(c)) for c in code + "\x7f") for code in ("gbeng", "gbsct", "gbwls")}
_JOINERS_AND_SELECTORS = {"\u200c", "\u200d", "\ufe0e", "\ufe0f", "\ufe0f\u200d"}


def escape_hidden(text: str) -> str:
    """`text` with control, direction-changing and invisible characters spelled out. Emoji and CJK stay whole."""
    if text.isascii() and text.isprintable():
        return text
    return re.sub(_HIDDEN + "+", _escape_match, text)


def _escape_match(match: re.Match[str]) -> str:
    hidden = match[0]
    before = match.string[match.start() - 1 : match.start()]
    after = match.string[match.end() : match.end() + 1]
    is_keycap = after == "\u20e3"
    is_joiner = hidden in _JOINERS_AND_SELECTORS and (not before.isascii() or is_keycap)
    is_flag = hidden in _SUBDIVISION_FLAGS and before == "🏴"
    is_cjk_variant = len(hidden) == 1 and "\U000e0100" <= hidden <= "\U000e01ef" and "\u3400" <= before <= "\u9fff"
    if is_joiner or is_flag or is_cjk_variant:
        return hidden
    return "".join(f"<U+{ord(char):04X}>" for char in hidden)


def without_terminal_codes(text: str) -> str:
    """Without colours, cursor movements, titles and the addresses of hyperlinks."""
    return re.sub(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[78=>MDEc])", "", text)


def one_line(text: str, width: int = 0) -> str:
    """`text` made visible on a single line, shortened to `width` characters if that is given."""
    line = escape_hidden(text.strip()).replace("\n", " ⏎ ").replace("\t", " ")
    if not 0 < width < len(line):
        return line
    # A word is dropped rather than cut, since half of a secret would not be masked.
    kept = line[: width - 1]
    if line[width - 1] in _WORD_CHARACTERS:
        kept = kept.rstrip(_WORD_CHARACTERS) or kept
    return kept + "…"


def quoted(value: object) -> str:
    """A bad value, as an error shows it."""
    return f"`{one_line(str(value)[:200], 80)}`"


def quoted_as_typed(part: str, text: str) -> str:
    """A part of a bad value that was read in another case. A secret is masked only as it was spelled."""
    typed = re.search(re.escape(part[:200]), text, re.IGNORECASE)
    return quoted(typed[0] if typed else part)


def truncate(text: str, limit: int = MAX_MESSAGE) -> str:
    """`text` within `limit` characters, with a mark where it was cut."""
    if len(text) <= limit:
        return text
    mark = f"\n[… cut here, of {len(text):,} characters]"
    return text[: limit - len(mark)] + mark


def shortened_list(lines: list[str], most: int = 20) -> list[str]:
    """The first lines of a list in a notice, and a count of the rest."""
    if len(lines) <= most:
        return lines
    return [*lines[:most], f"- and {len(lines) - most:,} more"]


def encodable(text: str) -> str:
    """`text` without the lone surrogates that a file's name or a Python runner can bring, and UTF-8 cannot hold."""
    return text.encode(errors="replace").decode()


def comparable(words: str) -> str:
    """`words` without the differences of case, spacing and character width."""
    return "".join(unicodedata.normalize("NFKC", words).casefold().split())


def digest(value: object) -> str:
    """A stable hash of plain data, whatever the order of its keys."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def plural(count: float, noun: str) -> str:
    several = noun.removesuffix("y") + "ies" if noun.endswith("ry") else noun + "s"
    return f"{count:,} {noun if count == 1 else several}"
