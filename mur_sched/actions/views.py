"""What the front ends are given to show. Times carry their offset."""

from collections.abc import Collection
from copy import deepcopy
from datetime import date, datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from mur_sched.commands import Remedy, Step
from mur_sched.errors import itemised
from mur_sched.model.describe import bound_words, exception_words, schedule_words
from mur_sched.model.field_values import to_display
from mur_sched.model.fields import TIMED
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.proposals import ProposalState
from mur_sched.model.questions import Question
from mur_sched.model.records import AuditEvent, Cause, Delivery, DeliveryState, InboxItem, Outcome, Phase, Run
from mur_sched.model.review import action, pause_warnings, refused_when_typed
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import to_datetime
from mur_sched.model.usage import NO_USAGE, Usage


class EntryView(Struct, kw_only=True):
    agent: str
    id: str
    index: int
    state: State
    kind: str | None
    message: str | None
    fields: dict[str, Any]  # as written
    next: datetime | None = None
    problems: list[str] = []
    warnings: list[str] = []
    trigger: str = ""
    summary: str = ""  # the message, or the command
    action: str = ""  # whether it sends its text, runs the agent or runs a command
    bound: str | None = None
    exceptions: list[str] = []  # in words: what is skipped, further times, and a pause that ends by itself

    def copy(self) -> "EntryView":
        """One that shares no list or mapping with this. It is several times quicker than `deepcopy`."""
        return replace(
            self,
            fields={name: value if isinstance(value, str) else deepcopy(value) for name, value in self.fields.items()},
            problems=self.problems.copy(),
            warnings=self.warnings.copy(),
            exceptions=self.exceptions.copy(),
        )


class EntryDetail(EntryView, kw_only=True):
    """An entry with all of its state."""

    schedule: str = ""  # the trigger in plain words
    upcoming: list[datetime] = []
    runs: int = 0  # slots used
    cursor: datetime | None = None
    watermark: datetime | None = None
    failures: int = 0
    dedup_state: dict[str, Any] | None = None
    asked_in: str | None = None  # the folder whose chats are given its results
    alerting: bool = False
    running: bool = False
    last_run: "RunView | None" = None


class AdjustedEntry(EntryDetail, kw_only=True):
    """The answer to a skip or a move."""

    adjustment: str  # what was done, in one sentence


class SuggestedSchedule(Struct, kw_only=True):
    """The schedule that the owner's words give, where a proposal has another."""

    schedule: str  # in plain words
    next: list[datetime]
    changes: dict[str, str]  # with `unset`, what `supersede` takes to make it so
    unset: list[str]


class ProposalView(Struct, kw_only=True):
    agent: str
    id: str
    state: ProposalState | Literal["accepted", "declined"]
    asked_for: str | None
    kind: str | None
    message: str | None
    fields: dict[str, Any]
    proposed_at: datetime
    mismatches: list[str] = []  # where the owner's words and the schedule disagree
    suggestion: SuggestedSchedule | None = None
    next: list[datetime] = []
    warnings: list[str] = []
    problems: list[str] = []
    trigger: str = ""
    summary: str = ""
    explanation: list[str] = []  # what the reviewer reads under the heading
    adjustment: str | None = None  # all that it does, in one sentence, if it only skips, moves or pauses
    changes: list[str] = []  # against the entry that it replaces
    superseded: list[str] = []  # the earlier versions that it replaced
    imported: bool = False  # the owner brought it from another scheduler, so no agent asked for it
    digest: str = ""


class Receipt(ProposalView, kw_only=True):
    """The answer to a request."""

    now: str  # with weekday and zone, for a model that does not know the date
    runtime_alive: bool
    standing_grant: bool = False  # one covers it, so the runtime accepts it without asking
    note: str


class Firing(Struct):
    agent: str
    id: str
    at: datetime
    message: str
    kind: str
    zone: str
    last: bool = False  # no slot follows it


class DeliveryView(Struct):
    channel: str
    state: DeliveryState
    attempts: int
    error: str | None
    is_notice: bool = False  # of a failure or a recovery, and not the run's result


class RunView(Struct, kw_only=True):
    agent: str
    id: str
    entry: str | None
    cause: Cause
    phase: Phase
    due: datetime
    started: datetime | None
    finished: datetime | None
    outcome: Outcome | None
    output: str
    error: str | None
    attempts: int
    late: bool
    slots: int  # more than one for a stretch of missed slots, which ends at `last_due`
    last_due: datetime | None
    deliveries: list[DeliveryView]
    usage: Usage = NO_USAGE
    waits_for_permission: bool = False
    is_reminder: bool = False  # its result can be answered
    answer: Literal["done", "snoozed"] | None = None
    answered_at: datetime | None = None
    answered_via: str | None = None

    @property
    def succeeded(self) -> bool:
        return self.outcome is not None and self.outcome.is_success


class ItemView(Struct, kw_only=True):
    agent: str
    id: int
    entry: str | None
    at: datetime
    type: Literal["result", "notice"]
    text: str
    read: bool
    run: str | None
    reply_to: str | None
    late: bool
    proposal: str | None  # the one that a notice asks the owner to review
    choices: list[str] = []  # what it can be answered with now
    answer: Literal["done", "snoozed"] | None = None
    answered_at: datetime | None = None
    answered_via: str | None = None
    outcome: str | None = None  # what became of its question, in words
    remedy: str = ""  # the end of a notice's text, if that names commands
    steps: tuple[Step, ...] = ()  # those commands, unless they answer its question


class DecisionView(Struct, kw_only=True):
    agent: str
    at: datetime
    decision: str
    id: str
    by: str
    summary: str
    reason: str | None
    reply_to: str | None
    via: str | None = None  # where the owner did it


class Finding(Struct):
    problem: str
    remedy: str
    wrong: bool = True  # otherwise it is only worth knowing
    steps: tuple[Step, ...] = ()  # the commands that the remedy names

    @classmethod
    def of(cls, problem: str, remedy: Remedy, *, wrong: bool = True) -> "Finding":
        return cls(problem, remedy.text, wrong, remedy.steps)


def plain(value: object) -> Any:
    """A view as JSON data. Its `fields` stand beside its other keys."""
    if isinstance(value, Struct):
        data = asdict(value)
        if "fields" in data:
            fields = data.pop("fields")
            data = dict.fromkeys(TIMED) | fields | data
        return {key: item if isinstance(item, str | int | None) else plain(item) for key, item in data.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, date) else value


def optional_datetime(instant: float | None, zone: str) -> datetime | None:
    return to_datetime(instant, zone) if instant else None


def entry_view(agent: str, written: WrittenEntry, timeline: Timeline | None, zone: str, now: float) -> EntryView:
    view = EntryView(
        agent=agent,
        id=written.id,
        index=written.position,
        state=State.INVALID,
        kind=written.values.get("kind"),
        message=written.values.get("message"),
        fields=to_display(written.values, zone),
        problems=list(written.problems),
        warnings=list(itemised({**refused_when_typed(written.values), **written.unclear_by_field})),
        trigger=written.values.get("cron", ""),
        summary=written.values.get("message", ""),
    )
    if timeline:
        entry = timeline.entry
        view.state = timeline.state(now)
        view.kind = entry.work.kind
        view.summary = entry.summary
        will_fire = view.state.is_live and timeline.is_armed
        view.next = optional_datetime(timeline.next(now), entry.zone) if will_fire else None
        view.trigger = schedule_words(timeline, now)
        view.exceptions = exception_words(entry, written.values, now) if view.state.is_live else []
        view.warnings += pause_warnings(timeline, now)
        view.bound = bound_words(timeline)
        view.action = action(entry)
        view.fields.setdefault("tz", entry.zone)
        if timeline.progress.unknown_reason and view.state.is_live:
            view.warnings.append(f"{timeline.progress.unknown_reason} It waits until you resume it.")
        view.fields = entry.trigger.implied_fields | view.fields
    return view


def run_view(agent: str, run: Run, deliveries: list[Delivery], zone: str, notices: Collection[int] = ()) -> RunView:
    return RunView(
        agent=agent,
        id=run.id,
        entry=run.entry or None,
        cause=run.cause,
        phase=run.phase,
        due=to_datetime(run.due, zone),
        started=optional_datetime(run.started, zone),
        finished=optional_datetime(run.finished, zone),
        outcome=run.outcome,
        output=run.output,
        error=run.error or None,
        attempts=run.attempts,
        late=run.late > 0,
        slots=run.slots,
        last_due=optional_datetime(run.last_due, zone),
        deliveries=[
            DeliveryView(each.channel, each.state, each.attempts, each.error or None, each.item in notices)
            for each in deliveries
        ],
        usage=run.usage or NO_USAGE,
        waits_for_permission=bool(run.asking),
        is_reminder=run.is_reminder,
        answer=run.answer,
        answered_at=optional_datetime(run.answered_at, zone),
        answered_via=run.answered_via,
    )


def item_view(agent: str, item: InboxItem, question: Question | None, zone: str) -> ItemView:
    view = ItemView(
        agent=agent,
        id=item.id,
        entry=item.entry,
        at=to_datetime(item.at, zone),
        type=item.type,
        text=item.text,
        read=item.read,
        run=item.run,
        reply_to=item.reply_to,
        late=item.late > 0,
        proposal=item.proposal,
        remedy=item.remedy or item.how_to_answer,
        steps=item.steps,
    )
    if question:
        view.choices = list(question.choices(item.id))
        view.answer = question.answer_to_reminder(item.id)
        view.answered_at = optional_datetime(question.answered_at, zone)
        view.answered_via = question.answered_via
        view.outcome = question.outcome or None
    return view


def decision_view(agent: str, decision: AuditEvent, zone: str) -> DecisionView:
    return DecisionView(
        agent=agent,
        at=to_datetime(decision.at, zone),
        decision=decision.decision,
        id=decision.id,
        by=decision.by,
        summary=decision.summary,
        reason=decision.reason or None,
        reply_to=decision.reply_to,
        via=decision.via or None,
    )
