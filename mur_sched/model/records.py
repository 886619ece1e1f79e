"""What the database keeps besides each entry's progress."""

from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct

from mur_sched.commands import Step
from mur_sched.model.entry import Entry, Turn
from mur_sched.model.usage import Usage


class Outcome(StrEnum):
    OK = "ok"
    SILENT = "silent"
    DUPLICATE = "duplicate"
    FAILED = "failed"
    TIMEOUT = "timeout"
    INTERRUPTED = "interrupted"
    MISSED = "missed"
    SKIPPED = "skipped"
    STOPPED = "stopped"

    @property
    def is_success(self) -> bool:
        return self in (Outcome.OK, Outcome.SILENT, Outcome.DUPLICATE)

    @property
    def is_failure(self) -> bool:
        return self in (Outcome.FAILED, Outcome.TIMEOUT, Outcome.INTERRUPTED)


Cause = Literal["slot", "idle", "hand", "test", "send", "reply", "agent"]
Phase = Literal["claimed", "started", "finished"]
Purpose = Literal["first", "repeat", "edit"]  # of a delivery. An edit brings the messages that were sent up to date.
DeliveryState = Literal["pending", "sent", "failed"]


# The names under which these fields are stored.
_RUN_NAMES = {"entry_snapshot": "copy", "stop_requested": "stop_asked", "is_submitted": "is_sent"}
_PROPOSAL_NAMES = {"notified": "told", "notified_at": "told_at"}


class Origin(Struct, frozen=True, omit_defaults=True):
    """Where a result came from, for naming it and for going on from it."""

    label: str = ""
    turn: Turn | None = None
    session: str | None = None  # the runner's own id for a `fresh` turn's conversation
    thread: str = ""  # the run that began that conversation
    result: str = ""  # filled in for a reply


class Run(Struct, omit_defaults=True, gc=False, rename=_RUN_NAMES):
    id: str  # the unique key that stops a second firing
    entry: str  # empty for a turn that `send` or another agent caused
    cause: Cause
    due: int
    phase: Phase = "claimed"
    entry_snapshot: Entry | None = None  # of the entry, until the run has finished
    number: int = 0  # which of the entry's slots this is
    late: int = 0  # seconds, when it was claimed
    attempts: int = 0
    retry_at: float = 0
    stop_requested: bool = False
    queue: str | None = None  # the task queue of its latest attempt, if that was for a worker
    is_submitted: bool = False  # the queue's server is known to have taken that attempt
    via: tuple[str, ...] = ()  # the agents whose results led here
    started: float | None = None
    finished: float | None = None
    outcome: Outcome | None = None
    output: str = ""
    error: str = ""
    last_due: int | None = None  # with `slots`, for a stretch of missed slots
    slots: int = 1
    replies_to: Origin | None = None  # for a reply, until the run has finished
    is_reminder: bool = False  # its result can be answered
    answer: Literal["done", "snoozed"] | None = None
    answered_at: float | None = None
    answered_via: str | None = None
    usage: Usage | None = None  # of all its attempts
    asking: tuple[int, ...] = ()  # the inbox items of its requests for permission that may still wait

    @property
    def agent(self) -> str:
        return self.id.partition(".")[0]

    @property
    def is_scheduled(self) -> bool:
        return self.cause in ("slot", "idle")

    @property
    def is_remote(self) -> bool:
        """It has been started for a worker, and outlives the runtime."""
        return self.phase == "started" and self.queue is not None


class InboxItem(Struct, omit_defaults=True, gc=False):
    """A result or a notice in the inbox."""

    type: Literal["result", "notice"]
    at: float
    text: str
    entry: str | None = None
    run: str | None = None
    reply_to: str | None = None
    proposal: str | None = None  # the one that a notice asks the owner to review
    card: str | None = None  # for a proposal, the review as a person would write it. Empty if a later item's has it.
    how_to_answer: str = ""  # what goes under the card where there are no buttons
    remedy: str = ""  # the end of a notice's text, if that names commands
    steps: tuple[Step, ...] = ()  # those commands
    origin: Origin | None = None  # for the result of a turn or a script
    is_reminder: bool = False  # it can be answered with Done
    is_permission: bool = False  # a turn asks to use a tool
    is_proposed: bool = False  # the agent proposed its entry
    first_item: int | None = None  # for one that a snooze brought back
    late: int = 0
    via: tuple[str, ...] = ()
    # Kept in columns of their own:
    id: int = 0
    read: bool = False

    @property
    def question_id(self) -> int:
        return self.first_item or self.id


class Delivery(Struct, omit_defaults=True, gc=False):
    """One inbox item on its way to one destination."""

    key: str  # the same on every attempt
    item: int
    channel: str
    run: str | None = None
    best_effort: bool = False
    purpose: Purpose = "first"
    state: DeliveryState = "pending"
    queued: float = 0
    attempts: int = 0
    parts_sent: int = 0
    is_discarded: bool = False  # by the owner, so that it is no longer reported as failed
    error: str = ""


class AuditEvent(Struct, omit_defaults=True):
    at: float
    decision: str  # proposed, superseded, accepted, declined, withdrawn, lapsed, added, edited by hand, …
    id: str  # of a proposal or an entry
    by: str
    summary: str = ""
    reason: str = ""
    request: str = ""  # what makes two requests the same one, whatever their ids
    successor: str = ""
    rule: str = ""  # the standing grant that accepted it
    reply_to: str | None = None
    via: str = ""  # where the owner did it: the terminal, the web page, Python, or a channel's name


class ProposalRecord(Struct, omit_defaults=True, rename=_PROPOSAL_NAMES):
    """What the owner's side knows of a proposal."""

    digest: str  # in full: the id alone could be made to collide
    first_seen: float
    by_owner: bool = False  # the owner's own correction, which no limit or power binds
    wants_card: bool = False  # it was corrected on a channel, where it has yet to be shown
    imported_from: str = ""  # for a job of another scheduler: its format, and its line or id
    import_notes: tuple[str, ...] = ()  # what of that job is left behind
    notified: str = ""  # the last thing that the owner heard: new, urgent or lapsed
    notified_at: float = 0
    closed_version: int | None = None  # of the file, when it was decided; a later file asks anew
    # What the first review showed, where the file itself does not say:
    zone: str | None = None
    kind: str | None = None
    # For a change to an entry:
    base: dict[str, str] | None = None  # a digest of each of the entry's fields, as they were when it was proposed
    base_occasion: int | None = None  # of the proposal that `base` goes with
    # For undoing the owner's answer:
    fields: dict[str, Any] | None = None  # the file's
    granted: dict[str, str] | None = None  # a digest of each field of the entry that it became
    replaced: dict[str, Any] | None = None  # the entry's fields, before the change was granted


class Definition(Struct, gc=False):
    """An entry as it was last written in the profile. It tells what a hand edit changed, and undoes a removal."""

    fields: dict[str, Any]
    zone: str  # in which it fired


def slot_run_id(agent: str, entry: str, due: int) -> str:
    """The time comes first so that a burst lands on a few pages of the index, however long the history."""
    return f"{agent}.{due}.{entry}"


class QueueReport(Struct, frozen=True, omit_defaults=True):
    """A runtime's last look at an agent's task queue, kept in the agent's database for `status`."""

    pid: int = 0
    queue: str = ""
    problem: str = ""
    remedy: str = ""
    told: str = ""  # the problem that the owner last heard of, until they hear of its end


QUEUE_NOTE = "task queue"
