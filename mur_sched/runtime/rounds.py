"""One tick's transactions: for each agent that is ready, record what has ended, claim what is due, start what may."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from msgspec import Struct

from mur_sched.runs.books import Books, open_books
from mur_sched.runs.claiming import claim_due
from mur_sched.runs.housekeeping import has_spent_grant, needs_pruning
from mur_sched.runtime.crew import Crew, Shift
from mur_sched.runtime.station import LOCK_PATIENCE, Station

_COMMITS_AT_ONCE = 4


class LostStateError(Exception):
    """The database is not the one that the last survey saw. Nothing fires until a survey has dealt with that."""


class Call(Struct):
    """One agent's transaction, with all of it done but the commit."""

    station: Station
    due: list[tuple[int, str]]
    books: Books
    shift: Shift
    needs_pruning: bool
    has_spent_grant: bool
    transaction: ExitStack
    commit: "Future[None] | None" = None


class Rounds:
    """In a burst, one agent's commit waits for the disk while the next agent is worked on."""

    def __init__(self, crew: Crew, failed: Callable[[Station, Exception], None]) -> None:
        self._crew, self._failed = crew, failed
        self._committers = ThreadPoolExecutor(_COMMITS_AT_ONCE, "mur-sched-commit")

    def make(self, stations: list[Station], *, firing: bool) -> Iterator[Call]:
        """Each call, as soon as it has committed. One that fails has changed nothing, and is due again."""
        committing: deque[Call] = deque()
        for station in stations:
            call = self._prepare(station, firing)
            # Runs that start must count against the limit before the next agent's are admitted.
            if call and (call.shift.starting or station is stations[-1]):
                yield from self._finish(call)
            elif call:
                # Only the commit itself: each further call in that thread would take the interpreter from this one.
                call.commit = self._committers.submit(call.books.ledger.commit)
                committing.append(call)
            while committing and (len(committing) >= _COMMITS_AT_ONCE or _has_committed(committing[0])):
                yield from self._finish(committing.popleft())
        for call in committing:
            yield from self._finish(call)

    def close(self) -> None:
        self._committers.shutdown()

    def _prepare(self, station: Station, firing: bool) -> Call | None:
        now = station.folder.home.now()
        due = station.take_due(now) if firing else []
        with self._undone_on_error(station, due), ExitStack() as transaction:
            # Exclusive, so that a reader who holds the database fails this at once, and not after all the work.
            books = transaction.enter_context(open_books(station.context, LOCK_PATIENCE, exclusive=True))
            if books.ledger.lost_until is not None and station.is_loaded:
                raise LostStateError
            shift = self._crew.land(books)
            self._crew.admit(books, shift, claim_due(books, due))
            changed = books.save_facts()
            books.ledger.flush()
            return Call(
                station,
                due,
                books,
                shift,
                needs_pruning(changed),
                has_spent_grant(books.profile, changed),
                transaction.pop_all(),
            )
        return None

    def _finish(self, call: Call) -> list[Call]:
        with self._undone_on_error(call.station, call.due), call.transaction:
            if call.commit:
                call.commit.result()
            return [call]
        return []

    @contextmanager
    def _undone_on_error(self, station: Station, due: list[tuple[int, str]]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            station.put_back(due)
            self._failed(station, error)


def _has_committed(call: Call) -> bool:
    return call.commit is not None and call.commit.done()
