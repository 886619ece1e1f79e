"""Keeping history bounded. Unfinished work, unread items and entries' facts are never pruned."""

from mur_sched.model.consent import STANDING_GRANT
from mur_sched.model.times import DAY
from mur_sched.runs.books import Books

RUNS_KEPT = 1000
KEPT_FOR = 90 * DAY


def needs_tidying(books: Books) -> bool:
    """Whether this transaction's runs left history past its limit, or ended an entry of a standing grant."""
    for run in books.finished:
        facts, entry = books.facts(run.entry), books.profile.entries.get(run.entry)
        if facts.history > RUNS_KEPT or (facts.ended and entry and entry.added_by == STANDING_GRANT):
            return True
    return False


def prune_history(books: Books) -> None:
    cutoff = books.now - KEPT_FOR
    for entry_id, stored in books.load().items():
        if stored.history and stored.removed_at is not None and stored.removed_at < cutoff:
            books.facts(entry_id).history -= books.ledger.drop_oldest_runs(entry_id)
        elif stored.history > RUNS_KEPT:
            books.facts(entry_id).history -= books.ledger.drop_oldest_runs(entry_id, stored.history - RUNS_KEPT)
    books.ledger.forget_before(cutoff)
