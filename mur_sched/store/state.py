"""An agent's SQLite database: opening it, its schema, and its transactions.

It is opened for each transaction and uses a rollback journal, not WAL. So a thousand agents hold no descriptors, and
the file can be read from a read-only folder, as the sandbox shows it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mur_sched.model.errors import BusyError, DatabaseError
from mur_sched.store.ledger import Ledger

# Append only. A database's `user_version` is the number of these that it has had.
MIGRATIONS = (
    """
    CREATE TABLE entries (id TEXT PRIMARY KEY, facts TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE runs (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, entry TEXT NOT NULL,
                       open INTEGER NOT NULL, body TEXT NOT NULL);
    CREATE INDEX open_runs ON runs (entry) WHERE open;
    CREATE TABLE inbox (id INTEGER PRIMARY KEY, at REAL NOT NULL, read INTEGER NOT NULL DEFAULT 0, body TEXT NOT NULL);
    CREATE TABLE outbox (seq INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, item INTEGER NOT NULL, run TEXT,
                         channel TEXT NOT NULL, state TEXT NOT NULL, body TEXT NOT NULL);
    CREATE INDEX unsent ON outbox (state, channel) WHERE state != 'sent';
    CREATE INDEX outbox_by_run ON outbox (run);
    CREATE INDEX outbox_by_item ON outbox (item);
    CREATE TABLE decisions (seq INTEGER PRIMARY KEY, at REAL NOT NULL, body TEXT NOT NULL);
    CREATE TABLE proposals (id TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE notes (key TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE told (key TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID
    """,
)
PATIENCE = 30.0


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def read(self, patience: float = PATIENCE) -> Iterator[Ledger]:
        """One consistent view. It never creates the file."""
        with self._errors("read"):
            if self.path.exists():
                with closing(self._connect(patience)) as connection:
                    connection.execute("BEGIN")
                    if self._version(connection):
                        self._migrate(connection)
                        yield Ledger(connection)
                        return
            with closing(sqlite3.connect(":memory:")) as empty:
                self._migrate(empty)
                yield Ledger(empty)

    @contextmanager
    def write(self, patience: float = PATIENCE) -> Iterator[Ledger]:
        """All or nothing, and on the disk when it ends."""
        with self._errors("write"), closing(self._connect(patience)) as connection:
            connection.execute("PRAGMA journal_mode = TRUNCATE")
            connection.execute("BEGIN IMMEDIATE")
            self._migrate(connection)
            yield (ledger := Ledger(connection))
            ledger.commit()

    def _connect(self, patience: float) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=patience, isolation_level=None, check_same_thread=False)

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise DatabaseError(f"{self.path} has format {version}, from a newer mur-sched.", "Upgrade mur-sched.")
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        version = self._version(connection)
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            for statement in migration.split(";"):
                connection.execute(statement)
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
            remedy = "Restore it from a backup, or move it aside to start again without the history."
            raise DatabaseError(f"{self.path} is damaged: {error}.", remedy) from error
