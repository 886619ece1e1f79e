"""From a due slot to a durable run, or to a record of why there is none."""

import os
from collections.abc import Collection

from mur_sched.model.entry import Entry, Reminder, build_entry
from mur_sched.model.jobs import Result
from mur_sched.model.records import Cause, Outcome, Run, slot_run_id
from mur_sched.model.settings import Settings
from mur_sched.model.timeline import ON_TIME, Timeline
from mur_sched.model.triggers import Idle
from mur_sched.model.values import Values
from mur_sched.runs.books import Books
from mur_sched.runs.endings import NO_RUNTIME, give_up_slots, note_end, tell_not_run, use_up
from mur_sched.runs.recording import STILL_GOING, close, conclude


def claim_due(books: Books, due: Collection[tuple[int, str]]) -> list[Run]:
    """Give each passed slot its run, and return the runs that need executing.

    `due` has each entry's id with the slot that was foreseen for it, when its facts were last brought in step.
    """
    if not due:
        return []
    books.load([entry_id for _, entry_id in due])
    busy = books.ledger.busy_entries()
    claimed, activity = [], books.activity
    for foreseen, entry_id in due:
        entry = books.profile.entries[entry_id]
        timeline = Timeline(entry, books.facts(entry_id), activity)
        if timeline.is_armed:
            run = _claim(books, timeline, foreseen, is_busy=entry.id in busy)
            if run and run.phase == "claimed":
                claimed.append(run)
            elif entry.is_bounded and entry.id not in busy:
                note_end(books, timeline)
    return claimed


def request_run(books: Books, entry: Entry, cause: Cause, *, key: str = "", via: tuple[str, ...] = ()) -> Run:
    """A run that no slot caused. With a `key`, asking twice makes one run."""
    now = int(books.now)
    run_id = f"{books.agent}.0.from-{key}" if key else f"{books.agent}.{now}.{cause}-{os.urandom(4).hex()}"
    run = Run(run_id, entry.id, cause, now, copy=entry, via=via)
    books.add_run(run)
    return run


def message_entry(values: Values, settings: Settings, now: float) -> Entry:
    """The stand-in entry for a message that comes from the owner or from another agent."""
    return build_entry("", values | {"at": int(now)}, settings)


def _claim(books: Books, timeline: Timeline, foreseen: int, *, is_busy: bool) -> Run | None:
    entry, facts = timeline.entry, timeline.facts
    reckoning = timeline.reckon(books.now, foreseen)
    if reckoning.missed:
        later_slot_runs = reckoning.run is not None
        give_up_slots(books, timeline, reckoning.missed, Outcome.MISSED, NO_RUNTIME, later_slot_runs=later_slot_runs)
        use_up(books, entry, reckoning.missed)
    if (due := reckoning.run) is None:
        return None
    facts.cursor, facts.slots, facts.ran = due - entry.delay, facts.slots + 1, True
    cause: Cause = "idle" if isinstance(entry.trigger, Idle) else "slot"
    late = int(books.now - due) if books.now - due > ON_TIME else 0
    run = Run(slot_run_id(books.agent, entry.id, due), entry.id, cause, due, number=facts.slots, late=late)
    if is_busy:
        close(run, Outcome.SKIPPED, books.now, STILL_GOING)
        if entry.is_bounded and run.number == 1 and timeline.pending(books.now) is None:  # its only slot
            tell_not_run(books, timeline, run, STILL_GOING)
    elif isinstance(entry.work, Reminder) and entry.work.message_file is None:
        run.started, run.attempts = books.now, 1
        conclude(books, entry, run, Result(entry.work.message), is_new=True)
        return run
    else:
        run.copy = entry
    return run if books.add_run(run) else None
