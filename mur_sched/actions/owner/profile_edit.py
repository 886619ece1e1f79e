"""One change to a profile, made together with the facts and decisions that go with it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import reason_for_skipping, save_definition
from mur_sched.actions.sync.reconcile import read_agent_files, reconcile
from mur_sched.model.errors import SchedError
from mur_sched.model.field_types import Values
from mur_sched.model.fields import INSTANTS, to_profile
from mur_sched.model.profile import MAX_ENTRIES, Profile, Section, WrittenEntry
from mur_sched.model.records import Definition
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runs.endings import account_for_change
from mur_sched.runs.transaction import Transaction, open_transaction
from mur_sched.store.editing import YamlEdit, edit_yaml
from mur_sched.store.home import AgentFolder
from mur_sched.store.proposals import ProposalFiles


class ProfileEdit:
    """`desk` shows the agent as it was before. `profile` is the result, once the change is made."""

    def __init__(self, edit: YamlEdit, transaction: Transaction, snapshot: AgentSnapshot) -> None:
        self.edit, self.transaction, self.snapshot = edit, transaction, snapshot
        self.profile: Profile = snapshot.profile
        self.now = transaction.now
        self.written: set[str] = set()
        self.names: set[str | None] = set()  # of the entries that are written
        self._removed: list[WrittenEntry] = []

    def append(self, values: Values) -> None:
        self.append_as_written(to_profile(values, self.snapshot.settings.zone))

    def append_as_written(self, fields: Values) -> None:
        if (
            len(self.snapshot.profile.written_entries) + len(self.written - self.snapshot.written_entries.keys())
            >= MAX_ENTRIES
        ):
            raise SchedError(
                f"{self.snapshot.agent} is at the limit of {MAX_ENTRIES:,} entries.", "Remove or prune some."
            )
        section: Section = "idle_triggers" if "after_secs" in fields else "schedule"
        self.edit.items("lifecycle", section).append(fields)
        self.written.add(fields["id"])
        self.names.add(fields.get("name"))

    def item(self, row: WrittenEntry) -> dict[str, Any]:
        """The entry as it is written, with the keys that could not be read."""
        item = self.edit.items("lifecycle", row.section)[row.position]
        if not isinstance(item, dict):
            raise SchedError(f"Entry {row.position} has no fields to change.", "Remove it, and add a new one.")
        return item

    def rewrite(self, row: WrittenEntry, values: Values, *, drop: Collection[str] = ()) -> None:
        """Change only the keys whose values differ, and pin the id, which may have derived from them."""
        item = self.item(row)
        values = values | {"id": values.get("id", row.id)}
        spelled = to_profile(values, self.snapshot.settings.zone)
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

    def remove(self, row: WrittenEntry) -> None:
        """Its definition is kept, with any keys that could not be read, so that it can be restored."""
        self._removed.append(row)
        item = self.edit.items("lifecycle", row.section)[row.position]
        if isinstance(item, dict):
            zone = self.snapshot.profile.zone_of(row.id)
            fields = {name: value for name, value in item.items() if value is not None} | to_profile(row.values, zone)
            self.transaction.queries.save_definition(row.id, row.digest, Definition(fields, zone))

    def _pin_duplicate_ids(self) -> None:
        """Twins without ids are told apart by their order, so one would inherit a removed one's id and facts."""
        removed = {(row.section, row.position) for row in self._removed}
        families = {row.family or row.id for row in self._removed}
        for row in self.snapshot.profile.written_entries:
            if row.family in families and row.values and (row.section, row.position) not in removed:
                self.item(row)["id"] = row.id
                self.written.add(row.id)

    def apply(self) -> None:
        self._pin_duplicate_ids()
        for row in sorted(self._removed, key=lambda row: -row.position):
            del self.edit.items("lifecycle", row.section)[row.position]
        result = self.edit.result()
        profile = self.snapshot.folder.profile_in(result, before=self.profile)
        self._update_progress(profile)
        self.transaction.save_progress()
        self.transaction.queries.flush()  # a full disk most often shows here, before the file is touched
        self.edit.save(result)
        self.profile = replace(profile, version=self.edit.version)

    def _update_progress(self, profile: Profile) -> None:
        """The change counts from now, and not from when a runtime sees it. Slots that it voids get their record."""
        transaction, old_entries = self.transaction, self.snapshot.profile.entries
        remaining = {row.id: row for row in profile.written_entries}
        changed = [
            row for row in profile.written_entries if row.id in self.written or row.entry != old_entries.get(row.id)
        ]
        removed = [row for row in self.snapshot.written_entries.values() if row.id not in remaining]
        transaction.load_progress([row.id for row in (*changed, *removed)])
        for row in changed:
            progress = transaction.progress(row.id)
            progress.digest, progress.removed_at, progress.may_return = row.digest, None, False
            if row.entry:
                save_definition(transaction, row, row.entry.zone)
                after = transaction.timeline(row.entry)
                before = (
                    self.snapshot.timeline(self.snapshot.written_entries[row.id])
                    if row.id in self.snapshot.written_entries
                    else None
                )
                if before:
                    account_for_change(transaction, before, after, reason_for_skipping(row.entry), self.now)
        for row in removed:
            transaction.progress(row.id).removed_at = self.now
            if before := self.snapshot.timeline(row):
                account_for_change(transaction, before, None, reason_for_skipping(None), self.now)


@contextmanager
def edit_profile(
    folder: AgentFolder, secrets: HomeConfig, listeners: dict[str, str] | None = None, *, with_proposals: bool = True
) -> Iterator[ProfileEdit]:
    """Lock, re-read and ingest; then write the profile and commit. A refusal inside leaves both as they were."""
    with edit_yaml(folder.profile_path, folder.edit_lock_path) as edit:
        context = AgentContext(folder, folder.profile_in(edit.document, edit.version), secrets, listeners)
        files = read_agent_files(folder, context.profile.settings)
        if not with_proposals:
            files = replace(files, proposals=ProposalFiles([]), signals=[])
        # Exclusive, so that no reader can make the commit fail once the profile has been replaced.
        with edit.undone_on_error(), open_transaction(context, exclusive=True) as transaction:
            transaction.on_commit.append(edit.keep)
            change = ProfileEdit(edit, transaction, reconcile(transaction, files))
            yield change
            change.apply()
    folder.wake_runtime()
