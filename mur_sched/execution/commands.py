"""Finding the program behind a script's name, and our own. Commands use this, so it loads quickly."""

import codecs
import os
import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mur_sched.errors import SchedError, choices
from mur_sched.files import storage_errors
from mur_sched.model.entry import WATCHER_PREFIX, Script
from mur_sched.model.text import quoted
from mur_sched.model.times import DAY, WholeDays, format_duration

if TYPE_CHECKING:
    from mur_sched.execution.context import ExecutionContext
    from mur_sched.watchers.access import Access

_USAGES = {
    "watch:calendar": "FILE|${NAME} --before 30m: each event, that long ahead; NAME is the owner's stored address.",
    "watch:disk": "PATH --above 90: a disk that runs low.",
    "watch:feed": "URL: new items.",
    "watch:folder": "PATH [--match *.pdf]: new files.",
    "watch:github": "OWNER/REPO [issues] [pulls] [releases], or OWNER/REPO checks --ref PR-NUMBER|BRANCH: reports "
    "when CI has finished, and how, and then ends an entry that has `for`.",
    "watch:json": "URL [--path A.B]: new items, or a changed value.",
}
WATCHERS = tuple(name.removeprefix(WATCHER_PREFIX) for name in _USAGES)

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


def watcher_named(name: str) -> str | None:
    watcher = name.removeprefix(WATCHER_PREFIX)
    return watcher if name.startswith(WATCHER_PREFIX) and watcher in WATCHERS else None


def check_arguments(name: str, arguments: Sequence[str]) -> None:
    """Refuse what a watcher would refuse. Any other script's arguments are its own affair."""
    watcher = watcher_named(name)
    if watcher:
        from mur_sched.watchers.arguments import read_arguments

        read_arguments(watcher, arguments)


def access_of(name: str, arguments: Sequence[str]) -> "Access | None":
    """What a watcher reads or sends that is private. None for any other script."""
    watcher = watcher_named(name)
    if watcher is None:
        return None
    from mur_sched.watchers.access import Access
    from mur_sched.watchers.arguments import read_arguments

    try:
        return Access.of(watcher, read_arguments(watcher, arguments))
    except SchedError:
        return None  # it cannot run at all, which is reported as a problem


def interval_warnings(name: str, arguments: Sequence[str], every: int | WholeDays) -> list[str]:
    """For a calendar that is checked too seldom to report each event before it starts."""
    if watcher_named(name) != "calendar" or access_of(name, arguments) is None:
        return []
    from mur_sched.watchers.arguments import read_arguments

    before = read_arguments("calendar", arguments).before
    interval = every.count * DAY if isinstance(every, WholeDays) else every
    if interval <= before:
        return []
    return [
        f"It checks every {format_duration(interval)} and looks {format_duration(before)} ahead, so some events are "
        "reported after they began. Check more often, or raise `--before`."
    ]


def script_launch(script: Script, context: "ExecutionContext") -> tuple[list[str], dict[str, str]]:
    """The command that runs a script or an `exec`, and what that adds to its environment."""
    if not script.script:
        return ["bash", "-c", script.exec or ""], {}
    command = script_command(script.script, context.scripts)
    check_arguments(script.script, script.args)  # here, so that a mistyped address is in no list of processes either
    access = access_of(script.script, script.args)
    if access is None:
        return [*command, *script.args], {}
    access.check_path(context.home, context.folder)
    arguments, environment = access.with_address_hidden(script.args, context.variables)
    return [*command, *arguments], environment


def watcher_usage(allowed: Collection[str] | None) -> str:
    """For a model that may propose these scripts, or any: how to call the watchers among them."""
    usages = [f"{name} {usage}" for name, usage in _USAGES.items() if allowed is None or name in allowed]
    return f" Watchers report only news, with no model call. {' '.join(usages)}" if usages else ""


def script_path(name: str, scripts: Path) -> Path:
    try:
        path = (scripts / name).resolve()
    except (OSError, RuntimeError) as error:
        raise SchedError(f"The script {quoted(name)} cannot be followed: {error}.") from None
    if not path.is_relative_to(scripts.resolve()):
        raise SchedError(f"The script {quoted(name)} is a link out of {scripts}.", "Copy the file into that folder.")
    return path
