"""Each entry's progress, and its definition as it was last written."""

from collections.abc import Collection, Mapping

from msgspec import json

from mur_sched.model.progress import EntryProgress
from mur_sched.model.records import Definition
from mur_sched.store import damaged
from mur_sched.store.queries.base import AMONG, JSON, UNREADABLE, QueryBase, as_json

_SAVE_PROGRESS = f"REPLACE INTO entries (id, facts) VALUES (?, {JSON})"
_SAVE_DEFINITIONS = f"REPLACE INTO definitions (id, version, body) VALUES (?, ?, {JSON})"


class EntryQueries(QueryBase):
    def progress(self, ids: Collection[str] | None = None) -> dict[str, EntryProgress]:
        where, arguments = ("", ()) if ids is None else (f"WHERE id {AMONG}", (as_json(list(ids)),))
        found = {}
        decode = json.Decoder(EntryProgress).decode
        for key, body in self._sql(f"SELECT id, CAST(facts AS BLOB) FROM entries {where}", arguments):
            try:
                found[key] = decode(body)
            except UNREADABLE as error:
                found[key] = damaged.damaged_progress(error)
                self.damage.append(f"entry {key}")
        return found

    def save_progress(self, progress: Mapping[str, EntryProgress]) -> None:
        self._queued[_SAVE_PROGRESS] += [(key, json.encode(each)) for key, each in progress.items()]

    def definitions(self, ids: Collection[str]) -> dict[str, Definition]:
        return self._records_by_id(Definition, "definitions", ids)

    def definition_versions(self) -> dict[str, str]:
        return dict(self._sql("SELECT id, version FROM definitions").fetchall())

    def save_definition(self, entry_id: str, version: str, definition: Definition) -> None:
        self._queued[_SAVE_DEFINITIONS].append((entry_id, version, json.encode(definition)))

    def drop_definitions(self, ids: Collection[str]) -> None:
        self._sql(f"DELETE FROM definitions WHERE id {AMONG}", (as_json(list(ids)),))
