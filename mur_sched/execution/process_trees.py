"""Ending all that a run started.

Its processes are known by `MUR_RUN` in their environment, which outlives a crashed runtime and a `setsid`, and which a
reused process id cannot fake. Those that dropped it are caught as children, or by their session.
"""

import os
import signal
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

_GRACE = 1.0
_one_search_at_a_time = threading.Lock()  # many at once would take the interpreter from the loop


def kill_run_processes(home: str, runs: Collection[str], session: int | None = None) -> None:
    """They are asked first, then killed."""
    import psutil

    sessions = {session} if session else set()
    doomed: set[Process] = set()
    for ending in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        with _one_search_at_a_time:
            members = _members(home, runs, sessions)
        doomed = set(filter(_is_running, doomed | members))
        if not doomed:
            return
        for process in doomed:
            with suppress(psutil.Error):
                process.send_signal(ending)
        deadline = time.monotonic() + _GRACE
        while any(map(_is_running, doomed)) and time.monotonic() < deadline:
            time.sleep(0.02)


def _members(home: str, runs: Collection[str], sessions: set[int]) -> "set[Process]":
    """The sessions that they are found in join `sessions`, which finds the rest even after those have ended."""
    import psutil

    everyone = [each for each in psutil.process_iter() if each.pid != os.getpid()]
    found = set()
    for process in everyone:
        with suppress(psutil.Error, OSError):
            env = process.environ()
            if env.get("MUR_RUN") in runs and env.get("MUR_SCHED_HOME") == home:
                found |= {process, *process.children(recursive=True)}
                sessions.add(os.getsid(process.pid))
    sessions.discard(os.getsid(0))
    for process in everyone:
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) in sessions:
                found |= {process, *process.children(recursive=True)}
    return {process for process in found if process.pid != os.getpid()}


def _is_running(process: "Process") -> bool:
    import psutil

    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
