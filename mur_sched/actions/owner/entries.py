"""Adding, changing, pausing and removing entries."""

import os
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, Literal

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.actions.owner.removed_entries import restore
from mur_sched.actions.reader import Reference, entry_detail
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import summary_of
from mur_sched.actions.views import EntryDetail, EntryView
from mur_sched.commands import Command, Remedy
from mur_sched.errors import FieldsError, SchedError, itemised
from mur_sched.files import discard
from mur_sched.model import review
from mur_sched.model.consent import OWNER
from mur_sched.model.describe import entry_headline
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.entry_input import (
    changed_fields,
    cloned,
    field_names,
    require_future,
    require_no_mask,
    resolve_shorthands,
    start_after_change,
    timeline_from_now,
    unset_fields,
    with_id,
    with_kind_and_zone,
)
from mur_sched.model.field_types import Raw, Values
from mur_sched.model.fields import TIMED
from mur_sched.model.profile import Section, WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.text import quoted

if TYPE_CHECKING:
    from mur_sched.actions.owner.profile_edit import ProfileEdit

_RETIMING = (*TIMED, "after_secs", "tz")


class EntryActions(OwnerBase):
    def add(self, request: Raw) -> EntryDetail:
        """Grant an entry outright. `request` has its fields, and `in`, `for`, `once`, `clone_from`."""
        fields = {name: value for name, value in request.items() if value is not None}
        entry_id = str(fields.pop("id", os.urandom(6).hex()))
        original = fields.pop("clone_from", None)
        with self.editing_profile() as edit:
            snapshot, now = edit.snapshot, edit.now
            base = None if original is None else cloned(snapshot.profile.find(original).values)
            given = resolve_shorthands(fields, snapshot.settings, now, base=base)
            given = with_kind_and_zone(given, snapshot.settings)
            values = with_id(given, entry_id) | {"since": int(now)}
            if entry_id in snapshot.written_entries:
                raise FieldsError({"id": f"An entry has the id `{entry_id}` already."})
            entry = _checked(snapshot, values, given | {"id": entry_id})
            require_future(timeline_from_now(entry, now), now)

            edit.append(values)
            progress = edit.transaction.progress(entry_id)
            progress.start_afresh(values["since"])
            progress.asked_in = None
            edit.transaction.log_event("added", entry_id, OWNER, entry_headline(entry))
        return self._saved(entry_id)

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
        return self._saved(written.id)

    def remove(self, reference: Reference, section: Section = "schedule") -> EntryView:
        with self.editing_profile() as edit:
            written = edit.snapshot.profile.find(reference, section)
            view = edit.snapshot.entry_view(written)
            edit.remove(written)
            edit.transaction.log_event("removed", written.id, OWNER, summary_of(written))
        return view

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
                edit.transaction.log_event("pruned", written.id, OWNER, summary_of(written))
        return views

    def pause(self, reference: Reference | None = None) -> list[EntryView]:
        """Pause an entry, or the whole agent. The slots in a pause are not missed: there are none."""
        with self.editing_profile() as edit:
            written = None if reference is None else _require_pausable(edit.snapshot, reference, "paused")
            if written:
                edit.rewrite(written, written.values | {"enabled": False})
                edit.transaction.progress(written.id).owner_edited = True
            else:
                edit.file.mapping("scheduler")["enabled"] = False
            _log_pause_or_resume(edit, "paused", written)
        return self._views(written)

    def resume(self, reference: Reference | None = None) -> list[EntryView]:
        """Resume a paused, suspended or cancelled entry, or the whole agent. Nothing is caught up.

        This also ends the wait after a lost database, and the silence after a clock that was set back.
        """
        with self.editing_profile() as edit:
            snapshot = edit.snapshot
            written = None if reference is None else _require_pausable(snapshot, reference, "resumed")
            if written is None:
                _resume_agent(edit)
            elif not snapshot.settings.enabled:
                raise SchedError(
                    f"All of {self.name} is paused.", Remedy("Run {} first.", Command.RESUME.step(self.name))
                )
            elif snapshot.state(written) != State.ACTIVE:
                edit.rewrite(written, unset_fields(written.values, {"enabled"}))
                edit.transaction.progress(written.id).resume(edit.now)
            else:
                _end_silence(edit, written)
            _log_pause_or_resume(edit, "resumed", written)
        return self._views(written)

    def _views(self, only: WrittenEntry | None) -> list[EntryView]:
        with self.plain_snapshot() as snapshot:
            return [
                snapshot.entry_view(written)
                for written in snapshot.profile.written_entries
                if only is None or written.id == only.id
            ]

    def _saved(self, entry_id: str) -> EntryDetail:
        with self.plain_snapshot() as snapshot:
            written = snapshot.written_entries[entry_id]
            view = entry_detail(snapshot, written)
            if written.entry:
                timeline = timeline_from_now(written.entry, snapshot.now)
                warnings = [
                    *view.warnings,
                    *review.warnings(timeline, snapshot.settings, snapshot.now),
                    *snapshot.references.absent_paths(written.values),
                    *snapshot.references.tokens_sent(written.values),
                    *snapshot.references.wide_workdir(written.values),
                ]
                view.warnings = list(dict.fromkeys(warnings))
        return snapshot.mask.fields(view)


def _apply_update(edit: "ProfileEdit", written: WrittenEntry, request: Raw, dropped: set[str]) -> Values:
    """Check and write the entry's new values, move its progress to suit them, and return them."""
    snapshot, now = edit.snapshot, edit.now
    item = edit.item(written)
    require_no_mask(request, written.values, snapshot.mask)
    kept = unset_fields(written.values, dropped, known=item)
    values = resolve_shorthands(request, snapshot.settings, now, base=kept)
    changed = changed_fields(written.values, values)

    has_ended = snapshot.state(written).has_ended
    is_retimed = any(values.get(name) != written.values.get(name) for name in _RETIMING)
    is_given_a_time = any(request.get(name) for name in (*TIMED, "in"))
    restarts = has_ended and (is_retimed or is_given_a_time)
    values = with_id(values, written.id)
    if is_retimed or restarts:
        since = None if restarts else _present_start(snapshot, written)
        values["since"] = start_after_change(written.values, values, since, snapshot.settings, now)

    _require_whole(written, values, unread=item.keys() - written.values.keys() - dropped)
    entry = _checked(snapshot, values, changed)
    if is_retimed or "not_after" in changed:
        require_future(timeline_from_now(entry, now), now)
    edit.rewrite(written, values, drop=dropped)

    progress = edit.transaction.progress(written.id)
    gets_more_runs = has_ended and ("max_runs" in changed or "max_runs" in dropped)
    if restarts:
        progress.start_afresh(int(now))
    elif gets_more_runs or _moves_slots(written.entry, entry):
        progress.void_until = int(now)
    return values


def _log_pause_or_resume(edit: "ProfileEdit", done: str, written: WrittenEntry | None) -> None:
    if written is None:
        edit.transaction.log_event(done, "", OWNER, "the whole agent")
    else:
        edit.transaction.log_event(done, written.id, OWNER, summary_of(written))


def _present_start(snapshot: AgentSnapshot, written: WrittenEntry) -> int | None:
    timeline = snapshot.timeline(written)
    return timeline.progress.since if timeline else written.values.get("since")


def _moves_slots(old: Entry | None, new: Entry) -> bool:
    return old is None or old.trigger.fingerprint != new.trigger.fingerprint


def _resume_agent(edit: "ProfileEdit") -> None:
    snapshot = edit.snapshot
    was_paused = not edit.snapshot.settings.enabled
    if was_paused:
        del edit.file.mapping("scheduler")["enabled"]
    edit.transaction.load_progress()
    for written in snapshot.written_entries.values():
        progress = edit.transaction.progress(written.id)
        if was_paused or progress.unknown_reason:
            progress.void_until = int(edit.now)
        if not was_paused:  # the end of an ordinary pause says nothing of an entry that may have been cancelled
            progress.unknown_reason = ""
        _end_silence(edit, written)


def _end_silence(edit: "ProfileEdit", written: WrittenEntry) -> None:
    """Go on from the present, if the entry had got ahead of a clock that was then set back."""
    timeline = edit.snapshot.timeline(written)
    now = int(edit.now)
    reached = timeline.silenced_until(now) if timeline else None
    if timeline is None or reached is None:
        return
    progress = edit.transaction.progress(written.id)
    progress.cursor = min(progress.cursor, now)
    progress.void_until = now
    if now < timeline.progress.since <= reached:  # it was added while the clock was ahead
        edit.rewrite(written, written.values | {"since": now})


def _checked(snapshot: AgentSnapshot, values: Values, changed: Values) -> Entry:
    """The entry, once what is new in it is known to exist."""
    entry = build_entry(values["id"], values, snapshot.settings)
    problems = snapshot.references.problems(changed, entry.id)
    typed = {*changed, *(["alert"] if "script" in changed else [])}
    problems |= {name: problem for name, problem in review.refused_when_typed(values).items() if name in typed}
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
        raise SchedError("\n".join(itemised(problems)), "Give that field too, or unset it.")
    if ("after_secs" in values) != (written.section == "idle_triggers"):
        raise SchedError("An idle trigger and a timed entry cannot become each other.", "Add a new one.")


def _require_pausable(
    snapshot: AgentSnapshot, reference: Reference, done: Literal["paused", "resumed"]
) -> WrittenEntry:
    written = snapshot.profile.find(reference)
    state = snapshot.state(written)
    if state.is_live or (state == State.CANCELLED and done == "resumed"):
        return written
    retime = Remedy("Give it a new time with {}.", Command.UPDATE.step(snapshot.agent, written.id))
    raise SchedError(f"Entry {written.id} is {state}, so it cannot be {done}.", " ".join(written.problems) or retime)
