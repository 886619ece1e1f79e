"""What the owner has changed in the profile by hand, found by comparing it with each entry's stored definition."""

from msgspec.structs import replace

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.commands import Command
from mur_sched.errors import FieldsError
from mur_sched.model.consent import OWNER
from mur_sched.model.describe import entry_headline, entry_label
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.field_types import to_raw
from mur_sched.model.field_values import read_fields, to_profile
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import EntryProgress, has_other_adjustments
from mur_sched.model.records import Definition
from mur_sched.model.timeline import Timeline, make_timeline
from mur_sched.runs.endings import account_for_change, end_if_exhausted, notify_ended
from mur_sched.runs.transaction import Transaction

# What is missing from the profile may be missing only because the file is half saved. This is how long that may last.
SAVING_TIME = 5
_EDITS_ITEMISED = 20


def summary_of(written: WrittenEntry, now: float) -> str:
    return entry_headline(written.entry, now) if written.entry else "an invalid entry"


def save_definition(transaction: Transaction, written: WrittenEntry, zone: str) -> None:
    transaction.queries.save_definition(written.id, written.digest, Definition(to_profile(written.values, zone), zone))


def reason_for_skipping(after: Entry | None) -> str:
    verb = "removed" if after is None else "changed" if after.enabled and not after.paused_until else "paused"
    return f"It was {verb} before a runtime reached it."


def record_hand_edits(transaction: Transaction, snapshot: AgentSnapshot, *, by_runtime: bool) -> bool:
    """Bring each entry's progress in step with the profile, and say whether that was needed.

    Only the runtime takes a change of zone for an edit, since each command's shell can have a zone of its own.
    """
    edited_at = min(snapshot.folder.profile_changed_ns() / 1e9, transaction.now)
    rewritten = []
    affected_by_settings = []
    for written in snapshot.written_entries.values():
        if _is_rewritten(written, snapshot.progress.get(written.id)):
            rewritten.append(written)
        elif _has_other_settings(written, snapshot.progress[written.id], by_runtime):
            affected_by_settings.append(written)
    absent = {key: progress for key, progress in snapshot.progress.items() if key not in snapshot.written_entries}
    just_gone = [key for key, progress in absent.items() if progress.digest and not progress.removed_at]
    gone_before = [key for key, progress in absent.items() if progress.may_return]

    changed_ids = [written.id for written in (*rewritten, *affected_by_settings)]
    transaction.load_progress([*changed_ids, *just_gone])
    _log(transaction, snapshot, rewritten, just_gone)
    definitions = transaction.queries.definitions(changed_ids) if changed_ids else {}
    for written in rewritten:
        _record_edit(transaction, written, definitions.get(written.id), edited_at)
    for written in affected_by_settings:
        # If the agent was neither paused nor resumed, the zone has changed. The profile's date does not say when.
        is_rezoned = snapshot.progress[written.id].was_disabled != snapshot.settings.enabled
        _record_edit(transaction, written, definitions.get(written.id), transaction.now if is_rezoned else edited_at)

    for entry_id in just_gone:
        progress = transaction.progress(entry_id)
        progress.removed_at = edited_at
        progress.may_return = True
    gone = {*just_gone, *gone_before}
    removed = [key for key in gone if _is_removal_confirmed(transaction.progress(key), transaction.now)]
    for entry_id in removed:
        _record_removal(transaction, entry_id)
    _save_definitions(transaction, snapshot, affected_by_settings)
    return bool(changed_ids or just_gone or removed)


def next_removal_check(snapshot: AgentSnapshot) -> list[float]:
    """When each entry that has just vanished can be taken for removed."""
    return [(progress.removed_at or 0) + SAVING_TIME for progress in snapshot.progress.values() if progress.may_return]


def _is_rewritten(written: WrittenEntry, progress: EntryProgress | None) -> bool:
    return progress is None or progress.digest != written.digest or progress.removed_at is not None


def _has_other_settings(written: WrittenEntry, progress: EntryProgress, by_runtime: bool) -> bool:
    """The whole agent was paused or resumed, or has another zone or other holidays."""
    if written.entry is None or not progress.trigger_fingerprint:
        return False
    is_paused_or_resumed = progress.was_disabled == written.entry.enabled
    is_rezoned = progress.trigger_fingerprint != written.entry.trigger.fingerprint
    return is_paused_or_resumed or (by_runtime and (is_rezoned or has_other_adjustments(written.entry, progress)))


def _is_removal_confirmed(progress: EntryProgress, now: float) -> bool:
    return abs(now - (progress.removed_at or 0)) >= SAVING_TIME


def _log(transaction: Transaction, snapshot: AgentSnapshot, rewritten: list[WrittenEntry], gone: list[str]) -> None:
    if len(rewritten) + len(gone) > _EDITS_ITEMISED:
        transaction.log_event(
            "edited by hand", "", OWNER, f"{len(rewritten):,} entries added or changed, {len(gone):,} removed"
        )
        return
    for written in rewritten:
        progress = snapshot.progress.get(written.id)
        how = "changed" if progress and progress.digest and not progress.removed_at else "added"
        transaction.log_event("edited by hand", written.id, OWNER, f"{how}: {summary_of(written, transaction.now)}")
    for entry_id in gone:
        transaction.log_event("edited by hand", entry_id, OWNER, "removed")


def _record_edit(
    transaction: Transaction, written: WrittenEntry, definition: Definition | None, edited_at: float
) -> None:
    before = _timeline_before(transaction, written.id, definition)
    progress = transaction.progress(written.id)
    progress.owner_edited |= progress.digest not in ("", written.digest)
    progress.digest = written.digest
    progress.removed_at = None
    progress.may_return = False
    if before is None or written.entry is None:
        return
    has_other_timed_pause = before.entry.paused_until not in (None, written.entry.paused_until)
    is_woken = not before.is_armed and (written.entry.enabled or written.entry.trigger != before.entry.trigger)
    if has_other_timed_pause or is_woken:
        _record_end_of_pause(transaction, before, edited_at)
    after = transaction.timeline(written.entry, changed_at=edited_at)
    if after.is_armed and not before.is_armed and _may_be_half_saved(written, before):
        after.progress.void_until = max(after.progress.void_until, int(edited_at) + SAVING_TIME)
    account_for_change(transaction, before, after, reason_for_skipping(written.entry), edited_at)


def _record_end_of_pause(transaction: Transaction, before: Timeline, edited_at: float) -> None:
    """A paused entry may have run out of slots before this edit, while nothing was watching."""
    if before.next(edited_at) is None:
        end_if_exhausted(transaction, make_timeline(before.entry, transaction.progress(before.entry.id)))


def _may_be_half_saved(written: WrittenEntry, before: Timeline) -> bool:
    """Whether the entry may be active again only because the file is truncated, and not by something written there."""
    assert written.entry
    if before.progress.ended:
        has_lost_its_bounds = before.entry.bounds != written.entry.bounds and not written.entry.is_bounded
        return has_lost_its_bounds or written.entry.since is None
    return "enabled" not in written.values


def _record_removal(transaction: Transaction, entry_id: str) -> None:
    before = _timeline_before(transaction, entry_id, transaction.queries.definitions([entry_id]).get(entry_id))
    progress = transaction.progress(entry_id)
    progress.may_return = False
    if before is None or progress.removed_at is None:
        return
    if before.is_one_off and before.state(progress.removed_at).is_live and not before.passed(progress.removed_at):
        heading = f"{entry_label(before.entry)} is no longer in the profile, so it will not fire."
        notify_ended(transaction, before.entry, heading, Command.RESTORE.step(transaction.agent, entry_id))
    account_for_change(transaction, before, None, reason_for_skipping(None), progress.removed_at)


def _timeline_before(transaction: Transaction, entry_id: str, definition: Definition | None) -> Timeline | None:
    """The entry's slots as they were before the edit, on a copy of its progress."""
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
    as_it_was = replace(entry, enabled=not progress.was_disabled, paused_until=progress.was_paused_until)
    return make_timeline(as_it_was, replace(progress))


def _save_definitions(transaction: Transaction, snapshot: AgentSnapshot, also: list[WrittenEntry]) -> None:
    """An invalid entry keeps its last valid definition."""
    versions = transaction.queries.definition_versions()
    outdated = [written for written in snapshot.written_entries.values() if versions.get(written.id) != written.digest]
    for written in (*outdated, *also):
        if written.entry:
            save_definition(transaction, written, written.entry.zone)
