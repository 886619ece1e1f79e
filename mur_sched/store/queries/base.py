"""What the queries of every table share: the connection, and the rows that wait to be written together."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from msgspec import DecodeError, json

T = TypeVar("T")

AMONG = "IN (SELECT value FROM json_each(?))"
ALL = -1  # SQLite's LIMIT for no limit
BODY = "CAST(body AS BLOB)"  # as bytes, since a damaged row need not be UTF-8
UNREADABLE = (DecodeError, UnicodeDecodeError)

JSON = "CAST(? AS TEXT)"  # takes msgspec's bytes as they are


def as_json(value: object) -> str:
    return json.encode(value).decode()


def field(name: str, table: str = "") -> str:
    """SQL for a field of a row's record. It is NULL for a damaged row, which would otherwise fail the whole query."""
    body = f"{table}.body" if table else "body"
    return f"CASE WHEN json_valid({body}) THEN json_extract({body}, '$.{name}') END"


class SqlConnection(Protocol):
    def execute(self, query: str, arguments: Any, /) -> Any: ...

    def executemany(self, query: str, rows: Any, /) -> Any: ...


class QueryBase:
    """`lost_until` is set while the loss of earlier commits has not been dealt with: it is the time of the last one."""

    def __init__(
        self, connection: SqlConnection, commit: Callable[[], None] = lambda: None, lost_until: float | None = None
    ) -> None:
        self._connection = connection
        self._commit = commit
        self.lost_until = lost_until
        self.damage: list[str] = []  # the rows that these queries met and could not read
        self._queued: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        self._queued_runs: set[str] = set()

    def flush(self) -> None:
        """Write the queued rows. Any query does this first, so it sees them."""
        while self._queued:
            self._connection.executemany(*self._queued.popitem())

    def commit(self) -> None:
        self.flush()
        self._commit()

    def commit_count(self) -> int:
        """It grows with each change."""
        count: int = self._sql("SELECT count FROM commits").fetchone()[0]
        return count

    def mark_loss_handled(self) -> None:
        self._sql("UPDATE commits SET lost_until = NULL")
        self.lost_until = None

    def _sql(self, query: str, arguments: Sequence[object] | Mapping[str, object] = ()) -> sqlite3.Cursor:
        self.flush()
        cursor: sqlite3.Cursor = self._connection.execute(query, arguments)
        return cursor

    def _records_by_id(self, kind: type[T], table: str, ids: Collection[str]) -> dict[str, T]:
        """A damaged row counts as absent."""
        records = {}
        for key, body in self._sql(f"SELECT id, {BODY} FROM {table} WHERE id {AMONG}", (as_json(list(ids)),)):
            try:
                records[key] = json.decode(body, type=kind)
            except UNREADABLE:
                self.damage.append(f"{key} in the table of {table}")
        return records
