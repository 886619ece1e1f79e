"""The reader's time zone: the one chosen on this browser, else the browser's own, else that of the agents."""

from contextlib import suppress

from fastapi import Request

from mur_sched.model.times import parse_zone
from mur_sched.web.state import AppState

CHOSEN_COOKIE = "mur-zone"
BROWSERS_COOKIE = "mur-browser-zone"  # page.js sets it


def reader_zone(request: Request) -> str:
    for name in (CHOSEN_COOKIE, BROWSERS_COOKIE):
        if name in request.cookies:
            with suppress(ValueError):
                return parse_zone(request.cookies[name])
    app_state: AppState = request.app.state.app_state
    return app_state.queries.zone()


def is_same_zone(one: str, other: str) -> bool:
    """A machine often calls `Etc/UTC` what a browser calls `UTC`."""
    return one.removeprefix("Etc/") == other.removeprefix("Etc/")
