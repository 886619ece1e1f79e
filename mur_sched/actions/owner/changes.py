"""One change to a profile, made together with the facts and decisions that go with it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.hand_edits import save_definition, why_given_up
from mur_sched.actions.owner.ingest import ingest, read_agent_files
from mur_sched.model.errors import SchedError
from mur_sched.model.fields import INSTANTS, stored
from mur_sched.model.profile import MAX_ENTRIES, Profile, Row, Section
from mur_sched.model.records import Definition
from mur_sched.model.values import Values
from mur_sched.runs.books import Books, open_books
from mur_sched.runs.context import Context, Secrets
from mur_sched.runs.endings import account_for_change
from mur_sched.store.editing import Edit, editing
from mur_sched.store.home import AgentFolder
from mur_sched.store.proposals import ProposalFiles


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
        self.append_as_written(stored(values, self.desk.settings.zone))

    def append_as_written(self, fields: Values) -> None:
        if len(self.desk.profile.rows) + len(self.written - self.desk.rows.keys()) >= MAX_ENTRIES:
            raise SchedError(f"{self.desk.agent} is at the limit of {MAX_ENTRIES:,} entries.", "Remove or prune some.")
        section: Section = "idle_triggers" if "after_secs" in fields else "schedule"
        self.edit.items("lifecycle", section).append(fields)
        self.written.add(fields["id"])
        self.names.add(fields.get("name"))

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
        """Its definition is kept, with any keys that could not be read, so that it can be restored."""
        self._removed.append(row)
        item = self.edit.items("lifecycle", row.section)[row.position]
        if isinstance(item, dict):
            zone = self.desk.profile.zone_of(row.id)
            fields = {name: value for name, value in item.items() if value is not None} | stored(row.values, zone)
            self.books.ledger.save_definition(row.id, row.digest, Definition(fields, zone))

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
        self._update_facts(profile)
        self.books.save_facts()
        self.books.ledger.flush()  # a full disk most often shows here, before the file is touched
        self.edit.save(result)
        self.profile = replace(profile, version=self.edit.version)

    def _update_facts(self, profile: Profile) -> None:
        """The change counts from now, and not from when a runtime sees it. Slots that it voids get their record."""
        books, old_entries = self.books, self.desk.profile.entries
        remaining = {row.id: row for row in profile.rows}
        changed = [row for row in profile.rows if row.id in self.written or row.entry != old_entries.get(row.id)]
        removed = [row for row in self.desk.rows.values() if row.id not in remaining]
        books.load([row.id for row in (*changed, *removed)])
        for row in changed:
            facts = books.facts(row.id)
            facts.digest, facts.removed_at, facts.may_return = row.digest, None, False
            if row.entry:
                save_definition(books, row, row.entry.zone)
                after = books.timeline(row.entry)
                before = self.desk.timeline(self.desk.rows[row.id]) if row.id in self.desk.rows else None
                if before:
                    account_for_change(books, before, after, why_given_up(row.entry), self.now)
        for row in removed:
            books.facts(row.id).removed_at = self.now
            if before := self.desk.timeline(row):
                account_for_change(books, before, None, why_given_up(None), self.now)


@contextmanager
def changing(
    folder: AgentFolder, secrets: Secrets, listeners: dict[str, str] | None = None, *, with_proposals: bool = True
) -> Iterator[Change]:
    """Lock, re-read and ingest; then write the profile and commit. A refusal inside leaves both as they were."""
    with editing(folder.profile_path, folder.edit_lock_path) as edit:
        context = Context(folder, folder.profile_in(edit.document, edit.version), secrets, listeners)
        files = read_agent_files(folder, context.profile.settings)
        if not with_proposals:
            files = replace(files, proposals=ProposalFiles([]), signals=[])
        # Exclusive, so that no reader can make the commit fail once the profile has been replaced.
        with edit.undone_on_error(), open_books(context, exclusive=True) as books:
            books.afterwards.append(edit.keep)
            change = Change(edit, books, ingest(books, files))
            yield change
            change.make()
    folder.nudge()
