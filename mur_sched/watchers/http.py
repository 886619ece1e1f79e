"""HTTP for watchers: bounded in time and size, with conditional requests, rate limits and token handling."""

import os
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import httpx
from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.model.text import digest, one_line
from mur_sched.model.times import DAY, MINUTE, format_duration
from mur_sched.network import http_client, retry_after
from mur_sched.watchers.state import RateLimit, WatcherState

MAX_BYTES = 20 << 20
_MAX_REDIRECTS = 10
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Page(Struct, frozen=True):
    url: str  # after redirects
    body: bytes
    headers: httpx.Headers
    next: str | None


def redact_url(url: str | httpx.URL) -> str:
    """A URL as it may be shown: its query and its user can be secrets."""
    parts = httpx.URL(url)
    return one_line(parts.netloc.decode() + parts.path.rstrip("/"), 120)


def credentials(variable: str | None, header: str | None = None) -> dict[str, str]:
    """The header for the token in this variable: a bearer token, unless another header is named."""
    if variable is None:
        return {}
    token = os.environ.get(variable, "").strip()
    if not token:
        remedy = f'Put it in secrets.env, and `{variable}: "${{{variable}}}"` under `scheduler.env` in the profile.'
        raise SchedError(f"The variable {variable} is not set for scripts.", remedy)
    if not (token.isascii() and token.isprintable()):
        raise SchedError(f"The variable {variable} holds characters that no token has.")
    return {header: token} if header else {"Authorization": f"Bearer {token}"}


class Fetcher:
    """`secret` headers go only to the origin of `base_url`, wherever a redirect or a link to a next page leads."""

    def __init__(
        self, base_url: str, state: WatcherState, timeout: int, headers: Mapping[str, str], secret: Mapping[str, str]
    ) -> None:
        self._base_url = base_url
        self._state = state
        self._timeout = timeout
        self._secret = secret
        self._client = http_client(headers, timeout=None)

    @contextmanager
    def changed(self, url: str) -> Iterator[Page | None]:
        """The page, or None if it is as it was. It counts as read only if the block ends without an error."""
        key = digest(url)[:16]
        validators = self._state.validators
        before = validators.get(key, {})
        page = self.get(url, before)
        if page is not None:
            offered = {header: page.headers.get(name, "") for name, header in _VALIDATORS.items()}
            validators[key] = {header: value for header, value in offered.items() if value and value.isascii()}
        try:
            yield page
        except BaseException:
            validators[key] = before
            raise

    def get(self, url: str, conditions: Mapping[str, str] | None = None) -> Page | None:
        """None if the conditions say that it has not changed."""
        self._check_rate_limit()
        try:
            with _deadline(self._timeout):
                response, body = self._follow(httpx.URL(url), conditions or {})
        except TimeoutError:
            cause = f"{redact_url(url)} did not answer in full within {format_duration(self._timeout)}."
            raise SchedError(cause, "Raise `--timeout` in the entry's `args` if it is only slow.") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise SchedError(
                f"Fetching from {redact_url(self._base_url)} failed: {one_line(str(error), 200)}"
            ) from None
        self._record_rate_limit(response, body)
        if response.status_code == 304 and conditions:
            return None
        if not response.is_success:
            self._check_rate_limit()
            hint = "Check the address, and any token." if response.status_code in (401, 403, 404) else ""
            raise SchedError(f"{redact_url(response.url)} answered HTTP {response.status_code}.", hint)
        following = response.links.get("next", {}).get("url")
        return Page(str(response.url), body, response.headers, following)

    def _follow(self, url: httpx.URL, conditions: Mapping[str, str]) -> tuple[httpx.Response, bytes]:
        for _ in range(_MAX_REDIRECTS + 1):
            headers = dict(conditions)
            if self._is_same_origin(url):
                headers.update(self._secret)
            request = self._client.build_request("GET", url, headers=headers)
            with closing(self._client.send(request, stream=True)) as response:
                if response.next_request is None:
                    return response, _body(response)
                url = response.next_request.url
        raise SchedError(f"{redact_url(self._base_url)} redirects more than {_MAX_REDIRECTS} times.")

    def _is_same_origin(self, url: httpx.URL) -> bool:
        base = httpx.URL(self._base_url)
        return (url.host, url.port) == (base.host, base.port) and url.scheme in (base.scheme, "https")

    def _check_rate_limit(self) -> None:
        rate_limit = self._state.rate_limit
        left = rate_limit.until - time.time()
        if rate_limit.had_token == bool(self._secret) and 0 < left <= DAY:
            raise SchedError(
                f"{redact_url(self._base_url)} has set a rate limit, "
                f"so it is left alone for {format_duration(left + 1)}.",
                "Run the entry less often." if self._secret else "Run the entry less often, or give it a token.",
            )

    def _record_rate_limit(self, response: httpx.Response, body: bytes) -> None:
        """GitHub's rules, which suit other servers too: wait as asked, else a minute, doubled with each refusal."""
        now = time.time()
        status = response.status_code
        refusals = self._state.rate_limit.refusals
        is_refused = status == 429 or (status == 403 and b"rate limit" in body[:2000].lower())
        until = _requested_wait(response, now)
        if is_refused and until <= now:
            until = now + MINUTE * 2 ** min(refusals, 6)
        self._state.rate_limit = RateLimit(
            until=min(until, now + DAY), refusals=refusals + 1 if is_refused else 0, had_token=bool(self._secret)
        )


def _requested_wait(response: httpx.Response, now: float) -> float:
    headers = response.headers
    if response.is_error and headers.get("retry-after"):
        return now + retry_after(response, now)
    with suppress(KeyError, ValueError, OverflowError):
        if headers["x-ratelimit-remaining"] == "0":
            return float(int(headers["x-ratelimit-reset"]))
    return 0


def _body(response: httpx.Response) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_BYTES:
            raise SchedError(f"The answer of {redact_url(response.url)} is past the limit of {MAX_BYTES >> 20} MB.")
    return bytes(body)


class _Overdue(BaseException):
    """Not an Exception, which the HTTP library would report as an error of its own."""


@contextmanager
def _deadline(seconds: int) -> Iterator[None]:
    """A limit on the whole exchange. httpx limits each read, which a server that sends slowly never exceeds."""

    def on_alarm(*_: object) -> None:
        raise _Overdue

    signal.signal(signal.SIGALRM, on_alarm)
    signal.alarm(seconds)
    try:
        yield
    except _Overdue:
        raise TimeoutError from None
    finally:
        signal.alarm(0)
