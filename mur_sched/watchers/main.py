"""One run of a watcher: load its state, poll the source, save the state, print what is new."""

import sys
from argparse import Namespace
from collections.abc import Callable

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.watchers.arguments import read_arguments
from mur_sched.watchers.environment import RunEnvironment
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
        run = RunEnvironment.read()
    except (KeyError, ValueError):
        raise SchedError(
            "A watcher needs MUR_STATE, MUR_WATERMARK and MUR_STARTED, which a run sets.",
            Remedy(f"Add an entry with `--script watch:{watcher}`, and try it with {{}}.", Command.FIRE.step("--test")),
        ) from None
    path = run.state_folder / "watcher.json"
    state = WatcherState.load(path, [watcher, *(getattr(options, name, None) for name in _SOURCE)], run.watermark)
    try:
        poll(options, state)
    except SchedError:
        state.save(path)  # keep the rate limit, and the news that came before the failure
        raise
    lines = list(state.pending_lines(run.started))
    state.save(path)
    return lines
