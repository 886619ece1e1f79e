"""`watch:github`: a repository's new issues, pull requests and releases."""

import os
from argparse import Namespace
from datetime import datetime
from urllib.parse import urljoin

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.watchers.arguments import GITHUB_TOKEN, token_variable
from mur_sched.watchers.http import Fetcher, Page, credentials, redact_url
from mur_sched.watchers.main import main
from mur_sched.watchers.state import NewsItem, WatcherState

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_NEWEST_FIRST = "state=all&sort=created&direction=desc&per_page=100"
_QUERIES = {"issues": _NEWEST_FIRST, "pulls": _NEWEST_FIRST, "releases": "per_page=100"}
_MAX_PAGES = 100


class _User(Struct):
    login: str = ""


class _Record(Struct):
    """The fields that are read of an issue, a pull request or a release."""

    id: int
    html_url: str = ""
    created_at: datetime | None = None
    number: int = 0
    title: str = ""
    user: _User | None = None
    pull_request: object = None
    tag_name: str = ""
    name: str | None = None
    draft: bool = False
    prerelease: bool = False
    published_at: datetime | None = None


def poll(options: Namespace, state: WatcherState) -> None:
    variable = token_variable(options)
    if not (options.token_env or os.environ.get(GITHUB_TOKEN, "").strip()):
        variable = None  # a public repository needs none
    fetcher = Fetcher(options.api_url, state, options.timeout, _HEADERS, credentials(variable))
    wants_existing = options.all and not state.has_polled
    for kind in dict.fromkeys(options.kinds):
        url = f"{options.api_url.rstrip('/')}/repos/{options.repository}/{kind}?{_QUERIES[kind]}"
        with fetcher.changed(url) as page:
            if page is None:
                continue
            items = []
            for item in reversed(_unseen_records(fetcher, page, kind, state)):
                # A deletion can move an old item up to a page that is read, which does not make it new.
                is_reported = wants_existing or state.is_recent(item)
                items.append(item if is_reported else replace(item, text=None))
            noun = "pull requests" if kind == "pulls" else kind
            state.take(f"New {noun} in {options.repository}", items)


def _unseen_records(fetcher: Fetcher, page: Page, kind: str, state: WatcherState) -> list[NewsItem]:
    """Newest first, following the `Link` header until a page ends with something old."""
    items: list[NewsItem] = []
    for _ in range(_MAX_PAGES):
        for record in _records(page):
            # A draft release is left unseen, so that it is news when it is published.
            if not (kind == "releases" and record.draft):
                items.append(_item(kind, record))
        ends_with_old_item = bool(items) and (state.knows(items[-1].key) or not state.is_recent(items[-1]))
        if ends_with_old_item or not page.next:
            return items
        following = fetcher.get(urljoin(page.url, page.next))
        if following is None:
            return items
        page = following
    raise SchedError(
        f"More than {_MAX_PAGES} pages of {kind} are new.",
        Remedy("Start from now with {}.", Command.UPDATE.step("--reset")),
    )


def _records(page: Page) -> list[_Record]:
    try:
        return msgspec.json.decode(page.body, type=list[_Record])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise SchedError(
            f"{redact_url(page.url)} does not answer as GitHub's API does.", "Check `--api-url`."
        ) from None


def _item(kind: str, record: _Record) -> NewsItem:
    if kind == "releases":
        name = f" {record.name}" if record.name and record.name != record.tag_name else ""
        text = f"{record.tag_name}{name}"
        if record.prerelease:
            text += " (pre-release)"
        date = record.published_at
    else:
        text = f"#{record.number} {record.title}"
        date = record.created_at
        if record.user:
            text += f" (by {record.user.login})"
    is_listed_twice = kind == "issues" and record.pull_request is not None  # GitHub counts it as an issue too
    shown = None if is_listed_twice else f"{text} | {record.html_url}"
    return NewsItem(f"{kind} {record.id}", shown, at=date.timestamp() if date else None)


if __name__ == "__main__":
    main("github", poll)
