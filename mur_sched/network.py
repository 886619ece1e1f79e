"""What deliveries and watchers share of HTTP."""

import math
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from mur_sched.errors import SchedError


def http_client(headers: Mapping[str, str] | None = None, **options: Any) -> httpx.Client:
    try:
        return httpx.Client(headers={"User-Agent": "mur-sched", **(headers or {})}, **options)
    except (ValueError, OSError, httpx.InvalidURL):  # its words can quote a proxy's password
        raise SchedError("A proxy variable, such as ALL_PROXY or NO_PROXY, or SSL_CERT_FILE is unusable.") from None


def retry_after(response: httpx.Response, now: float) -> float:
    """How long the server asks to be left alone. Its header is a number of seconds, or a date."""
    header = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(float(header), 0) if math.isfinite(float(header)) else 0
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(header)
        if date:  # with no zone, it is in UTC
            return max(mktime_tz(date) - now, 0)
    return 0
