"""What has happened to an entry. The profile holds intent; these are the facts."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.entry import Entry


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
    slots_used: int = 0
    has_run: bool = False
    ended: State | None = None
    paused_by_agent: bool = False  # paused by the agent, which cannot edit the profile
    unknown_reason: str = ""  # why it cannot be known whether the entry has ended; it then waits for `resume`
    # Memory between runs
    watermark: float | None = None
    has_reported: bool = False
    last_output: str = ""  # a digest
    delivered_at: float = 0
    alerting: bool = False
    failures: int = 0
    notified_errors: dict[str, float] | None = None  # of the present failures, with when the owner last heard of each
    # The entry as it was last seen
    trigger_fingerprint: str = ""  # the fingerprint of its trigger
    bounds_fingerprint: str = ""  # the fingerprint of its bounds
    was_disabled: bool = False
    digest: str = ""
    owner_edited: bool = False
    asked_in: str | None = None  # the folder of the chat that asked for it
    removed_at: float | None = None
    may_return: bool = False  # it has only just vanished from the profile, which may have been half saved
    run_count: int = 0  # runs kept

    def clear_memory(self) -> None:
        """Clear the memory between runs."""
        self.watermark, self.last_output, self.delivered_at, self.alerting = None, "", 0, False
        self.failures, self.notified_errors = 0, None

    def resume(self, now: float) -> None:
        self.ended, self.paused_by_agent, self.unknown_reason = None, False, ""
        self.failures, self.void_until = 0, int(now)

    def start_afresh(self, since: int) -> None:
        self.clear_memory()
        self.resume(since)
        self.slots_used, self.has_run, self.has_reported, self.owner_edited = 0, False, False, False

    def grant(self, start: int, *, was_live: bool) -> None:
        """Start afresh as an accepted proposal."""
        # A live entry keeps its watermark, or a watcher would skip what happened since its last run.
        watermark = self.watermark if was_live else None
        self.start_afresh(start)
        self.watermark, self.cursor = watermark, min(self.cursor, start)


def progress_for(entry: Entry, progress: EntryProgress | None, now: float) -> EntryProgress:
    """The facts, in step with the entry as it is now written. A changed trigger catches nothing up."""
    progress = replace(progress) if progress else EntryProgress()
    timing, ends = entry.trigger.fingerprint, entry.bounds.fingerprint
    if entry.since is not None and (entry.since != progress.since or not progress.trigger_fingerprint):
        progress.since, progress.ended, progress.paused_by_agent = entry.since, None, False
    elif timing != progress.trigger_fingerprint:
        progress.void_until = int(now)
        progress.since = int(now) if entry.since is None else entry.since
    elif progress.was_disabled and entry.enabled:
        progress.void_until = int(now)
    if progress.ended in (State.DONE, State.EXPIRED) and (timing, ends) != (
        progress.trigger_fingerprint,
        progress.bounds_fingerprint,
    ):
        progress.ended, progress.void_until = None, int(now)
    progress.trigger_fingerprint, progress.bounds_fingerprint, progress.was_disabled = timing, ends, not entry.enabled
    return progress
