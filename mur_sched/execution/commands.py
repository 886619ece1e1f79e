"""Finding the program behind a script's name, and our own. Commands use this, so it loads quickly."""

import codecs
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from mur_sched.errors import SchedError, choices
from mur_sched.files import storage_errors
from mur_sched.model.entry import WATCHER_PREFIX
from mur_sched.model.text import quoted

WATCHERS = ("disk", "feed", "github", "json")

_FIRST_LINE_BYTES = 1024
# First lines that ask for no particular shell or Python. The script may rely on bash, or on our Python's packages.
_GENERIC_FIRST_LINES = {".sh": r"/bin/sh", ".bash": r"/bin/sh", ".py": r"/usr/bin/env\s+python3?"}


def own_module(module: str, *arguments: str) -> list[str]:
    """A module of this installation, as another program can start it with any PATH, environment and folder."""
    return [sys.executable, "-P", "-m", module, *arguments]


def own_command(home: Path, *arguments: str) -> list[str]:
    return own_module("mur_sched", "--home", str(home), *arguments)


def script_command(name: str, scripts: Path) -> list[str]:
    if name.startswith(WATCHER_PREFIX):
        watcher = name.removeprefix(WATCHER_PREFIX)
        if watcher not in WATCHERS:
            known = choices(WATCHER_PREFIX + each for each in WATCHERS)
            raise SchedError(f"There is no watcher {quoted(name)}.", f"Choose: {known}.")
        return own_module(f"mur_sched.watchers.{watcher}")
    path = script_path(name, scripts)
    if not os.path.isfile(path):
        raise SchedError(f"There is no script {quoted(name)} in {scripts}.", "Put the file there first.")
    return [*_interpreter(name, path), str(path)]


def _interpreter(name: str, path: Path) -> list[str]:
    """The program that the first line names, or else the one that the suffix implies. A compiled program has none."""
    with storage_errors("read", path), path.open("rb") as file:
        start = file.read(_FIRST_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
    suffix = Path(name).suffix
    by_suffix = ["bash" if suffix in (".sh", ".bash") else sys.executable]
    if not start.startswith(b"#!"):
        return [] if b"\0" in start and os.access(path, os.X_OK) else by_suffix
    line = os.fsdecode(start[2:].partition(b"\n")[0].replace(b"\0", b"")).strip()
    if not line or re.fullmatch(_GENERIC_FIRST_LINES.get(suffix, ""), line):
        return by_suffix
    words = line.split()
    if not os.path.isfile(words[0]):
        raise SchedError(
            f"The first line of the script {quoted(name)} names {quoted(words[0])}, which does not exist.",
            "Correct that line.",
        )
    has_own_quoting = len(words) > 1 and words[1].startswith("-S")  # `env -S` splits the rest of the line itself
    return line.split(maxsplit=1) if has_own_quoting else words


def check_arguments(name: str, arguments: Sequence[str]) -> None:
    """Refuse what a watcher would refuse. Any other script's arguments are its own affair."""
    watcher = name.removeprefix(WATCHER_PREFIX)
    if name.startswith(WATCHER_PREFIX) and watcher in WATCHERS:
        from mur_sched.watchers.arguments import read_arguments

        read_arguments(watcher, arguments)


def token_sent(name: str, arguments: Sequence[str]) -> tuple[str, str] | None:
    """The variable that a watcher sends as its token, and the scheme and host that it goes to."""
    watcher = name.removeprefix(WATCHER_PREFIX)
    if not name.startswith(WATCHER_PREFIX) or watcher not in WATCHERS:
        return None
    from mur_sched.watchers.arguments import origin, read_arguments, token_variable

    try:
        options = read_arguments(watcher, arguments)
    except SchedError:
        return None  # it cannot run at all, which is reported as a problem
    variable = token_variable(options)
    return (variable, origin(getattr(options, "url", None) or options.api_url)) if variable else None


def script_path(name: str, scripts: Path) -> Path:
    try:
        path = (scripts / name).resolve()
    except (OSError, RuntimeError) as error:
        raise SchedError(f"The script {quoted(name)} cannot be followed: {error}.") from None
    if not path.is_relative_to(scripts.resolve()):
        raise SchedError(f"The script {quoted(name)} is a link out of {scripts}.", "Copy the file into that folder.")
    return path
