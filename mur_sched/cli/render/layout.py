"""Fitting text to a terminal's columns, in which CJK and emoji take two."""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import TextIO

_STYLE = r"\x1b\[[0-9;]*m"
_LINK = r"https?://[!-~]+ *"  # left to the terminal, so that it can still be opened
# A command stays whole, so that it can be pasted; failing that a word; failing that a character.
_UNBROKEN = (r"(?:`[^`]*`\S*|(?<=: )mur-sched .*|\S+) *| +|\s", r"\S+ *| +|\s", rf"{_STYLE}|(?s:.) *")


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fitted(text: str, width: int, *, pad: bool = False) -> str:
    if (used := cells(text)) <= width:
        return text + " " * (width - used) if pad else text
    from rich.cells import set_cell_size

    return set_cell_size(text, width - 1) + "…"


def terminal_width(stream: TextIO | None = None) -> int | None:
    """None in a pipe, where nothing is wrapped or left out."""
    return shutil.get_terminal_size().columns if (stream or sys.stdout).isatty() else None


def wrapped(lines: Iterable[str], *, hang: int = 2, stream: TextIO | None = None) -> Iterator[str]:
    """On a terminal, long lines go on further in, where they cannot pass for lines of their own."""
    if (columns := terminal_width(stream)) is None:
        yield from lines
        return
    for text in lines:
        for line in text.expandtabs().split("\n"):
            yield from [line] if _width(line) <= columns else _folded(line, columns, hang)


def _width(styled: str) -> int:
    return cells(re.sub(_STYLE, "", styled))


def _folded(line: str, columns: int, hang: int) -> Iterator[str]:
    margin = re.sub(r"^( *(?:│ )?).*", r"\1", re.sub(_STYLE, "", line))[: columns // 2]
    further = f"{margin}  " if margin else " " * hang
    row, used = "", 0
    for piece in _pieces(line, columns - len(further)):
        if used + _width(piece.rstrip()) > columns and row.strip():
            yield row.rstrip()
            row, used = further, len(further)
        row, used = row + piece, used + _width(piece)
    yield row.rstrip()


def _pieces(text: str, room: int, patterns: tuple[str, ...] = _UNBROKEN) -> Iterator[str]:
    """The text in the largest pieces that fit on a row, each with the spaces after it."""
    for piece in re.findall(patterns[0], text):
        if _width(piece.rstrip()) <= room or len(patterns) == 1 or re.fullmatch(_LINK, piece):
            yield piece
        else:
            yield from _pieces(piece, room, patterns[1:])
