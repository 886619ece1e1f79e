"""What the owner has changed in the profile by hand, found by comparing it with each entry's stored definition."""

from msgspec.structs import replace

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.model.consent import OWNER
from mur_sched.model.describe import entry_headline, entry_label
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.errors import FieldsError
from mur_sched.model.field_types import to_raw
from mur_sched.model.fields import read_fields, to_profile
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import EntryProgress
from mur_sched.model.records import Definition
from mur_sched.model.timeline import Timeline
from mur_sched.runs.endings import account_for_change, end_if_exhausted, notify_ended
from mur_sched.runs.transaction import Transaction

# What is missing from the profile may be missing only because the file is half saved. This is how long that may last.
SAVING_TIME = 5
_EDITS_ITEMISED = 20


def summary_of(row: WrittenEntry) -> str:
    return entry_headline(row.entry) if row.entry else "an invalid entry"


def save_definition(transaction: Transaction, row: WrittenEntry, zone: str) -> None:
    transaction.queries.save_definition(row.id, row.digest, Definition(to_profile(row.values, zone), zone))


def reason_for_skipping(after: Entry | None) -> str:
    verb = "removed" if after is None else "changed" if after.enabled else "paused"
    return f"It was {verb} before a runtime reached it."


def record_hand_edits(transaction: Transaction, snapshot: AgentSnapshot, *, by_runtime: bool) -> bool:
    """Bring the facts in step with the profile, and say whether that was needed.

    Only the runtime takes a change of zone for an edit, since each command's shell can have a zone of its own.
    """
    edited_at = min(snapshot.folder.profile_changed_ns() / 1e9, transaction.now)
    rewritten = [row for row in snapshot.written_entries.values() if _is_rewritten(row, snapshot.progress.get(row.id))]
    rewritten_ids = {row.id for row in rewritten}
    resettled = [
        row
        for row in snapshot.written_entries.values()
        if row.id not in rewritten_ids and _has_other_settings(row, snapshot.progress[row.id], by_runtime)
    ]
    gone = [
        key
        for key, progress in snapshot.progress.items()
        if progress.digest and not progress.removed_at and key not in snapshot.written_entries
    ]
    changed_ids = [row.id for row in (*rewritten, *resettled)]
    transaction.load_progress([*changed_ids, *gone])

    _log(transaction, snapshot, rewritten, gone)
    definitions = transaction.queries.definitions(changed_ids) if changed_ids else {}
    for row in (*rewritten, *resettled):
        # The profile's date says nothing of when the machine got another zone.
        is_rezoned = row.id not in rewritten_ids and snapshot.progress[row.id].was_disabled != snapshot.settings.enabled
        _record_edit(transaction, row, definitions.get(row.id), transaction.now if is_rezoned else edited_at)
    for entry_id in gone:
        progress = transaction.progress(entry_id)
        progress.removed_at, progress.may_return = edited_at, True

    vanished = [
        key
        for key, progress in snapshot.progress.items()
        if progress.may_return and key not in snapshot.written_entries
    ]
    removed = [key for key in {*gone, *vanished} if _is_removal_confirmed(transaction.progress(key), transaction.now)]
    for entry_id in removed:
        _record_removal(transaction, entry_id)
    _save_definitions(transaction, snapshot, resettled)
    return bool(changed_ids or gone or removed)


def next_removal_check(snapshot: AgentSnapshot) -> list[float]:
    """When each entry that has just vanished can be taken for removed."""
    return [(progress.removed_at or 0) + SAVING_TIME for progress in snapshot.progress.values() if progress.may_return]


def _is_rewritten(row: WrittenEntry, progress: EntryProgress | None) -> bool:
    return progress is None or progress.digest != row.digest or progress.removed_at is not None


def _has_other_settings(row: WrittenEntry, progress: EntryProgress, by_runtime: bool) -> bool:
    """The whole agent was paused or resumed, or has another zone."""
    if row.entry is None or not progress.trigger_fingerprint:
        return False
    return progress.was_disabled == row.entry.enabled or (
        by_runtime and progress.trigger_fingerprint != row.entry.trigger.fingerprint
    )


def _is_removal_confirmed(progress: EntryProgress, now: float) -> bool:
    return abs(now - (progress.removed_at or 0)) >= SAVING_TIME


def _log(transaction: Transaction, snapshot: AgentSnapshot, rewritten: list[WrittenEntry], gone: list[str]) -> None:
    if len(rewritten) + len(gone) > _EDITS_ITEMISED:
        transaction.log_event(
            "edited by hand", "", OWNER, f"{len(rewritten):,} entries added or changed, {len(gone):,} removed"
        )
        return
    for row in rewritten:
        progress = snapshot.progress.get(row.id)
        how = "changed" if progress and progress.digest and not progress.removed_at else "added"
        transaction.log_event("edited by hand", row.id, OWNER, f"{how}: {summary_of(row)}")
    for entry_id in gone:
        transaction.log_event("edited by hand", entry_id, OWNER, "removed")


def _record_edit(transaction: Transaction, row: WrittenEntry, definition: Definition | None, edited_at: float) -> None:
    before = _timeline_before(transaction, row.id, definition)
    progress = transaction.progress(row.id)
    progress.owner_edited |= progress.digest not in ("", row.digest)
    progress.digest, progress.removed_at, progress.may_return = row.digest, None, False
    if before is None or row.entry is None:
        return
    if not before.is_armed and (row.entry.enabled or row.entry.trigger != before.entry.trigger):
        _record_end_of_pause(transaction, before, edited_at)
    after = transaction.timeline(row.entry, changed_at=edited_at)
    if after.is_armed and not before.is_armed and _may_be_half_saved(row, before):
        after.progress.void_until = max(after.progress.void_until, int(edited_at) + SAVING_TIME)
    account_for_change(transaction, before, after, reason_for_skipping(row.entry), edited_at)


def _record_end_of_pause(transaction: Transaction, before: Timeline, edited_at: float) -> None:
    """A paused entry may have run out of slots before this edit, while nothing was watching."""
    if before.next(edited_at) is None:
        end_if_exhausted(transaction, Timeline(before.entry, transaction.progress(before.entry.id)))


def _may_be_half_saved(row: WrittenEntry, before: Timeline) -> bool:
    """Whether the entry could have been woken by a file that lacks its end, and not by something written there."""
    assert row.entry
    if before.progress.ended:
        has_lost_its_bounds = before.entry.bounds != row.entry.bounds and not row.entry.is_bounded
        return has_lost_its_bounds or row.entry.since is None
    return "enabled" not in row.names


def _record_removal(transaction: Transaction, entry_id: str) -> None:
    before = _timeline_before(transaction, entry_id, transaction.queries.definitions([entry_id]).get(entry_id))
    progress = transaction.progress(entry_id)
    progress.may_return = False
    if before is None or progress.removed_at is None:
        return
    if before.is_one_off and before.state(progress.removed_at).is_live and not before.passed(progress.removed_at):
        heading = f"{entry_label(before.entry)} is no longer in the profile, so it will not fire."
        notify_ended(transaction, before.entry, heading, f"mur-sched schedule restore {transaction.agent} {entry_id}")
    account_for_change(transaction, before, None, reason_for_skipping(None), progress.removed_at)


def _timeline_before(transaction: Transaction, entry_id: str, definition: Definition | None) -> Timeline | None:
    """The entry's slots as they were before the edit, on a copy of its facts."""
    if definition is None:
        return None
    settings = replace(transaction.profile.settings, zone=definition.zone, enabled=True)
    values, problems = read_fields(to_raw(definition.fields), definition.zone)
    try:
        entry = None if problems else build_entry(entry_id, values, settings)
    except FieldsError:
        return None
    if entry is None:
        return None
    progress = transaction.progress(entry_id)
    if not progress.trigger_fingerprint:  # no runtime has seen it
        return Timeline.of(
            replace(entry, enabled=entry.enabled and transaction.profile.settings.enabled), progress, transaction.now
        )
    return Timeline(replace(entry, enabled=not progress.was_disabled), replace(progress))


def _save_definitions(transaction: Transaction, snapshot: AgentSnapshot, also: list[WrittenEntry]) -> None:
    """An invalid entry keeps its last valid definition."""
    versions = transaction.queries.definition_versions()
    outdated = [row for row in snapshot.written_entries.values() if versions.get(row.id) != row.digest]
    for row in (*outdated, *also):
        if row.entry:
            save_definition(transaction, row, row.entry.zone)
