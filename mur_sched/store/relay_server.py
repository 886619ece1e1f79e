"""Answering a sandbox's queries about its own agent's records. The queries are untrusted."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import DecodeError, msgpack

from mur_sched.errors import SchedError
from mur_sched.files import storage_errors
from mur_sched.store.home import AgentFolder
from mur_sched.store.relay import QueryRequest, QueryResponse, short_name

_LONGEST_REQUEST = 1 << 20
_CLIENT_TIMEOUT = 5.0


@contextmanager
def serving_records(folder: AgentFolder) -> Iterator[Path]:
    """A socket that answers for as long as the block lasts."""
    path = folder.home.sandbox_state_path / f"records-{os.getpid()}-{os.urandom(4).hex()}"
    with socket.socket(socket.AF_UNIX) as listener:
        with storage_errors("create", path):
            path.parent.mkdir(mode=0o700, exist_ok=True)
            _remove_abandoned_sockets(path.parent)
            with short_name(path) as name:
                listener.bind(name)
        listener.listen()
        threading.Thread(target=_serve, args=[listener.dup(), folder], daemon=True).start()
        try:
            yield path
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            path.unlink(missing_ok=True)


def _serve(listener: socket.socket, folder: AgentFolder) -> None:
    """One request at a time, with a rest as long as the work, so that the owner's writes always find a gap."""
    with listener, suppress(OSError):
        while True:
            connection, _ = listener.accept()
            worked = 0.0
            with connection, connection.makefile("rb") as stream, suppress(OSError, DecodeError, RecursionError):
                connection.settimeout(_CLIENT_TIMEOUT)
                request = msgpack.decode(stream.read(_LONGEST_REQUEST), type=QueryRequest)
                began = time.monotonic()
                response = _response_to(folder, request)
                worked = time.monotonic() - began
                connection.sendall(msgpack.encode(response))
            time.sleep(min(worked, 1))


def _response_to(folder: AgentFolder, request: QueryRequest) -> QueryResponse:
    if not request.query:
        return QueryResponse(lock_info=folder.lock_info())
    try:
        return QueryResponse(folder.database.untrusted_query(request.query, request.arguments))
    except SchedError as error:
        return QueryResponse(error=error.cause, remedy=error.remedy)


def _remove_abandoned_sockets(folder: Path) -> None:
    """Those of processes that were killed."""
    for path in folder.glob("records-*-*"):
        if not os.path.exists(f"/proc/{path.name.split('-')[1]}"):
            path.unlink(missing_ok=True)
