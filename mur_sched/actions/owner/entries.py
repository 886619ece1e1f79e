"""Adding, changing, pausing and removing entries."""

import os
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.hand_edits import summary_of
from mur_sched.actions.owner.restoring import restore
from mur_sched.actions.owner.session import Session
from mur_sched.actions.reading import Reference, detail
from mur_sched.actions.views import EntryDetail, EntryView
from mur_sched.files import discard
from mur_sched.model import review
from mur_sched.model.consent import OWNER
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.errors import FieldsError, SchedError
from mur_sched.model.facts import State
from mur_sched.model.fields import TIMED
from mur_sched.model.profile import Row, Section
from mur_sched.model.requests import (
    altered,
    cloned,
    field_names,
    pinned,
    require_future,
    require_no_mask,
    resolve,
    start_after_change,
    starting,
    with_id,
    without,
)
from mur_sched.model.text import quoted
from mur_sched.model.values import Raw, Values
from mur_sched.model.wording import headline

if TYPE_CHECKING:
    from mur_sched.actions.owner.changes import Change

_RETIMING = (*TIMED, "after_secs", "tz")


class Entries(Session):
    def add(self, request: Raw) -> EntryDetail:
        """Grant an entry outright. `request` has its fields, and `in`, `for`, `once`, `clone_from`."""
        fields = {name: value for name, value in request.items() if value is not None}
        entry_id = str(fields.pop("id", os.urandom(6).hex()))
        with self.changing() as change:
            desk = change.desk
            base = cloned(desk.profile.find(fields.pop("clone_from")).values) if "clone_from" in fields else None
            values = pinned(resolve(fields, desk.settings, change.now, base=base), desk.settings)
            given, values = values, with_id(values, entry_id) | {"since": int(change.now)}
            if entry_id in desk.rows:
                raise FieldsError({"id": f"An entry has the id `{entry_id}` already."})
            entry = _checked(desk, values, given | {"id": entry_id})
            require_future(starting(entry, change.now), change.now)
            change.append(values)
            facts = change.books.facts(entry_id)
            facts.start_afresh(values["since"])
            facts.asked_in = None
            change.books.decide("added", entry_id, OWNER, headline(entry))
        return self._saved(entry_id)

    def update(
        self, reference: Reference, request: Raw, *, unset: Collection[str] = (), reset: bool = False
    ) -> EntryDetail:
        """Change only what is given. The entry keeps its id and history. `reset` clears its memory between runs."""
        if not (unset or reset or any(value is not None for value in request.values())):
            raise SchedError("Nothing to change.", "Give a field, `unset` or `reset`.")
        with self.changing() as change:
            desk, now = change.desk, change.now
            row = desk.profile.find(reference)
            item = change.item(row)
            dropped = field_names(unset)
            require_no_mask(request, row.values, desk.mask)
            values = resolve(request, desk.settings, now, base=without(row.values, dropped, known=item))
            changed = altered(row.values, values)
            retimed = any(values.get(name) != row.values.get(name) for name in _RETIMING)
            restarts = desk.state(row).has_ended and (retimed or any(request.get(name) for name in (*TIMED, "in")))
            values = with_id(values, row.id)
            if retimed or restarts:
                since = None if restarts else _present_start(desk, row)
                values["since"] = start_after_change(row.values, values, since, desk.settings, now)
            _require_whole(row, values, unread=item.keys() - row.values.keys() - dropped)
            entry = _checked(desk, values, changed)
            if retimed or "not_after" in changed:
                require_future(starting(entry, now), now)
            change.rewrite(row, values, drop=dropped)
            facts = change.books.facts(row.id)
            if restarts:
                facts.start_afresh(int(now))
            elif _moves_slots(row.entry, entry) or (desk.state(row).has_ended and "max_runs" in {*changed, *dropped}):
                facts.floor = int(now)
            differences = review.differences(row.values, values, desk.settings.zone)
            if reset:
                facts.forget()
                differences.append("state reset")
                change.books.afterwards.append(partial(discard, self.folder.script_state_path / row.id))
            facts.owner_edited = True
            change.books.decide("updated", row.id, OWNER, "; ".join(differences)[:500])
        return self._saved(row.id)

    def remove(self, reference: Reference, section: Section = "schedule") -> EntryView:
        with self.changing() as change:
            row = change.desk.profile.find(reference, section)
            view = change.desk.entry_view(row)
            change.remove(row)
            change.books.decide("removed", row.id, OWNER, summary_of(row))
        return view

    def restore(self, reference: str) -> EntryDetail:
        """Bring back a removed entry, by its id or name, with its history. Nothing is caught up."""
        with self.changing() as change:
            entry_id = restore(change, reference)
        return self._saved(entry_id)

    def prune(self) -> list[EntryView]:
        """Remove the entries that are done, expired or cancelled. Their history stays."""
        with self.changing() as change:
            desk, busy = change.desk, change.books.ledger.busy_entries()
            ended = [row for row in desk.profile.rows if desk.state(row).has_ended and row.id not in busy]
            views = [desk.entry_view(row) for row in ended]
            for row in ended:
                change.remove(row)
                change.books.decide("pruned", row.id, OWNER, summary_of(row))
        return views

    def pause(self, reference: Reference | None = None) -> list[EntryView]:
        """Pause an entry, or the whole agent. The slots in a pause are not missed: there are none."""
        with self.changing() as change:
            row = None if reference is None else _steerable(change.desk, reference, "paused")
            if row:
                change.rewrite(row, row.values | {"enabled": False})
                change.books.facts(row.id).owner_edited = True
            else:
                change.edit.mapping("scheduler")["enabled"] = False
            change.books.decide("paused", row.id if row else "", OWNER, summary_of(row) if row else "the whole agent")
        return self._views(row)

    def resume(self, reference: Reference | None = None) -> list[EntryView]:
        """Resume a paused, suspended or cancelled entry, or the whole agent. Nothing is caught up.

        This also ends the wait after a lost database, and the silence after a clock that was set back.
        """
        with self.changing() as change:
            desk = change.desk
            row = None if reference is None else _steerable(desk, reference, "resumed")
            if row is None:
                _resume_agent(change)
            elif not desk.settings.enabled:
                raise SchedError(
                    f"All of {self.name} is paused.", f"Run `mur-sched schedule resume {self.name}` first."
                )
            elif desk.state(row) != State.ACTIVE:
                change.rewrite(row, without(row.values, {"enabled"}))
                change.books.facts(row.id).resume(change.now)
            else:
                _end_silence(change, row)
            change.books.decide("resumed", row.id if row else "", OWNER, summary_of(row) if row else "the whole agent")
        return self._views(row)

    def _views(self, only: Row | None) -> list[EntryView]:
        with self.plain_desk() as desk:
            return [desk.entry_view(row) for row in desk.profile.rows if only is None or row.id == only.id]

    def _saved(self, entry_id: str) -> EntryDetail:
        with self.plain_desk() as desk:
            view = detail(desk, row := desk.rows[entry_id])
            if row.entry:
                view.warnings += review.warnings(starting(row.entry, desk.now), desk.settings, desk.now)
                view.warnings += desk.references.absent_paths(row.values) + desk.references.tokens_sent(row.values)
                view.warnings = list(dict.fromkeys(view.warnings))
        return desk.mask.fields(view)


def _present_start(desk: Desk, row: Row) -> int | None:
    timeline = desk.timeline(row)
    return timeline.facts.since if timeline else row.values.get("since")


def _moves_slots(old: Entry | None, new: Entry) -> bool:
    return old is None or old.trigger.fingerprint != new.trigger.fingerprint


def _resume_agent(change: "Change") -> None:
    desk, was_paused = change.desk, not change.desk.settings.enabled
    if was_paused:
        del change.edit.mapping("scheduler")["enabled"]
    change.books.load()
    for row in desk.rows.values():
        facts = change.books.facts(row.id)
        if was_paused or facts.unknown:
            facts.floor, facts.unknown = int(change.now), ""
        _end_silence(change, row)


def _end_silence(change: "Change", row: Row) -> None:
    """Go on from the present, if the entry had got ahead of a clock that was then set back."""
    timeline, now = change.desk.timeline(row), int(change.now)
    reached = timeline.silenced_until(now) if timeline else None
    if timeline is None or reached is None:
        return
    facts = change.books.facts(row.id)
    facts.cursor, facts.floor = min(facts.cursor, now), now
    if now < timeline.facts.since <= reached:  # it was added while the clock was ahead
        change.rewrite(row, row.values | {"since": now})


def _checked(desk: Desk, values: Values, changed: Values) -> Entry:
    """The entry, once what is new in it is known to exist."""
    entry = build_entry(values["id"], values, desk.settings)
    problems = desk.references.problems(changed, entry.id)
    typed = {*changed, *(["alert"] if "script" in changed else [])}
    problems |= {name: problem for name, problem in review.ill_advised(values).items() if name in typed}
    if "name" in changed and any(row.values.get("name") == entry.name for row in desk.profile.rows):
        problems["name"] = f"An entry is already named {quoted(entry.name)}."
    if problems:
        raise FieldsError(problems)
    return entry


def _require_whole(row: Row, values: Values, *, unread: set[str]) -> None:
    """An update must leave no unreadable field behind, and the entry in its own list."""
    left = unread - values.keys() - {"not_after"}
    if mend := [problem for problem in row.problems if problem.partition(":")[0] in left]:
        raise SchedError("\n".join(mend), "Give that field too, or unset it.")
    if ("after_secs" in values) != (row.section == "idle_triggers"):
        raise SchedError("An idle trigger and a timed entry cannot become each other.", "Add a new one.")


def _steerable(desk: Desk, reference: Reference, verb: str) -> Row:
    row = desk.profile.find(reference)
    state = desk.state(row)
    if not (state.is_live or (state == State.CANCELLED and verb == "resumed")):
        remedy = " ".join(row.problems) or f"Give it a new time with `mur-sched schedule update {desk.agent} {row.id}`."
        raise SchedError(f"Entry {row.id} is {state}, so it cannot be {verb}.", remedy)
    return row
