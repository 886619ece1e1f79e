"""A submission that comes twice acts once.

Each form carries a random key of its own. A second request with the same key and the same content, even one that comes
while the first is still being handled, gets the first one's answer.
"""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

FIELD = "submission"
_MAX_KEPT = 1000


class Submissions:
    def __init__(self) -> None:
        self._redirects: dict[bytes, asyncio.Future[str | None]] = {}  # None if it was refused, and changed nothing

    async def once(self, request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if request.method != "POST" or request.scope["path"].startswith("/api/"):
            return await proceed(request)
        body = await request.body()
        if not re.search(rf"(^|&){FIELD}=\w".encode(), body):
            return await proceed(request)
        key = hashlib.sha256(str(request.url).encode() + b"\n" + body).digest()
        while earlier := self._redirects.get(key):
            location = await asyncio.shield(earlier)
            if location:
                return RedirectResponse(location, 303)
        return await self._handle_first(key, request, proceed)

    async def _handle_first(
        self, key: bytes, request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        if len(self._redirects) >= _MAX_KEPT:
            del self._redirects[next(iter(self._redirects))]
        outcome: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._redirects[key] = outcome
        location = None
        try:
            response = await proceed(request)
            location = response.headers.get("location") if response.status_code == 303 else None
            return response
        finally:
            outcome.set_result(location)
            if location is None:
                self._redirects.pop(key, None)
