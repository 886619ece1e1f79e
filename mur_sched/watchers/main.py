"""One run of a watcher: recall, look, remember, print."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from mur_sched.errors import SchedError
from mur_sched.watchers.arguments import read_arguments
from mur_sched.watchers.state import WatcherState

Look = Callable[[Namespace, WatcherState], None]

_SOURCE = ("url", "path", "id", "fields", "repository", "kinds", "api_url")  # the arguments that say what is watched


def main(watcher: str, look: Look) -> None:
    try:
        lines = _run(watcher, look, read_arguments(watcher, sys.argv[1:]))
    except (SchedError, OSError) as error:
        sys.exit(str(error))
    for line in lines:
        print(line)


def _run(watcher: str, look: Look, options: Namespace) -> list[str]:
    try:
        path = Path(os.environ["MUR_STATE"], "watcher.json")
        watermark = _instant("MUR_WATERMARK")
        started = _instant("MUR_STARTED")
    except (KeyError, ValueError):
        raise SchedError(
            "A watcher needs MUR_STATE, MUR_WATERMARK and MUR_STARTED, which a run sets.",
            f"Add an entry with `--script watch:{watcher}`, and try it with `mur-sched schedule fire --test`.",
        ) from None
    memory = WatcherState.load(path, [watcher, *(getattr(options, name, None) for name in _SOURCE)], watermark)
    try:
        look(options, memory)
    except SchedError:
        memory.save(path)  # a server's request to wait holds, and so does the news that came before the failure
        raise
    lines = list(memory.pending_lines(started))
    memory.save(path)
    return lines


def _instant(variable: str) -> float:
    return datetime.fromisoformat(os.environ[variable]).timestamp()
