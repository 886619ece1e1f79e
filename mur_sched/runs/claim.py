"""From a due slot to a durable run, or to a record of why there is none."""

import os
from collections.abc import Collection

from mur_sched.model.entry import Entry, Reminder, build_entry
from mur_sched.model.field_types import Values
from mur_sched.model.jobs import Result
from mur_sched.model.records import Cause, Outcome, Run, slot_run_id
from mur_sched.model.settings import Settings
from mur_sched.model.timeline import ON_TIME, Timeline
from mur_sched.model.triggers import Idle
from mur_sched.runs.endings import NO_RUNTIME, advance_cursor, end_if_exhausted, give_up_slots, notify_not_run
from mur_sched.runs.lifecycle import STILL_GOING, mark_finished, record_result
from mur_sched.runs.transaction import Transaction


def claim_due(transaction: Transaction, due: Collection[tuple[int, str]]) -> list[Run]:
    """Give each passed slot its run, and return the runs that need executing.

    `due` has each entry's id with the slot that was foreseen for it, when its facts were last brought in step.
    """
    if not due:
        return []
    transaction.load_progress([entry_id for _, entry_id in due])
    busy = transaction.queries.busy_entries()
    claimed, activity = [], transaction.activity
    for expected_due, entry_id in due:
        entry = transaction.profile.entries[entry_id]
        timeline = Timeline(entry, transaction.progress(entry_id), activity)
        if timeline.is_armed:
            run = _claim(transaction, timeline, expected_due, is_busy=entry.id in busy)
            if run and run.phase == "claimed":
                claimed.append(run)
            elif entry.is_bounded and entry.id not in busy:
                end_if_exhausted(transaction, timeline)
    return claimed


def request_run(
    transaction: Transaction, entry: Entry, cause: Cause, *, key: str = "", via: tuple[str, ...] = ()
) -> Run:
    """A run that no slot caused. With a `key`, asking twice makes one run."""
    now = int(transaction.now)
    run_id = f"{transaction.agent}.0.from-{key}" if key else f"{transaction.agent}.{now}.{cause}-{os.urandom(4).hex()}"
    run = Run(run_id, entry.id, cause, now, entry_snapshot=entry, via=via)
    transaction.add_run(run)
    return run


def message_entry(values: Values, settings: Settings, now: float) -> Entry:
    """The stand-in entry for a message that comes from the owner or from another agent."""
    return build_entry("", values | {"at": int(now)}, settings)


def _claim(transaction: Transaction, timeline: Timeline, expected_due: int, *, is_busy: bool) -> Run | None:
    entry, progress = timeline.entry, timeline.progress
    due_slots = timeline.resolve_due(transaction.now, expected_due)
    if due_slots.missed:
        later_slot_runs = due_slots.run is not None
        give_up_slots(
            transaction, timeline, due_slots.missed, Outcome.MISSED, NO_RUNTIME, later_slot_runs=later_slot_runs
        )
        advance_cursor(transaction, entry, due_slots.missed)
    if (due := due_slots.run) is None:
        return None
    progress.cursor, progress.slots_used, progress.has_run = due - entry.delay, progress.slots_used + 1, True
    cause: Cause = "idle" if isinstance(entry.trigger, Idle) else "slot"
    late = int(transaction.now - due) if transaction.now - due > ON_TIME else 0
    run = Run(
        slot_run_id(transaction.agent, entry.id, due), entry.id, cause, due, number=progress.slots_used, late=late
    )
    if is_busy:
        mark_finished(run, Outcome.SKIPPED, transaction.now, STILL_GOING)
        if entry.is_bounded and run.number == 1 and timeline.pending(transaction.now) is None:  # its only slot
            notify_not_run(transaction, timeline, run, STILL_GOING)
    elif isinstance(entry.work, Reminder) and entry.work.message_file is None:
        run.started, run.attempts = transaction.now, 1
        record_result(transaction, entry, run, Result(entry.work.message), is_new=True)
        return run
    else:
        run.entry_snapshot = entry
    return run if transaction.add_run(run) else None
