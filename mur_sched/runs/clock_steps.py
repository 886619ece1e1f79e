"""What a clock that was set back leaves in the future, and the owner's notices of it."""

from mur_sched.commands import Command, Remedy
from mur_sched.model.describe import entry_label
from mur_sched.model.outcomes import retry_delay
from mur_sched.model.text import plural, shortened_list
from mur_sched.model.time_text import format_instant
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, MINUTE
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
    progress, entry = timeline.progress, timeline.entry
    now = int(transaction.now)
    if progress.watermark and progress.watermark > transaction.now:
        progress.watermark = transaction.now
    if timeline.cause == "idle":  # it has no slot that could run twice
        progress.cursor = min(progress.cursor, now)
        progress.void_until = min(progress.void_until, now)
    if entry.since is None and progress.since > now + DAY:
        progress.since = now
    # A `since` that is written in the profile cannot be moved from here. Such an entry is reported as silenced.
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


def is_ahead_of_the_clock(timeline: Timeline, now: float) -> bool:
    return timeline.progress.cursor - now > MINUTE or timeline.silenced_until(now) is not None


def notify_of_clock_step(transaction: Transaction, ahead_of_the_clock: list[Timeline]) -> None:
    """One notice for those that will be silent, and one for those that only fired early. Each is named once."""
    silent = []
    early = []
    for timeline in ahead_of_the_clock:
        entry = timeline.entry
        until = timeline.silenced_until(transaction.now)
        last_slot = timeline.progress.cursor + entry.delay
        if until and transaction.queries.mark_once(f"silenced {entry.id} {until}", transaction.now):
            silent.append(f"- {entry_label(entry)}, until {format_instant(until, entry.zone)}")
        if not until and transaction.queries.mark_once(f"early {entry.id} {last_slot}", transaction.now):
            early.append(f"- {entry_label(entry)}, for {format_instant(last_slot, entry.zone)}")

    if silent:
        count = plural(len(silent), "entry")
        heading = f"This machine's clock was set back. So that nothing runs twice, {count} will be silent:"
        remedy = Remedy("Run {}.", Command.RESUME.step(transaction.agent))
        advice = "If the clock is right now, resume the agent to go on from the present."
        transaction.notify("\n".join([heading, *shortened_list(silent), advice]), remedy=remedy)
    if early:
        heading = "This machine's clock was set back. These were due while it was ahead, and will not fire again then:"
        transaction.notify("\n".join([heading, *shortened_list(early)]))
