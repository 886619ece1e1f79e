"""Entries as a person looks through them: those that have ended or were removed are set aside."""

from typing import Literal

from msgspec import Struct

from mur_sched.actions.listing import CachedReader, ListPage, PagedQueries, Paging, load_entries
from mur_sched.actions.owner.removed_entries import restorable
from mur_sched.actions.search import EntrySearch
from mur_sched.actions.views import EntryView
from mur_sched.model.progress import State

Shown = Literal["current", "paused", "trouble", "ended"]


class EntryList(Struct):
    page: ListPage[EntryView]
    set_aside: int  # the ended entries that `current` leaves out


class RemovedEntry(Struct):
    agent: str
    id: str
    title: str


def entry_list(queries: PagedQueries, agent: str | None, paging: Paging, shown: Shown, words: str = "") -> EntryList:
    """Those in trouble come first. One that has ended is current while it is in trouble, in flight or searched for."""
    search = EntrySearch(words)
    set_aside = 0

    def find(reader: CachedReader) -> tuple[list[tuple[float, str]], int]:
        nonlocal set_aside
        attention = reader.attention()
        in_trouble = {trouble.entry for trouble in attention.troubles}
        with reader.snapshot() as snapshot:
            states = {
                each.id: snapshot.state(each) for each in snapshot.written_entries.values() if search.matches(each)
            }
        ranked: list[tuple[float, str]] = []
        for entry_id, state in states.items():
            stands_out = entry_id in in_trouble or entry_id in attention.running
            is_shown = {
                "current": stands_out or not state.has_ended or bool(words.strip()),
                "paused": state == State.PAUSED,
                "trouble": entry_id in in_trouble,
                "ended": state.has_ended,
            }[shown]
            if is_shown:
                ranked.append((1 if entry_id in in_trouble else 0, entry_id))
            elif shown == "current":
                set_aside += 1
        return sorted(ranked, key=lambda each: -each[0]), len(ranked)

    page = queries.page(agent, paging, find, load_entries)
    return EntryList(page, set_aside)


def removed_entries(queries: PagedQueries, agent: str | None, paging: Paging) -> ListPage[RemovedEntry]:
    """Those that can still be restored, the last to be removed first."""

    def find(reader: CachedReader) -> tuple[list[tuple[float, RemovedEntry]], int]:
        ranked = []
        with reader.snapshot() as snapshot:
            for entry_id, definition in restorable(snapshot).items():
                texts = (definition.fields.get(name) for name in ("name", "message", "exec", "script"))
                title = snapshot.mask.known(str(next(filter(None, texts), entry_id)))
                ranked.append((snapshot.progress[entry_id].removed_at or 0, RemovedEntry(reader.name, entry_id, title)))
        return ranked, len(ranked)

    return queries.page(agent, paging, find, lambda _, entries: entries)
