"""Adding, changing, pausing and removing entries."""

import os
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.actions.owner.removed_entries import restore
from mur_sched.actions.reader import Reference, entry_detail
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import summary_of
from mur_sched.actions.views import EntryDetail, EntryView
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
from mur_sched.model.errors import FieldsError, SchedError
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
        with self.editing_profile() as change:
            snapshot = change.snapshot
            base = cloned(snapshot.profile.find(fields.pop("clone_from")).values) if "clone_from" in fields else None
            values = with_kind_and_zone(
                resolve_shorthands(fields, snapshot.settings, change.now, base=base), snapshot.settings
            )
            given, values = values, with_id(values, entry_id) | {"since": int(change.now)}
            if entry_id in snapshot.written_entries:
                raise FieldsError({"id": f"An entry has the id `{entry_id}` already."})
            entry = _checked(snapshot, values, given | {"id": entry_id})
            require_future(timeline_from_now(entry, change.now), change.now)
            change.append(values)
            progress = change.transaction.progress(entry_id)
            progress.start_afresh(values["since"])
            progress.asked_in = None
            change.transaction.log_event("added", entry_id, OWNER, entry_headline(entry))
        return self._saved(entry_id)

    def update(
        self, reference: Reference, request: Raw, *, unset: Collection[str] = (), reset: bool = False
    ) -> EntryDetail:
        """Change only what is given. The entry keeps its id and history. `reset` clears its memory between runs."""
        if not (unset or reset or any(value is not None for value in request.values())):
            raise SchedError("Nothing to change.", "Give a field, `unset` or `reset`.")
        with self.editing_profile() as change:
            snapshot, now = change.snapshot, change.now
            row = snapshot.profile.find(reference)
            item = change.item(row)
            dropped = field_names(unset)
            require_no_mask(request, row.values, snapshot.mask)
            values = resolve_shorthands(
                request, snapshot.settings, now, base=unset_fields(row.values, dropped, known=item)
            )
            changed = changed_fields(row.values, values)
            retimed = any(values.get(name) != row.values.get(name) for name in _RETIMING)
            restarts = snapshot.state(row).has_ended and (retimed or any(request.get(name) for name in (*TIMED, "in")))
            values = with_id(values, row.id)
            if retimed or restarts:
                since = None if restarts else _present_start(snapshot, row)
                values["since"] = start_after_change(row.values, values, since, snapshot.settings, now)
            _require_whole(row, values, unread=item.keys() - row.values.keys() - dropped)
            entry = _checked(snapshot, values, changed)
            if retimed or "not_after" in changed:
                require_future(timeline_from_now(entry, now), now)
            change.rewrite(row, values, drop=dropped)
            progress = change.transaction.progress(row.id)
            if restarts:
                progress.start_afresh(int(now))
            elif _moves_slots(row.entry, entry) or (
                snapshot.state(row).has_ended and "max_runs" in {*changed, *dropped}
            ):
                progress.void_until = int(now)
            differences = review.differences(row.values, values, snapshot.settings.zone)
            if reset:
                progress.clear_memory()
                differences.append("state reset")
                change.transaction.on_commit.append(partial(discard, self.folder.script_state_path / row.id))
            progress.owner_edited = True
            change.transaction.log_event("updated", row.id, OWNER, "; ".join(differences)[:500])
        return self._saved(row.id)

    def remove(self, reference: Reference, section: Section = "schedule") -> EntryView:
        with self.editing_profile() as change:
            row = change.snapshot.profile.find(reference, section)
            view = change.snapshot.entry_view(row)
            change.remove(row)
            change.transaction.log_event("removed", row.id, OWNER, summary_of(row))
        return view

    def restore(self, reference: str) -> EntryDetail:
        """Bring back a removed entry, by its id or name, with its history. Nothing is caught up."""
        with self.editing_profile() as change:
            entry_id = restore(change, reference)
        return self._saved(entry_id)

    def prune(self) -> list[EntryView]:
        """Remove the entries that are done, expired or cancelled. Their history stays."""
        with self.editing_profile() as change:
            snapshot, busy = change.snapshot, change.transaction.queries.busy_entries()
            ended = [
                row for row in snapshot.profile.written_entries if snapshot.state(row).has_ended and row.id not in busy
            ]
            views = [snapshot.entry_view(row) for row in ended]
            for row in ended:
                change.remove(row)
                change.transaction.log_event("pruned", row.id, OWNER, summary_of(row))
        return views

    def pause(self, reference: Reference | None = None) -> list[EntryView]:
        """Pause an entry, or the whole agent. The slots in a pause are not missed: there are none."""
        with self.editing_profile() as change:
            row = None if reference is None else _require_pausable(change.snapshot, reference, "paused")
            if row:
                change.rewrite(row, row.values | {"enabled": False})
                change.transaction.progress(row.id).owner_edited = True
            else:
                change.edit.mapping("scheduler")["enabled"] = False
            change.transaction.log_event(
                "paused", row.id if row else "", OWNER, summary_of(row) if row else "the whole agent"
            )
        return self._views(row)

    def resume(self, reference: Reference | None = None) -> list[EntryView]:
        """Resume a paused, suspended or cancelled entry, or the whole agent. Nothing is caught up.

        This also ends the wait after a lost database, and the silence after a clock that was set back.
        """
        with self.editing_profile() as change:
            snapshot = change.snapshot
            row = None if reference is None else _require_pausable(snapshot, reference, "resumed")
            if row is None:
                _resume_agent(change)
            elif not snapshot.settings.enabled:
                raise SchedError(
                    f"All of {self.name} is paused.", f"Run `mur-sched schedule resume {self.name}` first."
                )
            elif snapshot.state(row) != State.ACTIVE:
                change.rewrite(row, unset_fields(row.values, {"enabled"}))
                change.transaction.progress(row.id).resume(change.now)
            else:
                _end_silence(change, row)
            change.transaction.log_event(
                "resumed", row.id if row else "", OWNER, summary_of(row) if row else "the whole agent"
            )
        return self._views(row)

    def _views(self, only: WrittenEntry | None) -> list[EntryView]:
        with self.plain_snapshot() as snapshot:
            return [
                snapshot.entry_view(row)
                for row in snapshot.profile.written_entries
                if only is None or row.id == only.id
            ]

    def _saved(self, entry_id: str) -> EntryDetail:
        with self.plain_snapshot() as snapshot:
            view = entry_detail(snapshot, row := snapshot.written_entries[entry_id])
            if row.entry:
                view.warnings += review.warnings(
                    timeline_from_now(row.entry, snapshot.now), snapshot.settings, snapshot.now
                )
                view.warnings += snapshot.references.absent_paths(row.values) + snapshot.references.tokens_sent(
                    row.values
                )
                view.warnings += snapshot.references.wide_workdir(row.values)
                view.warnings = list(dict.fromkeys(view.warnings))
            if not view.state.is_live:
                view.warnings = [warning for warning in view.warnings if warning != review.AGENT_IS_PAUSED]
        return snapshot.mask.fields(view)


def _present_start(snapshot: AgentSnapshot, row: WrittenEntry) -> int | None:
    timeline = snapshot.timeline(row)
    return timeline.progress.since if timeline else row.values.get("since")


def _moves_slots(old: Entry | None, new: Entry) -> bool:
    return old is None or old.trigger.fingerprint != new.trigger.fingerprint


def _resume_agent(change: "ProfileEdit") -> None:
    snapshot, was_paused = change.snapshot, not change.snapshot.settings.enabled
    if was_paused:
        del change.edit.mapping("scheduler")["enabled"]
    change.transaction.load_progress()
    for row in snapshot.written_entries.values():
        progress = change.transaction.progress(row.id)
        if was_paused or progress.unknown_reason:
            progress.void_until = int(change.now)
        if not was_paused:  # the end of an ordinary pause says nothing of an entry that may have been cancelled
            progress.unknown_reason = ""
        _end_silence(change, row)


def _end_silence(change: "ProfileEdit", row: WrittenEntry) -> None:
    """Go on from the present, if the entry had got ahead of a clock that was then set back."""
    timeline, now = change.snapshot.timeline(row), int(change.now)
    reached = timeline.silenced_until(now) if timeline else None
    if timeline is None or reached is None:
        return
    progress = change.transaction.progress(row.id)
    progress.cursor, progress.void_until = min(progress.cursor, now), now
    if now < timeline.progress.since <= reached:  # it was added while the clock was ahead
        change.rewrite(row, row.values | {"since": now})


def _checked(snapshot: AgentSnapshot, values: Values, changed: Values) -> Entry:
    """The entry, once what is new in it is known to exist."""
    entry = build_entry(values["id"], values, snapshot.settings)
    problems = snapshot.references.problems(changed, entry.id)
    typed = {*changed, *(["alert"] if "script" in changed else [])}
    problems |= {name: problem for name, problem in review.refused_when_typed(values).items() if name in typed}
    if "name" in changed and any(row.values.get("name") == entry.name for row in snapshot.profile.written_entries):
        problems["name"] = f"An entry is already named {quoted(entry.name)}."
    if problems:
        raise FieldsError(problems)
    return entry


def _require_whole(row: WrittenEntry, values: Values, *, unread: set[str]) -> None:
    """An update must leave no unreadable field behind, and the entry in its own list."""
    left = unread - values.keys() - {"not_after"}
    if mend := [problem for problem in row.problems if problem.partition(":")[0] in left]:
        raise SchedError("\n".join(mend), "Give that field too, or unset it.")
    if ("after_secs" in values) != (row.section == "idle_triggers"):
        raise SchedError("An idle trigger and a timed entry cannot become each other.", "Add a new one.")


def _require_pausable(snapshot: AgentSnapshot, reference: Reference, verb: str) -> WrittenEntry:
    row = snapshot.profile.find(reference)
    state = snapshot.state(row)
    if not (state.is_live or (state == State.CANCELLED and verb == "resumed")):
        remedy = (
            " ".join(row.problems) or f"Give it a new time with `mur-sched schedule update {snapshot.agent} {row.id}`."
        )
        raise SchedError(f"Entry {row.id} is {state}, so it cannot be {verb}.", remedy)
    return row
