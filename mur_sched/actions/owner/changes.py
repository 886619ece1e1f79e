"""One change to a profile, made together with the facts and decisions that go with it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.ingest import ingest
from mur_sched.model.errors import SchedError
from mur_sched.model.fields import INSTANTS, stored
from mur_sched.model.profile import MAX_ENTRIES, Profile, Row, Section
from mur_sched.model.values import Values
from mur_sched.runs.books import Books, open_books
from mur_sched.runs.context import Context, Secrets
from mur_sched.store.editing import Edit, editing
from mur_sched.store.home import AgentFolder


class Change:
    """`desk` shows the agent as it was before. `profile` is the result, once the change is made."""

    def __init__(self, edit: Edit, books: Books, desk: Desk) -> None:
        self.edit, self.books, self.desk = edit, books, desk
        self.profile: Profile = desk.profile
        self.now = books.now
        self.written: set[str] = set()
        self.names: set[str | None] = set()  # of the entries that are written
        self._removed: list[Row] = []

    def append(self, values: Values) -> None:
        if len(self.desk.profile.rows) + len(self.written - self.desk.rows.keys()) >= MAX_ENTRIES:
            raise SchedError(f"{self.desk.agent} is at the limit of {MAX_ENTRIES:,} entries.", "Remove or prune some.")
        section: Section = "idle_triggers" if "after_secs" in values else "schedule"
        self.edit.items("lifecycle", section).append(stored(values, self.desk.settings.zone))
        self.written.add(values["id"])
        self.names.add(values.get("name"))

    def item(self, row: Row) -> dict[str, Any]:
        """The entry as it is written, with the keys that could not be read."""
        item = self.edit.items("lifecycle", row.section)[row.position]
        if not isinstance(item, dict):
            raise SchedError(f"Entry {row.position} has no fields to change.", "Remove it, and add a new one.")
        return item

    def rewrite(self, row: Row, values: Values, *, drop: Collection[str] = ()) -> None:
        """Change only the keys whose values differ, and pin the id, which may have derived from them."""
        item = self.item(row)
        values = values | {"id": values.get("id", row.id)}
        spelled = stored(values, self.desk.settings.zone)
        rezoned = values.get("tz") != row.values.get("tz")  # a time written without an offset would move with it
        for name in [*drop, *(row.values.keys() - values.keys())]:
            item.pop(name, None)
        item |= {
            name: spelled[name]
            for name in spelled
            if values[name] != row.values.get(name) or (rezoned and name in INSTANTS)
        }
        self.written.add(values["id"])
        self.names.add(values.get("name"))

    def remove(self, row: Row) -> None:
        self._removed.append(row)

    def _pin_twins(self) -> None:
        """Twins without ids are told apart by their order, so one would inherit a removed one's id and facts."""
        removed = {(row.section, row.position) for row in self._removed}
        families = {row.family or row.id for row in self._removed}
        for row in self.desk.profile.rows:
            if row.family in families and row.values and (row.section, row.position) not in removed:
                self.item(row)["id"] = row.id
                self.written.add(row.id)

    def make(self) -> None:
        self._pin_twins()
        for row in sorted(self._removed, key=lambda row: -row.position):
            del self.edit.items("lifecycle", row.section)[row.position]
        result = self.edit.result()
        profile = self.desk.folder.profile_in(result, before=self.profile)
        remaining = {row.id: row for row in profile.rows}
        for entry_id in self.written & remaining.keys():
            facts = self.books.facts(entry_id)
            facts.digest, facts.removed_at = remaining[entry_id].digest, None
            if facts.timing and entry_id in profile.entries:
                self.books.timeline(profile.entries[entry_id])  # the change counts from now, not from the next runtime
        for entry_id in self.desk.rows.keys() - remaining.keys():
            self.books.facts(entry_id).removed_at = self.now
        self.books.save_facts()
        self.books.ledger.flush()  # a full disk most often shows here, before the file is touched
        self.edit.save(result)
        self.profile = replace(profile, version=self.edit.version)


@contextmanager
def changing(folder: AgentFolder, secrets: Secrets, listeners: dict[str, str] | None = None) -> Iterator[Change]:
    """Lock, re-read and ingest; then write the profile and commit. A refusal inside leaves both as they were."""
    with editing(folder.profile_path) as edit:
        context = Context(folder, folder.profile_in(edit.document, edit.version), secrets, listeners)
        with edit.undone_on_error(), open_books(context, folder.home.now()) as books:
            books.afterwards.append(edit.keep)
            change = Change(edit, books, ingest(books))
            yield change
            change.make()
    folder.nudge()
