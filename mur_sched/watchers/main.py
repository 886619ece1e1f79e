"""One run of a watcher: load its state, poll the source, save the state, print what is new."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.watchers.arguments import read_arguments
from mur_sched.watchers.state import WatcherState

Poll = Callable[[Namespace, WatcherState], None]

_SOURCE = ("url", "path", "id", "fields", "repository", "kinds", "api_url")  # the arguments that say what is watched


def main(watcher: str, poll: Poll) -> None:
    try:
        lines = run_once(watcher, poll, read_arguments(watcher, sys.argv[1:]))
    except (SchedError, OSError) as error:
        sys.exit(str(error))
    for line in lines:
        print(line)


def run_once(watcher: str, poll: Poll, options: Namespace) -> list[str]:
    try:
        path = Path(os.environ["MUR_STATE"], "watcher.json")
        watermark = _instant("MUR_WATERMARK")
        started = _instant("MUR_STARTED")
    except (KeyError, ValueError):
        raise SchedError(
            "A watcher needs MUR_STATE, MUR_WATERMARK and MUR_STARTED, which a run sets.",
            Remedy(f"Add an entry with `--script watch:{watcher}`, and try it with {{}}.", Command.FIRE.step("--test")),
        ) from None
    state = WatcherState.load(path, [watcher, *(getattr(options, name, None) for name in _SOURCE)], watermark)
    try:
        poll(options, state)
    except SchedError:
        state.save(path)  # keep the rate limit, and the news that came before the failure
        raise
    lines = list(state.pending_lines(started))
    state.save(path)
    return lines


def _instant(variable: str) -> float:
    return datetime.fromisoformat(os.environ[variable]).timestamp()
