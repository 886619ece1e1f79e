"""Which items of a feed have been seen before, although feeds repeat their ids and rewrite them.

An item has up to four marks: its id, its link, its text, and its text with its date. It is known by the first of them
that no other item of the feed has ever had. `WatcherState.marks` leads from each mark to the key of its item.
"""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from mur_sched.watchers.state import WatcherState, short_digest

_SHARED = ""  # in place of a key, for a mark that several items have had
_PLACEHOLDER_IDS = ("", "n/a", "na", "none", "null", "nil", "undefined", "unknown", "false", "-", "#")


class FeedEntry(Struct, frozen=True):
    id: str
    link: str
    title: str
    summary: str
    date: int | None


def keys_of(entries: Sequence[FeedEntry], state: WatcherState) -> list[str]:
    """For each entry, the key that it had before, or else a new one."""
    marks_by_entry = {entry: _marks(entry) for entry in entries}
    counts = Counter(mark for marks in set(marks_by_entry.values()) for mark in marks)
    state.marks.update((mark, _SHARED) for mark, count in counts.items() if count > 1)
    keys = {}
    for entry, marks in marks_by_entry.items():
        own_marks = [mark for mark in marks if state.marks.get(mark) != _SHARED]
        if not own_marks:  # other items say the same at the same time, and all of them have the same id
            keys[entry] = short_digest(marks)
            continue
        key = state.marks.get(own_marks[0])
        # An id that is new does not make the item new, if it still has the same text, link and date.
        if key is None and (entry.link or entry.date):
            key = state.marks.get(marks[-1])
        keys[entry] = key or short_digest(marks)
        state.marks.update(dict.fromkeys(own_marks, keys[entry]))
    return [keys[entry] for entry in entries]


def forget_unused_marks(entries: Sequence[FeedEntry], state: WatcherState, most_shared: int) -> None:
    """Drop the marks of forgotten items, the earlier marks of listed ones, and the oldest shared marks."""
    listed = {mark for entry in entries for mark in _marks(entry)}
    listed_keys = {state.marks.get(mark) for mark in listed}
    shared = [mark for mark, key in state.marks.items() if key == _SHARED]
    kept = listed.union(shared[-most_shared:])
    state.marks = {
        mark: key for mark, key in state.marks.items() if mark in kept or (key not in listed_keys and state.knows(key))
    }


def _marks(entry: FeedEntry) -> tuple[str, ...]:
    link = _comparable(entry.link)
    text = [link, entry.title, entry.summary]
    marks: list[object] = []
    if entry.id.strip().lower() not in _PLACEHOLDER_IDS:
        marks.append(["id", _comparable(entry.id)])
    if link:
        marks.append(["link", link])
    marks += [["text", text], ["dated text", text, entry.date]]
    return tuple(map(short_digest, marks))


def _comparable(address: str) -> str:
    """Without what changes when a site moves to https or to `www.`."""
    return re.sub(r"(?i)^https?://(www\.)?", "//", address.strip()).rstrip("/")
