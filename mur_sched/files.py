"""Reading within a limit, writing all or nothing, and telling when a file has changed."""

import fcntl
import os
import re
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mur_sched.errors import StorageError

Version = tuple[int, int, int] | None

_ABANDONED_AFTER = 3600
_LONGEST_EMPTYING = 0.05


@contextmanager
def storage_errors(doing: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Cannot {doing} {path}: {error.strerror or error}.",
            "Check the disk's free space and the folder's permissions, then try again.",
        ) from error


def version_of(path: str | Path) -> Version:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def is_open_for_writing(path: Path) -> bool:
    """Whether some program is still writing the file. Only Linux can tell: it refuses a read lease on such a file."""
    if sys.platform != "linux":
        return False
    try:
        with open(path, "rb") as file:
            # A writer that comes during the lease causes a signal, and the default one would end this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def read_bytes(path: Path, limit: int, *, follow_links: bool = True) -> bytes:
    """A plain file of at most `limit` bytes. A pipe or a device is refused without waiting on it."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW))
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("It is not a plain file.")
        if status.st_size > limit:
            named = f"{limit >> 20} MB" if limit >> 20 else f"{limit >> 10} KB"
            raise ValueError(f"It has {status.st_size:,} bytes, past the limit of {named}.")
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(status.st_size)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: bytes, *, follow_links: bool = True) -> None:
    """Replace a file durably, keeping its mode and a symlink to it. A new file is private."""
    target = path.resolve() if follow_links else path
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    with storage_errors("write", path):
        if follow_links:
            _sweep_drafts(target)
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                if follow_links:
                    with suppress(FileNotFoundError):
                        os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
                file.write(content)
                file.flush()
                # Dropped files are ordered by age, and the system dates them only to a few milliseconds.
                os.utime(file.fileno(), ns=(time.time_ns(),) * 2)
                os.fsync(file.fileno())
            draft.replace(target)
        except BaseException:
            with suppress(OSError):
                draft.unlink()
            raise
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _sweep_drafts(target: Path) -> None:
    """Remove the copies of a file that writers left when they were killed."""
    with suppress(OSError):
        for name in os.listdir(target.parent):
            if name.endswith(".tmp") and re.fullmatch(rf"\.{re.escape(target.name)}\.[0-9a-f]{{8}}\.tmp", name):
                draft = target.with_name(name)
                if time.time() - draft.lstat().st_mtime > _ABANDONED_AFTER:
                    draft.unlink()


def list_untrusted_files(folder: Path) -> list[tuple[int, Path]]:
    """What an agent has put in one of its folders, oldest first, with when. Dot files are drafts being written."""
    found = []
    with storage_errors("read", folder), suppress(FileNotFoundError), os.scandir(folder) as listing:
        for file in listing:
            with suppress(FileNotFoundError):
                if not file.name.startswith("."):
                    found.append((file.stat(follow_symlinks=False).st_mtime_ns, file.name))
    return [(written, folder / name) for written, name in sorted(found)]


def discard(path: Path) -> None:
    with storage_errors("remove", path):
        if path.is_dir() and not path.is_symlink():
            import threading

            # Out of sight first: an agent can make a folder too deep, too closed or too large to be emptied.
            aside = path.rename(path.with_name(f".discarded.{os.urandom(4).hex()}"))
            emptying = threading.Thread(target=_remove_tree, args=[aside], daemon=True)
            emptying.start()
            emptying.join(_LONGEST_EMPTYING)
        else:
            path.unlink(missing_ok=True)


def _remove_tree(folder: Path) -> None:
    import shutil

    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
