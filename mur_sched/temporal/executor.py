"""The runtime's side of remote work: attempts that are executed by a task queue's workers."""

import asyncio
from collections.abc import Callable

from mur_sched.execution.local import result_of
from mur_sched.model.jobs import Job, Result
from mur_sched.model.records import Run
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runs.executor import INTERRUPTED, QueueNews
from mur_sched.runs.transaction import open_transaction
from mur_sched.store.home import Home
from mur_sched.temporal.connection import LazyConnection
from mur_sched.temporal.monitor import QueueMonitor, QueueStatus, record_queue_status


class TemporalExecutor:
    """`request_reload` asks the runtime to reload an agent, in the course of which it calls `record_status`."""

    def __init__(
        self,
        home: Home,
        home_config: Callable[[], HomeConfig],
        wake: Callable[[], None],
        request_reload: Callable[[str], None],
    ) -> None:
        self._connection = LazyConnection(home, home_config)
        self._wake = wake
        self._request_reload = request_reload
        self._queues: dict[str, str] = {}  # by agent
        self._recorded: dict[str, QueueStatus] = {}  # by agent
        self._monitors: dict[str, QueueMonitor] = {}  # by queue

    def follow(self, agent: str, queue: str | None) -> None:
        if queue == self._queues.get(agent):
            return
        self._queues.pop(agent, None)
        self._recorded.pop(agent, None)
        if queue:
            self._queues[agent] = queue
            if queue not in self._monitors:
                self._monitors[queue] = QueueMonitor(queue, self._connection, self._on_status)
        for unused in self._monitors.keys() - self._queues.values():
            self._monitors.pop(unused).task.cancel()

    def serves(self, agent: str) -> bool:
        return agent in self._queues

    def has_room(self, agent: str, also_starting: int) -> bool:
        """Workers set their own limits. While there is none, runs stay claimed, so `stop` needs no server."""
        status = self._status_of(agent)
        return status is not None and not status.problem

    def start(self, run: Run, job: Job, context: AgentContext) -> "TemporalAttempt":
        return TemporalAttempt(run, job, self._connection, self._wake, self.error_of)

    def error_of(self, agent: str) -> str:
        status = self._recorded.get(agent)
        return f"{status.problem} {status.remedy}" if status and status.is_lasting else ""

    def record_status(self, context: AgentContext, timeout: float) -> QueueNews:
        agent = context.folder.name
        status = self._status_of(agent)
        if status is None or status == self._recorded.get(agent):
            return QueueNews()
        with open_transaction(context, timeout) as transaction:
            notice = record_queue_status(transaction, status)
        self._recorded[agent] = status
        return QueueNews(transaction.channels, context.mask.output(notice) if status.problem else "")

    async def close(self) -> None:
        tasks = [monitor.task for monitor in self._monitors.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _status_of(self, agent: str) -> QueueStatus | None:
        monitor = self._monitors.get(self._queues.get(agent, ""))
        return monitor.status if monitor else None

    def _on_status(self, status: QueueStatus) -> None:
        self._wake()
        for agent, queue in self._queues.items():
            if queue == status.queue and self._recorded.get(agent) != status:
                self._request_reload(agent)


class TemporalAttempt:
    """Cancelling its task only lets go of the job, which a later runtime takes up again."""

    permission_requests = None  # on a worker, each is denied at once, and the result says so

    def __init__(
        self, run: Run, job: Job, connection: LazyConnection, wake: Callable[[], None], error_of: Callable[[str], str]
    ) -> None:
        assert run.queue
        self.is_submitted = run.is_submitted
        self._job = job
        self._wake = wake
        self._error_of = error_of
        self._stopping = asyncio.Event()
        if run.stop_requested:
            self.stop()
        self.task = asyncio.create_task(self._execute(run.queue, connection))
        self.task.add_done_callback(lambda _: wake())

    @property
    def result(self) -> Result:
        return result_of(self.task, INTERRUPTED)

    @property
    def is_stalled(self) -> bool:
        return bool(self._error_of(self._job.agent))

    def stop(self) -> None:
        self._stopping.set()

    def interrupt(self) -> bool:
        return self.task.cancel()

    def release(self) -> None:
        """It held no room on this machine."""

    async def _execute(self, queue: str, connection: LazyConnection) -> Result:
        await connection.load_library()
        from mur_sched.temporal.remote_attempt import RemoteAttempt

        remote = RemoteAttempt(self._job, queue, connection.client)
        if not self.is_submitted:
            await remote.send(self._stopping)
            self.is_submitted = True
            self._wake()
        return await remote.collect(self._stopping)
