"""Ending all that a run started.

Its processes are known by `MUR_RUN` in their environment, which outlives a crashed runtime and a `setsid`, and which a
reused process id cannot fake. Those that dropped it are caught as children, or by their session. macOS does not show
the environment of its own programs, such as /bin/sh, so a run's first process is also recorded in a file.
"""

import os
import signal
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mur_sched.model.text import digest

if TYPE_CHECKING:
    from psutil import Process

_GRACE = 1.0
_BIRTH_KNOWN_WITHIN = 3.0
_one_search_at_a_time = threading.Lock()  # many at once would starve the event loop of the GIL


def record_process(home: str, run: str, pid: int) -> Path:
    """The caller removes the file once the process has ended. It need not outlast a crash of the machine."""
    path = _record_path(home, run)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.write_text(f"{pid} {time.time()}")
    return path


def kill_run_processes(home: str, runs: Collection[str], session: int | None = None) -> None:
    """SIGTERM first, then SIGKILL, twice in case one of them forked meanwhile."""
    import psutil

    sessions = {session} if session else {pid for run in runs for pid in _recorded_process(home, run)}
    remaining: set[Process] = set()
    for signal_number in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        with _one_search_at_a_time:
            found = _find_run_processes(home, runs, sessions)
        remaining = set(filter(_is_running, remaining | found))
        if not remaining:
            return
        for process in remaining:
            with suppress(psutil.Error):
                process.send_signal(signal_number)
        deadline = time.monotonic() + _GRACE
        while any(map(_is_running, remaining)) and time.monotonic() < deadline:
            time.sleep(0.02)


def _record_path(home: str, run: str) -> Path:
    return Path(home, "processes", digest(run)[:32])


def _recorded_process(home: str, run: str) -> list[int]:
    """Only if it is still the same process, which its time of birth shows. It leads a session of its own."""
    import psutil

    path = _record_path(home, run)
    with suppress(OSError, ValueError, psutil.Error):
        pid, started = path.read_text().split()
        path.unlink()
        if abs(psutil.Process(int(pid)).create_time() - float(started)) < _BIRTH_KNOWN_WITHIN:
            return [int(pid)]
    return []


def _find_run_processes(home: str, runs: Collection[str], sessions: set[int]) -> "set[Process]":
    """The sessions that they are found in join `sessions`, which finds the rest even after those have ended."""
    import psutil

    other_processes = [each for each in psutil.process_iter() if each.pid != os.getpid()]
    found = set()
    for process in other_processes:
        with suppress(psutil.Error, OSError):
            env = process.environ()
            if env.get("MUR_RUN") in runs and env.get("MUR_SCHED_HOME") == home:
                found |= {process, *process.children(recursive=True)}
                sessions.add(os.getsid(process.pid))
    sessions.discard(os.getsid(0))
    for process in other_processes:
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) in sessions:
                found |= {process, *process.children(recursive=True)}
    return {process for process in found if process.pid != os.getpid()}


def _is_running(process: "Process") -> bool:
    import psutil

    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
