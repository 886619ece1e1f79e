"""From a due slot to a durable run, or to a record of why there is none."""

import os
from collections.abc import Collection

from mur_sched.model.entry import Entry, Reminder, build_entry
from mur_sched.model.facts import Facts
from mur_sched.model.jobs import Result
from mur_sched.model.records import Cause, Outcome, Run, slot_run_id
from mur_sched.model.settings import Settings
from mur_sched.model.timeline import ON_TIME, Stretch, Timeline
from mur_sched.model.times import DAY
from mur_sched.model.triggers import Idle
from mur_sched.model.values import Values
from mur_sched.model.wording import moment, title
from mur_sched.runs.books import Books
from mur_sched.runs.recording import STILL_GOING, close, conclude, note_end, tell_missed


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


def mend_clock_step(books: Books, timeline: Timeline) -> None:
    """A cursor far ahead of the clock would keep the entry silent for as long."""
    facts, entry = timeline.facts, timeline.entry
    if entry.since is None and facts.since > books.now + DAY:
        facts.since = int(books.now)
    if facts.floor > books.now + DAY:
        facts.floor = int(books.now)
    if facts.cursor > books.now + DAY and not facts.ended:
        books.notice(
            f"{title(entry)} last ran for {moment(facts.cursor, entry.zone)}, but the clock says "
            f"{moment(books.now, entry.zone)}. Its cursor is reset to the present. Check this machine's clock.",
            entry,
        )
        facts.cursor = int(books.now) - entry.delay
        facts.watermark = facts.watermark and min(facts.watermark, books.now)


def _claim(books: Books, timeline: Timeline, foreseen: int, *, is_busy: bool) -> Run | None:
    entry, facts = timeline.entry, timeline.facts
    reckoning = timeline.reckon(books.now, foreseen)
    if reckoning.missed:
        _record_missed(books, entry, facts, reckoning.missed, tell=reckoning.run is None)
    if (due := reckoning.run) is None:
        return None
    facts.cursor, facts.slots, facts.ran = due - entry.delay, facts.slots + 1, True
    cause: Cause = "idle" if isinstance(entry.trigger, Idle) else "slot"
    late = int(books.now - due) if books.now - due > ON_TIME else 0
    run = Run(slot_run_id(books.agent, entry.id, due), entry.id, cause, due, number=facts.slots, late=late)
    if is_busy:
        close(run, Outcome.SKIPPED, books.now, STILL_GOING)
    elif isinstance(entry.work, Reminder) and entry.work.message_file is None:
        run.started, run.attempts = books.now, 1
        conclude(books, entry, run, Result(entry.work.message), is_new=True)
        return run
    else:
        run.copy = entry
    return run if books.add_run(run) else None


def _record_missed(books: Books, entry: Entry, facts: Facts, missed: Stretch, *, tell: bool) -> None:
    facts.cursor, facts.slots = missed.last - entry.delay, facts.slots + missed.count
    run = Run(slot_run_id(books.agent, entry.id, missed.first), entry.id, "slot", missed.first)
    run.last_due, run.slots = missed.last, missed.count
    close(run, Outcome.MISSED, books.now)
    if not books.add_run(run):  # after a clock step, the stretch can start at a slot that has run
        run.id += f".{missed.last}"
        books.add_run(run)
    if tell:
        tell_missed(books, entry, run)
