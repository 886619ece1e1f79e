"""A worker: it takes jobs from task queues, and executes them with what its own home has."""

import asyncio
import socket
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any, Literal

from msgspec import Struct
from temporalio import activity
from temporalio.service import RetryConfig
from temporalio.worker import Worker as Poller

from mur_sched.actions.owner.base import require_owner
from mur_sched.errors import SchedError
from mur_sched.model.jobs import Result
from mur_sched.model.records import Outcome
from mur_sched.model.text import one_line
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.store.home import AgentFolder, Home
from mur_sched.temporal import UnreachableError
from mur_sched.temporal.activity import ENDED, HEARTBEAT_EVERY, attempt, may_begin
from mur_sched.temporal.client import TemporalClient
from mur_sched.temporal.orphans import end_orphans, running_reaper
from mur_sched.temporal.signing import Execution, require_first_time, verified
from mur_sched.temporal.workflow import ACTIVITY, RunWorkflow, packed

_WINDING_UP = 8.0  # to end processes and report, which takes for ever if the server has gone
# A result is offered again and again while the server restarts.
_INSISTENT = RetryConfig(max_interval_millis=1000, max_elapsed_time_millis=600_000, max_retries=0)


class WorkerEvent(Struct, omit_defaults=True):
    event: Literal["ready", "started", "finished", "error"]
    agent: str | None = None
    run: str | None = None
    failure: Outcome | None = None
    text: str = ""


class Worker:
    """Serves the named agents, or all: each on the queue that its profile here names, or else all on `queues`."""

    def __init__(
        self,
        home: Home,
        names: Collection[str],
        queues: Collection[str],
        *,
        max_parallel: int | None,
        grace: int,
        on_event: Callable[[WorkerEvent], None],
    ) -> None:
        require_owner()
        self._home = home
        self._names = names
        self._chosen_queues = queues
        self._grace = grace
        self._report = on_event
        folders = [home.agent(name) for name in names or home.names()]
        self._queues = sorted(set(queues) or _queues_named_by(folders))
        if not self._queues:
            raise SchedError(
                f"No agent in {home.path} names a task queue.",
                "Set `scheduler.task_queue` in its profile, or give --task-queue.",
            )
        home_config = HomeConfig(home)
        self._server = TemporalClient(home, home_config, retry=_INSISTENT)
        self._limit = max_parallel or home_config.config.max_parallel
        self._stopping = asyncio.Event()
        self._endings: set[asyncio.Event] = set()  # one for each job in flight

    def stop(self) -> None:
        """Take nothing more, and end after the grace. A second call interrupts the runs in flight at once."""
        if self._stopping.is_set():
            for ending in self._endings:
                ending.set()
        self._stopping.set()

    async def run(self) -> None:
        await asyncio.to_thread(end_orphans, self._home.path)
        pollers = await self._connect()
        if pollers:
            with running_reaper(self._home.path):
                await self._poll(pollers)

    async def _connect(self) -> list[Poller]:
        """Wait for the server, unless told to stop first."""
        said = False
        while not self._stopping.is_set():
            try:
                await self._server.describe(self._queues[0])
                return [await self._poller(queue) for queue in self._queues]
            except UnreachableError as error:
                if not said:
                    self._report(WorkerEvent("error", text=f"{error} Waiting for it."))
                said = True
                await asyncio.sleep(0.5)
        return []

    async def _poller(self, queue: str) -> Poller:
        return Poller(
            await self._server.client(),
            task_queue=queue,
            workflows=[RunWorkflow],
            activities=[self._take],
            max_concurrent_activities=self._limit,
            max_cached_workflows=0,  # no workflow then waits for a dead worker that had it cached
            disable_eager_activity_execution=True,
            max_heartbeat_throttle_interval=timedelta(seconds=HEARTBEAT_EVERY / 2),
            graceful_shutdown_timeout=timedelta(seconds=self._grace),
        )

    async def _poll(self, pollers: list[Poller]) -> None:
        polling = [asyncio.create_task(poller.run()) for poller in pollers]
        for task in polling:
            task.add_done_callback(lambda _: self._stopping.set())
        self._report(WorkerEvent("ready", text=f"up to {self._limit} runs at once from {', '.join(self._queues)}"))
        if not self._home.worker_key_path.exists():
            text = f"Jobs are refused until {self._home.worker_key_path} is copied here from the runtime's home."
            self._report(WorkerEvent("error", text=text))
        await self._stopping.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._grace + _WINDING_UP):
                await asyncio.gather(*(poller.shutdown() for poller in pollers))
        for task in polling:
            error = task.exception() if task.done() else None
            if error:
                raise SchedError(f"The worker cannot go on: {one_line(str(error.__cause__ or error), 500)}")

    @activity.defn(name=ACTIVITY)
    async def _take(self, order: Any) -> bytes:
        """Cancellation only asks the job to end, so that its processes are ended and its files handed in."""
        ending = asyncio.Event()
        self._endings.add(ending)
        task = asyncio.create_task(self._do(order, ending))
        while not task.done():
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError:
                ending.set()
        self._endings.discard(ending)
        return packed(task.result())

    async def _do(self, order: object, ending: asyncio.Event) -> Result:
        client = await self._server.client()
        info = activity.info()
        execution = Execution(client.namespace, info.task_queue, info.workflow_id or "", info.workflow_run_id or "")
        try:
            job = verified(order, execution, self._home)
            if not await may_begin(client):
                return ENDED
            require_first_time(execution, self._home)
        except SchedError as error:
            self._report(WorkerEvent("error", text=f"Refused {one_line(execution.workflow_id, 200)}. {error}"))
            return _refusal(error)
        self._report(WorkerEvent("started", job.agent, job.run))
        try:
            result = await attempt(job, lambda: self._context(job.agent), ending)
        except (SchedError, OSError) as error:
            result = _refusal(error)
        self._report(WorkerEvent("finished", job.agent, job.run, result.failure, result.error))
        return result

    def _context(self, agent: str) -> AgentContext:
        """Read for each job, so that a worker needs no restart after an edit."""
        if not self._home.has(agent):
            raise SchedError(f"It has no agent `{agent}`.", f"Create the agent in {self._home.path} there.")
        folder = self._home.agent(agent)
        queue = activity.info().task_queue
        profile = folder.profile()
        if agent not in (self._names or [agent]) or not (self._chosen_queues or profile.settings.task_queue == queue):
            raise SchedError(f"It does not serve `{agent}` on the task queue `{queue}`.", "Check how it was started.")
        folder.create()
        return AgentContext(folder, profile, HomeConfig(self._home))


def _queues_named_by(folders: list[AgentFolder]) -> set[str]:
    queues = [folder.profile().settings.task_queue for folder in folders]
    return {queue for queue in queues if queue}


def _refusal(error: Exception) -> Result:
    return Result(error=f"The worker on {socket.gethostname()} refused it. {error}", failure=Outcome.FAILED)
