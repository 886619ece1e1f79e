"""An agent's SQLite database: opening it, and its transactions.

It is opened for each transaction and uses a rollback journal, not WAL. So a thousand agents hold no descriptors, and
the file can be read from a read-only folder.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from mur_sched.errors import BusyError, DatabaseError
from mur_sched.files import Version, version_of
from mur_sched.store.last_commit import LastCommit, read_last_commit, write_last_commit
from mur_sched.store.migrations import MIGRATIONS
from mur_sched.store.queries import Queries

LOCK_TIMEOUT = 30.0
_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_LONGEST_UNTRUSTED_QUERY = 0.3
_LONGEST_UNTRUSTED_VALUE = 8 << 20
_LEAST_SPACE_TO_GIVE_BACK = 1 << 20


class Database:
    def __init__(self, path: Path, clock: Callable[[], float]) -> None:
        self.path = path
        self.journal_path = path.with_name(f"{path.name}-journal")
        self._last_commit_path = path.with_name("last-commit")
        self._clock = clock

    def version(self) -> tuple[Version, Version]:
        """Differs after each commit. The sandbox hides the database's own file, but shows its journal."""
        return version_of(self.path), version_of(self.journal_path)

    @property
    def is_relayed(self) -> bool:
        """This process is in a sandbox, which has a socket in the file's place."""
        return self.path.is_socket()

    @contextmanager
    def read(self, timeout: float = LOCK_TIMEOUT) -> Iterator[Queries]:
        """One consistent view. It never creates or changes the file: an older format is migrated in a copy."""
        if self.is_relayed:
            from mur_sched.store.relay import RelayedConnection

            yield Queries(RelayedConnection(self.path))
            return
        with self._errors("read"), closing(self._open_for_reading(timeout)) as connection:
            yield Queries(connection)

    def untrusted_query(self, query: str, arguments: Any) -> list[Any]:
        """The rows of a query that can only read this database, and only briefly."""
        with self._errors("read"), closing(self._open_for_reading(LOCK_TIMEOUT)) as connection:
            connection.execute("SELECT * FROM json_each('[]')")  # its first use needs more than the right to read
            connection.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READS else sqlite3.SQLITE_DENY)
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_UNTRUSTED_VALUE)
            too_long = threading.Timer(_LONGEST_UNTRUSTED_QUERY, connection.interrupt)
            too_long.start()
            try:
                return connection.execute(query, arguments).fetchall()
            except (sqlite3.Error, OverflowError, ValueError, MemoryError) as error:
                remedy = "If it asks for many records, ask for fewer."
                raise DatabaseError(f"A query from the sandbox was refused: {error}.", remedy) from None
            finally:
                too_long.cancel()
                too_long.join()

    @contextmanager
    def write(self, timeout: float = LOCK_TIMEOUT, *, exclusive: bool = False) -> Iterator[Queries]:
        """All or nothing, and on the disk when it ends.

        With `exclusive`, it waits for readers at the start, so that none can make the commit fail at the end.
        """
        if self.is_relayed:
            raise DatabaseError("The records cannot be written from inside the sandbox.")
        self._note_loss_of_format_1()
        with self._errors("write"), closing(self._connect(timeout)) as connection:
            connection.execute("PRAGMA journal_mode = TRUNCATE")
            connection.execute("BEGIN EXCLUSIVE" if exclusive else "BEGIN IMMEDIATE")
            self._migrate(connection)
            count, lost_until = self._check_for_lost_commits(connection)
            queries = Queries(connection, partial(self._commit, connection, count), lost_until)
            yield queries
            queries.commit()

    def give_back_space(self, timeout: float) -> None:
        """Shrink the file, if a quarter of it or more is unused."""
        with self._errors("write"), closing(self._connect(timeout)) as connection:
            page_size, pages, free_pages = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_size", "page_count", "freelist_count")
            )
            if free_pages >= pages / 4 and free_pages * page_size >= _LEAST_SPACE_TO_GIVE_BACK:
                connection.execute("VACUUM")

    def _open_for_reading(self, timeout: float) -> sqlite3.Connection:
        copy = None
        if self.path.exists():
            with ExitStack() as cleanup:
                connection = cleanup.enter_context(closing(self._connect(timeout)))
                connection.execute("BEGIN")
                if self._version(connection) == len(MIGRATIONS):
                    cleanup.pop_all()
                    return connection
                copy = sqlite3.connect(":memory:")
                connection.backup(copy)
        copy = copy or sqlite3.connect(":memory:")
        self._migrate(copy)
        return copy

    def _note_loss_of_format_1(self) -> None:
        """Format 1 kept no `last-commit`. But each commit left its date on the journal, which stays behind."""
        if not self.path.exists() and not self._last_commit_path.exists() and self.journal_path.exists():
            write_last_commit(self._last_commit_path, LastCommit(1, self.journal_path.stat().st_mtime))

    def _check_for_lost_commits(self, connection: sqlite3.Connection) -> tuple[int, float | None]:
        """The number of commits so far and, while a loss has not been dealt with, the time of the last lost one."""
        count, lost_until = connection.execute("SELECT count, lost_until FROM commits").fetchone()
        last = read_last_commit(self._last_commit_path)
        if last.count > count:
            count, lost_until = last.count, last.at
            connection.execute("UPDATE commits SET count = ?, lost_until = ?", (count, lost_until))
        return count, lost_until

    def _commit(self, connection: sqlite3.Connection, count: int) -> None:
        if not (connection.in_transaction and connection.total_changes):
            connection.commit()
            return
        connection.execute("UPDATE commits SET count = count + 1")
        now = self._clock()
        # The time goes first and the count last: a kill in between must not hide a slot that ran, or look like a loss.
        write_last_commit(self._last_commit_path, LastCommit(count, now))
        connection.commit()
        write_last_commit(self._last_commit_path, LastCommit(count + 1, now))

    def _connect(self, timeout: float) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=timeout, isolation_level=None, check_same_thread=False)

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise DatabaseError(f"{self.path} has format {version}, from a newer mur-sched.", "Upgrade mur-sched.")
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        version = self._version(connection)
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            migration(connection)
            connection.execute(f"PRAGMA user_version = {number}")

    @contextmanager
    def _errors(self, doing: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise BusyError(f"Another process is holding {self.path}.", "Try again, or end it.") from error
            remedy = "Check the disk's free space and the folder's permissions, then try again."
            raise DatabaseError(f"Cannot {doing} {self.path}: {error}.", remedy) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            remedy = "Restore it from a backup, or move it aside. Nothing that has run will run again."
            raise DatabaseError(f"{self.path} is damaged: {error}.", remedy) from error
