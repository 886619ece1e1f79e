"""The runs in flight and those waiting to start. Tasks only execute; all recording happens in the loop's tick."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from math import inf

from msgspec import Struct

from mur_sched.execution.local import execute
from mur_sched.model.entry import Reminder, Turn
from mur_sched.model.jobs import Job, Result
from mur_sched.model.records import Outcome, Run
from mur_sched.runs import recording
from mur_sched.runs.books import Books
from mur_sched.runs.context import Context
from mur_sched.runs.workplaces import workplace
from mur_sched.runtime.host import Host


class Flight(Struct):
    run: Run
    task: "asyncio.Task[Result]"
    cancelled_as: Result | None = None

    @property
    def result(self) -> Result:
        if self.task.cancelled():
            return self.cancelled_as or INTERRUPTED
        if error := self.task.exception():
            return Result(error=f"{type(error).__name__}: {error}", failure=Outcome.FAILED)
        return self.task.result()


INTERRUPTED = Result(error="The runtime was stopped while it was running.", failure=Outcome.INTERRUPTED)
STOPPED = Result(error="The owner stopped it.", failure=Outcome.STOPPED)


class Shift(Struct):
    """What one transaction did to an agent's runs. The crew learns of it only once that has committed."""

    landed: list[str] = []
    waiting: dict[str, Run] = {}
    starting: list[tuple[Run, Job]] = []
    retried: list[Run] = []


class Crew:
    def __init__(self, host: Host, wake: Callable[[], None]) -> None:
        self.limit = 1
        self.not_before: float = 0  # turns and scripts wait for the network after a wake from sleep
        self.is_admitting = True
        self._host, self._wake = host, wake
        self._waiting: dict[str, dict[str, Run]] = defaultdict(dict)  # by agent, then by id, in order of arrival
        self._flights: dict[str, dict[str, Flight]] = defaultdict(dict)
        self._aloft = 0

    @property
    def agents(self) -> set[str]:
        """Those with a run that has not been recorded as finished."""
        return {agent for runs in (self._waiting, self._flights) for agent in runs}

    @property
    def is_flying(self) -> bool:
        return bool(self._flights)

    def learn(self, agent: str, open_runs: list[Run]) -> None:
        """Take on the runs that the database holds: new ones from `fire` or `send`, and requests to stop."""
        flights = self._flights.get(agent, {})
        self._waiting[agent] = {run.id: run for run in open_runs if run.id not in flights}
        for run in open_runs:
            if run.stop_asked and run.id in flights:
                self._cancel(flights[run.id], STOPPED)
        self._tidy(agent)

    def ready_at(self, agent: str, now: float) -> float:
        """When this agent's runs next need a transaction."""
        flights = self._flights.get(agent, {}).values()
        if any(flight.task.done() for flight in flights):
            return now
        going = [flight.run for flight in flights]
        return min(
            (self._start_at(run, going, self._aloft) for run in self._waiting.get(agent, {}).values()), default=inf
        )

    def land(self, books: Books) -> Shift:
        """Record the attempts that have ended."""
        shift = Shift(waiting=dict(self._waiting.get(books.agent, {})))
        for run_id, flight in self._flights.get(books.agent, {}).items():
            if flight.task.done():
                shift.landed.append(run_id)
                if (run := books.ledger.run(run_id)) and run.phase == "started":
                    recording.finish(books, run, flight.result)
                    if run.outcome is None:
                        shift.waiting[run_id] = run
                        shift.retried.append(run)
        return shift

    def admit(self, books: Books, shift: Shift, claimed: list[Run]) -> None:
        """Start each waiting run that may start now."""
        shift.waiting |= {run.id: run for run in claimed}
        going = [each.run for key, each in self._flights.get(books.agent, {}).items() if key not in shift.landed]
        for waiting in list(shift.waiting.values()):
            if self._start_at(waiting, going, self._aloft + len(shift.starting)) > books.now:
                continue
            del shift.waiting[waiting.id]
            run = books.ledger.run(waiting.id)
            if run is None or run.phase != "claimed":
                continue
            if _overlaps(run, going):
                recording.abandon(books, run, Outcome.SKIPPED, recording.STILL_GOING)
            elif job := recording.start(books, run):
                shift.starting.append((run, job))
                going.append(run)

    def take_off(self, context: Context, shift: Shift) -> None:
        agent = context.folder.name
        self._waiting[agent] = shift.waiting
        for run_id in shift.landed:
            del self._flights[agent][run_id]
        place = workplace(context, self._host.runner) if shift.starting else None
        for run, job in shift.starting:
            assert place
            task = asyncio.create_task(execute(job, place))
            task.add_done_callback(self._on_done)
            self._flights[agent][run.id] = Flight(run, task)
            self._aloft += 1
        self._tidy(agent)

    def interrupt(self, agent: str | None = None) -> None:
        for name, flights in self._flights.items():
            for flight in flights.values() if agent in (None, name) else ():
                self._cancel(flight, INTERRUPTED)

    def forget(self, agent: str) -> None:
        self.interrupt(agent)
        self._waiting.pop(agent, None)
        self._flights.pop(agent, None)

    def _start_at(self, run: Run, going: list[Run], aloft: int) -> float:
        assert run.copy
        if not self.is_admitting:
            return inf
        if run.stop_asked or _overlaps(run, going):
            return 0
        if isinstance(run.copy.work, Reminder):
            return run.retry_at
        conversation = _conversation(run)
        if aloft >= self.limit or (conversation and any(_conversation(other) == conversation for other in going)):
            return inf
        return max(run.retry_at, self.not_before)

    def _cancel(self, flight: Flight, result: Result) -> None:
        if flight.cancelled_as is None:  # a second cancellation would cut short the ending of its processes
            flight.cancelled_as = result
            flight.task.cancel()

    def _on_done(self, _: object) -> None:
        self._aloft -= 1
        self._wake()

    def _tidy(self, agent: str) -> None:
        for runs in (self._waiting, self._flights):
            if not runs.get(agent):
                runs.pop(agent, None)


def _overlaps(run: Run, going: list[Run]) -> bool:
    """Only a run by hand can: a slot is skipped when it is claimed."""
    return bool(run.entry) and not run.is_scheduled and any(other.entry == run.entry for other in going)


def _conversation(run: Run) -> str | None:
    work = run.copy.work if run.copy else None
    return work.conversation if isinstance(work, Turn) and work.conversation != "fresh" else None
