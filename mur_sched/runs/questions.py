"""A question's life in a transaction: its repeats, its answer, and the messages that then have to show that."""

from math import inf
from typing import Literal

from mur_sched.model.consent import OWNER
from mur_sched.model.destinations import AGENT_PREFIX
from mur_sched.model.late_slots import LONGEST_LATE_LIMIT, ON_TIME
from mur_sched.model.progress import State
from mur_sched.model.questions import MOST_REPEATS, Answer, Nag, Question, question_in, snooze_id
from mur_sched.model.records import InboxItem
from mur_sched.model.text import one_line
from mur_sched.model.time_text import format_day_and_time
from mur_sched.model.times import MINUTE
from mur_sched.runs.transaction import Transaction
from mur_sched.store.queries import Queries


def question_of(queries: Queries, item: InboxItem) -> Question | None:
    return question_in(item, queries.question(item.question_id))


def record_answer(
    transaction: Transaction, question: Question, answer: Answer, outcome: str, via: str, at: float | None = None
) -> None:
    """`outcome` is what its messages will say. `at` is when it was given, if that was before it was heard."""
    question.answer = answer
    question.answered_at = at or transaction.now
    question.answered_via = via
    question.outcome = transaction.context.mask.known(outcome)
    question.answers_given += 1
    question.nag = None
    transaction.queries.save_question(question)
    edit_messages(transaction, question.latest_item)


def record_answer_to_reminder(
    transaction: Transaction,
    question: Question,
    answer: Literal["done", "snoozed"],
    outcome: str,
    by: str = OWNER,
    at: float | None = None,
) -> None:
    """Also in the history of runs, which outlasts the inbox, and in the log."""
    via = transaction.interface if by == OWNER else by
    record_answer(transaction, question, answer, outcome, via, at)
    items = [item for item in map(transaction.queries.item, {question.latest_item, question.item}) if item]
    for item in items:
        run = transaction.queries.run(item.run) if item.run else None
        if run and item.type == "result":
            run.answer, run.answered_at, run.answered_via = answer, question.answered_at, via
            transaction.queries.save_run(run)
    transaction.queries.mark_read([item.id for item in items])
    first = min(items, key=lambda item: item.id)
    transaction.log_event(answer, first.entry or "", by, one_line(first.text, 200), reply_to=first.reply_to)


def mark_done(transaction: Transaction, question: Question, by: str = OWNER, at: float | None = None) -> None:
    """This ends that one occurrence, with its repeats and its snooze."""
    first = transaction.queries.item(question.item)
    if first and snooze_id(first) in transaction.profile.entries:
        transaction.progress(snooze_id(first)).ended = State.CANCELLED
    minute = (at or transaction.now) // MINUTE * MINUTE
    when = format_day_and_time(minute, transaction.profile.settings.zone, transaction.now)
    said_by = "" if by == OWNER else f", as you told {transaction.agent}"
    record_answer_to_reminder(transaction, question, "done", f"Done on {when}{said_by}.", by, at)


def edit_messages(transaction: Transaction, item_id: int) -> None:
    """Have each channel that can edit its messages show the item as it now stands."""
    for channel in {each.channel for each in transaction.queries.deliveries_of_item(item_id)}:
        if transaction.context.has_buttons(channel):
            transaction.add_delivery(item_id, channel, purpose="edit", best_effort=True)


def send_repeats(transaction: Transaction) -> None:
    """Each is a new delivery of the same item. After downtime, there is one, however many were due."""
    for question in transaction.queries.questions_to_repeat(transaction.now):
        nag = question.nag
        assert nag
        goes_on = _goes_on(transaction, nag)
        if goes_on:
            _deliver_again(transaction, question.latest_item)
            nag.repeats += 1
            nag.next_at += nag.every * (1 + (transaction.now - nag.next_at) // nag.every)
        if not goes_on or nag.repeats >= MOST_REPEATS:
            question.nag = None
        transaction.queries.save_question(question)
    transaction.queries.drop_damaged_repeats(transaction.now)


def bring_repeats_forward(transaction: Transaction) -> None:
    """After the clock was set back, none waits longer than its interval."""
    for question in transaction.queries.questions_to_repeat(inf):
        if question.nag and question.nag.next_at > transaction.now + question.nag.every:
            question.nag.next_at = transaction.now + question.nag.every
            transaction.queries.save_question(question)


def stop_repeats(transaction: Transaction, item_id: int) -> None:
    """It can still be answered."""
    question = transaction.queries.question(item_id)
    if question and question.nag:
        question.nag = None
        transaction.queries.save_question(question)


def _goes_on(transaction: Transaction, nag: Nag) -> bool:
    now = transaction.now
    has_reached_next_slot = nag.until is not None and now + ON_TIME >= nag.until
    if has_reached_next_slot or now - nag.next_at > LONGEST_LATE_LIMIT or transaction.profile.settings.is_paused(now):
        return False
    entry = transaction.profile.entries.get(nag.entry)
    progress = transaction.progress(nag.entry)
    if entry is None:
        return nag.outlives_entry and progress.ended == State.DONE
    is_paused = not entry.enabled or progress.paused_by_agent or now < (entry.paused_until or 0)
    return entry.routing.nag is not None and not is_paused and progress.ended != State.CANCELLED


def _deliver_again(transaction: Transaction, item_id: int) -> None:
    """To the same channels, but not to another agent, nor where the last one is still waiting to be sent."""
    deliveries = [each for each in transaction.queries.deliveries_of_item(item_id) if each.purpose != "edit"]
    backed_up = {each.channel for each in deliveries if each.state == "pending"}
    for first in deliveries:
        if first.purpose == "first" and first.channel not in backed_up and not first.channel.startswith(AGENT_PREFIX):
            transaction.add_delivery(item_id, first.channel, first.run, "repeat", first.best_effort)
    transaction.queries.mark_unread(item_id)
