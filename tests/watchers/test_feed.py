"""Feeds as they are really published: ids that repeat or change, broken bytes, and JSON Feed."""

import json

import pytest

from mur_sched.errors import SchedError
from mur_sched.model.text import digest

MONDAY, TUESDAY = "Mon, 31 Aug 2026 06:00:00 GMT", "Tue, 01 Sep 2026 06:00:00 GMT"


def item(title, guid=None, link=None, date=None):
    fields = {"title": title, "guid": guid, "link": link, "pubDate": date}
    return "<item>" + "".join(f"<{name}>{text}</{name}>" for name, text in fields.items() if text) + "</item>"


def rss(*items, encoding="utf-8"):
    channel = f"<channel><title>News</title>{''.join(items)}</channel>"
    return f'<?xml version="1.0" encoding="{encoding}"?><rss version="2.0">{channel}</rss>'.encode(encoding)


@pytest.fixture
def titles_after(site, watcher):
    """Publishes a page, and gives the titles that are then reported."""
    check = watcher("feed", f"{site.url}/feed", "--all")

    def publish(page):
        site.pages["/feed"] = page
        return [line.split(" | ")[0] for line in check()]

    return publish


@pytest.mark.parametrize("guid", ["N/A", "blog", "http://example.com/"])
@pytest.mark.parametrize("link", ["http://example.com/{}", "http://example.com/", ""])
def test_items_that_share_an_id_are_each_reported_once(guid, link, titles_after):
    a, b, c, d = (item(title, guid, link.format(title)) for title in "abcd")

    assert titles_after(rss(a)) == ["a"]
    assert titles_after(rss(c, b, a)) == ["b", "c"]
    assert titles_after(rss(c)) == []
    assert titles_after(rss(d)) == ["d"]
    assert titles_after(rss(d, c, b, a, a)) == []


def test_placeholder_id_is_no_id_even_in_a_feed_of_one_item(titles_after):
    assert [titles_after(rss(item(title, "N/A"))) for title in "abb"] == [["a"], ["b"], []]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (item("a", "http://example.com/1"), item("a, corrected", "https://www.example.com/1/")),
        (item("a", link="http://example.com/1"), item("a, corrected", link="https://example.com/1")),
        (item("a", "17", "http://example.com/1"), item("a", "post-17", "https://example.com/1")),
        (item("a", "17", "http://example.com/a"), item("b", "17", "http://example.com/b")),
        (item("a", date=MONDAY), item("a", date=TUESDAY)),
    ],
)
def test_old_item_is_no_news_under_another_id_link_or_date(before, after, titles_after):
    assert titles_after(rss(before)) == ["a"]
    assert titles_after(rss(item("new", "99"), after)) == ["new"]


def test_items_with_the_same_words_are_told_apart_by_their_ids_or_dates(titles_after):
    link = "http://example.com/status"

    assert titles_after(rss(item("Down", "1", link, MONDAY))) == ["Down"]
    assert titles_after(rss(item("Down", "2", link, TUESDAY))) == ["Down"]
    assert titles_after(rss(item("Down", "3", link, TUESDAY), item("Down", "2", link, TUESDAY))) == ["Down"]
    assert titles_after(rss(item("Up", date=TUESDAY), item("Up", date=MONDAY))) == ["Up", "Up"]


def test_feed_that_makes_new_ids_at_each_request_does_not_grow_the_state(titles_after, tmp_path):
    sizes = set()
    for number in range(4):
        assert titles_after(rss(item("a", f"id-{number}", "http://example.com/a"))) == ([] if number else ["a"])
        sizes.add(len(json.loads((tmp_path / "state/watcher.json").read_bytes())["marks"]))

    assert len(sizes) == 1


@pytest.mark.parametrize(
    ("page", "titles"),
    [
        (rss(item("記得吃藥"), item("cut @")).replace(b"@", "藥".encode()[:2]), ["cut \ufffd", "記得吃藥"]),
        (rss(item("記得吃藥"), item("@")).replace(b"@", b"\xe8").partition(b"?>")[2], ["\ufffd", "記得吃藥"]),
        (b"\r\n\n" + rss(item("Привет"), encoding="windows-1251"), ["Привет"]),
        ((200, {"Content-Type": "text/xml"}, rss(item("お知らせ"), encoding="shift_jis")), ["お知らせ"]),
        (rss(item("Привет"), encoding="utf-16"), ["Привет"]),
        (b"\xef\xbb\xbf" + rss(item("Q & A: café")), ["Q & A: café"]),
    ],
)
def test_text_is_read_in_the_encoding_that_the_feed_declares(page, titles, titles_after):
    assert titles_after(page) == titles


@pytest.mark.parametrize(
    ("in_header", "declared", "written"),
    [
        ("utf-8", "windows-1251", "windows-1251"),
        ("utf-8", "shift_jis", "shift_jis"),
        ("iso-8859-1", "utf-8", "utf-8"),
        ("utf-8", "iso-8859-1", "utf-8"),
        ("windows-1251", "utf-8", "windows-1251"),
        ("koi8-r", "iso-8859-1", "koi8-r"),
    ],
)
def test_charset_that_fits_is_taken_when_header_and_declaration_differ(in_header, declared, written, titles_after):
    body = rss(item("@"), encoding=declared).replace(b"@", "Привет".encode(written))

    assert titles_after((200, {"Content-Type": f"text/xml; charset={in_header}"}, body)) == ["Привет"]


def test_json_feed_is_read_like_any_other(site, watcher):
    items = [{"id": 1, "title": "Old", "date_published": "2020-01-01T00:00:00Z"}]
    site.pages["/feed"] = {"version": "https://jsonfeed.org/version/1.1", "title": "Notes", "items": items}
    check = watcher("feed", f"{site.url}/feed")
    assert check() == []

    items.insert(0, {"id": "2", "url": "/2", "content_html": "<p>Tea &amp; cake \ud83d</p>", "title": None})
    assert check.lines() == ["New in Notes:", f"- {site.url}/2 | Tea & cake ?"]

    site.pages["/feed"] = {"jobs": []}
    with pytest.raises(SchedError, match=r"not a JSON Feed.*use `watch:json`"):
        check()


def test_what_the_released_watcher_has_seen_is_not_news(site, watcher, tmp_path):
    url = f"{site.url}/feed"
    garbled = "Привет".encode("cp1251").decode("cp1252")
    versions = {"http://example.com/1": "a", "N/A": "c", f"{garbled}\n": garbled, "gone": "d", "edited": "e"}
    stored = {
        "source": digest(["feed", url, *[None] * 6]),
        "has_looked": True,
        "seen": {digest(key)[:16]: digest([title, ""])[:16] for key, title in versions.items()},
    }
    (tmp_path / "state/watcher.json").write_text(json.dumps(stored))
    old = [item("a", "https://example.com/1"), item("b", "N/A"), item("c", "N/A"), item("Привет"), item("e2", "edited")]
    check = watcher("feed", url, "--edits")

    site.pages["/feed"] = b"\n" + rss(item("new", "2"), *old, encoding="windows-1251")
    assert check() == ["e2", "new"]
    site.pages["/feed"] = rss(item("newer", "N/A"), item("d", "gone"), *old)
    assert check() == ["newer"]
