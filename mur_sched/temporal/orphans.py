"""A locked file for each job on a worker. One that nobody holds was left by a worker that died."""

import fcntl
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from msgspec import Struct

from mur_sched.execution.commands import own_module
from mur_sched.execution.process_trees import kill_run_processes
from mur_sched.model.jobs import Job
from mur_sched.store.locks import is_held

_FOLDER = "worker-runs"


class JobLock(Struct, frozen=True):
    path: Path
    began: int  # in nanoseconds, by the clock that dates the turn's own files
    is_held: bool

    @property
    def run(self) -> str:
        return unquote(self.path.stem)


@contextmanager
def holding_job_lock(home: Path, job: Job) -> Iterator[JobLock]:
    """Hold a job's lock. Whoever collects the files that the job left removes it."""
    folder = home / _FOLDER / job.agent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    unique = os.urandom(4).hex()
    draft = folder / f".{unique}"  # it gets its name only once it is locked, or it would look like an orphan's
    with draft.open("wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        path = draft.rename(folder / f"{quote(job.run, safe='')}.{unique}")
        yield JobLock(path, path.stat().st_mtime_ns, is_held=True)


def job_locks(home: Path, agent: str = "*") -> list[JobLock]:
    found = []
    for path in (home / _FOLDER).glob(f"{agent}/[!.]*"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            found.append(JobLock(path, os.fstat(file.fileno()).st_mtime_ns, is_held(file.fileno())))
    return found


def end_orphans(home: Path) -> None:
    """End the processes of jobs whose worker has died. Other workers of this home are left alone."""
    found = job_locks(home)
    orphans = {each.run for each in found} - {each.run for each in found if each.is_held}
    if orphans:
        kill_run_processes(str(home), orphans)


@contextmanager
def running_reaper(home: Path) -> Iterator[None]:
    """Keep a process beside this one that ends its jobs if it is killed, since nothing else would time them out."""
    argv = own_module(__name__, str(home))
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True):
        yield


if __name__ == "__main__":
    sys.stdin.read()
    time.sleep(0.1)  # a dying process closes its files one by one
    end_orphans(Path(sys.argv[1]))
