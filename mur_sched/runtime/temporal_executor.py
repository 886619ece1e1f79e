"""The runtime's side of remote work: a watch on each task queue, and the errands to its workers.

`temporalio` is loaded only once an agent names a queue, and in a thread, so that no reminder waits for it.
"""

import asyncio
import os
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from mur_sched.execution.threads import in_background
from mur_sched.model.errors import SchedError
from mur_sched.model.jobs import Job, Result
from mur_sched.model.temporal import QUEUE_NOTE, QueueReport
from mur_sched.model.text import one_line
from mur_sched.model.times import DAY
from mur_sched.runs.context import HomeConfig
from mur_sched.runs.transaction import Transaction, open_transaction
from mur_sched.runtime.hooks import Event
from mur_sched.runtime.served_agent import RELOAD_LOCK_TIMEOUT, ReloadResult, ServedAgent
from mur_sched.store.home import Home
from mur_sched.temporal import UnreachableError, require_extra

if TYPE_CHECKING:
    from mur_sched.temporal.client import TemporalClient

_LOOK_EVERY = 2.0
_TELL_AFTER = 10.0  # a server or a worker that is only restarting is not worth a notice


class QueueStatus(Struct, frozen=True):
    """How a queue looked. With no problem, it has a worker."""

    queue: str
    problem: str = ""
    remedy: str = ""
    is_lasting: bool = False
    day: int = 0  # so that a lasting problem comes up again


class RemoteHandle:
    """What the crew and a remote attempt know of each other."""

    def __init__(self, *, is_sent: bool) -> None:
        self.is_sent = is_sent
        self.stop = asyncio.Event()


class TemporalExecutor:
    def __init__(
        self,
        home: Home,
        agents: Mapping[str, ServedAgent],
        secrets: Callable[[], HomeConfig],
        wake: Callable[[], None],
    ) -> None:
        self._home, self._stations, self._secrets, self._wake = home, agents, secrets, wake
        self._queues: dict[str, str] = {}  # by agent
        self._watches: dict[str, asyncio.Task[None]] = {}  # by queue
        self._sights: dict[str, QueueStatus] = {}  # by queue
        self._noted: dict[str, QueueStatus] = {}  # by agent
        self._server: tuple[HomeConfig, TemporalClient] | None = None
        self._is_loaded = False

    def follow(self, agent: str, queue: str | None) -> None:
        """Watch the queue that this agent's work now goes to, and no queue that is left without an agent."""
        if queue == self._queues.get(agent):
            return
        self._queues.pop(agent, None)
        self._noted.pop(agent, None)
        if queue:
            self._queues[agent] = queue
            if queue not in self._watches:
                self._watches[queue] = asyncio.create_task(self._watch(queue))
        for unused in self._watches.keys() - self._queues.values():
            self._watches.pop(unused).cancel()
            self._sights.pop(unused, None)

    def queue_of(self, agent: str) -> str | None:
        return self._queues.get(agent)

    def is_open(self, queue: str) -> bool:
        """Until it is, runs stay claimed: their entries are checked again, and `stop` needs no server."""
        sight = self._sights.get(queue)
        return sight is not None and not sight.problem

    def error_of(self, agent: str) -> str:
        """What has kept this agent's work from its workers for long enough that the owner was told."""
        sight = self._noted.get(agent)
        return f"{sight.problem} {sight.remedy}" if sight and sight.is_lasting else ""

    def report(self, agent: ServedAgent, reloaded: ReloadResult) -> None:
        """Record how the agent's queue last looked. This blocks, so it runs in the survey's thread."""
        sight = self._sights.get(self._queues.get(agent.name, ""))
        if sight and sight != self._noted.get(agent.name):
            with open_transaction(agent.context, RELOAD_LOCK_TIMEOUT) as transaction:
                news = _note(transaction, sight)
            self._noted[agent.name] = sight
            reloaded.channels |= transaction.channels
            if news and sight.problem:
                reloaded.events.append(Event("error", agent.name, agent.context.mask.output(news)))

    async def execute(self, job: Job, queue: str, tether: RemoteHandle) -> Result:
        """Cancelling this only lets go of the job, which a later runtime takes up again."""
        await self._load()
        from mur_sched.temporal.remote_attempt import RemoteAttempt

        errand = RemoteAttempt(job, queue, self._connect)
        if not tether.is_sent:
            await errand.send(tether.stop)
            tether.is_sent = True
            self._wake()
        return await errand.collect(tether.stop)

    async def close(self) -> None:
        for watch in self._watches.values():
            watch.cancel()
        await asyncio.gather(*self._watches.values(), return_exceptions=True)

    async def _load(self) -> None:
        while not self._is_loaded:
            try:
                require_extra()
            except SchedError:
                await asyncio.sleep(_LOOK_EVERY)  # a run in flight must not fail for what its queue's watch reports
            else:
                await asyncio.to_thread(import_module, "mur_sched.temporal.remote_attempt")
                self._is_loaded = True

    async def _connect(self) -> "TemporalClient":
        from mur_sched.temporal.client import TemporalClient

        if self._server is None or self._server[0] is not self._secrets():
            self._server = self._secrets(), TemporalClient(self._home, self._secrets())
        return self._server[1]

    async def _watch(self, queue: str) -> None:
        sight, since = QueueStatus(queue), time.monotonic()
        while True:
            seen = await self._check_queue(queue)
            if seen.problem != sight.problem:
                sight, since = seen, time.monotonic()
            if sight.problem and (seen.is_lasting or time.monotonic() - since >= _TELL_AFTER):
                sight = QueueStatus(queue, sight.problem, sight.remedy, True, int(time.monotonic() - since) // DAY)
            if sight != self._sights.get(queue):
                self._sights[queue] = sight
                self._wake()
            for agent, its_queue in self._queues.items():
                if its_queue == queue and self._noted.get(agent) != sight and agent in self._stations:
                    self._stations[agent].reload_at = 0
            await asyncio.sleep(_LOOK_EVERY / 2 if sight.problem else _LOOK_EVERY)

    async def _check_queue(self, queue: str) -> QueueStatus:
        try:
            require_extra()
            await self._load()
            server = await self._connect()
            await in_background(server.signing_key)  # so that the owner can copy it to the workers before any run
            await server.require_worker(queue, time.time())
        except SchedError as error:
            return QueueStatus(queue, error.cause, error.remedy, is_lasting=not isinstance(error, UnreachableError))
        except Exception as error:  # a watch that died would hold every run, and say nothing
            return QueueStatus(queue, f"Temporal's library failed: {one_line(repr(error), 300)}", "Check its version.")
        return QueueStatus(queue)


def _note(transaction: Transaction, sight: QueueStatus) -> str:
    """Keep the sight for `status`, and return what the owner was told of it, if anything."""
    last = msgspec.convert(transaction.queries.note(QUEUE_NOTE, {}), QueueReport)
    told, told_at, news = last.told, last.told_at, ""
    problem, remedy = transaction.context.mask.output(sight.problem), transaction.context.mask.output(sight.remedy)
    if sight.is_lasting and (problem != told or not 0 <= transaction.now - told_at < DAY):
        told, told_at = problem, transaction.now
        news = f"{problem} The turns and scripts of {transaction.agent} wait until that is mended. {remedy}"
    elif told and not problem:
        told, news = "", f"The task queue `{one_line(sight.queue)}` is served again, and {transaction.agent} goes on."
    if news:
        transaction.notify(news)
    transaction.queries.save_note(QUEUE_NOTE, QueueReport(os.getpid(), sight.queue, problem, remedy, told, told_at))
    return news
