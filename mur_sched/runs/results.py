"""A run's result as an inbox item: what it is called, and whether it asks the owner for an answer."""

from msgspec.structs import replace

from mur_sched.model.consent import AGENT, STANDING_GRANT
from mur_sched.model.entry import Entry, Reminder, Turn
from mur_sched.model.questions import SNOOZE, Nag, Question, snooze_id, snoozed_item_id
from mur_sched.model.records import InboxItem, Origin, Run
from mur_sched.model.text import one_line, truncate
from mur_sched.model.timeline import make_timeline
from mur_sched.runs.questions import stop_repeats
from mur_sched.runs.transaction import Transaction

_LONGEST_LABEL = 60
_LONGEST_QUOTED_MESSAGE = 4000


def asks_for_an_answer(entry: Entry, run: Run) -> bool:
    """A reminder does, and so does any result that is to be repeated until it has one."""
    is_of_an_entry = bool(run.entry) and run.cause != "test"
    return is_of_an_entry and (isinstance(entry.work, Reminder) or entry.routing.nag is not None)


def deliver_result(
    transaction: Transaction, entry: Entry, run: Run, text: str, session: str | None = None, thread: str = ""
) -> None:
    routing = entry.routing
    item = InboxItem(
        "result", transaction.now, text, run.entry or None, run.id, routing.reply_to, late=run.late, via=run.via
    )
    item.is_reminder = run.is_reminder
    item.is_proposed = run.is_reminder and entry.added_by in (AGENT, STANDING_GRANT)
    if not isinstance(entry.work, Reminder):
        item.origin = _origin(transaction, entry, session, thread or run.id)
    snoozed = _snoozed_item(transaction, entry) if entry.added_by == SNOOZE and run.is_scheduled else None
    if snoozed:
        item.first_item = snoozed.id
        item.is_proposed = snoozed.is_proposed
        item.origin = snoozed.origin

    # The answer to `send` is printed where it was asked for.
    channels = () if run.cause == "send" else transaction.context.router.for_results(routing)
    item_id = transaction.add_to_inbox(item, channels, routing.best_effort)
    if snoozed or (routing.nag and run.is_reminder):
        _ask(transaction, entry, item_id, snoozed)
    is_remembered = bool(run.entry) and run.cause != "test" and (routing.nag or isinstance(entry.work, Turn))
    if is_remembered:
        transaction.progress(entry.id).last_item = item_id


def _origin(transaction: Transaction, entry: Entry, session: str | None, thread: str) -> Origin:
    mask = transaction.context.mask.known
    label = one_line(mask(entry.label), _LONGEST_LABEL) if entry.id else ""
    if not isinstance(entry.work, Turn):
        return Origin(label)
    turn = replace(entry.work, message=truncate(mask(entry.work.message), _LONGEST_QUOTED_MESSAGE), gate=None)
    return Origin(label, turn, session if turn.conversation == "fresh" else None, thread)


def _snoozed_item(transaction: Transaction, entry: Entry) -> InboxItem | None:
    item = transaction.queries.item(snoozed_item_id(entry.id) or 0)
    return item if item and snooze_id(item) == entry.id else None


def _ask(transaction: Transaction, entry: Entry, item_id: int, snoozed: InboxItem | None) -> None:
    earlier = transaction.queries.question(snoozed.id) if snoozed else None
    question = Question(
        snoozed.id if snoozed else item_id, item_id, answers_given=earlier.answers_given if earlier else 0
    )
    if entry.routing.nag:
        series_id = (snoozed.entry or "") if snoozed else entry.id
        series = transaction.profile.entries.get(series_id)
        question.nag = Nag(
            every=entry.routing.nag,
            next_at=transaction.now + entry.routing.nag,
            entry=series_id,
            until=_next_slot(transaction, series) if series else None,
            outlives_entry=series is None or series.added_by == STANDING_GRANT,
        )
        if not snoozed:
            stop_repeats(transaction, transaction.progress(entry.id).last_item)
    transaction.queries.save_question(question)


def _next_slot(transaction: Transaction, entry: Entry) -> int | None:
    timeline = make_timeline(entry, transaction.progress(entry.id))
    return timeline.next(transaction.now) if timeline.cause == "slot" and timeline.is_armed else None
