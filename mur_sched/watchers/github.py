"""`watch:github`: a repository's new issues, pull requests and releases, or the result of its checks."""

from argparse import Namespace
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.watchers.environment import RunEnvironment
from mur_sched.watchers.github_api import RepositoryApi, decoded
from mur_sched.watchers.github_checks import poll_checks
from mur_sched.watchers.http import Page
from mur_sched.watchers.main import main
from mur_sched.watchers.state import NewsItem, WatcherState

_NEWEST_FIRST = "&state=all&sort=created&direction=desc"
# A release comes with all of its assets, so a long page of them is too slow for GitHub or too large for us.
_PAGE_SIZES = {"issues": 30, "pulls": 30, "releases": 10}
_NOUNS = {"issues": "issues", "pulls": "pull requests", "releases": "releases"}
_MOST_NEW = 9_000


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


def poll(options: Namespace, state: WatcherState) -> bool:
    api = RepositoryApi(options, state)
    if options.ref:
        return poll_checks(api, options, state)
    _poll_news(api, options, state)
    return False


def _poll_news(api: RepositoryApi, options: Namespace, state: WatcherState) -> None:
    wants_existing = options.all and not state.has_polled
    kinds = dict.fromkeys(options.kinds)
    errors = {}
    for kind in kinds:
        try:
            _poll_kind(api, kind, f"New {_NOUNS[kind]} in {options.repository}", state, wants_existing=wants_existing)
        except SchedError as error:
            errors[kind] = error
    if len(errors) == len(kinds):
        raise next(iter(errors.values()))
    for kind, failure in errors.items():
        subject = f"The {_NOUNS[kind]} of {options.repository} cannot be read"
        state.report_problem(subject, str(failure), RunEnvironment.read().started)


def _poll_kind(api: RepositoryApi, kind: str, heading: str, state: WatcherState, *, wants_existing: bool) -> None:
    order = "" if kind == "releases" else _NEWEST_FIRST
    with api.fetcher.changed(f"{api.url}/{kind}?per_page={_PAGE_SIZES[kind]}{order}") as page:
        if page is None:
            return
        items = []
        for item in reversed(_unseen_records(api, page, kind, state)):
            # A deletion can move an old item up to a page that is read, which does not make it new.
            is_reported = wants_existing or state.is_recent(item)
            items.append(item if is_reported else replace(item, text=None))
        state.take(heading, items)


def _unseen_records(api: RepositoryApi, first: Page, kind: str, state: WatcherState) -> list[NewsItem]:
    """Newest first, as far as the page on which the news ends."""
    too_many = SchedError(
        f"More than {_MOST_NEW:,} {_NOUNS[kind]} are new.",
        Remedy("Start from now with {}.", Command.UPDATE.step("--reset")),
    )
    items: list[NewsItem] = []
    for page in api.pages_from(first, _MOST_NEW // _PAGE_SIZES[kind], too_many):
        # A draft release is left unseen, so that it is news when it is published.
        records = [record for record in decoded(page, list[_Record]) if not (kind == "releases" and record.draft)]
        on_page = [_item(kind, record) for record in records]
        items += on_page
        # Releases are not listed in the order of their publication, so only a page with no news ends the search.
        telling = on_page if kind == "releases" else on_page[-1:]
        if telling and all(state.knows(item.key) or not state.is_recent(item) for item in telling):
            break
    return items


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
