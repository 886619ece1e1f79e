"""`watch:feed`: new items of an RSS, Atom or JSON feed, whatever their dates say."""

from argparse import Namespace
from collections import Counter

from mur_sched.watchers.feed_formats import full_link, parse_xml, read_feed, xml_entry
from mur_sched.watchers.feed_identity import FeedEntry, forget_unused_marks, keys_of
from mur_sched.watchers.http import Fetcher, Page, credentials, redact_url
from mur_sched.watchers.main import main
from mur_sched.watchers.state import MAX_GONE, NewsItem, WatcherState, short_digest

_ACCEPT = {
    "Accept": "application/atom+xml, application/rss+xml, application/xml;q=0.9, application/feed+json;q=0.8, */*;q=0.1"
}
_EXCERPT = 300


def poll(options: Namespace, state: WatcherState) -> None:
    has_older_state = bool(state.seen) and not state.marks
    if has_older_state:
        state.validators.clear()  # convert it now, and not when the feed next changes and has news to tell apart
    fetcher = Fetcher(options.url, state, options.timeout, _ACCEPT, credentials(options.token_env))
    with fetcher.changed(options.url) as page:
        if page is None:
            return
        feed = read_feed(page)
        older_reading = _as_older_versions_read(page) if has_older_state else []
        keys = keys_of(feed.entries, state)
        items = [_item(key, entry, page.url, options.edits) for key, entry in zip(keys, feed.entries, strict=True)]
        _convert_older_keys(items, older_reading if len(older_reading) == len(items) else feed.entries, state)
        items.reverse()
        if all(item.at for item in items):
            items.sort(key=lambda item: item.at or 0)
        state.take(f"New in {feed.title or redact_url(options.url)}", items, existing=options.all)
        forget_unused_marks(feed.entries, state, MAX_GONE)


def _item(key: str, entry: FeedEntry, base: str, edits: bool) -> NewsItem:
    excerpt = entry.summary if len(entry.summary) <= _EXCERPT else entry.summary[: _EXCERPT - 1] + "…"
    parts = (entry.title[:500], full_link(entry, base), excerpt)
    return NewsItem(
        key=key,
        text=" | ".join(filter(None, parts)) or "(an item with no text)",
        version=[entry.title, entry.summary] if edits else None,
        at=entry.date,
    )


def _as_older_versions_read(page: Page) -> list[FeedEntry]:
    """They left the encoding to feedparser, so what they remember of an item may be garbled."""
    document = parse_xml(page.body, page.headers.get("content-type", ""), page.url)
    return [xml_entry(entry) for entry in document.entries]


def _convert_older_keys(items: list[NewsItem], entries: list[FeedEntry], state: WatcherState) -> None:
    """Older versions knew an item by its id, else its link, else its text. What they have seen stays seen."""
    id_counts = Counter(entry.id for entry in entries)
    converted = set()
    for item, entry in zip(items, entries, strict=True):
        older_key = entry.id or entry.link or f"{entry.title}\n{entry.summary}"
        for spelling in (older_key, older_key.replace("https://", "http://", 1)):
            if state.knows(spelling):
                version = state.seen[short_digest(spelling)]
                is_unedited = version == short_digest([entry.title, entry.summary])
                is_shared = bool(entry.id) and id_counts[entry.id] > 1  # then the version is another item's
                state.seen[short_digest(item.key)] = "" if is_unedited or is_shared else version
                converted.add(short_digest(spelling))
    for key in converted:
        del state.seen[key]


if __name__ == "__main__":
    main("feed", poll)
