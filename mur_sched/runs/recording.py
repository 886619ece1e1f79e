"""A claimed run's life: started, retried, judged, recorded."""

from msgspec.structs import replace

from mur_sched.model.entry import Entry, Reminder, Turn
from mur_sched.model.jobs import Job, Result
from mur_sched.model.judging import judge, retry_delay
from mur_sched.model.records import Outcome, Run
from mur_sched.model.timeline import ON_TIME, Timeline
from mur_sched.model.times import DAY
from mur_sched.runs.books import Books
from mur_sched.runs.carried import put_down
from mur_sched.runs.endings import NO_RUNTIME, note_end, tell_not_run

STILL_GOING = "Its last run was still going."


def start(books: Books, run: Run) -> Job | None:
    """Check the entry once more, and mark the run started. None means that it was closed instead."""
    assert run.copy
    current = books.profile.entries.get(run.entry)
    if run.stop_asked:
        abandon(books, run, Outcome.STOPPED)
        return None
    if run.is_scheduled and not (current and books.timeline(current).is_armed):
        why = "The entry was paused, ended or removed before the run could start."
        if run.cause == "slot":
            tell_not_run(books, Timeline(run.copy, books.facts(run.entry)), run, why)
        abandon(books, run, Outcome.SKIPPED, why)
        return None
    run.copy = current or run.copy
    if run.cause == "test" and isinstance(run.copy.work, Turn):  # it must leave nothing in the real conversation
        run.copy = replace(run.copy, work=replace(run.copy.work, conversation="fresh"))
    run.phase, run.attempts, run.started = "started", run.attempts + 1, run.started or books.now
    run.queue = None if isinstance(run.copy.work, Reminder) else books.profile.settings.task_queue
    run.is_sent = False
    books.save_run(run)
    return job_for(books, run)


def job_for(books: Books, run: Run) -> Job:
    assert run.copy
    entry, facts = run.copy, books.facts(run.entry)
    total = _slots_in_all(Timeline(entry, facts), run, books.now)
    conversation = entry.work.conversation if isinstance(entry.work, Turn) else "fresh"
    return Job(
        run=run.id,
        agent=books.agent,
        entry=run.entry,
        cause=run.cause,
        work=entry.work,
        due=run.due,
        zone=entry.zone,
        timeout=entry.policy.timeout,
        watermark=facts.watermark or entry.since or facts.since or run.due,
        started=run.started or books.now,
        attempt=run.attempts,
        late=run.late,
        number=run.number,
        total=total,
        is_last=run.number == total,
        is_bounded=entry.is_bounded,
        session=None if conversation == "fresh" else books.ledger.note(_session_key(entry)),
        reply_to=entry.routing.reply_to,
        sender=run.via[-1] if run.via else None,
    )


def _slots_in_all(timeline: Timeline, run: Run, now: float) -> int | None:
    """How many slots the entry will have had at its end, where that is known."""
    if not run.is_scheduled:
        return None
    entry, used = timeline.entry, timeline.facts.slots
    if run.cause == "slot" and entry.is_bounded and timeline.last(horizon := now + 366 * DAY):
        return used + timeline.count(horizon)
    return used if timeline.pending(now) is None else entry.bounds.max_runs


def finish(books: Books, run: Run, result: Result) -> None:
    """Record an attempt's result. The run is claimed again if it has a retry left, and finished otherwise."""
    assert run.copy
    entry = run.copy
    result = result.masked(books.context.mask, entry.work)  # before anything is shortened, which could cut a secret
    for file in result.files:
        put_down(books, file)
    if result.session and isinstance(entry.work, Turn) and entry.work.conversation != "fresh":
        books.ledger.save_note(_session_key(entry), result.session)
    may_retry = result.failure and result.failure.is_failure and not run.stop_asked and run.cause != "test"
    if may_retry and (delay := retry_delay(entry.policy, run.attempts)):
        run.phase, run.retry_at = "claimed", books.now + delay
        run.output, run.error = result.output.rstrip(), result.error
        books.save_run(run)
        return
    conclude(books, entry, run, result)
    _note_end_after(books, run)


def conclude(books: Books, entry: Entry, run: Run, result: Result, *, is_new: bool = False) -> None:
    """The outcome, the inbox item and the deliveries, in the caller's one transaction."""
    facts = books.facts(run.entry)
    # A test, and a turn that belongs to no entry, remember nothing and are judged as if they were the first.
    memory = facts if run.entry and run.cause != "test" else replace(facts)
    if memory is not facts:
        memory.forget()
    verdict = judge(entry, memory, run, result)
    close(run, verdict.outcome, books.now, result.error or result.gate_error)
    run.output = result.output.rstrip()
    if not is_new:
        books.save_run(run)
    elif not books.add_run(run):
        return
    if verdict.text:
        books.result(entry, run, verdict.text)
    for notice in verdict.notices:
        books.notice(notice, entry, run)


def recover(books: Books, run: Run) -> None:
    """Decide on a run that an earlier holder of the lock left unfinished."""
    assert run.copy
    if run.phase == "started":
        error = "The runtime ended while it was running."
        finish(books, run, Result(error=error, failure=Outcome.STOPPED if run.stop_asked else Outcome.INTERRUPTED))
    elif run.cause == "slot" and not run.attempts and books.now - run.due > ON_TIME:
        run.late = int(books.now - run.due)
        timeline = Timeline(run.copy, books.facts(run.entry))
        if run.late <= timeline.late_limit(run.due):
            books.save_run(run)
        else:
            books.facts(run.entry).ran = run.number > 1
            tell_not_run(books, timeline, run, NO_RUNTIME)
            abandon(books, run, Outcome.MISSED)


def abandon(books: Books, run: Run, outcome: Outcome, why: str = "") -> None:
    close(run, outcome, books.now, why or run.error)
    books.save_run(run)
    _note_end_after(books, run)


def close(run: Run, outcome: Outcome, now: float, error: str = "") -> None:
    run.phase, run.outcome, run.finished, run.error, run.copy = "finished", outcome, now, error, None


def _note_end_after(books: Books, run: Run) -> None:
    if run.outcome == Outcome.STOPPED:
        books.facts(run.entry).spoke = True  # whoever stopped it knows how it went
    entry = books.profile.entries.get(run.entry)
    # A firing by hand can finish while the last slot's run is still queued, going, or waiting to be retried.
    if entry and entry.is_bounded and entry.id not in books.ledger.busy_entries():
        note_end(books, books.timeline(entry))


def _session_key(entry: Entry) -> str:
    """Each runner keeps conversations of its own."""
    assert isinstance(entry.work, Turn)
    return f"conversation {entry.work.runner or ''} {entry.work.conversation}"
