"""Printing. Text from users and agents is never markup here, and never reaches a terminal with its controls."""

import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import typer
from msgspec import json

from mur_sched.cli.render.layout import wants_colour, wrapped
from mur_sched.cli.render.progress import progress_line
from mur_sched.errors import FieldsError, SchedError
from mur_sched.model.text import escape_hidden

if TYPE_CHECKING:
    from mur_sched.store.home import Home

T = TypeVar("T")

_COLOURS = {
    **dict.fromkeys(("active", "ok", "sent", "alive", "accepted"), "green"),
    **dict.fromkeys(("paused", "waiting", "pending", "skipped", "lapsed", "notice", "stopped"), "yellow"),
    **dict.fromkeys(("invalid", "suspended", "failed", "timeout", "interrupted", "missed", "expired"), "red"),
}


def style(text: str, colour: str | None = None, *, stream: TextIO | None = None, **looks: Any) -> str:
    """Colour only for a terminal, and never under NO_COLOR."""
    is_styled = text and (colour or looks) and wants_colour(stream)
    return typer.style(text, fg=colour, **looks) if is_styled else text


def state(word: str) -> str:
    return style(word, _COLOURS.get(word.strip()))


def say(*lines: str) -> None:
    progress_line.erase()
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()


def warn(text: str) -> None:
    _complain("Warning:", "yellow", text)


def report_error(error: Exception) -> None:
    text = str(error)
    if isinstance(error, FieldsError):
        text = "\n".join(f"{_as_typed(name)}: {problem}" for name, problem in error.problems.items())
    _complain("Error:", "red", text)


def _as_typed(field: str) -> str:
    """An argument is named in capitals, as in the help."""
    return field if field.isupper() else f"--{field.replace('_', '-')}"


def masked(error: SchedError, home: "Home") -> SchedError:
    """An error may quote a line of a file, or a value that was typed, and either can hold one of the home's secrets."""
    from mur_sched.runs.known_secrets import KnownSecrets

    return error.masked(KnownSecrets.read(home).masker().known)


def say_refusal(error: SchedError, home: "Home") -> None:
    """Between two questions on a terminal, where the command goes on."""
    say(*wrapped(style(line, "red") for line in escape_hidden(str(masked(error, home))).split("\n")))


def _complain(label: str, colour: str, text: str) -> None:
    progress_line.erase()
    margin = " " * (len(label) + 1)
    line = f"{style(label, colour, stream=sys.stderr)} {indented(text, margin).removeprefix(margin)}"
    print(*wrapped([line], hang=len(margin), stream=sys.stderr), sep="\n", file=sys.stderr)


def as_json(value: object, *, indent: int = 0) -> str:
    """Readable CJK and emoji, with whatever could steer a terminal escaped."""
    return _inert(json.format(json.encode(value), indent=indent).decode())


def as_json_lines(values: Iterable[object]) -> str:
    return _inert(b"\n".join([json.format(json.encode(value), indent=0) for value in values]).decode())


def _inert(text: str) -> str:
    if text.isascii() and "\x7f" not in text:
        return text
    return re.sub("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda match: f"\\u{ord(match[0]):04x}", text)


def show(value: T, wants_json: bool, render: Callable[[T], Iterable[str]], *, wrap: bool = True) -> None:
    """What is meant to be copied, such as settings or a reply, is not wrapped."""
    if wants_json:
        from mur_sched.actions.views import plain

        say(as_json(plain(value), indent=2))
    else:
        say(*(wrapped(render(value)) if wrap else render(value)))


def show_json_list(pages: Iterable[Iterable[object]]) -> None:
    """As `show` would print all of their items, without holding them all."""
    from mur_sched.actions.views import plain

    opening = "[\n"
    for items in filter(None, pages):
        progress_line.erase()
        sys.stdout.write(opening + as_json(plain(items), indent=2)[2:-2])
        opening = ",\n"
    say("[]" if opening == "[\n" else "\n]")


def indented(text: str, margin: str = "      ") -> str:
    """Several lines of someone else's text, none of which can pass for a line of ours."""
    return "\n".join(margin + line for line in escape_hidden(text.replace("\r\n", "\n")).split("\n"))
