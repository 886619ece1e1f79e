"""Keeping the database bounded, in batches. Unfinished work and entries' progress are never pruned."""

from collections.abc import Mapping

from mur_sched.model.consent import STANDING_GRANT
from mur_sched.model.profile import Profile
from mur_sched.model.progress import EntryProgress
from mur_sched.model.questions import SNOOZE, snoozed_item_id
from mur_sched.model.text import plural
from mur_sched.model.times import DAY
from mur_sched.runs.budget import day_of
from mur_sched.runs.transaction import Transaction

KEPT_FOR = 90 * DAY
RUNS_KEPT = 1000  # for each entry
READ_ITEMS_KEPT = 10_000
UNREAD_ITEMS_KEPT = 100_000
DECISIONS_KEPT = 10_000
USAGE_KEPT_DAYS = 400
_RUNS_PAST_LIMIT = 100  # are allowed before pruning is due, so that it does not follow every run
_ROWS_AT_ONCE = 5000  # so that the agent's slots do not wait long


def needs_pruning(changed: Mapping[str, EntryProgress]) -> bool:
    return any(progress.run_count > RUNS_KEPT + _RUNS_PAST_LIMIT for progress in changed.values())


def ended_a_self_clearing_entry(profile: Profile, changed: Mapping[str, EntryProgress]) -> bool:
    """Whether these changes ended a snooze, or an entry of a standing grant. The runtime then removes it."""
    ended = (profile.entries.get(entry_id) for entry_id, progress in changed.items() if progress.ended)
    return any(entry and entry.added_by in (STANDING_GRANT, SNOOZE) for entry in ended)


def prune_history(transaction: Transaction) -> bool:
    """Prune one batch, and say whether that was all."""
    cutoff = transaction.now - KEPT_FOR
    queries = transaction.queries
    dropped_runs = _prune_runs(transaction, cutoff)
    snoozes = (entry.id for entry in transaction.profile.entries.values() if entry.added_by == SNOOZE)
    snoozed = list(filter(None, map(snoozed_item_id, snoozes)))
    dropped_items = queries.drop_read_items(before=cutoff, keep=READ_ITEMS_KEPT, most=_ROWS_AT_ONCE, snoozed=snoozed)
    if max(dropped_runs, dropped_items) >= _ROWS_AT_ONCE:
        return False
    _prune_unread(transaction)
    queries.drop_events(before=cutoff, keep=DECISIONS_KEPT)
    queries.drop_closed_proposal_records(cutoff)
    queries.drop_once_marks(cutoff)
    queries.drop_tallies(day_of(transaction.now, transaction.profile.settings.zone, USAGE_KEPT_DAYS))
    return True


def _prune_runs(transaction: Transaction, cutoff: float) -> int:
    dropped = 0
    long_removed = []
    for entry_id, stored in transaction.load_progress().items():
        is_long_removed = stored.removed_at is not None and stored.removed_at < cutoff
        if is_long_removed:
            long_removed.append(entry_id)
        excess = stored.run_count - (0 if is_long_removed else RUNS_KEPT)
        wanted = min(excess, _ROWS_AT_ONCE - dropped)
        if wanted > 0:
            dropped += transaction.queries.drop_oldest_runs(entry_id, wanted)
            transaction.progress(entry_id).run_count -= wanted
    transaction.queries.drop_definitions(long_removed)
    return dropped


def _prune_unread(transaction: Transaction) -> None:
    """Past the limit, the entry with the most unread items loses its oldest, and the owner is told."""
    excess = transaction.queries.unread_count() - UNREAD_ITEMS_KEPT
    if excess < UNREAD_ITEMS_KEPT // 10:
        return
    entry_id, count = transaction.queries.entry_with_most_unread()
    dropped = transaction.queries.drop_oldest_unread(entry_id, max(min(excess, count - RUNS_KEPT), 0))
    if dropped:
        transaction.notify(
            f"The inbox of {transaction.agent} had more than {UNREAD_ITEMS_KEPT:,} unread items, so "
            f"{plural(dropped, 'old item')} of entry {entry_id or '-'} had to go. Its newest ones are kept."
        )
