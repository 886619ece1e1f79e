"""Who may edit, who executes, and whether the runtime is still ticking. A lock dies with its holder."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from mur_sched.errors import StorageError
from mur_sched.files import storage_errors

HEARTBEAT_EVERY = 1.5
FROZEN_AFTER = 5.0
_EDIT_TIMEOUT = 120.0


class LockInfo(Struct, frozen=True):
    """The process that executes an agent's runs: a runtime, or a `fire` or `send` that found none."""

    pid: int = 0
    role: Literal["runtime", "visitor"] = "visitor"
    path: str = ""  # its PATH, which is often not the shell's
    hosts_runner: bool = False
    hosts_channels: tuple[str, ...] = ()
    zone: str = ""  # the machine's zone as it sees it
    silent_for: float = 0

    @property
    def is_ticking(self) -> bool:
        return self.role == "runtime" and self.silent_for < FROZEN_AFTER


class AgentLock:
    def __init__(self, descriptor: int, lock_info: LockInfo) -> None:
        self._descriptor = descriptor
        self.write_info(lock_info)

    def write_info(self, lock_info: LockInfo) -> None:
        self._unwritten = msgspec.json.encode(lock_info)
        self.heartbeat()

    @classmethod
    def take(cls, path: Path, lock_info: LockInfo) -> "AgentLock | None":
        """The lock, unless another process has it."""
        with storage_errors("lock", path):
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        if not try_lock(descriptor):
            os.close(descriptor)
            return None
        return cls(descriptor, lock_info)

    def heartbeat(self) -> None:
        """A full disk must not keep the runtime from starting, so who it is gets written when that can be done."""
        with suppress(OSError):
            os.utime(self._descriptor)
            if self._unwritten:
                written = os.pwrite(self._descriptor, self._unwritten, 0)
                os.ftruncate(self._descriptor, written)
                if written == len(self._unwritten):
                    self._unwritten = b""

    def is_at(self, path: Path) -> bool:
        """False once the agent's folder has been removed or replaced."""
        with suppress(OSError):
            return os.path.samestat(os.fstat(self._descriptor), path.stat())
        return False

    def release(self) -> None:
        os.close(self._descriptor)


def read_lock_info(path: Path) -> LockInfo | None:
    try:
        with path.open("rb") as file:
            if not is_held(file.fileno()):
                return None
            silent_for = abs(time.time() - os.fstat(file.fileno()).st_mtime)
            return msgspec.structs.replace(msgspec.json.decode(file.read(), type=LockInfo), silent_for=silent_for)
    except OSError:
        return None
    except msgspec.DecodeError:
        return LockInfo()  # it has only just taken the lock, or the disk is full


@contextmanager
def exclusive(lock: Path, what: Path) -> Iterator[None]:
    """Wait for the lock on a folder, or on a file that is made if need be, and hold it in order to write `what`."""
    with storage_errors("open", lock):
        descriptor = os.open(lock, os.O_RDONLY if lock.is_dir() else os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + _EDIT_TIMEOUT
        while not try_lock(descriptor):
            if time.monotonic() > deadline:
                raise StorageError(f"Another process has been editing {what} for two minutes.", "End it and try again.")
            time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def is_held(descriptor: int) -> bool:
    """Whether someone has the lock. Close the file soon, since looking keeps others from taking it."""
    return not try_lock(descriptor, fcntl.LOCK_SH)


def try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    """Take the lock on an open file or folder, unless someone has it."""
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
