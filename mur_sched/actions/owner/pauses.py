"""Pausing and resuming an entry, or the whole agent."""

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
from mur_sched.model.fields import SHORTHANDS
from mur_sched.model.occurrences import read_end_of_pause
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.time_text import format_end_of_pause
from mur_sched.model.times import iso

if TYPE_CHECKING:
    from mur_sched.actions.owner.profile_edit import ProfileEdit

_PAUSE_FIELDS = ("enabled", "paused_until")


class Resumption(Struct):
    entries: list[EntryView]
    was_needed: bool


class PauseActions(OwnerBase):
    def pause(
        self, reference: Reference | None = None, *, until: object = None, span: object = None
    ) -> list[EntryView]:
        """Pause an entry, or the whole agent. The slots in a pause are not missed: there are none.

        With `until`, or a `span` such as `2w`, it resumes by itself. A bare date means after that whole day.
        """
        with self.editing_profile() as edit:
            snapshot = edit.snapshot
            written = None if reference is None else _require_pausable(snapshot, reference, "paused")
            zone = snapshot.profile.zone_of(written.id) if written else snapshot.settings.zone
            end = _end_of_pause(until, span, zone, edit.now)
            if written:
                _pause_entry(edit, written, end)
            else:
                _pause_agent(edit, end)
            _log(edit, "paused", written, format_end_of_pause(end, zone, edit.now) if end else "")
        return self._views(written)

    def resume(self, reference: Reference | None = None) -> list[EntryView]:
        """Resume a paused, suspended or cancelled entry, or the whole agent. Nothing is caught up.

        This also ends the wait after a lost database, and the silence after a clock that was set back.
        """
        return self.resume_if_needed(reference).entries

    def resume_if_needed(self, reference: Reference | None = None) -> Resumption:
        """The same, for a front end that says whether there was anything to resume."""
        with self.editing_profile() as edit:
            snapshot = edit.snapshot
            written = None if reference is None else _require_pausable(snapshot, reference, "resumed")
            if written is None:
                was_needed = _resume_agent(edit)
            elif snapshot.settings.is_paused(edit.now):
                raise SchedError(
                    f"All of {self.name} is paused.", Remedy("Run {} first.", Command.RESUME.step(self.name))
                )
            elif snapshot.state(written) != State.ACTIVE:
                edit.rewrite(written, unset_fields(written.values, _PAUSE_FIELDS))
                edit.transaction.progress(written.id).resume(edit.now)
                was_needed = True
            else:
                was_needed = _end_silence(edit, written)
            if was_needed:
                _log(edit, "resumed", written)
        return Resumption(self._views(written), was_needed)

    def _views(self, only: WrittenEntry | None) -> list[EntryView]:
        with self.plain_snapshot() as snapshot:
            return [
                snapshot.entry_view(written)
                for written in snapshot.profile.written_entries
                if only is None or written.id == only.id
            ]


def _end_of_pause(until: object, span: object, zone: str, now: float) -> int | None:
    if span is None:
        return None if until is None else read_end_of_pause(to_raw(until), zone, now)
    if until is not None:
        raise FieldsError({"for": "Give `for` or `until`, not both."})
    return int(now) + int(read_request({"for": span}, SHORTHANDS)["for"])


def _pause_entry(edit: "ProfileEdit", written: WrittenEntry, end: int | None) -> None:
    pause = {"enabled": False} if end is None else {"paused_until": end}
    edit.rewrite(written, unset_fields(written.values, _PAUSE_FIELDS) | pause)
    progress = edit.transaction.progress(written.id)
    progress.owner_edited = True
    if end and edit.snapshot.state(written) != State.ACTIVE:
        progress.resume(edit.now)  # or whatever held it before would go on holding it after the end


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


def _require_pausable(
    snapshot: AgentSnapshot, reference: Reference, done: Literal["paused", "resumed"]
) -> WrittenEntry:
    written = snapshot.profile.find(reference)
    state = snapshot.state(written)
    if state.is_live or (state == State.CANCELLED and done == "resumed"):
        return written
    retime = Remedy("Give it a new time with {}.", Command.UPDATE.step(snapshot.agent, written.id))
    raise SchedError(f"Entry {written.id} is {state}, so it cannot be {done}.", " ".join(written.problems) or retime)
