"""Templates and addresses. Whatever a template prints is escaped, and has its hidden characters spelled out."""

import re
import secrets
from collections import defaultdict
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from mur_sched.actions.attention import Attention
from mur_sched.commands import Command
from mur_sched.model.text import escape_hidden, one_line, plural
from mur_sched.model.time_text import format_relative
from mur_sched.model.times import to_datetime
from mur_sched.model.usage import format_usd
from mur_sched.web import editor, forms, static_files, submissions
from mur_sched.web.state import AppState
from mur_sched.web.steps import can_do_all, controls_for, text_of
from mur_sched.web.zones import BROWSERS_COOKIE, is_same_zone, reader_zone


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    app_state: AppState = request.app.state.app_state
    tallies = [reader.attention() for reader in app_state.queries.readers()]
    zone = reader_zone(request)
    now = to_datetime(app_state.queries.home.now(), zone)
    # An agent can be removed after the page has read its rows.
    gone = Attention(agent="", zone=zone, runtime_alive=False, is_paused=False, has_runner=False)
    return render_bare(
        request,
        template,
        status,
        tallies=tallies,
        attention=defaultdict(lambda: gone, {each.agent: each for each in tallies}),
        zone=zone,
        is_other_zone=lambda other: bool(other) and not is_same_zone(other, zone),
        today=now.date(),
        clock=lambda moment: _format_moment(to_datetime(moment.timestamp(), zone), now.year),
        own_clock=lambda moment: _format_moment(moment, now.year),
        **values,
    )


def render_bare(request: Request, template: str, status: int, **values: Any) -> Response:
    """A page with no data from the home, which is safe to show before sign-in."""
    app_state: AppState = request.app.state.app_state
    now = app_state.queries.home.now()
    html = _templates.get_template(f"{template}.html").render(
        url=partial(url, request),
        static=partial(url, request, "static", static_files.VERSION),
        here=partial(address, request),
        section=request.scope["path"].split("/")[1] or "today",
        query=request.query_params,
        key_cookie=app_state.access.key_cookie,
        now=now,
        browsers_zone=request.cookies.get(BROWSERS_COOKIE, ""),
        ago=lambda moment: format_relative(moment.timestamp(), now),
        **values,
    )
    return HTMLResponse(html, status)


def url(request: Request, *parts: object, **query: object) -> str:
    path = "/".join(quote(str(part), safe="", errors="replace") for part in parts)
    return f"{request.app.state.app_state.access.root}/{path}{_query(query)}"


def address(request: Request, **changes: object) -> str:
    """This page's URL, with some of its query changed."""
    return url(request, *request.scope["path"].split("/")[1:]) + _query({**request.query_params, **changes})


def _query(values: dict[str, object]) -> str:
    given = {name: value for name, value in values.items() if value}
    return f"?{urlencode(given)}" if given else ""


def redirect(request: Request, target: str) -> Response:
    """Redirect to `target` if it is a path on this server, and otherwise to the front page."""
    is_ours = re.fullmatch(r"/(?![/\\])[!-~]*", target)
    return RedirectResponse(target if is_ours else url(request), 303)


def _finalize(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return escape_hidden(value.replace("\r\n", "\n"))
    return "" if value is None else value


def _format_moment(moment: datetime, this_year: int) -> str:
    """`Tue 1 Sep, 10:00`, with the year if it is another."""
    year = "" if moment.year == this_year else f" {moment.year}"
    seconds = f":{moment:%S}" if moment.second else ""
    return f"{moment:%a} {moment.day} {moment:%b}{year}, {moment:%H:%M}{seconds}"


def _position_in_week(moment: datetime, first_day: date) -> str:
    """How far along a week the wall clock is."""
    days = (moment.date() - first_day).days + (moment.hour * 60 + moment.minute) / 1440
    return f"{days / 7:.2%}"


def _submission_key() -> Markup:
    return Markup('<input type="hidden" name="{}" value="{}">').format(submissions.FIELD, secrets.token_hex(12))


def _with_code(text: str, settings_url: str = "") -> Markup:
    """One of our own messages, with what it has in backticks set as code."""
    html = str(escape(escape_hidden(text)))
    if settings_url:
        link = Markup('<a href="{}">the agent’s settings</a>').format(settings_url)
        html = re.sub(rf"`{Command.UPDATE_AGENT.step()}[^`\n]*`", lambda _: str(link), html)
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html))


_templates = Environment(
    loader=PackageLoader("mur_sched.web"),
    autoescape=True,
    finalize=_finalize,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "usd": format_usd,
    "in_form_words": editor.in_form_words,
    "across": _position_in_week,
    "with_code": _with_code,
    "line": one_line,
    "plural": plural,
}
_templates.globals |= {
    "forms": forms,
    "editor": editor,
    "days": timedelta,
    "can_do_all": can_do_all,
    "controls_for": controls_for,
    "text_of": text_of,
    "submission_key": _submission_key,
}
