"""A turn's requests for permission, on their way from its program to the runtime.

Requests come in through a socket that is made for one turn. Nothing that is sent to it can be an answer: those come
only from the runtime, which reads them in the database.
"""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, closing, suppress
from math import inf

from msgspec import DecodeError, Struct, json

from mur_sched.model.permissions import LONGEST_DETAIL, PermissionRequest, Verdict

_MOST_WAITING = 5
_MOST_LINES = 3000  # each gets a prefix on the owner's card, which must still fit in one inbox item
_LONGEST_LINE = 1 << 20
_NOBODY_TO_ASK = Verdict(False, "Nobody can be asked for permission in this turn. Finish without it, and say so.")
_TOO_LONG = Verdict(
    False,
    f"The owner cannot be shown more than {LONGEST_DETAIL:,} characters or {_MOST_LINES:,} lines. "
    "Ask for less at once.",
)


def is_too_long_to_show(request: PermissionRequest) -> bool:
    return len(request.detail) > LONGEST_DETAIL or request.detail.count("\n") >= _MOST_LINES


class WaitingRequest(Struct, eq=False):
    key: str
    request: PermissionRequest
    verdict: "asyncio.Future[Verdict]"


class PermissionRequests:
    """Those of one attempt that wait for the owner. The runtime looks at them once `check_at` has come."""

    def __init__(self, wake_runtime: Callable[[], None]) -> None:
        self.waiting: list[WaitingRequest] = []
        self.check_at = inf
        self.standing_verdict: Verdict | None = None  # what each further request gets
        self._wake_runtime = wake_runtime
        self._room = asyncio.Semaphore(_MOST_WAITING)

    async def ask(self, request: PermissionRequest) -> Verdict:
        async with self._room:
            if self.standing_verdict:
                return self.standing_verdict
            waiting = WaitingRequest(os.urandom(8).hex(), request, asyncio.get_running_loop().create_future())
            self.waiting.append(waiting)
            self._request_check()
            try:
                return await waiting.verdict
            finally:
                if waiting in self.waiting:  # the program has given up on it
                    self.waiting.remove(waiting)
                    self._request_check()

    def settle(self, waiting: WaitingRequest, verdict: Verdict) -> None:
        self.waiting.remove(waiting)
        if not waiting.verdict.done():
            waiting.verdict.set_result(verdict)

    def _request_check(self) -> None:
        self.check_at = 0
        self._wake_runtime()


class PermissionServer:
    """The end of the socket that is outside the sandbox. Without `requests`, nobody can be asked."""

    def __init__(self, requests: PermissionRequests | None, allowed: Collection[str]) -> None:
        self.asked: list[PermissionRequest] = []
        self.denied_unasked: list[PermissionRequest] = []
        self._requests = requests
        self._allowed = set(allowed)

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        """The socket's path. It is not in the home, since a path can have only about a hundred bytes."""
        with tempfile.TemporaryDirectory(prefix="mur-sched-") as folder:
            path = os.path.join(folder, "permissions")
            with closing(await asyncio.start_unix_server(self._serve, path, limit=_LONGEST_LINE)):
                yield path

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError, DecodeError):
            sent = json.decode(await reader.readline(), type=PermissionRequest)
            deciding = asyncio.create_task(self._decide(PermissionRequest.shown(sent.tool, sent.detail)))
            hanging_up = asyncio.create_task(_until_closed(reader))
            try:
                await asyncio.wait([deciding, hanging_up], return_when=asyncio.FIRST_COMPLETED)
                if deciding.done():
                    writer.write(json.encode(deciding.result()) + b"\n")
                    await writer.drain()
            finally:
                deciding.cancel()
                hanging_up.cancel()

    async def _decide(self, request: PermissionRequest) -> Verdict:
        if request.rule in self._allowed:
            return Verdict(True)
        if self._requests is None or is_too_long_to_show(request):
            self.denied_unasked.append(request)
            return _NOBODY_TO_ASK if self._requests is None else _TOO_LONG
        self.asked.append(request)
        verdict = await self._requests.ask(request)
        if verdict.is_for_good:
            self._allowed.add(request.rule)
        return verdict


async def _until_closed(reader: asyncio.StreamReader) -> None:
    with suppress(OSError):
        await reader.read(1)


async def ask_through(socket: str, request: PermissionRequest) -> Verdict:
    """For the turn's side. Whatever goes wrong, it is a denial."""
    sent = PermissionRequest(request.tool[:1000], request.detail[: LONGEST_DETAIL + 1])
    try:
        reader, writer = await asyncio.open_unix_connection(socket)
        with closing(writer):
            writer.write(json.encode(PermissionRequest.shown(sent.tool, sent.detail)) + b"\n")
            return json.decode(await reader.readline(), type=Verdict)
    except (OSError, DecodeError):
        return _NOBODY_TO_ASK
