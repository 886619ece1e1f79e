"""Long text as several messages, with nothing lost."""

from bisect import bisect_right
from collections.abc import Callable


def utf8_size(text: str) -> int:
    return len(text.encode())


def utf16_size(text: str) -> int:
    """As Telegram and JavaScript count: most emoji are two."""
    return len(text.encode("utf-16-le")) // 2


def split(text: str, limit: int, size: Callable[[str], int] = utf16_size) -> list[str]:
    """Parts no larger than `limit`, broken after a line or a word where one is near. None is blank."""
    parts = []
    while size(text) > limit:
        longest_fit = bisect_right(range(1, limit + 1), limit, key=lambda length: size(text[:length]))
        end = _break_before(text, max(longest_fit, 1))
        parts.append(text[:end])
        text = text[end:]
    return [part for part in (*parts, text) if part.strip()]


def _break_before(text: str, end: int) -> int:
    """Just after the last line break, or else space, in the second half of `text[:end]`. Without one, `end`."""
    for separator in ("\n", " "):
        position = text.rfind(separator, end // 2, end)
        if position != -1:
            return position + 1
    return end
