"""Slots that will never run, and entries that end without firing: their records, and every notice of them."""

from mur_sched.commands import Command, Remedy, Step
from mur_sched.model.describe import bound_words, entry_label, full_text
from mur_sched.model.entry import Entry
from mur_sched.model.outcomes import nothing_to_report
from mur_sched.model.progress import State, has_other_adjustments
from mur_sched.model.records import Outcome, Run, slot_run_id
from mur_sched.model.text import plural
from mur_sched.model.time_text import format_instant
from mur_sched.model.timeline import SlotRange, Timeline
from mur_sched.model.times import HOUR, instant_at, wall_time
from mur_sched.model.triggers.base import ClockTrigger
from mur_sched.runs.transaction import Transaction

NO_RUNTIME = "No runtime was awake."
PAUSED = "It was paused at the time."


def give_up_slots(
    transaction: Transaction,
    timeline: Timeline,
    slots: SlotRange,
    outcome: Outcome,
    why: str,
    *,
    later_slot_runs: bool = False,
) -> None:
    """Record that these slots will never run, and tell the owner. The caller moves the entry's cursor."""
    entry = timeline.entry
    run = Run(slot_run_id(transaction.agent, entry.id, slots.first), entry.id, "slot", slots.first, "finished")
    run.last_due = slots.last
    run.slots = slots.count
    run.outcome = outcome
    run.finished = transaction.now
    run.error = "" if outcome == Outcome.MISSED else why
    if not transaction.add_run(run):  # after a clock step, the stretch can start at a slot that has run
        run.id += f".{slots.last}"
        transaction.add_run(run)
    if not (later_slot_runs and timeline.fires_often):
        notify_not_run(transaction, timeline, run, why)


def notify_not_run(transaction: Transaction, timeline: Timeline, run: Run, why: str) -> None:
    """One notice for the whole stretch, with the entry's text. An entry that fires often gives one a day at most."""
    entry = timeline.entry
    transaction.progress(entry.id).has_reported = True
    if timeline.fires_often and not transaction.is_first_today(f"not run {entry.id}"):
        return
    first = format_instant(run.due, entry.zone)
    last = format_instant(run.last_due or run.due, entry.zone)
    slots = first if run.slots == 1 else f"{plural(run.slots, 'time')}, from {first} to {last}"
    verb = "missed" if run.outcome == Outcome.MISSED else "did not fire for"
    transaction.notify(f"{entry_label(entry)} {verb} {slots}. {why}\n{full_text(entry)}", entry, run)


def account_for_change(
    transaction: Transaction, before: Timeline, after: Timeline | None, why: str, changed_at: float
) -> None:
    """Give a record to the slots that were due when an entry was paused, retimed, ended or removed.

    `before` has a copy of the progress from before the change. `after` has the transaction's own, or is None if the
    entry is gone.
    """
    entry = before.entry
    progress = transaction.progress(before.entry.id)
    due = before.passed(changed_at) if before.is_armed else None
    if due and after:
        _keep_due_slots(before, after, due, changed_at)
    is_still_due = after is not None and after.is_armed and after.passed(changed_at) == due
    if due and not is_still_due:
        give_up_slots(transaction, before, due, Outcome.SKIPPED, why)
        if progress.since == before.progress.since:
            advance_cursor(transaction, entry, due)
        else:
            progress.has_reported = False  # it has started afresh, and its own end is still to be told
    if after is not None and before.is_armed and after.is_armed:
        _notify_of_slot_put_in_the_past(transaction, before, after, changed_at)
    if after is not None and after.entry.is_bounded and entry.id not in transaction.queries.busy_entries():
        end_if_exhausted(transaction, after)


def _notify_of_slot_put_in_the_past(transaction: Transaction, before: Timeline, after: Timeline, now: float) -> None:
    """A journey east, or a new holiday, can move a coming slot to before the present. Nobody asked to lose it."""
    old, new = before.entry, after.entry
    if old.trigger == new.trigger or not isinstance(old.trigger, ClockTrigger):
        return
    slot, next_now = before.next(now), after.next(now)
    if slot is None or next_now is None or old.trigger.shortest_gap(now) <= HOUR:
        return  # an entry that ends has a notice of its own
    if old.zone != new.zone and new.follows_agents_zone and old.trigger.fingerprint != new.trigger.fingerprint:
        is_lost = instant_at(wall_time(slot, old.zone), new.zone) <= now
        why = f"That time has already passed in {new.zone}."
    else:
        is_lost = new.trigger.has_moved_to_the_past(slot - old.delay, now) and next_now > slot
        why = "That is no working day, and the one before it has passed."
    if is_lost:
        heading = f"{entry_label(new)} will not fire for {format_instant(slot, old.zone)}. {why}"
        transaction.notify(f"{heading}\n{full_text(new)}", new)


def _keep_due_slots(before: Timeline, after: Timeline, due: SlotRange, changed_at: float) -> None:
    """A change voids all that has passed. But to skip next Monday must not cost the slot that is due right now."""
    is_same_series = before.entry.trigger.fingerprint == after.entry.trigger.fingerprint
    if not is_same_series or not has_other_adjustments(after.entry, before.progress):
        return
    void_until = after.progress.void_until
    after.progress.void_until = due.first - before.entry.delay - 1
    if has_other_adjustments(before.entry, before.progress) or after.passed(changed_at) != due:
        after.progress.void_until = void_until


def advance_cursor(transaction: Transaction, entry: Entry, slots: SlotRange) -> None:
    progress = transaction.progress(entry.id)
    progress.cursor = slots.last - entry.delay
    progress.slots_used += slots.count


def end_if_exhausted(transaction: Transaction, timeline: Timeline) -> None:
    """Record that a bounded entry has no slot left, and say so unless the owner has heard how it went."""
    entry, progress = timeline.entry, timeline.progress
    if progress.ended or not entry.is_bounded:
        return
    if entry.paused_until and timeline.pending(transaction.now) is None:
        timeline = timeline.with_open_pause()  # it has no slot after the pause, but it may be resumed early
    if timeline.pending(transaction.now) is not None:
        if not timeline.is_armed and timeline.next(transaction.now) is None:
            _end_in_pause(transaction, timeline)
        return
    progress.ended = State.DONE if progress.has_run else State.EXPIRED
    only_slot = entry.trigger.only_slot
    has_had_no_slot = not progress.slots_used if only_slot is None else progress.cursor < only_slot
    if has_had_no_slot:
        expiry = f"{entry_label(entry)} has expired without ever running ({bound_words(timeline)})."
        transaction.notify(f"{expiry}\n{full_text(entry)}", entry)
    elif not (progress.has_reported or progress.failures):
        transaction.notify(nothing_to_report(entry, progress), entry)
    progress.has_reported = True


def _end_in_pause(transaction: Transaction, timeline: Timeline) -> None:
    entry, progress = timeline.entry, timeline.progress
    slots = timeline.passed(transaction.now)
    if slots and (timeline.is_one_off or entry.trigger.only_slot is not None):
        give_up_slots(transaction, timeline, slots, Outcome.SKIPPED, PAUSED)
        advance_cursor(transaction, entry, slots)
    else:
        ending = f"{entry_label(entry)} reached its end while it was paused ({bound_words(timeline)})."
        transaction.notify(f"{ending}\n{full_text(entry)}", entry)
    progress.ended = State.DONE if progress.has_run else State.EXPIRED
    progress.has_reported = True


def end_of_paused(timeline: Timeline) -> int | None:
    """When a paused entry runs out of slots, so that the runtime can look at it then."""
    entry = timeline.entry
    if (timeline.is_armed and not entry.paused_until) or timeline.progress.ended:
        return None
    end = entry.trigger.only_slot or entry.bounds.not_after
    return None if end is None else end + entry.delay


def notify_ended(transaction: Transaction, entry: Entry, heading: str, undo: Step) -> None:
    """For an entry that something other than a command of the owner's has paused or taken away."""
    transaction.notify(f"{heading}\n{full_text(entry)}", entry, remedy=Remedy("To undo that, run {}.", undo))


def notify_suspended(transaction: Transaction, entry: Entry, run: Run, failures: int) -> None:
    remedy = Remedy("Once it is mended, run {}.", Command.RESUME.step(transaction.agent, entry.id))
    heading = f"{entry_label(entry)} is suspended after {plural(failures, 'failure')} in a row."
    transaction.notify(heading, entry, run, remedy=remedy)
