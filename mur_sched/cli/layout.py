"""Fitting text to a terminal's columns, in which CJK and emoji take two."""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fitted(text: str, width: int, *, pad: bool = False) -> str:
    if (used := cells(text)) <= width:
        return text + " " * (width - used) * pad
    from rich.cells import set_cell_size

    return set_cell_size(text, width - 1) + "…"


def wrapped(lines: Iterable[str], *, hang: int = 8) -> Iterator[str]:
    """On a terminal, long lines go on further in, where they cannot pass for lines of their own."""
    lines, columns = list(lines), shutil.get_terminal_size().columns
    if not sys.stdout.isatty() or all(cells(line) <= columns and "\t" not in line for line in lines):
        yield from lines
        return
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for line in lines:
        text = Text.from_ansi(line)
        if text.cell_len <= columns and "\t" not in line:
            yield line
            continue
        margin = re.sub(r"^( *(?:│ )?).*", r"\1", text.plain)
        further = f"{margin}  " if margin else " " * hang
        for number, piece in enumerate(text[len(margin) :].wrap(console, max(columns - len(further), 10))):
            piece.rstrip()
            with console.capture() as rendered:
                console.print(piece, end="", soft_wrap=True)
            yield (further if number else margin) + rendered.get()
