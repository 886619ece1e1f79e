"""Laying text out with rich. It is imported only where it is needed, so that a pipe does not wait for it."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Literal, TextIO

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.text import Text

_STYLE = r"\x1b\[[0-9;]*m"
_COMMAND = r"`[^`]*`|(?<=: )mur-sched .*"
_LINK = r"https?://[!-~]+"
# It looks like a space, and no line breaks at it. Text from outside never has one: `escape_hidden` spells it out.
_UNBREAKABLE_SPACE = "\u2800"


def terminal_width(stream: TextIO | None = None) -> int | None:
    """None in a pipe, where nothing is wrapped or left out."""
    return shutil.get_terminal_size().columns if (stream or sys.stdout).isatty() else None


def wants_colour(stream: TextIO | None = None) -> bool:
    return (stream or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def cells(text: str) -> int:
    """The columns that it takes. CJK and emoji take two each."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fitted(text: str, width: int, *, pad: bool = False) -> str:
    used = cells(text)
    if used <= width:
        return text + " " * (width - used) if pad else text
    from rich.cells import set_cell_size

    return set_cell_size(text, width - 1) + "…"


def styled(line: str) -> "Text":
    """A line with our own colours in it. Nothing in it is read as markup."""
    from rich.text import Text

    return Text.from_ansi(line)


def console(width: int, stream: TextIO | None = None) -> "Console":
    from rich.console import Console

    colours: Literal["standard"] | None = "standard" if wants_colour(stream) else None
    return Console(file=stream, width=width, height=1, color_system=colours, markup=False, emoji=False, highlight=False)


def drawn(renderable: "RenderableType", width: int, stream: TextIO | None = None) -> list[str]:
    screen = console(width, stream)
    with screen.capture() as captured:
        screen.print(renderable)
    return [re.sub(rf" +(?=({_STYLE})*$)", "", line) for line in captured.get().splitlines()]  # no padding at the end


def has_long_link(text: str, room: int) -> bool:
    return any(len(link) > room for link in re.findall(_LINK, text))


def wrapped(lines: Iterable[str], *, hang: int = 2, stream: TextIO | None = None) -> Iterator[str]:
    """On a terminal, long lines go on further in, where they cannot pass for lines of their own."""
    columns = terminal_width(stream)
    if columns is None:
        yield from lines
        return
    for text in lines:
        for line in text.expandtabs().split("\n"):
            if cells(re.sub(_STYLE, "", line)) <= columns:
                yield line
            else:
                yield from _wrap(styled(line), columns, hang, stream)


def spinner(text: str) -> AbstractContextManager[object]:
    """Shown on a terminal while something is waited for, and then erased."""
    if not (sys.stdout.isatty() and wants_colour(sys.stderr)):
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True, markup=False).status(text)


def _wrap(line: "Text", columns: int, hang: int, stream: TextIO | None) -> Iterator[str]:
    """A command stays on one row if it fits, so that it can be pasted. A link is left whole, so that it opens."""
    margin = re.sub(r"^( *(?:│ )?).*", r"\1", line.plain)[: columns // 2]
    further_in = f"{margin}  " if margin else " " * hang
    room = columns - len(further_in)

    def kept_together(command: re.Match[str]) -> str:
        return command[0].replace(" ", _UNBREAKABLE_SPACE) if cells(command[0]) < room else command[0]

    line = line[len(margin) :]
    line.plain = re.sub(_COMMAND, kept_together, line.plain)
    screen = console(room, stream)
    for number, row in enumerate(_rows(line, screen, room)):
        with screen.capture() as captured:
            screen.print(row, soft_wrap=True, end="")
        yield ((further_in if number else margin) + captured.get().replace(_UNBREAKABLE_SPACE, " ")).rstrip()


def _rows(line: "Text", screen: "Console", room: int) -> "Iterator[Text]":
    long_links = [link.span() for link in re.finditer(_LINK, line.plain) if len(link[0]) > room]
    for number, piece in enumerate(line.divide([offset for span in long_links for offset in span])):
        is_link = number % 2 == 1
        if is_link:
            yield piece
        elif piece.plain.strip():
            yield from piece.wrap(screen, room, overflow="fold")
