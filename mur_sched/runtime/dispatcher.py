"""Which runs are active, which wait, and when each may start. All recording happens in the loop's tick."""

from collections import defaultdict
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.entry import Reminder, Turn
from mur_sched.model.jobs import Job
from mur_sched.model.records import Outcome, Run
from mur_sched.runs import lifecycle
from mur_sched.runs.budget import check_budget, is_turn
from mur_sched.runs.context import AgentContext
from mur_sched.runs.executor import Attempt, Executor, RemoteExecutor
from mur_sched.runs.transaction import Transaction
from mur_sched.runtime.permission_relay import RelayedRequests, relay_requests


class ActiveRun(Struct):
    run: Run
    attempt: Attempt

    @property
    def is_newly_submitted(self) -> bool:
        return self.attempt.is_submitted and not self.run.is_submitted

    @property
    def ready_at(self) -> float:
        """When it next needs a transaction."""
        if self.attempt.task.done() or self.is_newly_submitted:
            return 0
        return self.attempt.permission_requests.check_at if self.attempt.permission_requests else inf

    @property
    def is_asking(self) -> bool:
        return self.attempt.permission_requests is not None and self.attempt.is_stalled


class DispatchPlan(Struct):
    """What one transaction did to an agent's runs. The dispatcher acts on it only once that has committed."""

    ended: list[str] = []  # the ids of the runs whose attempt was recorded
    submitted: list[Run] = []
    waiting: dict[str, Run] = {}
    starting: list[tuple[Run, Job]] = []
    retried: list[Run] = []
    relayed: list[RelayedRequests] = []
    waiting_for_budget: set[str] = set()


class Dispatcher:
    def __init__(self, local: Executor, remote: RemoteExecutor) -> None:
        self.not_before: float = 0  # turns and scripts wait for the network after a wake from sleep
        self.is_admitting = True
        self._local = local
        self._remote = remote
        # Each by agent and then by the run's id, in order of arrival.
        self._waiting: dict[str, dict[str, Run]] = defaultdict(dict)
        self._active: dict[str, dict[str, ActiveRun]] = defaultdict(dict)
        self._waiting_for_budget: dict[str, set[str]] = {}  # until it is known what the running turns have used

    @property
    def agents(self) -> set[str]:
        """Those with a run that has not been recorded as finished."""
        return {*self._waiting, *self._active}

    @property
    def has_active_runs(self) -> bool:
        """Something is running that can be expected to end."""
        return any(not active.attempt.is_stalled for runs in self._active.values() for active in runs.values())

    @property
    def is_asking(self) -> bool:
        """A turn waits for the owner's permission."""
        return any(active.is_asking for runs in self._active.values() for active in runs.values())

    def sync_open_runs(self, agent: str, open_runs: list[Run]) -> None:
        """Take on the runs that the database holds: new ones from `fire` or `send`, those on workers, and stops."""
        active = self._active.get(agent, {})
        remote_first = sorted(open_runs, key=lambda run: not run.is_remote)  # they have their conversations already
        self._waiting[agent] = {run.id: run for run in remote_first if run.id not in active}
        for run in open_runs:
            if run.stop_requested and run.id in active:
                active[run.id].attempt.stop()
        for requests in (each.attempt.permission_requests for each in active.values()):
            if requests and requests.waiting:
                requests.check_at = 0  # the owner may have answered
        self._waiting_for_budget.pop(agent, None)
        self._drop_if_idle(agent)

    def ready_at(self, agent: str, now: float) -> float:
        """When this agent's runs next need a transaction."""
        active = self._active.get(agent, {}).values()
        earliest = min((each.ready_at for each in active), default=inf)
        if earliest <= now:
            return now
        running = [each.run for each in active]
        held = self._waiting_for_budget.get(agent, ())
        waiting = (run for run in self._waiting.get(agent, {}).values() if run.id not in held)
        return min([earliest, *(self._start_time(agent, run, running) for run in waiting)])

    def record_finished(self, transaction: Transaction) -> DispatchPlan:
        """Record the attempts that have ended, and those that a server has taken. Pass on requests and answers."""
        plan = DispatchPlan(waiting=dict(self._waiting.get(transaction.agent, {})))
        for active in self._active.get(transaction.agent, {}).values():
            if active.attempt.task.done():
                run = _record_attempt(transaction, active)
                plan.ended.append(run.id)
                if run.outcome is None:
                    plan.waiting[run.id] = run
                    plan.retried.append(run)
            elif active.is_newly_submitted:
                _record_submission(transaction, active.run.id)
                plan.submitted.append(active.run)
            elif active.attempt.permission_requests and active.ready_at <= transaction.now:
                plan.relayed.append(relay_requests(transaction, active.run, active.attempt.permission_requests))
        return plan

    def admit(self, transaction: Transaction, plan: DispatchPlan, claimed: list[Run]) -> None:
        """Add to the plan each waiting run that may start now."""
        agent = transaction.agent
        plan.waiting |= {run.id: run for run in claimed}
        running = [each.run for each in self._active.get(agent, {}).values() if each.run.id not in plan.ended]
        for waiting in list(plan.waiting.values()):
            if self._start_time(agent, waiting, running, len(plan.starting)) > transaction.now:
                continue
            budget = check_budget(transaction, waiting, filter(is_turn, running))
            if budget == "wait":
                plan.waiting_for_budget.add(waiting.id)
                continue
            del plan.waiting[waiting.id]
            run = transaction.queries.run(waiting.id)
            job = _begin(transaction, run, running, is_over_budget=budget == "skip") if run else None
            if run and job:
                plan.starting.append((run, job))
                running.append(run)

    def launch(self, context: AgentContext, plan: DispatchPlan) -> None:
        """Carry out a plan whose transaction has committed."""
        agent = context.folder.name
        self._waiting[agent] = plan.waiting
        self._waiting_for_budget[agent] = plan.waiting_for_budget
        for relayed in plan.relayed:
            relayed.apply()
        for run_id in plan.ended:
            self._active[agent].pop(run_id).attempt.release()
        for run in plan.submitted:
            run.is_submitted = True
        for run, job in plan.starting:
            executor = self._remote if run.queue else self._local
            self._active[agent][run.id] = ActiveRun(run, executor.start(run, job, context))
        self._drop_if_idle(agent)

    def interrupt(self) -> None:
        """End the runs on this machine, and let go of those on workers, which the next runtime collects."""
        for agent in list(self._active):
            self._interrupt(agent)

    def interrupt_those_asking(self) -> None:
        """No answer would come in the little time that a stopping runtime has."""
        for active in (each for runs in self._active.values() for each in runs.values() if each.is_asking):
            active.attempt.interrupt()

    def forget(self, agent: str) -> None:
        self._interrupt(agent)
        self._waiting.pop(agent, None)
        self._active.pop(agent, None)
        self._waiting_for_budget.pop(agent, None)

    def _interrupt(self, agent: str) -> None:
        for active in list(self._active.get(agent, {}).values()):
            goes_on_elsewhere = active.attempt.interrupt()
            if goes_on_elsewhere:
                del self._active[agent][active.run.id]
        self._drop_if_idle(agent)

    def _start_time(self, agent: str, run: Run, running: list[Run], also_starting: int = 0) -> float:
        """Infinite while it waits for another run to end."""
        assert run.entry_snapshot
        if not self.is_admitting:
            return inf
        if run.is_remote or run.stop_requested or _overlaps(run, running):
            return 0  # it only has to be collected or closed
        if isinstance(run.entry_snapshot.work, Reminder):
            return run.retry_at
        executor = self._remote if self._remote.serves(agent) else self._local
        if not executor.has_room(agent, also_starting) or _shares_a_conversation(run, running):
            return inf
        if run.attempts and _is_its_entry_running(run, running):  # it was fired by hand between two attempts
            return inf
        return max(run.retry_at, self.not_before)

    def _drop_if_idle(self, agent: str) -> None:
        if not self._waiting.get(agent):
            self._waiting.pop(agent, None)
        if not self._active.get(agent):
            self._active.pop(agent, None)


def _record_attempt(transaction: Transaction, active: ActiveRun) -> Run:
    run = transaction.queries.run(active.run.id)
    if run is None or run.phase != "started":  # its record was lost while it ran
        run = replace(active.run)
        transaction.add_run(run)
    lifecycle.record_attempt(transaction, run, active.attempt.result)
    return run


def _record_submission(transaction: Transaction, run_id: str) -> None:
    """From here on, a server that has forgotten the attempt is not given it again."""
    run = transaction.queries.run(run_id)
    if run:
        run.is_submitted = True
        transaction.save_run(run)


def _begin(transaction: Transaction, run: Run, running: list[Run], *, is_over_budget: bool) -> Job | None:
    """The job to execute, or None if the run has ended without one."""
    if run.is_remote:
        return lifecycle.job_for(transaction, run)
    if run.phase != "claimed":
        return None
    if _overlaps(run, running):
        lifecycle.finish_without_running(transaction, run, Outcome.SKIPPED, lifecycle.STILL_GOING)
        return None
    return lifecycle.start_attempt(transaction, run, is_over_budget=is_over_budget)


def _overlaps(run: Run, running: list[Run]) -> bool:
    """A manual run that has to be skipped. A slot that overlaps is skipped when it is claimed."""
    return not run.is_scheduled and _is_its_entry_running(run, running)


def _is_its_entry_running(run: Run, running: list[Run]) -> bool:
    return bool(run.entry) and any(other.entry == run.entry for other in running)


def _shares_a_conversation(run: Run, running: list[Run]) -> bool:
    conversation = _conversation(run)
    return conversation is not None and any(_conversation(other) == conversation for other in running)


def _conversation(run: Run) -> str | None:
    if run.replies_to and run.replies_to.session:
        return f"reply {run.replies_to.thread}"
    work = run.entry_snapshot.work if run.entry_snapshot else None
    return work.conversation if isinstance(work, Turn) and work.conversation != "fresh" else None
