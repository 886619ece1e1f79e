"""A claimed run's life: it is started, perhaps retried, and recorded with its outcome."""

from msgspec.structs import replace

from mur_sched.model.entry import Entry, Reminder, Turn
from mur_sched.model.jobs import Job, LastResult, Result
from mur_sched.model.late_slots import seconds_late
from mur_sched.model.outcomes import evaluate_result, retry_delay
from mur_sched.model.records import Outcome, Run
from mur_sched.model.text import one_line, truncate
from mur_sched.model.timeline import Timeline, make_timeline
from mur_sched.model.times import DAY
from mur_sched.runs.artifacts import save_artifact
from mur_sched.runs.budget import OVER_BUDGET, count_usage, notify_of_skipping
from mur_sched.runs.endings import NO_RUNTIME, end_if_exhausted, notify_not_run, notify_suspended
from mur_sched.runs.permissions import close_requests_of
from mur_sched.runs.results import asks_for_an_answer, deliver_result
from mur_sched.runs.transaction import Transaction

STILL_GOING = "Its last run was still going."
_LONGEST_MEMORY = 8000  # of the last result, which each further turn has to pay for


def start_attempt(transaction: Transaction, run: Run, *, is_over_budget: bool = False) -> Job | None:
    """Check the entry once more, and mark the run started. None means that it was closed instead."""
    assert run.entry_snapshot
    current = transaction.profile.entries.get(run.entry)
    if run.stop_requested:
        finish_without_running(transaction, run, Outcome.STOPPED)
        return None
    if run.is_scheduled and not (current and _may_fire_now(transaction, current)):
        change = "was paused or ended" if current else "was removed, or could no longer be read,"
        why = f"The entry {change} before the run could start."
        if run.cause == "slot":
            notify_not_run(transaction, make_timeline(run.entry_snapshot, transaction.progress(run.entry)), run, why)
        finish_without_running(transaction, run, Outcome.SKIPPED, why)
        return None
    if is_over_budget and run.attempts:  # as `skipped`, its failure would be neither told of nor counted
        error = f"{run.error}\nIt was not tried again. {OVER_BUDGET}"
        record_result(transaction, run.entry_snapshot, run, Result(run.output, error, Outcome.FAILED))
        _end_entry_after(transaction, run)
        return None
    if is_over_budget:
        notify_of_skipping(transaction, run)
        finish_without_running(transaction, run, Outcome.SKIPPED, OVER_BUDGET)
        return None
    entry = current or run.entry_snapshot
    if run.cause == "test" and isinstance(entry.work, Turn):  # it must leave nothing in the real conversation
        entry = replace(entry, work=replace(entry.work, conversation="fresh"))
    run.entry_snapshot = entry
    run.phase = "started"
    run.attempts += 1
    run.started = run.started or transaction.now
    run.queue = None if isinstance(entry.work, Reminder) else transaction.profile.settings.task_queue
    run.is_submitted = False
    transaction.save_run(run)
    return job_for(transaction, run)


def _may_fire_now(transaction: Transaction, entry: Entry) -> bool:
    """An entry whose pause has an end is still armed, for the slots after that end."""
    return transaction.timeline(entry).is_armed and transaction.now >= (entry.paused_until or 0)


def job_for(transaction: Transaction, run: Run) -> Job:
    assert run.entry_snapshot
    entry = run.entry_snapshot
    progress = transaction.progress(run.entry)
    total = _slots_in_all(make_timeline(entry, progress), run, transaction.now)
    key = _session_key(entry, run)
    session = transaction.queries.note(key, run.replies_to.session if run.replies_to else None) if key else None
    return Job(
        run=run.id,
        agent=transaction.agent,
        entry=run.entry,
        cause=run.cause,
        work=entry.work,
        due=run.due,
        zone=entry.zone,
        timeout=entry.policy.timeout,
        watermark=progress.watermark or entry.since or progress.since or run.due,
        started=run.started or transaction.now,
        attempt=run.attempts,
        late=run.late,
        number=run.number,
        total=total,
        is_last=run.number == total,
        is_bounded=entry.is_bounded,
        session=session,
        replies_to=run.replies_to,
        last_result=_last_result(transaction, entry),
        allow=entry.policy.allow,
        reply_to=entry.routing.reply_to,
        sender=run.via[-1] if run.via else None,
    )


def _last_result(transaction: Transaction, entry: Entry) -> LastResult | None:
    item_id = transaction.progress(entry.id).last_item if entry.id and isinstance(entry.work, Turn) else 0
    item = transaction.queries.item(item_id) if item_id else None
    return LastResult(item.at, truncate(item.text, _LONGEST_MEMORY)) if item else None


def _slots_in_all(timeline: Timeline, run: Run, now: float) -> int | None:
    """How many slots the entry will have had at its end, where that is known."""
    if not run.is_scheduled:
        return None
    entry, used = timeline.entry, timeline.progress.slots_used
    horizon = now + 366 * DAY
    if entry.is_bounded and timeline.last(horizon):
        return used + timeline.count(horizon)
    return used if timeline.pending(now) is None else entry.bounds.max_runs


def record_attempt(transaction: Transaction, run: Run, result: Result) -> None:
    """Record an attempt's result. The run is claimed again if it has a retry left, and finished otherwise."""
    assert run.entry_snapshot
    entry = run.entry_snapshot
    # Before anything is shortened, which could cut a secret in two.
    result = result.masked(transaction.context.mask, entry.work)
    count_usage(transaction, entry, run, result)
    unanswered = close_requests_of(
        transaction, run, f"The turn ended before you answered. {result.error[:200]}".strip()
    )
    if unanswered and result.failure:
        asked = ", ".join(f"`{one_line(each.permission.request.rule, 200)}`" for each in unanswered if each.permission)
        result = replace(result, error=f"{result.error}\nIt was waiting for permission to use {asked}. That is closed.")
    for artifact in result.files:
        save_artifact(transaction, artifact)
    session_key = _session_key(entry, run)
    if result.session and session_key:
        transaction.queries.save_note(session_key, result.session)
    may_retry = result.failure and result.failure.is_failure and not run.stop_requested and run.cause != "test"
    delay = retry_delay(entry.policy, run.attempts) if may_retry else None
    if delay:
        run.phase = "claimed"
        run.retry_at = transaction.now + delay
        run.output = result.output.rstrip()
        run.error = result.error
        transaction.save_run(run)
        return
    record_result(transaction, entry, run, result)
    _end_entry_after(transaction, run)


def record_result(transaction: Transaction, entry: Entry, run: Run, result: Result, *, is_new: bool = False) -> None:
    """The outcome, the inbox item and the deliveries, in the caller's one transaction."""
    progress = transaction.progress(run.entry)
    # A test, and a turn that belongs to no entry, remember nothing and are judged as if they were the first.
    memory = progress if run.entry and run.cause != "test" else replace(progress)
    if memory is not progress:
        memory.clear_memory()
    evaluation = evaluate_result(entry, memory, run, result)
    thread = run.replies_to.thread if run.replies_to else ""
    mark_finished(run, evaluation.outcome, transaction.now, result.error or result.gate_error)
    run.output = result.output.rstrip()
    run.is_reminder = bool(evaluation.text) and asks_for_an_answer(entry, run)
    if not is_new:
        transaction.save_run(run)
    elif not transaction.add_run(run):
        return
    if evaluation.text:
        deliver_result(transaction, entry, run, evaluation.text, result.session, thread)
    elif run.cause == "reply" and evaluation.outcome.is_success:  # the owner is waiting to hear
        deliver_result(transaction, entry, run, f"{transaction.agent} had nothing to add.", result.session, thread)
    for notice in evaluation.notices:
        transaction.notify(notice, entry, run)
    if evaluation.suspends:
        notify_suspended(transaction, entry, run, memory.failures)


def recover_run(transaction: Transaction, run: Run) -> None:
    """Decide on a run that an earlier holder of the lock left unfinished."""
    assert run.entry_snapshot
    if run.phase == "started":
        outcome = Outcome.STOPPED if run.stop_requested else Outcome.INTERRUPTED
        record_attempt(transaction, run, Result(error="The runtime ended while it was running.", failure=outcome))
    elif run.cause == "slot" and not run.attempts and seconds_late(run.due, transaction.now):
        run.late = seconds_late(run.due, transaction.now)
        timeline = make_timeline(run.entry_snapshot, transaction.progress(run.entry))
        if not timeline.is_missed(run.due, transaction.now):
            transaction.save_run(run)
        else:
            transaction.progress(run.entry).has_run = run.number > 1
            run.outcome = Outcome.MISSED
            notify_not_run(transaction, timeline, run, NO_RUNTIME)
            finish_without_running(transaction, run, Outcome.MISSED)


def finish_without_running(transaction: Transaction, run: Run, outcome: Outcome, why: str = "") -> None:
    mark_finished(run, outcome, transaction.now, why or run.error)
    transaction.save_run(run)
    _end_entry_after(transaction, run)


def mark_finished(run: Run, outcome: Outcome, now: float, error: str = "") -> None:
    run.phase = "finished"
    run.outcome = outcome
    run.finished = now
    run.error = error
    run.entry_snapshot = None
    run.replies_to = None


def _end_entry_after(transaction: Transaction, run: Run) -> None:
    if run.outcome == Outcome.STOPPED:
        transaction.progress(run.entry).has_reported = True  # whoever stopped it knows how it went
    entry = transaction.profile.entries.get(run.entry)
    # A firing by hand can finish while the last slot's run is still queued, going, or waiting to be retried.
    if entry and entry.is_bounded and entry.id not in transaction.queries.busy_entries():
        end_if_exhausted(transaction, transaction.timeline(entry))


def _session_key(entry: Entry, run: Run) -> str:
    """Empty where no conversation is kept. Each runner has its own, and so has each result that is replied to."""
    if not isinstance(entry.work, Turn):
        return ""
    if entry.work.conversation != "fresh":
        return f"conversation {entry.work.runner or ''} {entry.work.conversation}"
    return f"replies to {run.replies_to.thread}" if run.replies_to and run.replies_to.session else ""
