"""From a due slot to a durable run, or to a record of why there is none."""

import os
from collections.abc import Collection

from mur_sched.model.entry import Entry, Reminder, build_entry
from mur_sched.model.field_types import Values
from mur_sched.model.jobs import Result
from mur_sched.model.late_slots import seconds_late
from mur_sched.model.records import Cause, Origin, Outcome, Run, slot_run_id
from mur_sched.model.settings import Settings
from mur_sched.model.timeline import Timeline, make_timeline
from mur_sched.runs.endings import NO_RUNTIME, advance_cursor, end_if_exhausted, give_up_slots, notify_not_run
from mur_sched.runs.lifecycle import STILL_GOING, mark_finished, record_result
from mur_sched.runs.transaction import Transaction


def claim_due(transaction: Transaction, due: Collection[tuple[int, str]]) -> list[Run]:
    """Give each passed slot its run, and return the runs that need executing.

    `due` has each entry's id, with the slot at which the runtime expected it to be due.
    """
    if not due:
        return []
    transaction.load_progress([entry_id for _, entry_id in due])
    busy = transaction.queries.busy_entries()
    claimed = []
    activity = transaction.activity
    for expected_due, entry_id in due:
        entry = transaction.profile.entries[entry_id]
        timeline = make_timeline(entry, transaction.progress(entry_id), activity)
        if timeline.is_armed:
            run = _claim(transaction, timeline, expected_due, is_busy=entry.id in busy)
            if run and run.phase == "claimed":
                claimed.append(run)
            elif entry.is_bounded and entry.id not in busy:
                end_if_exhausted(transaction, timeline)
    return claimed


def request_run(
    transaction: Transaction,
    entry: Entry,
    cause: Cause,
    *,
    key: str = "",
    via: tuple[str, ...] = (),
    replies_to: Origin | None = None,
) -> Run:
    """A run that no slot caused. With a `key`, asking twice makes one run."""
    now = int(transaction.now)
    run_id = f"{transaction.agent}.0.from-{key}" if key else f"{transaction.agent}.{now}.{cause}-{os.urandom(4).hex()}"
    run = Run(run_id, entry.id, cause, now, entry_snapshot=entry, via=via, replies_to=replies_to)
    transaction.add_run(run)
    return run


def message_entry(values: Values, settings: Settings, now: float) -> Entry:
    """The stand-in entry for a message that comes from the owner or from another agent."""
    return build_entry("", values | {"at": int(now)}, settings)


def _claim(transaction: Transaction, timeline: Timeline, expected_due: int, *, is_busy: bool) -> Run | None:
    entry, progress = timeline.entry, timeline.progress
    due_slots = timeline.run_or_miss(transaction.now, expected_due)
    due, missed = due_slots.run, due_slots.missed
    if missed:
        give_up_slots(transaction, timeline, missed, Outcome.MISSED, NO_RUNTIME, later_slot_runs=due is not None)
        advance_cursor(transaction, entry, missed)
    if due is None:
        return None

    progress.cursor = due - entry.delay
    progress.slots_used += 1
    progress.has_run = True
    run = Run(slot_run_id(transaction.agent, entry.id, due), entry.id, timeline.cause, due, number=progress.slots_used)
    run.late = seconds_late(due, transaction.now)

    if is_busy:
        mark_finished(run, Outcome.SKIPPED, transaction.now, STILL_GOING)
        was_its_only_slot = entry.is_bounded and run.number == 1 and timeline.pending(transaction.now) is None
        if was_its_only_slot:
            notify_not_run(transaction, timeline, run, STILL_GOING)
    elif isinstance(entry.work, Reminder) and entry.work.message_file is None:
        # There is nothing to execute, so it is finished here. As a task, a burst would take nine times as long.
        run.started = transaction.now
        run.attempts = 1
        record_result(transaction, entry, run, Result(entry.work.message), is_new=True)
        return run
    else:
        run.entry_snapshot = entry
    return run if transaction.add_run(run) else None
