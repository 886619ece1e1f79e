"""RSS, Atom and JSON Feed, each read into the same entries."""

import calendar
import html
import io
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin

import feedparser
import msgspec
from msgspec import Struct
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding, read_bom

from mur_sched.errors import SchedError
from mur_sched.model.text import encodable, one_line
from mur_sched.watchers.feed_identity import FeedEntry
from mur_sched.watchers.http import Page, redact_url


class Feed(Struct, frozen=True):
    title: str
    entries: list[FeedEntry]  # in the feed's order


class _JsonItem(Struct):
    id: str | int | float | None = None
    url: str | None = None
    external_url: str | None = None
    title: str | None = None
    summary: str | None = None
    content_text: str | None = None
    content_html: str | None = None
    date_published: str | None = None
    date_modified: str | None = None


class _JsonFeed(Struct):
    version: str
    items: list[_JsonItem]
    title: str | None = None


def read_feed(page: Page) -> Feed:
    text = _text_of(page).lstrip()
    if text.startswith("{"):
        return _json_feed(text, page.url)
    document = parse_xml(text.encode(), "application/xml; charset=utf-8", page.url)
    if not (document.get("version") or document.entries):
        raise SchedError(
            f"{redact_url(page.url)} is not an RSS, Atom or JSON feed.", "Give the feed's own URL, not its site's."
        )
    return Feed(_plain(document.feed, "title"), [xml_entry(entry) for entry in document.entries])


def _text_of(page: Page) -> str:
    """A server may put one charset on all that it sends. If the feed declares another, the one that fits is taken."""
    content_type = page.headers.get("content-type")
    in_header, declared = http_content_type_encoding(content_type), html_body_declared_encoding(page.body)
    has_byte_order_mark = read_bom(page.body)[0] is not None
    if in_header and declared and not has_byte_order_mark:
        # Nearly any bytes fit a charset such as Latin-1, and only UTF-8 fits UTF-8.
        for encoding in (declared, in_header) if declared == "utf-8" else (in_header, declared):
            with suppress(UnicodeError, LookupError):
                return page.body.decode(encoding)
    return html_to_unicode(content_type, page.body)[1]


def parse_xml(body: bytes, content_type: str, url: str) -> Any:
    body = re.sub(rb"&#(x[0-9a-fA-F]{4,20}|[0-9]{5,20});", _replace_invalid_reference, body)
    try:
        # Bare bytes may name a file. And with the feed's address, feedparser would resolve ids against it.
        return feedparser.parse(io.BytesIO(body), response_headers={"content-type": content_type})
    except Exception as error:  # it is lenient, but not proof against every document
        raise SchedError(f"The feed {redact_url(url)} cannot be read ({type(error).__name__}).") from None


def xml_entry(entry: Any) -> FeedEntry:
    link: str = entry.get("link", "")
    if link == entry.get("id") and not link.startswith(("http://", "https://", "/")):
        link = ""  # feedparser falls back to the id when there is no link
    date = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    return FeedEntry(
        id=entry.get("id", ""),
        link=link,
        title=_plain(entry, "title"),
        summary=_plain(entry, "summary"),
        date=calendar.timegm(date) if date and 1 <= date.tm_year <= 9999 else None,
    )


def full_link(entry: FeedEntry, base: str) -> str:
    with suppress(ValueError):
        return urljoin(base, entry.link) if entry.link else ""
    return entry.link


def _replace_invalid_reference(reference: re.Match[bytes]) -> bytes:
    """One character reference to a lone surrogate would make feedparser give up on all of the items."""
    number = int(reference[1][1:], 16) if reference[1].startswith(b"x") else int(reference[1])
    is_invalid = 0xD800 <= number <= 0xDFFF or number > 0x10FFFF
    return b"&#xFFFD;" if is_invalid else reference[0]


def _plain(element: Any, name: str) -> str:
    text: str = element.get(name, "")
    is_plain = element.get(f"{name}_detail", {}).get("type") == "text/plain"
    return _single_spaced(text if is_plain else _without_tags(text))


def _json_feed(text: str, url: str) -> Feed:
    try:
        # Unlike msgspec, json accepts a lone surrogate.
        feed = msgspec.convert(json.loads(text), _JsonFeed)
    except (ValueError, RecursionError) as error:
        raise SchedError(
            f"{redact_url(url)} is not a JSON Feed: {one_line(str(error), 200)}.", "For other JSON, use `watch:json`."
        ) from None
    return Feed(_single_spaced(feed.title), [_json_entry(item) for item in feed.items])


def _json_entry(item: _JsonItem) -> FeedEntry:
    return FeedEntry(
        id="" if item.id is None else _single_spaced(str(item.id)),
        link=_single_spaced(item.url or item.external_url),
        title=_single_spaced(item.title),
        summary=_single_spaced(item.summary or item.content_text or _without_tags(item.content_html or "")),
        date=_instant(item.date_published or item.date_modified or ""),
    )


def _instant(text: str) -> int | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _single_spaced(text: str | None) -> str:
    return " ".join(encodable(text or "").split())


def _without_tags(text: str) -> str:
    return html.unescape(re.sub(r"<[^<>]*>", " ", text))
