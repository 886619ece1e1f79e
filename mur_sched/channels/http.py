"""One JSON request, and what its failure means for the next try."""

import logging
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache

import httpx
import msgspec

from mur_sched.channels.base import TIMEOUT, NoAnswerError, NoConnectionError, SendError, is_refusal
from mur_sched.errors import SchedError
from mur_sched.network import http_client, retry_after

_is_ours = ContextVar("is_ours", default=False)

# httpx logs each URL, and ours are secrets. The embedding program's own requests are logged as before.
logging.getLogger("httpx").addFilter(lambda _: not _is_ours.get())


@cache
def _client() -> httpx.Client:
    try:
        return http_client(limits=httpx.Limits(max_connections=None))
    except SchedError as error:
        raise SendError(str(error)) from None


def check_url(url: str) -> None:
    with suppress(httpx.InvalidURL, ValueError):
        parsed = httpx.URL(url)
        parsed.raw_host.decode().encode("idna")  # as the resolver will, which refuses `a..b`
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 65536 and " " not in url:
            return
    raise SchedError("The address is malformed.", "It starts with http:// or https://, has a host, and has no spaces.")


def stream_post(
    url: str, body: object, headers: dict[str, str], *, wait: float = 0
) -> AbstractContextManager[httpx.Response]:
    return stream("POST", url, {"Content-Type": "application/json", **headers}, msgspec.json.encode(body), wait=wait)


@contextmanager
def stream(
    method: str, url: str, headers: dict[str, str], content: bytes | None = None, *, wait: float = 0
) -> Iterator[httpx.Response]:
    """The answer, unread, whatever its status. A redirect is not followed: it would take the text somewhere else."""
    try:
        with closing(_send(method, url, headers, content, TIMEOUT + wait)) as response:
            yield response
    except httpx.TimeoutException:
        raise NoAnswerError from None
    except httpx.HTTPError as error:
        kind = NoConnectionError if isinstance(error, httpx.ConnectError | httpx.ProxyError) else SendError
        raise kind(f"The connection failed: {error or type(error).__name__}") from None


def _send(method: str, url: str, headers: dict[str, str], content: bytes | None, timeout: float) -> httpx.Response:
    before = _is_ours.set(True)
    try:
        client = _client()
        request = client.build_request(method, url, content=content, headers=headers, timeout=timeout)
        return client.send(request, stream=True)
    finally:
        _is_ours.reset(before)


def post_json(url: str, body: object, headers: dict[str, str]) -> None:
    """A 2xx status is all that counts: a hook may go on to stream its work for minutes."""
    with stream_post(url, body, headers) as response:
        if not response.is_success or "Content-Length" in response.headers:  # a short answer frees the connection
            response.read()
    require_success(response)


def require_success(response: httpx.Response) -> None:
    """A failure's body must have been read, or still be open."""
    if not response.is_success:
        response.read()
        wait = retry_after(response, time.time())
        detail = "" if "html" in response.headers.get("Content-Type", "") else response.text.strip()
        cause = f"HTTP {response.status_code} {response.reason_phrase}" + (f": {detail}" if detail else "")
        raise SendError(cause, permanent=is_refusal(response.status_code) and not wait, retry_after=wait)
