"""What a clock that was set back leaves in the future, and the owner's notice of the entries that this silences."""

from mur_sched.model.describe import entry_label, format_instant
from mur_sched.model.outcomes import retry_delay
from mur_sched.model.text import plural, shortened_list
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, MINUTE
from mur_sched.model.triggers import Idle
from mur_sched.runs.transaction import Transaction


def shorten_waits(transaction: Transaction) -> None:
    """No retry, and no idle trigger, waits longer than it would if its wait began now."""
    transaction.queries.clamp_activity(transaction.now)
    for run in transaction.queries.open_runs():
        if run.phase == "claimed" and run.entry_snapshot and run.attempts:
            latest = transaction.now + (retry_delay(run.entry_snapshot.policy, run.attempts) or 0)
            if run.retry_at > latest:
                run.retry_at = latest
                transaction.save_run(run)


def reset_future_cursor(transaction: Transaction, timeline: Timeline) -> None:
    """After a small step, nothing may run again. After one of more than a day, the entry goes on from the present."""
    progress, entry, now = timeline.progress, timeline.entry, int(transaction.now)
    if progress.watermark and progress.watermark > transaction.now:
        progress.watermark = transaction.now
    if isinstance(entry.trigger, Idle):
        progress.cursor, progress.void_until = min(progress.cursor, now), min(progress.void_until, now)
    if entry.since is None and progress.since > now + DAY:
        progress.since = now
    # A start that is written in the profile cannot be moved from here. Its floor stays, so that it is reported.
    if progress.void_until > now + DAY and progress.since <= now:
        progress.void_until = now
    if progress.cursor > now + DAY and not progress.ended and timeline.pending(now) is not None:
        last_slot = format_instant(progress.cursor, entry.zone)
        progress.cursor = now - entry.delay
        if not timeline.silenced_until(now):
            transaction.notify(
                f"{entry_label(entry)} last ran for {last_slot}, but the clock says {format_instant(now, entry.zone)}. "
                "It goes on from the present. Check this machine's clock.",
                entry,
            )


def notify_silenced(transaction: Transaction, timelines: list[Timeline]) -> None:
    """One notice for all of them, and none for an entry that has been named for the same step."""
    lines = []
    for timeline in timelines:
        entry, until = timeline.entry, timeline.silenced_until(transaction.now)
        if until and transaction.queries.mark_once(f"silenced {entry.id} {until}", transaction.now):
            lines.append(f"- {entry_label(entry)}, until {format_instant(until, entry.zone)}")
    if lines:
        count = plural(len(lines), "entry")
        heading = f"This machine's clock was set back. So that nothing runs twice, {count} will be silent:"
        remedy = (
            f"If the clock is right now, go on from the present with: mur-sched schedule resume {transaction.agent}"
        )
        transaction.notify("\n".join([heading, *shortened_list(lines), remedy]))


def has_fired_early(timeline: Timeline, now: float) -> bool:
    """Its last slot is still to come by this clock. No other slot is hidden, or it would count as silenced."""
    return timeline.progress.cursor - now > MINUTE and not timeline.silenced_until(now)


def notify_fired_early(transaction: Transaction, timelines: list[Timeline]) -> None:
    lines = []
    for timeline in timelines:
        entry = timeline.entry
        slot = timeline.progress.cursor + entry.delay
        if transaction.queries.mark_once(f"early {entry.id} {slot}", transaction.now):
            lines.append(f"- {entry_label(entry)}, for {format_instant(slot, entry.zone)}")
    if lines:
        heading = "This machine's clock was set back. These were due while it was ahead, and will not fire again then:"
        transaction.notify("\n".join([heading, *shortened_list(lines)]))
