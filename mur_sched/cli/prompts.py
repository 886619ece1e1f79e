"""Questions on a terminal. What was typed before a choice appeared never makes it."""

import os
import select
import sys
import termios
import tty
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import typer

from mur_sched.cli.render.output import say, style
from mur_sched.cli.render.progress import progress_line

DOUBLE_TAP = 0.3  # seconds

_ENDS_INPUT = (b"", b"\x04")


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def choose(shown: Iterable[str], choices: Mapping[str, str], *, quiet_for: float = 0) -> str:
    """Show some lines and wait for one of the keys. `quiet_for` first outlasts a double tap or a held key."""
    menu = "  ".join(f"[{style(key, 'cyan', bold=True)}] {meaning}" for key, meaning in choices.items())
    question = "".join(f"{line}\n" for line in shown) + f"{menu} > "
    with _single_keys() as terminal:
        while select.select([terminal], [], [], quiet_for)[0] and os.read(terminal, 4096):
            pass
        progress_line.erase()
        sys.stdout.write(question)
        sys.stdout.flush()
        # A whole read is one key, so the letters inside a paste or an arrow key's code are not answers.
        key = ""
        while key not in choices:
            typed = os.read(terminal, 4096)
            key = typed.decode(errors="replace").strip()
            if typed in _ENDS_INPUT:
                raise EOFError
    say(choices[key])
    return key


def ask(question: str, default: str = "") -> str:
    import readline  # noqa: F401  (gives `input` its line editing)

    return input(f"{question} [{default}]: " if default else f"{question}: ").strip() or default


def ask_reason() -> str:
    return ask("Reason, for the agent to read (Enter for none)")


def pick(question: str, words: Sequence[str]) -> str:
    """One of the words, or enough of its start to tell which. The first is the default."""
    while True:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        typed = ask(f"{question} ({', '.join(words)})", words[0]).lower()
        found = [word for word in words if word.startswith(typed)]
        if len(found) == 1:
            return found[0]


def confirm(question: str, *, default: bool) -> bool:
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    return typer.confirm(question, default=default)


@contextmanager
def _single_keys() -> Iterator[int]:
    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal, termios.TCSAFLUSH)
        yield terminal
    finally:
        termios.tcsetattr(terminal, termios.TCSADRAIN, before)
