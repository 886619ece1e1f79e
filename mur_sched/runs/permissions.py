"""Putting a turn's request for permission to the owner, and finding what has become of it."""

from msgspec.structs import replace

from mur_sched.commands import Command
from mur_sched.model.describe import entry_label
from mur_sched.model.destinations import AGENT_PREFIX
from mur_sched.model.permissions import Permission, PermissionRequest, Verdict
from mur_sched.model.questions import Question
from mur_sched.model.records import InboxItem, Run
from mur_sched.model.text import digest, one_line
from mur_sched.model.time_text import format_day_and_time
from mur_sched.model.times import MINUTE, format_duration
from mur_sched.runs.questions import record_answer
from mur_sched.runs.transaction import Transaction

NO_ANSWER = Verdict(False, "The owner did not answer in time, so this is denied. Finish without it, and say so.")


def ask_owner(transaction: Transaction, run: Run, key: str, request: PermissionRequest) -> Question:
    entry, settings = run.entry_snapshot, transaction.profile.settings
    assert entry
    mask = transaction.context.mask.known
    shown = PermissionRequest(mask(request.tool), mask(request.detail))
    can_be_stored = shown == request and bool(request.detail) and entry.id in transaction.profile.entries
    expires_at = transaction.now + settings.permission_timeout
    permission = Permission(key, shown, run.id, run.entry, expires_at, digest(entry.work) if can_be_stored else "")

    task = f"“{one_line(mask(entry.label), 60)}”"
    until = format_day_and_time(expires_at // MINUTE * MINUTE, settings.zone, transaction.now)
    # No line of the request can pass for one of ours.
    detail = "\n".join(f"│ {line}" for line in shown.detail.split("\n"))
    card = f"{transaction.agent} asks to use {shown.tool}, for {task}:\n\n{detail}\n\nIt waits until {until}."
    item = InboxItem("notice", transaction.now, "", run.entry or None, run.id, entry.routing.reply_to, card=card)
    item.is_permission = True
    item.how_to_answer = f"To answer: {Command.REVIEW.step(transaction.agent)}"
    item.text = f"{card}\n{item.how_to_answer}"
    agents = [each for each in transaction.context.router.for_notices(entry.routing) if each.startswith(AGENT_PREFIX)]
    item_id = transaction.add_notice(item, entry.routing, avoid=agents)

    question = Question(item_id, item_id, permission=permission)
    transaction.queries.save_question(question)
    transaction.log_event("asked", run.entry, "agent", one_line(shown.rule, 500), reply_to=item.reply_to)
    run.asking = (*run.asking, item_id)
    return question


def limit_wait(transaction: Transaction, question: Question) -> None:
    """After the clock was set back, a request waits no longer than it would if it were made now."""
    assert question.permission
    latest = transaction.now + transaction.profile.settings.permission_timeout
    if question.permission.expires_at > latest:
        question.permission = replace(question.permission, expires_at=latest)
        transaction.queries.save_question(question)


def verdict_on(transaction: Transaction, run: Run, question: Question) -> Verdict | None:
    """None while it still waits."""
    permission = question.permission
    assert permission and run.entry_snapshot
    if question.answer in ("allowed", "always"):
        return Verdict(True, is_for_good=question.answer == "always")
    if question.answer == "denied":
        return Verdict(False, f"The owner denied this. {permission.reason}".strip())
    if question.answer is None and transaction.now < permission.expires_at:
        return None
    if question.answer is None:
        waited = format_duration(transaction.profile.settings.permission_timeout)
        close_request(transaction, question, f"There was no answer in {waited}, so it was denied.")
        transaction.notify(
            f"{entry_label(run.entry_snapshot)} was denied `{one_line(permission.request.rule, 300)}`, since you did "
            f"not answer in {waited}. So is whatever else it asks for before it ends.",
            run.entry_snapshot,
            once=f"no answer {run.id} {run.attempts}",
        )
    return NO_ANSWER


def close_request(transaction: Transaction, question: Question, outcome: str) -> None:
    assert question.permission
    if question.answer is None:
        record_answer(transaction, question, "closed", outcome, "")
        summary = one_line(question.permission.request.rule, 500)
        transaction.log_event("not answered", question.permission.entry, "runtime", summary, reason=outcome)


def close_requests_of(transaction: Transaction, run: Run, outcome: str) -> list[Question]:
    """Returns those that were still waiting."""
    questions = transaction.queries.questions(list(run.asking)).values() if run.asking else ()
    waiting = [each for each in questions if each.permission and each.answer is None]
    for question in waiting:
        close_request(transaction, question, outcome)
    run.asking = ()
    return waiting
