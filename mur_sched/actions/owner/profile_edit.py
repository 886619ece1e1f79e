"""One change to a profile, made together with the records that go with it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import reason_for_skipping, save_definition
from mur_sched.actions.sync.reconcile import read_agent_files, reconcile
from mur_sched.errors import SchedError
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
    """`snapshot` shows the agent as it was before. `profile` is the result, once the change is made."""

    def __init__(self, file: YamlEdit, transaction: Transaction, snapshot: AgentSnapshot) -> None:
        self.file = file
        self.transaction = transaction
        self.snapshot = snapshot
        self.profile: Profile = snapshot.profile
        self.now = transaction.now
        self.changed_ids: set[str] = set()
        self.changed_names: set[str | None] = set()  # of the entries that are written
        self._removed: list[WrittenEntry] = []

    def append(self, values: Values) -> None:
        self.append_as_written(to_profile(values, self.snapshot.settings.zone))

    def append_as_written(self, fields: Values) -> None:
        appended = self.changed_ids - self.snapshot.written_entries.keys()
        if len(self.snapshot.profile.written_entries) + len(appended) >= MAX_ENTRIES:
            raise SchedError(
                f"{self.snapshot.agent} is at the limit of {MAX_ENTRIES:,} entries.", "Remove or prune some."
            )
        section: Section = "idle_triggers" if "after_secs" in fields else "schedule"
        self.file.items("lifecycle", section).append(fields)
        self.changed_ids.add(fields["id"])
        self.changed_names.add(fields.get("name"))

    def item(self, written: WrittenEntry) -> dict[str, Any]:
        """The entry as it is written, with the keys that could not be read."""
        item = self.file.items("lifecycle", written.section)[written.position]
        if not isinstance(item, dict):
            raise SchedError(f"Entry {written.position} has no fields to change.", "Remove it, and add a new one.")
        return item

    def rewrite(self, written: WrittenEntry, values: Values, *, drop: Collection[str] = ()) -> None:
        """Change only the keys whose values differ, and pin the id, which may have derived from them."""
        item = self.item(written)
        values = values | {"id": values.get("id", written.id)}
        spelled = to_profile(values, self.snapshot.settings.zone)
        rezoned = values.get("tz") != written.values.get("tz")  # a time written without an offset would move with it
        for name in [*drop, *(written.values.keys() - values.keys())]:
            item.pop(name, None)
        item |= {
            name: spelled[name]
            for name in spelled
            if values[name] != written.values.get(name) or (rezoned and name in INSTANTS)
        }
        self.changed_ids.add(values["id"])
        self.changed_names.add(values.get("name"))

    def remove(self, written: WrittenEntry) -> None:
        """Its definition is kept, with any keys that could not be read, so that it can be restored."""
        self._removed.append(written)
        item = self.file.items("lifecycle", written.section)[written.position]
        if isinstance(item, dict):
            zone = self.snapshot.profile.zone_of(written.id)
            fields = {name: value for name, value in item.items() if value is not None} | to_profile(
                written.values, zone
            )
            self.transaction.queries.save_definition(written.id, written.digest, Definition(fields, zone))

    def _pin_duplicate_ids(self) -> None:
        """Identical entries without ids are told apart by their order, so one would inherit a removed one's id."""
        removed = {(written.section, written.position) for written in self._removed}
        families = {written.base_id or written.id for written in self._removed}
        for written in self.snapshot.profile.written_entries:
            if written.base_id in families and written.values and (written.section, written.position) not in removed:
                self.item(written)["id"] = written.id
                self.changed_ids.add(written.id)

    def apply(self) -> None:
        self._pin_duplicate_ids()
        for written in sorted(self._removed, key=lambda written: -written.position):
            del self.file.items("lifecycle", written.section)[written.position]
        result = self.file.result()
        profile = self.snapshot.folder.profile_in(result, before=self.profile)
        self._update_progress(profile)
        self.transaction.save_progress()
        self.transaction.queries.flush()  # a full disk most often shows here, before the file is touched
        self.file.save(result)
        self.profile = replace(profile, version=self.file.version)

    def _update_progress(self, profile: Profile) -> None:
        """The change counts from now, and not from when a runtime sees it. Slots that it voids get their record."""
        transaction, old_entries = self.transaction, self.snapshot.profile.entries
        remaining = {written.id: written for written in profile.written_entries}
        changed = [
            written
            for written in profile.written_entries
            if written.id in self.changed_ids or written.entry != old_entries.get(written.id)
        ]
        removed = [written for written in self.snapshot.written_entries.values() if written.id not in remaining]
        transaction.load_progress([written.id for written in (*changed, *removed)])
        for written in changed:
            progress = transaction.progress(written.id)
            progress.digest = written.digest
            progress.removed_at = None
            progress.may_return = False
            if written.entry:
                save_definition(transaction, written, written.entry.zone)
                after = transaction.timeline(written.entry)
                old = self.snapshot.written_entries.get(written.id)
                before = self.snapshot.timeline(old) if old else None
                if before:
                    account_for_change(transaction, before, after, reason_for_skipping(written.entry), self.now)
        for written in removed:
            transaction.progress(written.id).removed_at = self.now
            before = self.snapshot.timeline(written)
            if before:
                account_for_change(transaction, before, None, reason_for_skipping(None), self.now)


@contextmanager
def edit_profile(
    folder: AgentFolder,
    home_config: HomeConfig,
    listeners: dict[str, str] | None = None,
    *,
    with_proposals: bool = True,
) -> Iterator[ProfileEdit]:
    """Lock, re-read and reconcile; then write the profile and commit. A refusal inside leaves both as they were."""
    with edit_yaml(folder.profile_path, folder.edit_lock_path) as file:
        context = AgentContext(folder, folder.profile_in(file.document, file.version), home_config, listeners)
        agent_files = read_agent_files(folder, context.profile.settings)
        if not with_proposals:
            agent_files = replace(agent_files, proposals=ProposalFiles([]), signals=[])
        # Exclusive, so that no reader can make the commit fail once the profile has been replaced.
        with file.undone_on_error(), open_transaction(context, exclusive=True) as transaction:
            transaction.on_commit.append(file.keep)
            edit = ProfileEdit(file, transaction, reconcile(transaction, agent_files))
            yield edit
            edit.apply()
    folder.wake_runtime()
