"""What the owner has changed in the profile by hand, found by comparing it with each entry's stored definition."""

from msgspec.structs import replace

from mur_sched.actions.desk import Desk
from mur_sched.model.consent import OWNER
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.errors import FieldsError
from mur_sched.model.facts import Facts
from mur_sched.model.fields import read_fields, stored
from mur_sched.model.profile import Row
from mur_sched.model.records import Definition
from mur_sched.model.timeline import Timeline
from mur_sched.model.values import as_read
from mur_sched.model.wording import headline, title
from mur_sched.runs.books import Books
from mur_sched.runs.endings import account_for_change, note_end, tell_ended_by

# What is missing from the profile may be missing only because the file is half saved. This is how long that may last.
SAVING_TIME = 5
_EDITS_ITEMISED = 20


def summary_of(row: Row) -> str:
    return headline(row.entry) if row.entry else "an invalid entry"


def save_definition(books: Books, row: Row, zone: str) -> None:
    books.ledger.save_definition(row.id, row.digest, Definition(stored(row.values, zone), zone))


def why_given_up(after: Entry | None) -> str:
    verb = "removed" if after is None else "changed" if after.enabled else "paused"
    return f"It was {verb} before a runtime reached it."


def note_hand_edits(books: Books, desk: Desk, *, by_runtime: bool) -> bool:
    """Bring the facts in step with the profile, and say whether that was needed.

    Only the runtime takes a change of zone for an edit, since each command's shell can have a zone of its own.
    """
    edited_at = min(desk.folder.profile_changed_ns() / 1e9, books.now)
    rewritten = [row for row in desk.rows.values() if _is_rewritten(row, desk.facts.get(row.id))]
    rewritten_ids = {row.id for row in rewritten}
    resettled = [
        row
        for row in desk.rows.values()
        if row.id not in rewritten_ids and _has_other_settings(row, desk.facts[row.id], by_runtime)
    ]
    gone = [key for key, facts in desk.facts.items() if facts.digest and not facts.removed_at and key not in desk.rows]
    changed_ids = [row.id for row in (*rewritten, *resettled)]
    books.load([*changed_ids, *gone])

    _log(books, desk, rewritten, gone)
    definitions = books.ledger.definitions(changed_ids) if changed_ids else {}
    for row in (*rewritten, *resettled):
        # The profile's date says nothing of when the machine got another zone.
        is_rezoned = row.id not in rewritten_ids and desk.facts[row.id].was_disabled != desk.settings.enabled
        _note_edit(books, row, definitions.get(row.id), books.now if is_rezoned else edited_at)
    for entry_id in gone:
        facts = books.facts(entry_id)
        facts.removed_at, facts.may_return = edited_at, True

    vanished = [key for key, facts in desk.facts.items() if facts.may_return and key not in desk.rows]
    removed = [key for key in {*gone, *vanished} if _has_stayed_away(books.facts(key), books.now)]
    for entry_id in removed:
        _note_removal(books, entry_id)
    _save_definitions(books, desk, resettled)
    return bool(changed_ids or gone or removed)


def next_removal_check(desk: Desk) -> list[float]:
    """When each entry that has just vanished can be taken for removed."""
    return [(facts.removed_at or 0) + SAVING_TIME for facts in desk.facts.values() if facts.may_return]


def _is_rewritten(row: Row, facts: Facts | None) -> bool:
    return facts is None or facts.digest != row.digest or facts.removed_at is not None


def _has_other_settings(row: Row, facts: Facts, by_runtime: bool) -> bool:
    """The whole agent was paused or resumed, or has another zone."""
    if row.entry is None or not facts.timing:
        return False
    return facts.was_disabled == row.entry.enabled or (by_runtime and facts.timing != row.entry.trigger.fingerprint)


def _has_stayed_away(facts: Facts, now: float) -> bool:
    return abs(now - (facts.removed_at or 0)) >= SAVING_TIME


def _log(books: Books, desk: Desk, rewritten: list[Row], gone: list[str]) -> None:
    if len(rewritten) + len(gone) > _EDITS_ITEMISED:
        books.decide("edited by hand", "", OWNER, f"{len(rewritten):,} entries added or changed, {len(gone):,} removed")
        return
    for row in rewritten:
        facts = desk.facts.get(row.id)
        how = "changed" if facts and facts.digest and not facts.removed_at else "added"
        books.decide("edited by hand", row.id, OWNER, f"{how}: {summary_of(row)}")
    for entry_id in gone:
        books.decide("edited by hand", entry_id, OWNER, "removed")


def _note_edit(books: Books, row: Row, definition: Definition | None, edited_at: float) -> None:
    before = _timeline_before(books, row.id, definition)
    facts = books.facts(row.id)
    facts.owner_edited |= facts.digest not in ("", row.digest)
    facts.digest, facts.removed_at, facts.may_return = row.digest, None, False
    if before is None or row.entry is None:
        return
    if not before.is_armed and (row.entry.enabled or row.entry.trigger != before.entry.trigger):
        _note_end_of_pause(books, before, edited_at)
    after = books.timeline(row.entry, changed_at=edited_at)
    if after.is_armed and not before.is_armed and _may_be_cut_short(row, before):
        after.facts.floor = max(after.facts.floor, int(edited_at) + SAVING_TIME)
    account_for_change(books, before, after, why_given_up(row.entry), edited_at)


def _note_end_of_pause(books: Books, before: Timeline, edited_at: float) -> None:
    """A paused entry may have run out of slots before this edit, while nothing was watching."""
    if before.next(edited_at) is None:
        note_end(books, Timeline(before.entry, books.facts(before.entry.id)))


def _may_be_cut_short(row: Row, before: Timeline) -> bool:
    """Whether the entry could have been woken by a file that lacks its end, and not by something written there."""
    assert row.entry
    if before.facts.ended:
        has_lost_its_bounds = before.entry.bounds != row.entry.bounds and not row.entry.is_bounded
        return has_lost_its_bounds or row.entry.since is None
    return "enabled" not in row.names


def _note_removal(books: Books, entry_id: str) -> None:
    before = _timeline_before(books, entry_id, books.ledger.definitions([entry_id]).get(entry_id))
    facts = books.facts(entry_id)
    facts.may_return = False
    if before is None or facts.removed_at is None:
        return
    if before.is_one_off and before.state(facts.removed_at).is_live and not before.passed(facts.removed_at):
        heading = f"{title(before.entry)} is no longer in the profile, so it will not fire."
        tell_ended_by(books, before.entry, heading, f"mur-sched schedule restore {books.agent} {entry_id}")
    account_for_change(books, before, None, why_given_up(None), facts.removed_at)


def _timeline_before(books: Books, entry_id: str, definition: Definition | None) -> Timeline | None:
    """The entry's slots as they were before the edit, on a copy of its facts."""
    if definition is None:
        return None
    settings = replace(books.profile.settings, zone=definition.zone, enabled=True)
    values, problems = read_fields(as_read(definition.fields), definition.zone)
    try:
        entry = None if problems else build_entry(entry_id, values, settings)
    except FieldsError:
        return None
    if entry is None:
        return None
    facts = books.facts(entry_id)
    if not facts.timing:  # no runtime has seen it
        return Timeline.of(replace(entry, enabled=entry.enabled and books.profile.settings.enabled), facts, books.now)
    return Timeline(replace(entry, enabled=not facts.was_disabled), replace(facts))


def _save_definitions(books: Books, desk: Desk, also: list[Row]) -> None:
    """An invalid entry keeps its last valid definition."""
    versions = books.ledger.definition_versions()
    outdated = [row for row in desk.rows.values() if versions.get(row.id) != row.digest]
    for row in (*outdated, *also):
        if row.entry:
            save_definition(books, row, row.entry.zone)
