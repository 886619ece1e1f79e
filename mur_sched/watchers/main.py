"""One run of a watcher: load its state, poll the source, save the state, print what is new."""

import gc
import sys
from argparse import Namespace
from collections.abc import Callable

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.watchers.arguments import read_arguments
from mur_sched.watchers.environment import RunEnvironment
from mur_sched.watchers.state import WatcherState

Poll = Callable[[Namespace, WatcherState], bool | None]  # True if there is nothing more to wait for

_SOURCE = ("url", "path", "id", "fields", "repository", "kinds", "api_url")  # the arguments that say what is watched
_SOURCE_IF_GIVEN = ("ref", "match", "recursive")  # apart, so that the digest in a stored state stays what it is
_DONE = '{"done": true}'


def main(watcher: str, poll: Poll) -> None:
    try:
        lines = run_once(watcher, poll, read_arguments(watcher, sys.argv[1:]))
    except (SchedError, OSError) as error:
        sys.exit(str(error))
    for line in lines:
        print(line)
    gc.freeze()  # spares the interpreter a last collection on its way out


def run_once(watcher: str, poll: Poll, options: Namespace) -> list[str]:
    try:
        run = RunEnvironment.read()
    except (KeyError, ValueError):
        raise SchedError(
            "A watcher needs MUR_STATE, MUR_WATERMARK and MUR_STARTED, which a run sets.",
            Remedy(f"Add an entry with `--script watch:{watcher}`, and try it with {{}}.", Command.FIRE.step("--test")),
        ) from None
    path = run.state_folder / "watcher.json"
    source = [watcher, *(getattr(options, name, None) for name in _SOURCE)]
    source += filter(None, (getattr(options, name, None) for name in _SOURCE_IF_GIVEN))
    state = WatcherState.load(path, source, run.watermark)
    try:
        is_done = poll(options, state)
    except SchedError:
        state.save(path)  # keep the rate limit, and the news that came before the failure
        raise
    lines = list(state.pending_lines(run.started))
    state.save(path)
    return [*lines, _DONE] if is_done and state.printed == len(state.queue) else lines
