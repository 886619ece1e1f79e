"""Entries as a person looks through them: those that have ended or were removed are set aside."""

from contextlib import suppress
from datetime import datetime
from typing import Literal

from msgspec import Struct

from mur_sched.actions.listing import CachedReader, ListPage, PagedQueries, Paging, load_entries
from mur_sched.actions.owner.removed_entries import removed_title, restorable
from mur_sched.actions.search import EntrySearch
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import EntryView
from mur_sched.errors import FieldsError
from mur_sched.model.describe import schedule_words
from mur_sched.model.entry import build_entry
from mur_sched.model.field_types import to_raw
from mur_sched.model.field_values import read_fields
from mur_sched.model.progress import EntryProgress, State
from mur_sched.model.questions import SNOOZE
from mur_sched.model.records import Definition
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import MINUTE, to_datetime

Shown = Literal["current", "paused", "trouble", "ended"]


class EntryList(Struct):
    page: ListPage[EntryView]
    set_aside: int  # the ended entries that `current` leaves out


class RemovedEntry(Struct, kw_only=True):
    agent: str
    id: str
    title: str
    schedule: str = ""  # in plain words. It is empty for an entry that cannot be read.
    zone: str  # of those words
    is_snooze: bool
    removed_at: datetime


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
    """Those that can still be restored, the last to be removed first. A snooze that has ended is left out."""

    def find(reader: CachedReader) -> tuple[list[tuple[float, _Removed]], int]:
        with reader.snapshot() as snapshot:
            removed = [_Removed(key, each, snapshot.progress[key]) for key, each in restorable(snapshot).items()]
        listed = [each for each in removed if not (each.is_snooze and each.progress.ended)]
        return [(each.progress.removed_at or 0, each) for each in listed], len(listed)

    def load(reader: CachedReader, chosen: list[_Removed]) -> list[RemovedEntry]:
        with reader.snapshot() as snapshot:
            return [snapshot.mask.fields(_removed_entry(snapshot, each)) for each in chosen]

    return queries.page(agent, paging, find, load)


class _Removed(Struct, frozen=True):
    id: str
    definition: Definition
    progress: EntryProgress

    @property
    def is_snooze(self) -> bool:
        return self.definition.fields.get("added_by") == SNOOZE


def _removed_entry(snapshot: AgentSnapshot, removed: _Removed) -> RemovedEntry:
    fields, zone = removed.definition.fields, removed.definition.zone
    view = RemovedEntry(
        agent=snapshot.agent,
        id=removed.id,
        title=removed_title(snapshot, removed.definition) or removed.id,
        zone=zone,
        is_snooze=removed.is_snooze,
        removed_at=to_datetime((removed.progress.removed_at or 0) // MINUTE * MINUTE, zone),
    )
    with suppress(FieldsError):
        entry = build_entry(removed.id, read_fields(to_raw(fields), zone)[0], snapshot.settings)
        view.schedule = schedule_words(Timeline.of(entry, removed.progress, snapshot.now), snapshot.now)
        view.zone = entry.zone
    return view
