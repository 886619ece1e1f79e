"""Counting what turns use, and skipping scheduled ones once the day's budget is spent."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Literal

from msgspec.structs import replace

from mur_sched.model.describe import entry_label, full_text
from mur_sched.model.entry import Entry, Reminder, Turn
from mur_sched.model.jobs import Result
from mur_sched.model.records import Run
from mur_sched.model.timeline import make_timeline
from mur_sched.model.times import local
from mur_sched.model.usage import NO_USAGE, DailyTally, Tally, total_of
from mur_sched.runs.results import deliver_result
from mur_sched.runs.transaction import Transaction

OVER_BUDGET = "The day's budget was spent."
_RECENT_DAYS = 7


def day_of(now: float, zone: str, days_before: int = 0) -> str:
    return (local(now, zone).date() - timedelta(days_before)).isoformat()


def is_turn(run: Run) -> bool:
    return run.entry_snapshot is not None and isinstance(run.entry_snapshot.work, Turn)


def count_usage(transaction: Transaction, entry: Entry, run: Run, result: Result) -> None:
    """Of one attempt, however it ended."""
    if not isinstance(entry.work, Turn) or result.is_gate_only:
        return
    if result.usage != NO_USAGE:
        run.usage = (run.usage or NO_USAGE) + result.usage
    settings, runner = transaction.profile.settings, entry.work.runner or ""
    is_priced = result.usage.cost_usd is not None
    tally = Tally(1, int(is_priced), result.usage)
    transaction.queries.add_tally(DailyTally(day_of(transaction.now, settings.zone), run.entry, runner, tally))
    if settings.budget and settings.budget.usd_per_day is not None and not (is_priced or result.failure):
        transaction.notify(
            f"The runner of {entry_label(entry)} reports no cost, so `usd_per_day` cannot bind it. "
            "To limit it, set `scheduler.budget.turns_per_day`.",
            entry,
            once=f"no cost {runner}",
        )


def check_budget(transaction: Transaction, run: Run, turns_running: Iterable[Run]) -> Literal["start", "wait", "skip"]:
    """What the owner asks for in person counts, but is never refused."""
    settings = transaction.profile.settings
    is_unattended = run.is_scheduled or run.cause == "agent"
    if not (settings.budget and is_turn(run) and is_unattended) or run.stop_requested or run.phase != "claimed":
        return "start"
    today = day_of(transaction.now, settings.zone)
    recent = transaction.queries.tallies(day_of(transaction.now, settings.zone, _RECENT_DAYS), today)
    spent = total_of(each for each in recent if each.day == today)
    return settings.budget.decide(spent, total_of(recent), len(list(turns_running)))


def notify_of_skipping(transaction: Transaction, run: Run) -> None:
    """One notice a day. A turn that has no other chance delivers its message, as a reminder would."""
    settings, entry = transaction.profile.settings, run.entry_snapshot
    assert settings.budget and entry
    today = day_of(transaction.now, settings.zone)
    why = settings.budget.why_spent(total_of(transaction.queries.tallies(today, today)))
    cause = f"{transaction.agent} has spent today's budget: {why}. Its scheduled turns are skipped until midnight"
    if "scheduler.budget" in transaction.profile.problems_by_key:
        cause = (
            f"The budget of {transaction.agent} cannot be read, so its scheduled turns are skipped until it is mended"
        )
    transaction.notify(
        f"{cause}, starting with {entry_label(entry)}. Reminders and scripts go on. The budget is `scheduler.budget`.",
        once=f"budget {today} {settings.budget}",
    )
    progress = transaction.progress(run.entry)
    progress.has_reported = True
    is_only_slot = run.number <= 1 and make_timeline(entry, progress).pending(transaction.now) is None
    assert isinstance(entry.work, Turn)
    if run.cause == "slot" and is_only_slot and entry.work.gate:  # its message holds only if the gate has news
        transaction.notify(f"{entry_label(entry)} did not run. {OVER_BUDGET}\n{full_text(entry)}", entry, run)
    elif run.cause == "agent" or (run.cause == "slot" and is_only_slot):
        as_reminder = replace(entry, work=Reminder(entry.summary))
        run.is_reminder = bool(run.entry)
        deliver_result(transaction, as_reminder, run, entry.summary)
