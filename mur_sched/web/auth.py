"""Authentication: the right Host, the right Origin, and the token or what a browser got for it.

Browsers send a host's cookies to all of its ports, so a server that an agent starts on 127.0.0.1 could be sent ours.
Signing in therefore gives a cookie that only reads, and a key in a second cookie. Neither reveals the token. The
page's script at once moves the key into storage that is private to this port. On this machine's own addresses, it then
has the first cookie dropped too.
"""

import hmac
from urllib.parse import urlsplit

from fastapi import Request, Response

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.model.text import quoted
from mur_sched.model.times import DAY

READ_METHODS = ("GET", "HEAD")
_COOKIE_LIFETIME = 90 * DAY
_MAX_BODY = 1 << 20


class RefusedError(SchedError):
    def __init__(self, status: int, cause: str, remedy: str | Remedy = "") -> None:
        super().__init__(cause, remedy)
        self.status = status


class Authenticator:
    def __init__(self, token: str, port: int, public_url: str | None) -> None:
        self._token = token
        urls = [f"http://127.0.0.1:{port}", f"http://localhost:{port}"]
        if public_url:
            urls.append(public_url)
        self._origins = set(map(_origin, urls))
        self._hosts = {origin.partition("://")[2] for origin in self._origins}
        self.root = urlsplit(public_url or "").path.rstrip("/")
        # Two homes may be served on one host, so each has cookies of its own.
        self._read_cookie = f"mur-{self._derived('name')[:8]}"
        self.key_cookie = f"{self._read_cookie}-key"

    def check_source(self, request: Request) -> None:
        """Refuse a request that another site made or that was meant for another host, whatever it carries."""
        host = request.headers.get("host", "").lower()
        origin = request.headers.get("origin")
        if host not in self._hosts:
            remedy = Remedy(
                "Use the address that {} printed, or set `public_url` and restart it.", Command.SERVE.step()
            )
            raise RefusedError(403, f"This page is not served under the name {quoted(host)}.", remedy)
        if origin is not None and origin not in self._origins:
            raise RefusedError(403, f"Requests from {quoted(origin)} are not accepted.")
        if "transfer-encoding" in request.headers and not self._has_bearer(request):
            raise RefusedError(411, "This request does not give its length.")
        if int(request.headers.get("content-length", 0)) > _MAX_BODY:
            raise RefusedError(413, "This request is past the limit of 1 MB.")

    def is_authenticated(self, request: Request) -> bool:
        if self._has_bearer(request):
            return True
        keys = request.headers.get("x-key", ""), request.cookies.get(self.key_cookie, "")
        has_key = any(_matches_secret(key, self._derived("change")) for key in keys)
        if request.method not in READ_METHODS:
            return has_key and "origin" in request.headers
        return has_key or _matches_secret(request.cookies.get(self._read_cookie, ""), self._derived("read"))

    def is_token(self, typed: str) -> bool:
        return _matches_secret(typed.strip(), self._token)

    def sign_in(self, request: Request, response: Response) -> None:
        origins = {request.headers.get("origin", ""), f"https://{request.headers['host'].lower()}"} & self._origins
        secure = any(origin.startswith("https:") for origin in origins)
        response.set_cookie(self._read_cookie, self._derived("read"), _COOKIE_LIFETIME, secure=secure, httponly=True)
        response.set_cookie(self.key_cookie, self._derived("change"), secure=secure, samesite="strict")

    def drop_cookies(self, response: Response) -> None:
        for name in (self._read_cookie, self.key_cookie):
            response.delete_cookie(name)

    def _has_bearer(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(token)

    def _derived(self, purpose: str) -> str:
        return hmac.new(self._token.encode(), purpose.encode(), "sha256").hexdigest()


def _matches_secret(given: str, secret: str) -> bool:
    return given.isascii() and hmac.compare_digest(given, secret)


def _origin(url: str) -> str:
    """As a browser spells it."""
    try:
        parts = urlsplit(url)
        default_port = {"http": 80, "https": 443}[parts.scheme]
        name = (parts.hostname or "").encode("idna").decode()
        port = "" if parts.port in (None, default_port) else f":{parts.port}"
    except (KeyError, ValueError):
        name = ""
    if not name:
        raise SchedError(f"`public_url` is {quoted(url)}, which is no web address.", "Write it like https://host.")
    is_ipv6 = ":" in name
    host = f"[{name}]" if is_ipv6 else name
    return f"{parts.scheme}://{host}{port}"
