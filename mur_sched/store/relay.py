"""Reading an agent's records from inside the sandbox, where a socket stands in the place of state.db.

Any program that can open an SQLite file, even read-only, can lock out its writers. So the sandbox never sees the file.
It sends each query to the process that started it, which runs the query within limits: see `relay_server`.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct, msgpack

from mur_sched.errors import DatabaseError
from mur_sched.store.locks import LockInfo

_TIMEOUT = 60.0


class QueryRequest(Struct):
    """Without a query, it asks who holds the agent's lock."""

    query: str = ""
    arguments: Any = ()


class QueryResponse(Struct):
    rows: list[Any] = []
    lock_info: LockInfo | None = None
    error: str = ""
    remedy: str = ""


class Rows(list[Any]):
    """As much of a cursor as the queries use."""

    def fetchone(self) -> Any:
        return self[0] if self else None

    def fetchall(self) -> list[Any]:
        return list(self)


class RelayedConnection:
    def __init__(self, path: Path) -> None:
        self._path = path

    def execute(self, query: str, arguments: Any, /) -> Rows:
        return Rows(tuple(row) for row in ask(self._path, QueryRequest(query, arguments)).rows)

    def executemany(self, query: str, rows: Any, /) -> None:
        raise DatabaseError("The records cannot be written from inside the sandbox.")


def ask(path: Path, request: QueryRequest) -> QueryResponse:
    try:
        with socket.socket(socket.AF_UNIX) as connection, short_name(path) as name:
            connection.settimeout(_TIMEOUT)
            connection.connect(name)
            connection.sendall(msgpack.encode(request))
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as stream:
                response = msgpack.decode(stream.read(), type=QueryResponse)
    except (OSError, DecodeError) as error:
        raise DatabaseError(f"The records cannot be read from inside this sandbox: {error}.", "Try again.") from None
    if response.error:
        raise DatabaseError(response.error, response.remedy)
    return response


@contextmanager
def short_name(path: Path) -> Iterator[str]:
    """Another name for a socket's path, which can have only about a hundred bytes."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
