"""Keeping history bounded. Unfinished work, unread items and entries' facts are never pruned."""

from collections.abc import Mapping

from mur_sched.model.consent import STANDING_GRANT
from mur_sched.model.facts import Facts
from mur_sched.model.profile import Profile
from mur_sched.model.times import DAY
from mur_sched.runs.books import Books

RUNS_KEPT = 1000
KEPT_FOR = 90 * DAY


def needs_tidying(profile: Profile, changed: Mapping[str, Facts]) -> bool:
    """Whether these changes left history past its limit, or ended an entry of a standing grant."""
    for entry_id, facts in changed.items():
        entry = profile.entries.get(entry_id) if facts.ended else None
        if facts.history > RUNS_KEPT or (entry and entry.added_by == STANDING_GRANT):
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
