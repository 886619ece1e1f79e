"""Going on safely after state.db was lost or replaced by an older copy, or after an entry's row was damaged."""

from mur_sched.model.consent import OWNER
from mur_sched.model.describe import entry_label, format_instant
from mur_sched.model.entry import Entry, Reminder
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.records import Outcome
from mur_sched.model.text import one_line, shortened_list
from mur_sched.model.triggers import At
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
    passed, waiting = [], []
    for row in transaction.profile.written_entries:
        if row.entry is None:
            transaction.progress(row.id).void_until = int(lost_until)  # for when it has been mended
            continue
        if transaction.timeline(row.entry).progress.ended:
            continue
        _void_slots(transaction, row, row.entry, lost_until)
        progress = transaction.progress(row.id)
        if progress.ended:
            passed.append(row.entry)
        elif _may_have_ended(row.entry):
            progress.unknown_reason = _LOST
            waiting.append(row.entry)
    _close_unfinished_work(transaction)
    transaction.queries.mark_loss_handled()

    until = format_instant(lost_until, transaction.profile.settings.zone)
    lines = [
        f"The state.db of {transaction.agent} was lost, or replaced by an older copy. What happened up to {until} is no "
        "longer fully known, so nothing that was due by then will run again."
    ]
    if waiting:
        lines += ["These may have been ended or paused, and wait until you resume them:", *_listed(waiting)]
        lines.append(
            f"To resume one: mur-sched schedule resume {transaction.agent} ENTRY. Without ENTRY, all are resumed."
        )
    if passed:
        lines += ["The time of these has passed, and it is not known whether they fired:", *_listed(passed[::-1])]
    transaction.notify("\n".join(lines))
    transaction.log_event("state lost", "", "time", f"up to {until}")


def _recover_damaged_entries(transaction: Transaction) -> bool:
    stored = transaction.load_progress()
    damaged = [row for row in transaction.profile.written_entries if row.id in stored and stored[row.id].unknown_reason]
    damaged = [row for row in damaged if not stored[row.id].digest]  # the others have been dealt with before
    for row in damaged:
        if row.entry:
            _void_slots(transaction, row, row.entry, transaction.now)
            progress = transaction.progress(row.id)
            effect = "Its time has passed, and it is not known whether it fired."
            if not progress.ended:
                effect = f"It waits until you run: mur-sched schedule resume {transaction.agent} {row.id}"
            transaction.notify(
                f"{entry_label(row.entry)}: {progress.unknown_reason} {effect}\nIts text: {row.entry.summary}",
                row.entry,
            )
    return bool(damaged)


def _void_slots(transaction: Transaction, row: WrittenEntry, entry: Entry, until: float) -> None:
    """Take every slot up to this time to have run."""
    timeline = transaction.timeline(entry)
    progress, passed = timeline.progress, timeline.count(until)
    progress.digest, progress.removed_at = row.digest, None
    progress.void_until = max(progress.void_until, int(until) - entry.delay)
    if passed:
        progress.slots_used, progress.has_run, progress.has_reported = progress.slots_used + passed, True, True
    if entry.is_bounded and timeline.pending(transaction.now) is None:
        progress.ended = State.DONE if progress.has_run else State.EXPIRED


def _may_have_ended(entry: Entry) -> bool:
    """Whether anything but the calendar and the profile could have ended or paused it."""
    agent_could_end_it = entry.added_by not in (None, OWNER)
    reply_could_end_it = entry.is_bounded and not isinstance(entry.work, Reminder) and not isinstance(entry.trigger, At)
    is_counted = entry.bounds.max_runs is not None or entry.policy.max_failures is not None
    return agent_could_end_it or reply_could_end_it or is_counted or entry.bounds.cancel_on is not None


def _close_unfinished_work(transaction: Transaction) -> None:
    """What an older copy shows as still to do has most likely been done."""
    for run in transaction.queries.open_runs():
        mark_finished(run, Outcome.INTERRUPTED, transaction.now, _LOST)
        transaction.save_run(run)
    for delivery in transaction.queries.unsent("pending"):
        delivery.state, delivery.error = "failed", "It may have been sent before state.db was replaced."
        transaction.queries.save_delivery(delivery)


def _listed(entries: list[Entry]) -> list[str]:
    return shortened_list([f"- {entry.id}  {one_line(entry.summary, 300)}" for entry in entries])
