"""Pausing and resuming entries, or the whole agent."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.actions.reader import Reference
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import summary_of
from mur_sched.actions.views import EntryView
from mur_sched.commands import Command, Remedy
from mur_sched.errors import FieldsError, SchedError
from mur_sched.model.consent import OWNER
from mur_sched.model.entry_input import unset_fields
from mur_sched.model.field_types import read_request, to_raw
from mur_sched.model.field_values import end_after
from mur_sched.model.fields import SHORTHANDS
from mur_sched.model.occurrences import read_end_of_pause
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.questions import SNOOZE
from mur_sched.model.time_text import format_end_of_pause
from mur_sched.model.times import iso

if TYPE_CHECKING:
    from mur_sched.actions.owner.profile_edit import ProfileEdit

_PAUSE_FIELDS = ("enabled", "paused_until")


class Resumption(Struct):
    entries: list[EntryView]
    was_needed: bool
    resumed_ids: set[str]  # of the entries that were named, those that needed it


class PauseActions(OwnerBase):
    def pause(
        self, reference: Reference | None = None, *, until: object = None, span: object = None
    ) -> list[EntryView]:
        """Pause an entry, or the whole agent. The slots in a pause are not missed: there are none.

        With `until`, or a `span` such as `2w`, it resumes by itself. A bare date means after that whole day.
        """
        if reference is not None:
            return self.pause_entries([reference], until=until, span=span)
        with self.editing_profile() as edit:
            zone = edit.snapshot.settings.zone
            end = _end_of_pause(until, span, zone, edit.now)
            _pause_agent(edit, end)
            _log(edit, "paused", None, format_end_of_pause(end, zone, edit.now) if end else "")
        return self._views()

    def pause_entries(
        self, references: Sequence[Reference], *, until: object = None, span: object = None
    ) -> list[EntryView]:
        """All of them, or none if one is refused."""
        with self.editing_profile() as edit:
            chosen = _require_pausable(edit.snapshot, references, "paused")
            for written in chosen:
                _pause_entry(edit, written, until, span)
        return self._views(chosen)

    def pause_all_except(
        self, references: Sequence[Reference], *, until: object = None, span: object = None
    ) -> list[EntryView]:
        """Each other entry that is active now. A snooze is left to come back, since it may be of one that goes on."""
        with self.editing_profile() as edit:
            snapshot = edit.snapshot
            _require_agent_not_paused(edit)
            going_on = {snapshot.profile.find(reference).id for reference in references}
            chosen = [
                written
                for written in snapshot.profile.written_entries
                if written.id not in going_on
                and snapshot.state(written) == State.ACTIVE
                and written.values.get("added_by") != SNOOZE
            ]
            if not chosen:
                raise SchedError("No other entry is active, so there is nothing to pause.")
            for written in chosen:
                _pause_entry(edit, written, until, span)
        return self._views(chosen)

    def resume(self, reference: Reference | None = None) -> list[EntryView]:
        """Resume a paused, suspended or cancelled entry, or the whole agent. Nothing is caught up.

        This also ends the wait after a lost database, and the silence after a clock that was set back.
        """
        return self.resume_if_needed([] if reference is None else [reference]).entries

    def resume_if_needed(self, references: Sequence[Reference]) -> Resumption:
        """The same for several entries, or with none for the agent. It says whether there was anything to resume."""
        with self.editing_profile() as edit:
            chosen = _require_pausable(edit.snapshot, references, "resumed")
            resumed_ids = set()
            if chosen:
                _require_agent_not_paused(edit)
                for written in chosen:
                    if _resume_entry(edit, written):
                        resumed_ids.add(written.id)
                        _log(edit, "resumed", written)
                was_needed = bool(resumed_ids)
            else:
                was_needed = _resume_agent(edit)
                if was_needed:
                    _log(edit, "resumed", None)
        return Resumption(self._views(chosen), was_needed, resumed_ids)

    def _views(self, only: Sequence[WrittenEntry] = ()) -> list[EntryView]:
        ids = {written.id for written in only}
        with self.plain_snapshot() as snapshot:
            return [
                snapshot.entry_view(written)
                for written in snapshot.profile.written_entries
                if not ids or written.id in ids
            ]


def _end_of_pause(until: object, span: object, zone: str, now: float) -> int | None:
    if span is None:
        return None if until is None else read_end_of_pause(to_raw(until), zone, now)
    if until is not None:
        raise FieldsError({"for": "Give `for` or `until`, not both."})
    read_request({"for": span}, SHORTHANDS)  # which refuses what is no length of time
    return end_after(to_raw(span), None, zone, now)


def _pause_entry(edit: "ProfileEdit", written: WrittenEntry, until: object, span: object) -> None:
    zone = edit.snapshot.profile.zone_of(written.id)
    end = _end_of_pause(until, span, zone, edit.now)
    pause = {"enabled": False} if end is None else {"paused_until": end}
    edit.rewrite(written, unset_fields(written.values, _PAUSE_FIELDS) | pause)
    progress = edit.transaction.progress(written.id)
    progress.owner_edited = True
    if end and edit.snapshot.state(written) != State.ACTIVE:
        progress.resume(edit.now)  # or whatever held it before would go on holding it after the end
    _log(edit, "paused", written, format_end_of_pause(end, zone, edit.now) if end else "")


def _resume_entry(edit: "ProfileEdit", written: WrittenEntry) -> bool:
    """False if there was nothing to resume."""
    if edit.snapshot.state(written) == State.ACTIVE:
        return _end_silence(edit, written)
    edit.rewrite(written, unset_fields(written.values, _PAUSE_FIELDS))
    edit.transaction.progress(written.id).resume(edit.now)
    return True


def _pause_agent(edit: "ProfileEdit", end: int | None) -> None:
    scheduler = edit.file.mapping("scheduler")
    if end is None:
        scheduler.pop("paused_until", None)
        scheduler["enabled"] = False
    else:
        scheduler.pop("enabled", None)
        scheduler["paused_until"] = iso(end, edit.snapshot.settings.zone)


def _resume_agent(edit: "ProfileEdit") -> bool:
    """False if it was not paused, and no entry was waiting or silent."""
    snapshot = edit.snapshot
    was_paused = snapshot.settings.is_paused(edit.now)
    if was_paused:
        for name in _PAUSE_FIELDS:
            edit.file.mapping("scheduler").pop(name, None)
    was_needed = was_paused
    edit.transaction.load_progress()
    for written in snapshot.written_entries.values():
        progress = edit.transaction.progress(written.id)
        if was_paused or progress.unknown_reason:
            progress.void_until = int(edit.now)
            was_needed = True
        if not was_paused:  # the end of an ordinary pause says nothing of an entry that may have been cancelled
            progress.unknown_reason = ""
        was_needed |= _end_silence(edit, written)
    return was_needed


def _end_silence(edit: "ProfileEdit", written: WrittenEntry) -> bool:
    """Go on from the present, if the entry had got ahead of a clock that was then set back. True if it had."""
    timeline = edit.snapshot.timeline(written)
    now = int(edit.now)
    reached = timeline.silenced_until(now) if timeline else None
    if timeline is None or reached is None:
        return False
    progress = edit.transaction.progress(written.id)
    progress.cursor = min(progress.cursor, now)
    progress.void_until = now
    if now < timeline.progress.since <= reached:  # it was added while the clock was ahead
        edit.rewrite(written, written.values | {"since": now})
    return True


def _log(edit: "ProfileEdit", done: str, written: WrittenEntry | None, until: str = "") -> None:
    subject = "the whole agent" if written is None else summary_of(written, edit.now)
    edit.transaction.log_event(done, written.id if written else "", OWNER, f"{subject}, {until}" if until else subject)


def _require_agent_not_paused(edit: "ProfileEdit") -> None:
    agent = edit.snapshot.agent
    if edit.snapshot.settings.is_paused(edit.now):
        raise SchedError(f"All of {agent} is paused.", Remedy("Run {} first.", Command.RESUME.step(agent)))


def _require_pausable(
    snapshot: AgentSnapshot, references: Sequence[Reference], done: Literal["paused", "resumed"]
) -> list[WrittenEntry]:
    """Each entry once, however often it is named."""
    found = {written.id: written for written in map(snapshot.profile.find, references)}
    for written in found.values():
        state = snapshot.state(written)
        if not (state.is_live or (state == State.CANCELLED and done == "resumed")):
            retime = Remedy("Give it a new time with {}.", Command.UPDATE.step(snapshot.agent, written.id))
            remedy = " ".join(written.problems) or retime
            raise SchedError(f"Entry {written.id} is {state}, so it cannot be {done}.", remedy)
    return list(found.values())
