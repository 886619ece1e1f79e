"""One change to a profile, made together with the records that go with it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import replace

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import reason_for_skipping, save_definition
from mur_sched.actions.sync.reconcile import read_agent_files, reconcile
from mur_sched.errors import SchedError
from mur_sched.model.exceptions import without_past_exceptions
from mur_sched.model.field_types import Values
from mur_sched.model.field_values import IN_THE_ENTRYS_ZONE, read_time_field, spelled_out, to_profile, zone_of
from mur_sched.model.fields import EXCEPTIONS, FIELDS
from mur_sched.model.profile import MAX_ENTRIES, Profile, Section, WrittenEntry
from mur_sched.model.records import Definition
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runs.endings import account_for_change
from mur_sched.runs.transaction import Transaction, open_transaction
from mur_sched.store.editing import YamlEdit, edit_yaml
from mur_sched.store.home import AgentFolder, UnreadableFileError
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
        zone = self.snapshot.settings.zone
        spelled = to_profile(values, zone)
        changed = {
            name for name in values.keys() | written.values.keys() if values.get(name) != written.values.get(name)
        }
        if "tz" in changed:  # a time written without an offset would move with it
            changed.update(IN_THE_ENTRYS_ZONE)
        abbreviated = {name for name, text in spelled_out(item)[0].items() if text != item.get(name)}
        if abbreviated & changed:  # a phrase gives way to the fields that it stood for
            changed |= {*abbreviated, "every", "cron", "starts"}

        for name in {*drop, *changed} - values.keys():
            item.pop(name, None)
        for name in spelled:
            if name not in changed and name not in drop:
                continue
            is_list_of_its_own = isinstance(item.get(name), list) and not self.file.is_shared(item[name])
            if name in EXCEPTIONS and "tz" not in changed and is_list_of_its_own:
                _rewrite_list(item[name], name, values[name], spelled[name], zone_of(values, zone))
            else:
                item[name] = spelled[name]
        self.changed_ids.add(values["id"])
        self.changed_names.add(values.get("name"))

    def remove(self, written: WrittenEntry) -> None:
        """Its definition is kept, with any keys that could not be read, so that it can be restored."""
        self._removed.append(written)
        item = self.file.items("lifecycle", written.section)[written.position]
        if isinstance(item, dict):
            zone = self.snapshot.profile.zone_of(written.id)
            as_written = spelled_out(item)[0] if written.entry else item
            fields = {name: value for name, value in as_written.items() if value is not None}
            fields |= to_profile(written.values, zone)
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
        if result.text != self.file.document.text and self._tidy(profile):
            with suppress(UnreadableFileError):  # as when an anchor shares the whole entry
                result = self.file.result()
                profile = self.snapshot.folder.profile_in(result, before=profile)
        self._update_progress(profile)
        self.transaction.save_progress()
        self.transaction.queries.flush()  # a full disk most often shows here, before the file is touched
        self.file.save(result)
        self.profile = replace(profile, version=self.file.version)

    def _tidy(self, profile: Profile) -> bool:
        """Take out the skips, extra times and pauses that have passed, and say whether there were any."""
        has_any = 0 < (profile.settings.paused_until or 0) <= self.now
        if has_any:
            self.file.mapping("scheduler").pop("paused_until", None)
        for written in profile.written_entries:
            old = self.snapshot.written_entries.get(written.id)
            if written.values.keys().isdisjoint((*EXCEPTIONS, "paused_until")) or not (written.entry and old):
                continue
            timeline = self.snapshot.timeline(old)
            if timeline is None or not timeline.state(self.now).is_live:
                continue  # an entry that has ended stays as a record of what it was
            pending = timeline.pending(self.now) if timeline.is_armed else None
            dealt_with = self.now if pending is None else min(self.now, pending - timeline.entry.delay - 1)
            values = without_past_exceptions(written.values, dealt_with)
            lists = [self.item(written).get(name) for name in EXCEPTIONS]
            is_shared = any(isinstance(items, list) and self.file.is_shared(items) for items in lists)
            if values != written.values and not is_shared:
                self.rewrite(written, values)
                has_any = True
        return has_any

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


def _rewrite_list(texts: list[Any], name: str, items: tuple[Any, ...], spelled: list[str], zone: str) -> None:
    """In place, so that the items which stay keep their spelling and their comments."""

    def items_in(text: Any) -> set[Any]:
        try:
            return set(read_time_field(name, FIELDS[name].type.read(text), zone, None))
        except ValueError:
            return set()

    texts[:] = [text for text in texts if items_in(text) and items_in(text) <= set(items)]
    kept = set().union(*map(items_in, texts))
    texts += [text for item, text in zip(items, spelled, strict=True) if item not in kept]


@contextmanager
def edit_profile(
    folder: AgentFolder,
    home_config: HomeConfig,
    listeners: dict[str, str] | None = None,
    *,
    with_proposals: bool = True,
    known: Profile | None = None,
) -> Iterator[ProfileEdit]:
    """Lock, re-read and reconcile; then write the profile and commit. A refusal inside leaves both as they were.

    Entries that are written as they are in the `known` profile are not parsed again.
    """
    with edit_yaml(folder.profile_path, folder.edit_lock_path) as file:
        context = AgentContext(folder, folder.profile_in(file.document, file.version, known), home_config, listeners)
        agent_files = read_agent_files(folder, context.profile.settings)
        if not with_proposals:
            agent_files = replace(agent_files, proposals=ProposalFiles([], were_passed_over=True), signals=[])
        # Exclusive, so that no reader can make the commit fail once the profile has been replaced.
        with file.undone_on_error(), open_transaction(context, exclusive=True) as transaction:
            transaction.on_commit.append(file.keep)
            edit = ProfileEdit(file, transaction, reconcile(transaction, agent_files))
            yield edit
            edit.apply()
    folder.wake_runtime()
