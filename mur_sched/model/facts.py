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


class Facts(Struct, omit_defaults=True, gc=False):
    # Slots
    since: int = 0  # as written, or else when a runtime first saw the entry as it is
    floor: int = 0  # slots up to here are void: the entry was paused, ended, or had another trigger
    cursor: int = 0  # the newest slot with an outcome
    slots: int = 0
    ran: bool = False
    ended: State | None = None
    held: bool = False  # paused by the agent, which cannot edit the profile
    unknown: str = ""  # why it cannot be known whether the entry has ended; it then waits for `resume`
    # Memory between runs
    watermark: float | None = None
    spoke: bool = False
    last_output: str = ""  # a digest
    delivered_at: float = 0
    alerting: bool = False
    failures: int = 0
    causes: dict[str, float] | None = None  # of the present failures, with when the owner last heard of each
    # The entry as it was last seen
    timing: str = ""  # the fingerprint of its trigger
    ends: str = ""  # the fingerprint of its bounds
    was_disabled: bool = False
    digest: str = ""
    owner_edited: bool = False
    asked_in: str | None = None  # the folder of the chat that asked for it
    removed_at: float | None = None
    may_return: bool = False  # it has only just vanished from the profile, which may have been half saved
    history: int = 0  # runs kept

    def forget(self) -> None:
        """Clear the memory between runs."""
        self.watermark, self.last_output, self.delivered_at, self.alerting = None, "", 0, False
        self.failures, self.causes = 0, None

    def resume(self, now: float) -> None:
        self.ended, self.held, self.unknown = None, False, ""
        self.failures, self.floor = 0, int(now)

    def start_afresh(self, since: int) -> None:
        self.forget()
        self.resume(since)
        self.slots, self.ran, self.spoke, self.owner_edited = 0, False, False, False

    def grant(self, start: int, *, was_live: bool) -> None:
        """Start afresh as an accepted proposal."""
        # A live entry keeps its watermark, or a watcher would skip what happened since its last run.
        watermark = self.watermark if was_live else None
        self.start_afresh(start)
        self.watermark, self.cursor = watermark, min(self.cursor, start)


def reconciled(entry: Entry, facts: Facts | None, now: float) -> Facts:
    """The facts, in step with the entry as it is now written. A changed trigger catches nothing up."""
    facts = replace(facts) if facts else Facts()
    timing, ends = entry.trigger.fingerprint, entry.bounds.fingerprint
    if entry.since is not None and (entry.since != facts.since or not facts.timing):
        facts.since, facts.ended, facts.held = entry.since, None, False
    elif timing != facts.timing:
        facts.floor = int(now)
        facts.since = int(now) if entry.since is None else entry.since
    elif facts.was_disabled and entry.enabled:
        facts.floor = int(now)
    if facts.ended in (State.DONE, State.EXPIRED) and (timing, ends) != (facts.timing, facts.ends):
        facts.ended, facts.floor = None, int(now)
    facts.timing, facts.ends, facts.was_disabled = timing, ends, not entry.enabled
    return facts
