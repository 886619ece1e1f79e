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
from mur_sched.runs import lifecycle
from mur_sched.runs.context import AgentContext
from mur_sched.runs.execution_context import execution_context
from mur_sched.runs.transaction import Transaction
from mur_sched.runtime.hooks import RuntimeHooks
from mur_sched.runtime.temporal_executor import RemoteHandle, TemporalExecutor


class ActiveRun(Struct):
    run: Run
    task: "asyncio.Task[Result]"
    tether: RemoteHandle | None = None  # if it is on a worker
    cancelled_as: Result | None = None

    @property
    def is_newly_sent(self) -> bool:
        return self.tether is not None and self.tether.is_sent and not self.run.is_submitted

    @property
    def result(self) -> Result:
        return result_of(self.task, self.cancelled_as or INTERRUPTED)


INTERRUPTED = Result(error="The runtime was stopped while it was running.", failure=Outcome.INTERRUPTED)


class DispatchPlan(Struct):
    """What one transaction did to an agent's runs. The crew learns of it only once that has committed."""

    landed: list[str] = []
    sent: list[Run] = []
    waiting: dict[str, Run] = {}
    starting: list[tuple[Run, Job]] = []
    retried: list[Run] = []


class Dispatcher:
    def __init__(self, hooks: RuntimeHooks, remote: TemporalExecutor, wake: Callable[[], None]) -> None:
        self.limit = 1
        self.not_before: float = 0  # turns and scripts wait for the network after a wake from sleep
        self.is_admitting = True
        self._hooks, self._remote, self._wake = hooks, remote, wake
        self._waiting: dict[str, dict[str, Run]] = defaultdict(dict)  # by agent, then by id, in order of arrival
        self._active_runs: dict[str, dict[str, ActiveRun]] = defaultdict(dict)
        self._aloft: set[asyncio.Task[Result]] = set()  # on this machine: workers set their own limits

    @property
    def agents(self) -> set[str]:
        """Those with a run that has not been recorded as finished."""
        return {agent for runs in (self._waiting, self._active_runs) for agent in runs}

    @property
    def has_active_runs(self) -> bool:
        """Something is in flight that can be expected to end."""
        return any(
            not self._remote.error_of(agent) or any(each.tether is None for each in active_runs.values())
            for agent, active_runs in self._active_runs.items()
        )

    def sync_open_runs(self, agent: str, open_runs: list[Run]) -> None:
        """Take on the runs that the database holds: new ones from `fire` or `send`, those on workers, and stops."""
        active_runs = self._active_runs.get(agent, {})
        away_first = sorted(open_runs, key=lambda run: not run.is_remote)  # they have their conversations already
        self._waiting[agent] = {run.id: run for run in away_first if run.id not in active_runs}
        for run in open_runs:
            if run.stop_requested and run.id in active_runs:
                self._cancel(active_runs[run.id], STOPPED)
        self._drop_if_idle(agent)

    def ready_at(self, agent: str, now: float) -> float:
        """When this agent's runs next need a transaction."""
        active_runs = self._active_runs.get(agent, {}).values()
        if any(active_run.task.done() or active_run.is_newly_sent for active_run in active_runs):
            return now
        going = [active_run.run for active_run in active_runs]
        waiting = self._waiting.get(agent, {}).values()
        return min((self._start_at(agent, run, going, len(self._aloft)) for run in waiting), default=inf)

    def record_finished(self, transaction: Transaction) -> DispatchPlan:
        """Record the attempts that have ended."""
        plan = DispatchPlan(waiting=dict(self._waiting.get(transaction.agent, {})))
        for run_id, active_run in self._active_runs.get(transaction.agent, {}).items():
            if active_run.task.done():
                plan.landed.append(run_id)
                run = transaction.queries.run(run_id)
                if run is None or run.phase != "started":  # its record was lost while it ran
                    run = replace(active_run.run)
                    transaction.add_run(run)
                lifecycle.record_attempt(transaction, run, active_run.result)
                if run.outcome is None:
                    plan.waiting[run_id] = run
                    plan.retried.append(run)
            elif active_run.is_newly_sent:
                plan.sent.append(active_run.run)
                if run := transaction.queries.run(run_id):
                    run.is_submitted = True  # from here on, a server that has forgotten it does not get it again
                    transaction.save_run(run)
        return plan

    def admit(self, transaction: Transaction, plan: DispatchPlan, claimed: list[Run]) -> None:
        """Start each waiting run that may start now."""
        plan.waiting |= {run.id: run for run in claimed}
        going = [
            each.run for key, each in self._active_runs.get(transaction.agent, {}).items() if key not in plan.landed
        ]
        aloft = len(self._aloft)
        for waiting in list(plan.waiting.values()):
            if self._start_at(transaction.agent, waiting, going, aloft) > transaction.now:
                continue
            del plan.waiting[waiting.id]
            run = transaction.queries.run(waiting.id)
            if run is None or not (run.phase == "claimed" or run.is_remote):
                continue
            if not run.is_remote and _overlaps(run, going):
                lifecycle.finish_without_running(transaction, run, Outcome.SKIPPED, lifecycle.STILL_GOING)
            elif (
                job := lifecycle.job_for(transaction, run)
                if run.is_remote
                else lifecycle.start_attempt(transaction, run)
            ):
                plan.starting.append((run, job))
                going.append(run)
                aloft += run.queue is None

    def launch(self, context: AgentContext, plan: DispatchPlan) -> None:
        agent = context.folder.name
        self._waiting[agent] = plan.waiting
        for run_id in plan.landed:  # a task's callback may come only after this
            self._aloft.discard(self._active_runs[agent].pop(run_id).task)
        for run in plan.sent:
            run.is_submitted = True
        place = execution_context(context, self._hooks.runner) if plan.starting else None
        for run, job in plan.starting:
            if run.queue:
                self._active_runs[agent][run.id] = self._send(run, job, run.queue)
                continue
            assert place
            task = asyncio.create_task(execute(job, place))
            task.add_done_callback(self._on_done)
            self._active_runs[agent][run.id] = ActiveRun(run, task)
            self._aloft.add(task)
        self._drop_if_idle(agent)

    def interrupt(self, agent: str | None = None) -> None:
        """End the runs on this machine, and let go of those on workers, which the next runtime collects."""
        for name in [name for name in self._active_runs if agent in (None, name)]:
            for active_run in list(self._active_runs[name].values()):
                if active_run.tether is None:
                    self._cancel(active_run, INTERRUPTED)
                elif active_run.task.cancel():
                    del self._active_runs[name][active_run.run.id]
            self._drop_if_idle(name)

    def forget(self, agent: str) -> None:
        self.interrupt(agent)
        self._waiting.pop(agent, None)
        self._active_runs.pop(agent, None)

    def _send(self, run: Run, job: Job, queue: str) -> ActiveRun:
        tether = RemoteHandle(is_sent=run.is_submitted)
        if run.stop_requested:
            tether.stop.set()
        task = asyncio.create_task(self._remote.execute(job, queue, tether))
        task.add_done_callback(lambda _: self._wake())
        return ActiveRun(run, task, tether)

    def _start_at(self, agent: str, run: Run, going: list[Run], aloft: int) -> float:
        assert run.entry_snapshot
        if not self.is_admitting:
            return inf
        if run.is_remote or run.stop_requested or _overlaps(run, going):
            return 0
        if isinstance(run.entry_snapshot.work, Reminder):
            return run.retry_at
        conversation = _conversation(run)
        has_room = self._remote.is_open(queue) if (queue := self._remote.queue_of(agent)) else aloft < self.limit
        if not has_room or (conversation and any(_conversation(other) == conversation for other in going)):
            return inf
        return max(run.retry_at, self.not_before)

    def _cancel(self, active_run: ActiveRun, result: Result) -> None:
        if active_run.tether:
            active_run.tether.stop.set()
        elif active_run.cancelled_as is None:  # a second cancellation would cut short the ending of its processes
            active_run.cancelled_as = result
            active_run.task.cancel()

    def _on_done(self, task: "asyncio.Task[Result]") -> None:
        self._aloft.discard(task)
        self._wake()

    def _drop_if_idle(self, agent: str) -> None:
        for runs in (self._waiting, self._active_runs):
            if not runs.get(agent):
                runs.pop(agent, None)


def _overlaps(run: Run, going: list[Run]) -> bool:
    """Only a run by hand can: a slot is skipped when it is claimed."""
    return bool(run.entry) and not run.is_scheduled and any(other.entry == run.entry for other in going)


def _conversation(run: Run) -> str | None:
    work = run.entry_snapshot.work if run.entry_snapshot else None
    return work.conversation if isinstance(work, Turn) and work.conversation != "fresh" else None
