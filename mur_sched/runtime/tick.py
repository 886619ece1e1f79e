"""One tick's transactions: for each agent that is ready, record what has ended, claim what is due, start what may."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from msgspec import Struct

from mur_sched.runs.claim import claim_due
from mur_sched.runs.retention import ended_a_standing_grants_entry, needs_pruning
from mur_sched.runs.transaction import Transaction, open_transaction
from mur_sched.runtime.dispatcher import Dispatcher, DispatchPlan
from mur_sched.runtime.served_agent import LOOP_LOCK_TIMEOUT, ServedAgent

_COMMITS_AT_ONCE = 4


class LostStateError(Exception):
    """The database is not the one that the last survey saw. Nothing fires until a survey has dealt with that."""


class PendingTick(Struct):
    """One agent's transaction, with all of it done but the commit."""

    agent: ServedAgent
    due: list[tuple[int, str]]
    transaction: Transaction
    plan: DispatchPlan
    needs_pruning: bool
    has_spent_grant: bool
    cleanup: ExitStack
    commit: "Future[None] | None" = None


class TickCommitter:
    """In a burst, one agent's commit waits for the disk while the next agent is worked on."""

    def __init__(self, dispatcher: Dispatcher, failed: Callable[[ServedAgent, Exception], None]) -> None:
        self._dispatcher, self._failed = dispatcher, failed
        self._committers = ThreadPoolExecutor(_COMMITS_AT_ONCE, "mur-sched-commit")

    def commit_all(self, agents: list[ServedAgent], *, firing: bool) -> Iterator[PendingTick]:
        """Each call, as soon as it has committed. One that fails has changed nothing, and is due again."""
        committing: deque[PendingTick] = deque()
        for agent in agents:
            call = self._prepare(agent, firing)
            # Runs that start must count against the limit before the next agent's are admitted.
            if call and (call.plan.starting or agent is agents[-1]):
                yield from self._finish(call)
            elif call:
                # Only the commit itself: each further call in that thread would take the interpreter from this one.
                call.commit = self._committers.submit(call.transaction.queries.commit)
                committing.append(call)
            while committing and (len(committing) >= _COMMITS_AT_ONCE or _has_committed(committing[0])):
                yield from self._finish(committing.popleft())
        for call in committing:
            yield from self._finish(call)

    def close(self) -> None:
        self._committers.shutdown()

    def _prepare(self, agent: ServedAgent, firing: bool) -> PendingTick | None:
        now = agent.folder.home.now()
        due = agent.take_due(now) if firing else []
        with self._undone_on_error(agent, due), ExitStack() as cleanup:
            # Exclusive, so that a reader who holds the database fails this at once, and not after all the work.
            transaction = cleanup.enter_context(open_transaction(agent.context, LOOP_LOCK_TIMEOUT, exclusive=True))
            if transaction.queries.lost_until is not None and agent.is_loaded:
                raise LostStateError
            plan = self._dispatcher.record_finished(transaction)
            self._dispatcher.admit(transaction, plan, claim_due(transaction, due))
            changed = transaction.save_progress()
            transaction.queries.flush()
            return PendingTick(
                agent,
                due,
                transaction,
                plan,
                needs_pruning(changed),
                ended_a_standing_grants_entry(transaction.profile, changed),
                cleanup.pop_all(),
            )
        return None

    def _finish(self, call: PendingTick) -> list[PendingTick]:
        with self._undone_on_error(call.agent, call.due), call.cleanup:
            if call.commit:
                call.commit.result()
            return [call]
        return []

    @contextmanager
    def _undone_on_error(self, agent: ServedAgent, due: list[tuple[int, str]]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            agent.put_back(due)
            self._failed(agent, error)


def _has_committed(call: PendingTick) -> bool:
    return call.commit is not None and call.commit.done()
