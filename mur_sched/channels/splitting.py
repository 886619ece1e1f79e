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
        end = max(bisect_right(range(1, limit + 1), limit, key=lambda length: size(text[:length])), 1)
        end = text.rfind("\n", end // 2, end) + 1 or text.rfind(" ", end // 2, end) + 1 or end
        parts.append(text[:end])
        text = text[end:]
    return [part for part in (*parts, text) if part.strip()]
