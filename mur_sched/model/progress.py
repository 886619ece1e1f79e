"""How far an entry has got. The profile says what should happen, and this says what has."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.entry import Entry
from mur_sched.model.times import END_OF_TIME, instant_at, wall_time
from mur_sched.model.triggers.base import ClockTrigger


class State(StrEnum):
    INVALID = "invalid"
    CANCELLED = "cancelled"
    SUSPENDED = "suspended"
    DONE = "done"
    EXPIRED = "expired"
    PAUSED = "paused"
    ACTIVE = "active"

    @property
    def is_live(self) -> bool:
        return self in (State.ACTIVE, State.PAUSED, State.SUSPENDED)

    @property
    def has_ended(self) -> bool:
        return self in (State.CANCELLED, State.DONE, State.EXPIRED)


# The names under which these fields are stored.
_STORED_NAMES = {
    "void_until": "floor",
    "slots_used": "slots",
    "has_run": "ran",
    "paused_by_agent": "held",
    "unknown_reason": "unknown",
    "has_reported": "spoke",
    "notified_errors": "causes",
    "trigger_fingerprint": "timing",
    "bounds_fingerprint": "ends",
    "run_count": "history",
}


class EntryProgress(Struct, omit_defaults=True, gc=False, rename=_STORED_NAMES):
    # Slots
    since: int = 0  # as written, or else when a runtime first saw the entry as it is
    void_until: int = 0  # slots up to here are void: the entry was paused, ended, or had another trigger
    cursor: int = 0  # the newest slot with an outcome
    cursor_in_this_zone: int = 0  # after a journey west, when the clocks show that slot's time again, if that is soon
    slots_used: int = 0
    has_run: bool = False
    ended: State | None = None
    paused_by_agent: bool = False  # kept here, since the agent cannot edit the profile
    unknown_reason: str = ""  # why it cannot be known whether the entry has ended; it then waits for `resume`
    # Memory between runs
    watermark: float | None = None
    has_reported: bool = False
    last_output: str = ""  # a digest
    delivered_at: float = 0
    last_item: int = 0  # in the inbox: its last result, if it is a turn or has `nag`
    alerting: bool = False
    failures: int = 0
    notified_errors: dict[str, float] | None = None  # of the present failures, with when the owner last heard of each
    # The entry as it was last seen
    trigger_fingerprint: str = ""
    bounds_fingerprint: str = ""
    adjustments_fingerprint: str = ""
    last_extra_slot: int = 0
    followed_zone: str = ""  # the agent's, for an entry that follows it
    was_disabled: bool = False
    was_paused_until: int | None = None
    digest: str = ""
    owner_edited: bool = False
    asked_in: str | None = None  # the folder of the chat that asked for it
    removed_at: float | None = None
    may_return: bool = False  # it has only just vanished from the profile, which may have been half saved
    run_count: int = 0  # runs kept

    def clear_memory(self) -> None:
        """Clear the memory between runs."""
        self.watermark = None
        self.last_output = ""
        self.delivered_at = 0
        self.last_item = 0
        self.alerting = False
        self.failures = 0
        self.notified_errors = None

    def resume(self, now: float) -> None:
        self.ended = None
        self.paused_by_agent = False
        self.unknown_reason = ""
        self.failures = 0
        self.void_until = int(now)

    def start_afresh(self, since: int) -> None:
        self.clear_memory()
        self.resume(since)
        self.slots_used = 0
        self.has_run = False
        self.has_reported = False
        self.owner_edited = False

    def restart_as_granted(self, start: int, *, was_live: bool) -> None:
        """Start afresh as an accepted proposal."""
        # A live entry keeps its watermark, or a watcher would skip what happened since its last run.
        watermark = self.watermark if was_live else None
        self.start_afresh(start)
        self.watermark = watermark
        self.cursor = min(self.cursor, start)


def progress_for(entry: Entry, stored: EntryProgress | None, now: float) -> EntryProgress:
    """A copy of the stored progress, in step with the entry as it is now written. No change catches anything up."""
    progress = replace(stored) if stored else EntryProgress()
    is_new = not progress.trigger_fingerprint
    has_new_trigger = entry.trigger.fingerprint != progress.trigger_fingerprint
    has_new_bounds = entry.bounds.fingerprint != progress.bounds_fingerprint
    has_new_adjustments = has_other_adjustments(entry, progress)

    if entry.since is not None and (is_new or entry.since != progress.since):  # it was granted, or granted anew
        progress.since = entry.since
        progress.ended = None
        progress.paused_by_agent = False
    elif has_new_trigger:
        progress.void_until = int(now)
        progress.since = int(now) if entry.since is None else entry.since
    elif has_new_adjustments or (progress.was_disabled and entry.enabled):
        progress.void_until = int(now)

    has_only_travelled = entry.follows_agents_zone and progress.followed_zone not in ("", entry.zone)
    if has_new_trigger:
        progress.cursor_in_this_zone = _repeat_of_last_slot(entry, progress) if has_only_travelled else 0

    if progress.ended in (State.DONE, State.EXPIRED):
        # A one-off that has fired must not fire again because its owner has travelled west.
        has_new_slot = max(entry.trigger.extra_slots, default=0) > progress.last_extra_slot
        if has_new_bounds or has_new_slot or has_new_trigger:
            progress.ended = progress.ended if has_only_travelled else None
            progress.void_until = int(now)

    if has_new_trigger or has_new_bounds or has_new_adjustments:
        progress.trigger_fingerprint = entry.trigger.fingerprint
        progress.bounds_fingerprint = entry.bounds.fingerprint
        progress.adjustments_fingerprint = entry.trigger.adjustments_fingerprint
        progress.last_extra_slot = max(entry.trigger.extra_slots, default=0)
        progress.was_paused_until = entry.paused_until
    progress.followed_zone = entry.zone if entry.follows_agents_zone else ""
    progress.was_disabled = not entry.enabled
    return progress


def _repeat_of_last_slot(entry: Entry, progress: EntryProgress) -> int:
    """The same date and time in the new zone, if that comes within half the gap to the next slot. Otherwise 0."""
    last = max(progress.cursor, progress.cursor_in_this_zone)
    if not last or not isinstance(entry.trigger, ClockTrigger):
        return 0
    repeat = instant_at(wall_time(last, progress.followed_zone), entry.zone)
    following = entry.trigger.nth(1, repeat, progress.since) or END_OF_TIME
    is_soon = 0 < repeat - progress.cursor < (following - repeat) / 2
    return repeat if is_soon or repeat in entry.trigger.extra_slots else 0


def has_other_adjustments(entry: Entry, progress: EntryProgress) -> bool:
    """Its series may be the same, but other slots of it are skipped, moved or in a pause."""
    has_other_pause = entry.paused_until != progress.was_paused_until
    return has_other_pause or entry.trigger.adjustments_fingerprint != progress.adjustments_fingerprint
