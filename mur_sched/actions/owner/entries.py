"""Adding, changing and removing entries."""

import os
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import asdict

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.actions.owner.removed_entries import RestorableEntry, restorable_views, restore
from mur_sched.actions.reader import Reference, entry_detail
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import summary_of
from mur_sched.actions.views import AdjustedEntry, EntryDetail, EntryView
from mur_sched.errors import FieldsError, SchedError, reading_field
from mur_sched.files import discard
from mur_sched.model import review
from mur_sched.model.consent import OWNER
from mur_sched.model.describe import entry_headline
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.entry_input import (
    changed_fields,
    cloned,
    field_names,
    phrase_in,
    require_future,
    require_no_mask,
    resolve_shorthands,
    start_after_change,
    timeline_from_now,
    unset_fields,
    with_id,
    with_kind_and_zone,
)
from mur_sched.model.field_types import Raw, Values, to_raw
from mur_sched.model.fields import SERIES, TIMED
from mur_sched.model.instants import parse_instant
from mur_sched.model.occurrences import Occurrences, is_only_a_time_of_day
from mur_sched.model.profile import Section, WrittenEntry
from mur_sched.model.progress import EntryProgress
from mur_sched.model.text import one_line, quoted
from mur_sched.model.times import local, start_of_day

if TYPE_CHECKING:
    from mur_sched.actions.owner.profile_edit import ProfileEdit

_RETIMING = (*SERIES, "after_secs")


class EntryActions(OwnerBase):
    def add(self, request: Raw) -> EntryDetail:
        """Grant an entry outright. `request` has its fields, and `in`, `for`, `once`, `clone_from`."""
        fields = {name: value for name, value in request.items() if value is not None}
        entry_id = str(fields.pop("id", os.urandom(6).hex()))
        original = fields.pop("clone_from", None)
        with self.editing_profile() as edit:
            values, entry = checked_addition(edit.snapshot, entry_id, fields, original)
            edit.append(values)
            progress = edit.transaction.progress(entry_id)
            progress.start_afresh(values["since"])
            progress.asked_in = None
            edit.transaction.log_event("added", entry_id, OWNER, entry_headline(entry, edit.now))
        return self._saved(entry_id, phrase_in(fields))

    def update(
        self, reference: Reference, request: Raw, *, unset: Collection[str] = (), reset: bool = False
    ) -> EntryDetail:
        """Change only what is given. The entry keeps its id and history. `reset` clears its memory between runs."""
        if not (unset or reset or any(value is not None for value in request.values())):
            raise SchedError("Nothing to change.", "Give a field, `unset` or `reset`.")
        with self.editing_profile() as edit:
            written = edit.snapshot.profile.find(reference)
            values = _apply_update(edit, written, request, field_names(unset))
            differences = review.differences(written.values, values, edit.snapshot.settings.zone)
            progress = edit.transaction.progress(written.id)
            progress.owner_edited = True
            if reset:
                progress.clear_memory()
                differences.append("state reset")
                edit.transaction.on_commit.append(partial(discard, self.folder.script_state_path / written.id))
            edit.transaction.log_event("updated", written.id, OWNER, "; ".join(differences)[:500])
        return self._saved(written.id, phrase_in(request))

    def skip(self, reference: Reference, when: object = None, *, undo: bool = False) -> AdjustedEntry:
        """Skip the next occurrence, or those of a time, a date or a range. `undo` takes a skip back."""
        typed = to_raw(when)
        return self._adjust(reference, lambda each: each.undo_skip(typed) if undo else each.skip(typed))

    def move(self, reference: Reference, to: object, *, source: object = None) -> AdjustedEntry:
        """Move one occurrence, by default the next. The series stays."""
        return self._adjust(reference, lambda each: each.move(to_raw(to), to_raw(source)))

    def _adjust(self, reference: Reference, change: Callable[[Occurrences], Values]) -> AdjustedEntry:
        with self.editing_profile() as edit:
            snapshot, now = edit.snapshot, edit.now
            written = snapshot.profile.find(reference)
            occurrences = snapshot.occurrences(written)
            values = change(occurrences)
            sentence = occurrences.describe(values)
            if values.get("at") != written.values.get("at"):
                values["since"] = int(now)
            edit.rewrite(written, values)
            edit.transaction.progress(written.id).owner_edited = True
            edit.transaction.log_event("updated", written.id, OWNER, sentence)
        return AdjustedEntry(**asdict(self._saved(written.id, is_new=False)), adjustment=snapshot.mask.known(sentence))

    def remove(self, reference: Reference, section: Section = "schedule") -> EntryView:
        with self.editing_profile() as edit:
            written = edit.snapshot.profile.find(reference, section)
            view = edit.snapshot.entry_view(written)
            edit.remove(written)
            edit.transaction.log_event("removed", written.id, OWNER, summary_of(written, edit.now))
        return view

    def restorable(self) -> list[RestorableEntry]:
        """What `restore` can bring back, the last to be removed first."""
        with self.snapshot() as snapshot:
            return restorable_views(snapshot)

    def restore(self, reference: str) -> EntryDetail:
        """Bring back a removed entry, by its id or name, with its history. Nothing is caught up."""
        with self.editing_profile() as edit:
            entry_id = restore(edit, reference)
        return self._saved(entry_id)

    def prune(self) -> list[EntryView]:
        """Remove the entries that are done, expired or cancelled. Their history stays."""
        with self.editing_profile() as edit:
            snapshot = edit.snapshot
            busy = edit.transaction.queries.busy_entries()
            ended = [
                written
                for written in snapshot.profile.written_entries
                if snapshot.state(written).has_ended and written.id not in busy
            ]
            views = [snapshot.entry_view(written) for written in ended]
            for written in ended:
                edit.remove(written)
                edit.transaction.log_event("pruned", written.id, OWNER, summary_of(written, edit.now))
        return views

    def _saved(self, entry_id: str, phrase: str = "", *, is_new: bool = True) -> EntryDetail:
        """With the warnings of a review, if there is anything new to review."""
        with self.plain_snapshot() as snapshot:
            written = snapshot.written_entries[entry_id]
            view = entry_detail(snapshot, written)
            if written.entry and is_new:
                timeline = timeline_from_now(written.entry, snapshot.now)
                warnings = [
                    *view.warnings,
                    *review.warnings(timeline, written.values, snapshot.settings, snapshot.now, phrase),
                    *snapshot.references.warnings(written.values),
                ]
                view.warnings = list(dict.fromkeys(warnings))
        return snapshot.mask.fields(view)


class CheckedUpdate(Struct, frozen=True):
    """A change to an entry that has passed every check, and is not written yet."""

    values: Values
    entry: Entry
    restarts: bool  # it had ended, and is given a new time
    voids_passed_slots: bool

    def move_progress(self, progress: EntryProgress, now: float) -> None:
        if self.restarts:
            progress.start_afresh(int(now))
        elif self.voids_passed_slots:
            progress.void_until = int(now)


def checked_addition(
    snapshot: AgentSnapshot, entry_id: str, fields: Raw, original: Reference | None = None
) -> tuple[Values, Entry]:
    """What adding would write. A preview asks this too. `original` is the entry that it is a copy of."""
    now = snapshot.now
    base = None if original is None else cloned(snapshot.profile.find(original).values)
    given = resolve_shorthands(fields, snapshot.settings, now, base=base)
    given = with_kind_and_zone(given, snapshot.settings)
    values = with_id(given, entry_id) | {"since": int(now)}
    if entry_id in snapshot.written_entries:
        raise FieldsError({"id": f"An entry has the id `{entry_id}` already."})
    entry = checked_entry(snapshot, values, given | {"id": entry_id})
    require_future(timeline_from_now(entry, now), now)
    return values, entry


def _apply_update(edit: "ProfileEdit", written: WrittenEntry, request: Raw, dropped: set[str]) -> Values:
    """Check and write the entry's new values, move its progress to suit them, and return them."""
    edit.item(written)  # refuses an entry that is no mapping
    update = checked_update(edit.snapshot, written, request, dropped)
    edit.rewrite(written, update.values, drop=dropped)
    update.move_progress(edit.transaction.progress(written.id), edit.now)
    return update.values


def checked_update(snapshot: AgentSnapshot, written: WrittenEntry, request: Raw, dropped: set[str]) -> CheckedUpdate:
    """What updating would write. A preview asks this too."""
    now = snapshot.now
    require_no_mask(request, written.values, snapshot.mask)
    kept = unset_fields(written.values, dropped, known=written.unread_keys)
    values = resolve_shorthands(request, snapshot.settings, now, base=kept)
    require_day_for_one_off(written.values, written.entry, request, now)
    require_day_if_it_would_change(written.values, written.entry, request, now)
    changed = changed_fields(written.values, values)

    has_ended = snapshot.state(written).has_ended
    is_retimed = any(values.get(name) != written.values.get(name) for name in _RETIMING)
    is_given_a_time = any(request.get(name) for name in (*TIMED, "in", "also"))
    restarts = has_ended and (is_retimed or is_given_a_time)
    values = with_id(values, written.id)
    if is_retimed or restarts:
        since = None if restarts else _present_start(snapshot, written)
        values["since"] = start_after_change(written.values, values, since, snapshot.settings, now)

    _require_whole(written, values, unread={*written.unread_keys} - dropped)
    entry = checked_entry(snapshot, values, changed)
    if is_retimed or restarts or changed.keys() & {"not_after", "skip"}:
        require_future(timeline_from_now(entry, now), now)
    gets_more_runs = has_ended and ("max_runs" in changed or "max_runs" in dropped)
    return CheckedUpdate(values, entry, restarts, gets_more_runs or _moves_slots(written.entry, entry))


def require_day_for_one_off(values: Values, entry: Entry | None, request: Raw, now: float) -> None:
    """Given to an entry that repeats, a time of day alone may as well mean each firing as only one more."""
    typed = request.get("at")
    repeats = any(name in values for name in TIMED if name != "at")
    if not (repeats and entry and isinstance(typed, str) and typed):
        return
    with reading_field("at"):
        is_ambiguous = is_only_a_time_of_day(typed, local(now, entry.zone))
    if is_ambiguous:
        phrase = _with_time_of_day(entry.trigger.describe(entry.zone, now, values.get("since") or int(now)), typed)
        problem = (
            f"This entry repeats. To change its time, give `every` the whole phrase, such as `{phrase}`. "
            f"To make it fire only once, name the day too, such as `tomorrow {typed}`."
        )
        raise FieldsError({"at": one_line(problem)})


def require_day_if_it_would_change(values: Values, entry: Entry | None, request: Raw, now: float) -> None:
    """Given to a one-off on a later day, a time of day alone may mean that day, or the next time that it comes."""
    typed = request.get("at")
    if not ("at" in values and entry and isinstance(typed, str) and typed):
        return
    zone = entry.zone
    with reading_field("at"):
        if not is_only_a_time_of_day(typed, local(now, zone)):
            return
        soonest = parse_instant(typed, zone, now=now)
        on_its_day = parse_instant(typed, zone, now=start_of_day(local(values["at"], zone).date(), zone) - 1)
    if on_its_day > soonest:
        readings = " or ".join(f"`{local(each, zone):%Y-%m-%d %H:%M}`" for each in (on_its_day, soonest))
        raise FieldsError({"at": f"{quoted(typed)} could keep its day or change it. Name the day too: {readings}."})


def _with_time_of_day(phrase: str, typed: str) -> str:
    """The same days at the typed time. A phrase that does not have exactly one time of day stays as it is."""
    parts = re.fullmatch(r"([^:]+ at )\d\d:\d\d([^:]*)", phrase)
    return parts[1] + re.sub(r"(?i)^at\s+", "", typed.strip()) + parts[2] if parts else phrase


def _present_start(snapshot: AgentSnapshot, written: WrittenEntry) -> int | None:
    timeline = snapshot.timeline(written)
    return timeline.progress.since if timeline else written.values.get("since")


def _moves_slots(old: Entry | None, new: Entry) -> bool:
    return old is None or old.trigger.fingerprint != new.trigger.fingerprint


def checked_entry(snapshot: AgentSnapshot, values: Values, changed: Values) -> Entry:
    """The entry, once what is new in it is known to exist."""
    entry = build_entry(values["id"], values, snapshot.settings)
    problems = snapshot.references.problems(changed, entry.id)
    problems |= review.refused_among(changed, values)
    if "name" in changed and any(
        written.values.get("name") == entry.name for written in snapshot.profile.written_entries
    ):
        problems["name"] = f"An entry is already named {quoted(entry.name)}."
    if problems:
        raise FieldsError(problems)
    return entry


def _require_whole(written: WrittenEntry, values: Values, *, unread: set[str]) -> None:
    """An update must leave no unreadable field behind, and the entry in its own list."""
    left = unread - values.keys() - {"not_after"}
    problems = {name: problem for name, problem in written.problems_by_field.items() if name in left}
    if problems:
        raise FieldsError({name: f"{problem} Give that field too, or unset it." for name, problem in problems.items()})
    if ("after_secs" in values) != (written.section == "idle_triggers"):
        raise SchedError("An idle trigger and a timed entry cannot become each other.", "Add a new one.")
