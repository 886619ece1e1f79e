"""Going on safely after state.db was lost or replaced by an older copy, or after an entry's row was damaged."""

from mur_sched.commands import Command, Remedy
from mur_sched.model.consent import OWNER
from mur_sched.model.describe import entry_label
from mur_sched.model.entry import Entry, Reminder
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.records import Outcome
from mur_sched.model.text import one_line, shortened_list
from mur_sched.model.time_text import format_instant
from mur_sched.runs.lifecycle import mark_finished
from mur_sched.runs.transaction import Transaction

_LOST = "Its record was lost with state.db."


def recover_lost_state(transaction: Transaction) -> bool:
    """Deal with any loss or damage that this transaction has met, and say whether there was some."""
    lost_until = transaction.queries.lost_until
    if lost_until is not None:
        _recover_database(transaction, min(lost_until, transaction.now))
        return True
    return bool(transaction.queries.damage) and _recover_damaged_entries(transaction)


def _recover_database(transaction: Transaction, lost_until: float) -> None:
    transaction.load_progress()
    passed = []
    waiting = []
    for written in transaction.profile.written_entries:
        if written.entry is None:
            transaction.progress(written.id).void_until = int(lost_until)  # for when it has been mended
            continue
        if transaction.timeline(written.entry).progress.ended:
            continue
        _void_slots(transaction, written, written.entry, lost_until)
        progress = transaction.progress(written.id)
        if progress.ended:
            passed.append(written.entry)
        elif _may_have_ended(written.entry):
            progress.unknown_reason = _LOST
            waiting.append(written.entry)
    _close_unfinished_work(transaction)
    transaction.queries.mark_loss_handled()

    until = format_instant(lost_until, transaction.profile.settings.zone)
    lines = [
        f"The state.db of {transaction.agent} was lost, or replaced by an older copy. "
        f"What happened up to {until} is no longer fully known, so nothing that was due by then will run again."
    ]
    if waiting:
        lines += ["These may have been ended or paused, and wait until you resume them:", *_listed(waiting)]
    if passed:
        lines += ["The time of these has passed, and it is not known whether they fired:", *_listed(passed[::-1])]
    resume = Remedy("To resume all, run {}. To resume one, add its id.", Command.RESUME.step(transaction.agent))
    transaction.notify("\n".join(lines), remedy=resume if waiting else None)
    transaction.log_event("state lost", "", "time", f"up to {until}")


def _recover_damaged_entries(transaction: Transaction) -> bool:
    stored = transaction.load_progress()
    # What stands in for a damaged row has no digest until it has been dealt with here.
    damaged_ids = {entry_id for entry_id, each in stored.items() if each.unknown_reason and not each.digest}
    damaged = [written for written in transaction.profile.written_entries if written.id in damaged_ids]
    for written in damaged:
        if written.entry:
            _void_slots(transaction, written, written.entry, transaction.now)
            progress = transaction.progress(written.id)
            effect = "Its time has passed, and it is not known whether it fired."
            if not progress.ended:
                effect = "It waits until you resume it."
            resume = Remedy("To resume it, run {}.", Command.RESUME.step(transaction.agent, written.id))
            transaction.notify(
                f"{entry_label(written.entry)}: {progress.unknown_reason} {effect}\nIts text: {written.entry.summary}",
                written.entry,
                remedy=None if progress.ended else resume,
            )
    return bool(damaged)


def _void_slots(transaction: Transaction, written: WrittenEntry, entry: Entry, until: float) -> None:
    """Take every slot up to this time to have run."""
    timeline = transaction.timeline(entry)
    progress = timeline.progress
    passed = timeline.count(until)
    progress.digest = written.digest
    progress.removed_at = None
    progress.void_until = max(progress.void_until, int(until) - entry.delay)
    if passed:
        progress.slots_used += passed
        progress.has_run = True
        progress.has_reported = True
    if entry.is_bounded and timeline.pending(transaction.now) is None:
        progress.ended = State.DONE if progress.has_run else State.EXPIRED


def _may_have_ended(entry: Entry) -> bool:
    """Whether anything but the calendar and the profile could have ended or paused it."""
    agent_could_end_it = entry.added_by not in (None, OWNER)
    repeats_until_a_bound = entry.is_bounded and entry.trigger.only_slot is None
    reply_could_end_it = repeats_until_a_bound and not isinstance(entry.work, Reminder)
    is_counted = entry.bounds.max_runs is not None or entry.policy.max_failures is not None
    return agent_could_end_it or reply_could_end_it or is_counted or entry.bounds.cancel_on is not None


def _close_unfinished_work(transaction: Transaction) -> None:
    """What an older copy shows as still to do has most likely been done."""
    for run in transaction.queries.open_runs():
        mark_finished(run, Outcome.INTERRUPTED, transaction.now, _LOST)
        transaction.save_run(run)
    for delivery in transaction.queries.unsent("pending"):
        delivery.state = "failed"
        delivery.error = "It may have been sent before state.db was replaced."
        transaction.queries.save_delivery(delivery)


def _listed(entries: list[Entry]) -> list[str]:
    return shortened_list([f"- {entry.id}  {one_line(entry.summary, 300)}" for entry in entries])
