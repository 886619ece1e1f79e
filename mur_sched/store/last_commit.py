"""A record of the database's last commit, kept in a file beside it.

A database that has had fewer commits than this file says was moved aside, or replaced by an older copy. The file may
lag behind the database, which is harmless, but it is never ahead of a healthy one. So it needs no sync to disk.
"""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

_LENGTH = 40  # always the same, so that one write replaces the record whole


class LastCommit(Struct, frozen=True):
    count: int = 0
    at: float = 0


def read_last_commit(path: Path) -> LastCommit:
    try:
        with open(path, "rb", buffering=0) as file:
            count, at = file.read(_LENGTH).split()
        return LastCommit(int(count), float(at))
    except (OSError, ValueError):
        return LastCommit()


def write_last_commit(path: Path, commit: LastCommit) -> None:
    record = f"{commit.count} {commit.at:.3f}".ljust(_LENGTH - 1) + "\n"
    with suppress(OSError):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, record.encode())
        finally:
            os.close(descriptor)
