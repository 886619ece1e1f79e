"""HTTP for watchers: bounded in time and size, with conditional requests, rate limits and token handling."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import httpx
from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.model.text import one_line
from mur_sched.model.times import DAY, MINUTE, format_duration
from mur_sched.network import http_client, retry_after
from mur_sched.watchers.deadline import deadline
from mur_sched.watchers.state import RateLimit, WatcherState, short_digest

MAX_BYTES = 20 << 20
_MAX_REDIRECTS = 10
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Page(Struct, frozen=True):
    url: str  # after redirects
    body: bytes
    headers: httpx.Headers
    next: str | None


class StatusError(SchedError):
    """An answer that is neither a success nor a rate limit."""

    def __init__(self, address: str, status: int) -> None:
        hint = "Check the address, and any token." if status in (401, 403, 404) else ""
        super().__init__(f"{address} answered HTTP {status}.", hint)
        self.status = status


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
    """`secret` headers go only to the origin of `base_url`, wherever a redirect or a link to a next page leads.

    With a `name`, errors say that in place of any address.
    """

    def __init__(
        self,
        base_url: str,
        state: WatcherState,
        timeout: int,
        headers: Mapping[str, str],
        secret: Mapping[str, str],
        *,
        name: str = "",
    ) -> None:
        self._base_url = base_url
        self._state = state
        self._timeout = timeout
        self._secret = secret
        self._name = name
        self._client = http_client(headers, timeout=None)

    @contextmanager
    def changed(self, url: str) -> Iterator[Page | None]:
        """The page, or None if it is as it was. It counts as read only if the block ends without an error."""
        key = short_digest(url)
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
            # httpx limits each read, which a server that sends slowly never exceeds.
            with deadline(self._timeout):
                response, body = self._follow(httpx.URL(url), conditions or {})
        except TimeoutError:
            cause = f"{self._shown(url)} did not answer in full within {format_duration(self._timeout)}."
            raise SchedError(cause, "Raise `--timeout` in the entry's `args` if it is only slow.") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            # Only a network error is sure not to quote the request or the address of a redirect.
            may_quote = not self._name or isinstance(error, httpx.NetworkError)
            cause = one_line(str(error), 200) if may_quote else type(error).__name__
            raise SchedError(f"{self._shown(self._base_url)} cannot be fetched: {cause}") from None
        self._record_rate_limit(response, body)
        if response.status_code == 304 and conditions:
            return None
        if not response.is_success:
            self._check_rate_limit()
            raise StatusError(self._shown(response.url), response.status_code)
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
                    return response, self._body(response)
                url = response.next_request.url
        raise SchedError(f"{self._shown(self._base_url)} redirects more than {_MAX_REDIRECTS} times.")

    def _body(self, response: httpx.Response) -> bytes:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_BYTES:
                raise SchedError(f"{self._shown(response.url)} sent more than the limit of {MAX_BYTES >> 20} MB.")
        return bytes(body)

    def _shown(self, url: str | httpx.URL) -> str:
        return self._name or redact_url(url)

    def _is_same_origin(self, url: httpx.URL) -> bool:
        base = httpx.URL(self._base_url)
        return (url.host, url.port) == (base.host, base.port) and url.scheme in (base.scheme, "https")

    def _check_rate_limit(self) -> None:
        rate_limit = self._state.rate_limit
        left = rate_limit.until - time.time()
        if rate_limit.had_token == bool(self._secret) and 0 < left <= DAY:
            raise SchedError(
                f"{self._shown(self._base_url)} has set a rate limit, "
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
