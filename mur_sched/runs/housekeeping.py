"""Keeping the database bounded, in batches. Unfinished work and entries' facts are never pruned."""

from collections.abc import Mapping

from mur_sched.model.consent import STANDING_GRANT
from mur_sched.model.facts import Facts
from mur_sched.model.profile import Profile
from mur_sched.model.text import plural
from mur_sched.model.times import DAY
from mur_sched.runs.books import Books

KEPT_FOR = 90 * DAY
RUNS_KEPT = 1000  # for each entry
READ_ITEMS_KEPT = 10_000
UNREAD_ITEMS_KEPT = 100_000
DECISIONS_KEPT = 10_000
_RUNS_PAST_LIMIT = 100  # are allowed before pruning is due, so that it does not follow every run
_ROWS_AT_ONCE = 5000  # so that the agent's slots do not wait long


def needs_pruning(changed: Mapping[str, Facts]) -> bool:
    return any(facts.history > RUNS_KEPT + _RUNS_PAST_LIMIT for facts in changed.values())


def has_spent_grant(profile: Profile, changed: Mapping[str, Facts]) -> bool:
    """Whether these changes ended an entry of a standing grant, which is then to be removed."""
    ended = (profile.entries.get(entry_id) for entry_id, facts in changed.items() if facts.ended)
    return any(entry and entry.added_by == STANDING_GRANT for entry in ended)


def prune_history(books: Books) -> bool:
    """Prune one batch, and say whether that was all."""
    cutoff, ledger = books.now - KEPT_FOR, books.ledger
    dropped_runs = _prune_runs(books, cutoff)
    dropped_items = ledger.drop_read_items(before=cutoff, keep=READ_ITEMS_KEPT, most=_ROWS_AT_ONCE)
    if max(dropped_runs, dropped_items) >= _ROWS_AT_ONCE:
        return False
    _prune_unread(books)
    ledger.drop_decisions(before=cutoff, keep=DECISIONS_KEPT)
    ledger.drop_closed_sightings(cutoff)
    ledger.drop_told(cutoff)
    return True


def _prune_runs(books: Books, cutoff: float) -> int:
    dropped, long_removed = 0, []
    for entry_id, stored in books.load().items():
        is_long_removed = stored.removed_at is not None and stored.removed_at < cutoff
        if is_long_removed:
            long_removed.append(entry_id)
        excess = stored.history - (0 if is_long_removed else RUNS_KEPT)
        wanted = min(excess, _ROWS_AT_ONCE - dropped)
        if wanted > 0:
            dropped += books.ledger.drop_oldest_runs(entry_id, wanted)
            books.facts(entry_id).history -= wanted
    books.ledger.drop_definitions(long_removed)
    return dropped


def _prune_unread(books: Books) -> None:
    """Past the limit, the entry with the most unread items loses its oldest, and the owner is told."""
    excess = books.ledger.unread_count() - UNREAD_ITEMS_KEPT
    if excess < UNREAD_ITEMS_KEPT // 10:
        return
    entry_id, count = books.ledger.entry_with_most_unread()
    dropped = books.ledger.drop_oldest_unread(entry_id, max(min(excess, count - RUNS_KEPT), 0))
    if dropped:
        books.notice(
            f"The inbox of {books.agent} had more than {UNREAD_ITEMS_KEPT:,} unread items, so "
            f"{plural(dropped, 'old item')} of entry {entry_id or '-'} had to go. Its newest ones are kept."
        )
