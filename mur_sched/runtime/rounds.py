"""One tick's transactions: for each agent that is ready, record what has ended, claim what is due, start what may."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from msgspec import Struct

from mur_sched.runs.books import Books, open_books
from mur_sched.runs.claiming import claim_due
from mur_sched.runs.housekeeping import needs_tidying
from mur_sched.runtime.crew import Crew, Shift
from mur_sched.runtime.station import LOCK_PATIENCE, Station

_COMMITS_AT_ONCE = 4


class Call(Struct):
    """One agent's transaction."""

    station: Station
    due: list[tuple[int, str]]
    books: Books
    shift: Shift
    is_untidy: bool


class Rounds:
    """In a burst the wait for the disk outweighs the work, so one agent commits while the next is worked on."""

    def __init__(self, crew: Crew, failed: Callable[[Station, Exception], None]) -> None:
        self._crew, self._failed = crew, failed
        self._committers = ThreadPoolExecutor(_COMMITS_AT_ONCE, "mur-sched-commit")

    def make(self, stations: list[Station], *, firing: bool) -> Iterator[Call]:
        """Each call, as soon as it has committed. One that fails has changed nothing, and is due again."""
        committing: deque[tuple[Call, Future[None]]] = deque()
        for station in stations:
            now = station.folder.home.now()
            due = station.take_due(now) if firing else []
            try:
                call, commit = self._prepare(station, due, now)
                # Runs that start must count against the limit before the next agent's are admitted.
                if is_direct := bool(call.shift.starting) or station is stations[-1]:
                    commit()
                else:
                    committing.append((call, self._committers.submit(commit)))
            except Exception as error:
                station.put_back(due)
                self._failed(station, error)
                continue
            if is_direct:
                yield call
            while committing and (committing[0][1].done() or len(committing) >= _COMMITS_AT_ONCE):
                yield from self._committed(*committing.popleft())
        while committing:
            yield from self._committed(*committing.popleft())

    def close(self) -> None:
        self._committers.shutdown()

    def _prepare(self, station: Station, due: list[tuple[int, str]], now: float) -> tuple[Call, Callable[[], None]]:
        with ExitStack() as transaction:
            books = transaction.enter_context(open_books(station.context, now, LOCK_PATIENCE))
            shift = self._crew.land(books)
            self._crew.admit(books, shift, claim_due(books, due))
            is_untidy = needs_tidying(books.profile, books.save_facts())
            return Call(station, due, books, shift, is_untidy), transaction.pop_all().close

    def _committed(self, call: Call, commit: Future[None]) -> Iterator[Call]:
        try:
            commit.result()
        except Exception as error:
            call.station.put_back(call.due)
            self._failed(call.station, error)
        else:
            yield call
