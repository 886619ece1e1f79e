"""A worker: it takes jobs from task queues, and executes them with what its own home has."""

import asyncio
import socket
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from temporalio import activity
from temporalio.service import RetryConfig
from temporalio.worker import Worker as Poller

from mur_sched.actions.owner.session import require_owner
from mur_sched.execution.local import execute
from mur_sched.model.errors import SchedError
from mur_sched.model.jobs import Job, Result
from mur_sched.model.records import Outcome
from mur_sched.model.text import one_line
from mur_sched.remote import UnreachableError
from mur_sched.remote.collecting import collect
from mur_sched.remote.leftovers import end_orphans, marked, warden
from mur_sched.remote.server import Server
from mur_sched.remote.workflow import ACTIVITY, RunWorkflow, packed
from mur_sched.runs.context import Context, Secrets
from mur_sched.runs.workplaces import workplace
from mur_sched.store.home import Home

_BEAT_EVERY = 2.0  # each is a write for the server, and its answer is how `stop` arrives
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
        self._home, self._names, self._chosen_queues = home, names, queues
        self._grace, self._report = grace, on_event
        folders = [home.agent(name) for name in names or home.names()]
        self._queues = sorted({*queues} or {queue for each in folders if (queue := each.profile().settings.task_queue)})
        if not self._queues:
            raise SchedError(
                f"No agent in {home.path} names a task queue.",
                "Set `scheduler.task_queue` in its profile, or give --task-queue.",
            )
        secrets = Secrets(home)
        self._server = Server(home, secrets, retry=_INSISTENT)
        self._limit = max_parallel or secrets.config.max_parallel
        self._stopping = asyncio.Event()
        self._jobs: set[asyncio.Task[Result]] = set()

    def stop(self) -> None:
        """Take nothing more, and end after the grace. A second call interrupts the runs in flight at once."""
        for job in self._jobs if self._stopping.is_set() else ():
            _interrupt(job)
        self._stopping.set()

    async def run(self) -> None:
        await asyncio.to_thread(end_orphans, self._home.path)
        if pollers := await self._connect():
            with warden(self._home.path):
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
            max_heartbeat_throttle_interval=timedelta(seconds=_BEAT_EVERY / 2),
            graceful_shutdown_timeout=timedelta(seconds=self._grace),
        )

    async def _poll(self, pollers: list[Poller]) -> None:
        polling = [asyncio.create_task(poller.run()) for poller in pollers]
        for task in polling:
            task.add_done_callback(lambda _: self._stopping.set())
        self._report(WorkerEvent("ready", text=f"up to {self._limit} runs at once from {', '.join(self._queues)}"))
        await self._stopping.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._grace + _WINDING_UP):
                await asyncio.gather(*(poller.shutdown() for poller in pollers))
        for task in polling:
            if task.done() and (error := task.exception()):
                raise SchedError(f"The worker cannot go on: {one_line(str(error.__cause__ or error), 500)}")

    @activity.defn(name=ACTIVITY)
    async def _take(self, order: dict[str, Any]) -> bytes:
        job = msgspec.convert(order, Job)
        self._report(WorkerEvent("started", job.agent, job.run))
        beating = asyncio.create_task(_beat())
        try:
            result = await self._work(job, await asyncio.to_thread(self._context, job.agent))
        except (SchedError, OSError) as error:
            result = Result(error=f"The worker on {socket.gethostname()} refused it. {error}", failure=Outcome.FAILED)
        finally:
            beating.cancel()
        self._report(WorkerEvent("finished", job.agent, job.run, result.failure, result.error))
        return packed(result)

    def _context(self, agent: str) -> Context:
        """Read for each job, so that a worker needs no restart after an edit."""
        if not self._home.has(agent):
            raise SchedError(f"It has no agent `{agent}`.", f"Create the agent in {self._home.path} there.")
        folder, queue = self._home.agent(agent), activity.info().task_queue
        profile = folder.profile()
        if agent not in (self._names or [agent]) or not (self._chosen_queues or profile.settings.task_queue == queue):
            raise SchedError(f"It does not serve `{agent}` on the task queue `{queue}`.", "Check how it was started.")
        folder.create()
        return Context(folder, profile, Secrets(self._home))

    async def _work(self, job: Job, context: Context) -> Result:
        with marked(self._home.path, job) as marker:
            result = await self._execute(job, context)
            cancelled = activity.cancellation_details()
            is_heard = not (cancelled and (cancelled.not_found or cancelled.timed_out))
            files, trouble = await asyncio.to_thread(collect, context, marker) if is_heard else ((), "")
        mask = context.mask
        return replace(
            result,
            output=mask(result.output),
            error=mask(result.error),
            gate_error=mask(result.gate_error),
            warning=mask(f"{result.warning}\n{trouble}".strip()),
            files=files,
        )

    async def _execute(self, job: Job, context: Context) -> Result:
        """However often this is cancelled, it returns only once the job's processes have ended."""
        self._jobs.add(task := asyncio.create_task(execute(job, workplace(context))))
        while not task.done():
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError:
                _interrupt(task)
        self._jobs.discard(task)
        if task.cancelled():
            error = f"It was ended on its worker, {socket.gethostname()}, which was stopping or was told to end it."
            return Result(error=error, failure=Outcome.INTERRUPTED)
        if failure := task.exception():
            return Result(error=f"{type(failure).__name__}: {failure}", failure=Outcome.FAILED)
        return task.result()


def _interrupt(job: asyncio.Task[Result]) -> None:
    if not job.cancelling():  # a second cancellation would cut short the ending of its processes
        job.cancel()


async def _beat() -> None:
    while True:
        await asyncio.sleep(_BEAT_EVERY)
        activity.heartbeat()
