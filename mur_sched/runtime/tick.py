"""One tick's transactions: for each agent that is ready, record what has ended, claim what is due, start what may."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from math import inf

from msgspec import Struct

from mur_sched.runs.claim import claim_due
from mur_sched.runs.questions import send_repeats
from mur_sched.runs.retention import ended_a_self_clearing_entry, needs_pruning
from mur_sched.runs.transaction import Transaction, open_transaction
from mur_sched.runtime.dispatcher import Dispatcher, DispatchPlan
from mur_sched.runtime.due_queue import Due
from mur_sched.runtime.served_agent import ServedAgent

_COMMITS_AT_ONCE = 4
_LOCK_TIMEOUT = 0.0  # the loop serves others rather than wait for one agent's database


class LostStateError(Exception):
    """The database is not the one that the last reload saw. Nothing fires until a reload has dealt with that."""


class AgentTick(Struct, kw_only=True):
    """One agent's transaction, with all of it done but the commit."""

    agent: ServedAgent
    due: list[Due]
    transaction: Transaction
    plan: DispatchPlan
    needs_pruning: bool
    needs_reload: bool
    repeat_at: float
    cleanup: ExitStack  # leaving it commits, if that has not been done, and closes the database
    commit: "Future[None] | None" = None


class TickCommitter:
    """In a burst, one agent's commit waits for the disk in another thread while the next agent is worked on."""

    def __init__(self, dispatcher: Dispatcher, on_error: Callable[[ServedAgent, Exception], None]) -> None:
        self._dispatcher = dispatcher
        self._on_error = on_error
        self._threads = ThreadPoolExecutor(_COMMITS_AT_ONCE, "mur-sched-commit")

    def commit_all(self, agents: list[ServedAgent], *, firing: bool) -> Iterator[AgentTick]:
        """Each agent's tick, as soon as it has committed. One that fails has changed nothing, and is due again."""
        committing: deque[AgentTick] = deque()
        for agent in agents:
            tick = self._prepare(agent, firing)
            # Runs that start must count against the limit before the next agent's are admitted.
            if tick and (tick.plan.starting or agent is agents[-1]):
                yield from self._finish(tick)
            elif tick:
                # Only the commit itself: each further call in that thread would contend with this one for the GIL.
                tick.commit = self._threads.submit(tick.transaction.queries.commit)
                committing.append(tick)
            while committing and (len(committing) >= _COMMITS_AT_ONCE or _has_committed(committing[0])):
                yield from self._finish(committing.popleft())
        for tick in committing:
            yield from self._finish(tick)

    def close(self) -> None:
        self._threads.shutdown()

    def _prepare(self, agent: ServedAgent, firing: bool) -> AgentTick | None:
        due = agent.due.take_due(agent.folder.home.now()) if firing else []
        with self._undone_on_error(agent, due), ExitStack() as cleanup:
            # Exclusive, so that a reader who holds the database fails this at once, and not after all the work.
            transaction = cleanup.enter_context(open_transaction(agent.context, _LOCK_TIMEOUT, exclusive=True))
            if transaction.queries.lost_until is not None and agent.is_loaded:
                raise LostStateError
            plan = self._dispatcher.record_finished(transaction)
            claimed = claim_due(transaction, due)
            # Without a profile, every entry would look removed, and its repeats would be dropped.
            if firing and agent.is_loaded and agent.repeat_at <= transaction.now:
                send_repeats(transaction)
            self._dispatcher.admit(transaction, plan, claimed)
            changed = transaction.save_progress()
            transaction.queries.flush()
            return AgentTick(
                agent=agent,
                due=due,
                transaction=transaction,
                plan=plan,
                needs_pruning=needs_pruning(changed),
                needs_reload=ended_a_self_clearing_entry(transaction.profile, changed),
                repeat_at=transaction.queries.next_repeat_at() or inf,
                cleanup=cleanup.pop_all(),
            )
        return None

    def _finish(self, tick: AgentTick) -> list[AgentTick]:
        """The tick, unless its commit failed."""
        with self._undone_on_error(tick.agent, tick.due), tick.cleanup:
            if tick.commit:
                tick.commit.result()
            return [tick]
        return []

    @contextmanager
    def _undone_on_error(self, agent: ServedAgent, due: list[Due]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            agent.due.put_back(due)
            self._on_error(agent, error)


def _has_committed(tick: AgentTick) -> bool:
    return tick.commit is not None and tick.commit.done()
