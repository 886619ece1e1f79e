"""`watch:feed`: new items of an RSS or Atom feed, known by their ids, whatever their dates say."""

import calendar
import html
import io
import re
from argparse import Namespace
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

import feedparser

from mur_sched.errors import SchedError
from mur_sched.watchers.http import Fetcher, Page, credentials, redact_url
from mur_sched.watchers.main import main
from mur_sched.watchers.state import NewsItem, WatcherState

_ACCEPT = {"Accept": "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.1"}
_EXCERPT = 300


def poll(options: Namespace, state: WatcherState) -> None:
    fetcher = Fetcher(options.url, state, options.timeout, _ACCEPT, credentials(options.token_env))
    with fetcher.changed(options.url) as page:
        if page is None:
            return
        feed = _parse(page)
        items = [_item(entry, page.url, options.edits) for entry in reversed(feed.entries)]
        if all(item.at for item in items):
            items.sort(key=lambda item: item.at or 0)
        state.take(f"New in {_plain(feed.feed, 'title') or redact_url(options.url)}", items, existing=options.all)


def _parse(page: Page) -> Any:
    # feedparser would resolve ids against the feed's address if it had it, and a moved feed would be all new.
    headers = {"content-type": page.headers.get("content-type", "")}
    body = re.sub(rb"&#(x[0-9a-fA-F]{4,20}|[0-9]{5,20});", _replace_invalid_reference, page.body)
    try:
        feed = feedparser.parse(io.BytesIO(body), response_headers=headers)  # bare bytes may name a file
    except Exception as error:  # it is lenient, but not proof against every document
        raise SchedError(f"The feed {redact_url(page.url)} cannot be read ({type(error).__name__}).") from None
    if not (feed.get("version") or feed.entries):
        raise SchedError(
            f"{redact_url(page.url)} is not an RSS or Atom feed.", "Give the feed's own URL, not its site's."
        )
    return feed


def _replace_invalid_reference(reference: re.Match[bytes]) -> bytes:
    """One character reference to a lone surrogate would make feedparser give up on all of the items."""
    number = int(reference[1][1:], 16) if reference[1].startswith(b"x") else int(reference[1])
    is_invalid = 0xD800 <= number <= 0xDFFF or number > 0x10FFFF
    return b"&#xFFFD;" if is_invalid else reference[0]


def _item(entry: Any, base: str, edits: bool) -> NewsItem:
    title = _plain(entry, "title")
    summary = _plain(entry, "summary")
    link = _link(entry, base)
    date = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    excerpt = summary if len(summary) <= _EXCERPT else summary[: _EXCERPT - 1] + "…"
    return NewsItem(
        key=entry.get("id") or entry.get("link") or f"{title}\n{summary}",
        text=" | ".join(part for part in (title[:500], link, excerpt) if part) or "(an item with no text)",
        version=[title, summary] if edits else None,
        at=calendar.timegm(date) if date and 1 <= date.tm_year <= 9999 else None,
    )


def _link(entry: Any, base: str) -> str:
    link: str = entry.get("link", "")
    if link == entry.get("id") and not link.startswith(("http://", "https://", "/")):
        return ""  # feedparser falls back to the id when there is no link
    with suppress(ValueError):
        return urljoin(base, link) if link else ""
    return link


def _plain(element: Any, name: str) -> str:
    text: str = element.get(name, "")
    if element.get(f"{name}_detail", {}).get("type") != "text/plain":
        text = html.unescape(re.sub(r"<[^<>]*>", " ", text))
    return " ".join(text.split())


if __name__ == "__main__":
    main("feed", poll)
