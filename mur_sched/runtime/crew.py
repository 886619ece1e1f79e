"""The runs in flight and those waiting to start. Tasks only execute; all recording happens in the loop's tick."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.execution.local import execute, result_of
from mur_sched.model.entry import Reminder, Turn
from mur_sched.model.jobs import STOPPED, Job, Result
from mur_sched.model.records import Outcome, Run
from mur_sched.runs import recording
from mur_sched.runs.books import Books
from mur_sched.runs.context import Context
from mur_sched.runs.workplaces import workplace
from mur_sched.runtime.host import Host
from mur_sched.runtime.liaison import Liaison, Tether


class Flight(Struct):
    run: Run
    task: "asyncio.Task[Result]"
    tether: Tether | None = None  # if it is on a worker
    cancelled_as: Result | None = None

    @property
    def is_newly_sent(self) -> bool:
        return self.tether is not None and self.tether.is_sent and not self.run.is_sent

    @property
    def result(self) -> Result:
        return result_of(self.task, self.cancelled_as or INTERRUPTED)


INTERRUPTED = Result(error="The runtime was stopped while it was running.", failure=Outcome.INTERRUPTED)


class Shift(Struct):
    """What one transaction did to an agent's runs. The crew learns of it only once that has committed."""

    landed: list[str] = []
    sent: list[Run] = []
    waiting: dict[str, Run] = {}
    starting: list[tuple[Run, Job]] = []
    retried: list[Run] = []


class Crew:
    def __init__(self, host: Host, liaison: Liaison, wake: Callable[[], None]) -> None:
        self.limit = 1
        self.not_before: float = 0  # turns and scripts wait for the network after a wake from sleep
        self.is_admitting = True
        self._host, self._liaison, self._wake = host, liaison, wake
        self._waiting: dict[str, dict[str, Run]] = defaultdict(dict)  # by agent, then by id, in order of arrival
        self._flights: dict[str, dict[str, Flight]] = defaultdict(dict)
        self._aloft: set[asyncio.Task[Result]] = set()  # on this machine: workers set their own limits

    @property
    def agents(self) -> set[str]:
        """Those with a run that has not been recorded as finished."""
        return {agent for runs in (self._waiting, self._flights) for agent in runs}

    @property
    def is_flying(self) -> bool:
        """Something is in flight that can be expected to end."""
        return any(
            not self._liaison.trouble(agent) or any(each.tether is None for each in flights.values())
            for agent, flights in self._flights.items()
        )

    def learn(self, agent: str, open_runs: list[Run]) -> None:
        """Take on the runs that the database holds: new ones from `fire` or `send`, those on workers, and stops."""
        flights = self._flights.get(agent, {})
        away_first = sorted(open_runs, key=lambda run: not run.is_away)  # they have their conversations already
        self._waiting[agent] = {run.id: run for run in away_first if run.id not in flights}
        for run in open_runs:
            if run.stop_asked and run.id in flights:
                self._cancel(flights[run.id], STOPPED)
        self._tidy(agent)

    def ready_at(self, agent: str, now: float) -> float:
        """When this agent's runs next need a transaction."""
        flights = self._flights.get(agent, {}).values()
        if any(flight.task.done() or flight.is_newly_sent for flight in flights):
            return now
        going = [flight.run for flight in flights]
        waiting = self._waiting.get(agent, {}).values()
        return min((self._start_at(agent, run, going, len(self._aloft)) for run in waiting), default=inf)

    def land(self, books: Books) -> Shift:
        """Record the attempts that have ended."""
        shift = Shift(waiting=dict(self._waiting.get(books.agent, {})))
        for run_id, flight in self._flights.get(books.agent, {}).items():
            if flight.task.done():
                shift.landed.append(run_id)
                run = books.ledger.run(run_id)
                if run is None or run.phase != "started":  # its record was lost while it ran
                    run = replace(flight.run)
                    books.add_run(run)
                recording.finish(books, run, flight.result)
                if run.outcome is None:
                    shift.waiting[run_id] = run
                    shift.retried.append(run)
            elif flight.is_newly_sent:
                shift.sent.append(flight.run)
                if run := books.ledger.run(run_id):
                    run.is_sent = True  # from here on, a server that has forgotten it does not get it again
                    books.save_run(run)
        return shift

    def admit(self, books: Books, shift: Shift, claimed: list[Run]) -> None:
        """Start each waiting run that may start now."""
        shift.waiting |= {run.id: run for run in claimed}
        going = [each.run for key, each in self._flights.get(books.agent, {}).items() if key not in shift.landed]
        aloft = len(self._aloft)
        for waiting in list(shift.waiting.values()):
            if self._start_at(books.agent, waiting, going, aloft) > books.now:
                continue
            del shift.waiting[waiting.id]
            run = books.ledger.run(waiting.id)
            if run is None or not (run.phase == "claimed" or run.is_away):
                continue
            if not run.is_away and _overlaps(run, going):
                recording.abandon(books, run, Outcome.SKIPPED, recording.STILL_GOING)
            elif job := recording.job_for(books, run) if run.is_away else recording.start(books, run):
                shift.starting.append((run, job))
                going.append(run)
                aloft += run.queue is None

    def take_off(self, context: Context, shift: Shift) -> None:
        agent = context.folder.name
        self._waiting[agent] = shift.waiting
        for run_id in shift.landed:  # a task's callback may come only after this
            self._aloft.discard(self._flights[agent].pop(run_id).task)
        for run in shift.sent:
            run.is_sent = True
        place = workplace(context, self._host.runner) if shift.starting else None
        for run, job in shift.starting:
            if run.queue:
                self._flights[agent][run.id] = self._send(run, job, run.queue)
                continue
            assert place
            task = asyncio.create_task(execute(job, place))
            task.add_done_callback(self._on_done)
            self._flights[agent][run.id] = Flight(run, task)
            self._aloft.add(task)
        self._tidy(agent)

    def interrupt(self, agent: str | None = None) -> None:
        """End the runs on this machine, and let go of those on workers, which the next runtime collects."""
        for name in [name for name in self._flights if agent in (None, name)]:
            for flight in list(self._flights[name].values()):
                if flight.tether is None:
                    self._cancel(flight, INTERRUPTED)
                elif flight.task.cancel():
                    del self._flights[name][flight.run.id]
            self._tidy(name)

    def forget(self, agent: str) -> None:
        self.interrupt(agent)
        self._waiting.pop(agent, None)
        self._flights.pop(agent, None)

    def _send(self, run: Run, job: Job, queue: str) -> Flight:
        tether = Tether(is_sent=run.is_sent)
        if run.stop_asked:
            tether.stop.set()
        task = asyncio.create_task(self._liaison.execute(job, queue, tether))
        task.add_done_callback(lambda _: self._wake())
        return Flight(run, task, tether)

    def _start_at(self, agent: str, run: Run, going: list[Run], aloft: int) -> float:
        assert run.copy
        if not self.is_admitting:
            return inf
        if run.is_away or run.stop_asked or _overlaps(run, going):
            return 0
        if isinstance(run.copy.work, Reminder):
            return run.retry_at
        conversation = _conversation(run)
        has_room = self._liaison.is_open(queue) if (queue := self._liaison.queue_of(agent)) else aloft < self.limit
        if not has_room or (conversation and any(_conversation(other) == conversation for other in going)):
            return inf
        return max(run.retry_at, self.not_before)

    def _cancel(self, flight: Flight, result: Result) -> None:
        if flight.tether:
            flight.tether.stop.set()
        elif flight.cancelled_as is None:  # a second cancellation would cut short the ending of its processes
            flight.cancelled_as = result
            flight.task.cancel()

    def _on_done(self, task: "asyncio.Task[Result]") -> None:
        self._aloft.discard(task)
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
