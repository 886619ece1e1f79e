"""Executing attempts on this machine, up to a limit."""

import asyncio
from collections.abc import Callable

from mur_sched.execution.context import HostedRunner
from mur_sched.execution.local import execute, result_of
from mur_sched.execution.permissions import PermissionRequests
from mur_sched.model.entry import Turn
from mur_sched.model.jobs import STOPPED, Job, Result
from mur_sched.model.records import Run
from mur_sched.runs.context import AgentContext
from mur_sched.runs.execution_context import execution_context
from mur_sched.runs.executor import INTERRUPTED


class LocalAttempt:
    is_submitted = False

    def __init__(
        self, task: "asyncio.Task[Result]", running: "set[LocalAttempt]", requests: PermissionRequests | None
    ) -> None:
        self.task = task
        self.permission_requests = requests  # until it is ended
        self._running = running
        self._cancelled_as: Result | None = None

    @property
    def is_stalled(self) -> bool:
        return self.permission_requests is not None and bool(self.permission_requests.waiting)

    @property
    def result(self) -> Result:
        return result_of(self.task, self._cancelled_as or INTERRUPTED)

    def stop(self) -> None:
        self._cancel(STOPPED)

    def interrupt(self) -> bool:
        self._cancel(INTERRUPTED)
        return False

    def release(self) -> None:
        self._running.discard(self)  # the task's own callback may come only later

    def _cancel(self, result: Result) -> None:
        if self._cancelled_as is None:  # a second cancellation would cut short the ending of its processes
            self._cancelled_as = result
            self.permission_requests = None
            self.task.cancel()


class LocalExecutor:
    def __init__(self, hosted_runner: HostedRunner | None, wake: Callable[[], None]) -> None:
        self.limit = 1
        self._hosted_runner = hosted_runner
        self._wake = wake
        self._running: set[LocalAttempt] = set()

    def has_room(self, agent: str, also_starting: int) -> bool:
        """One that waits for permission takes no room."""
        room = self.limit - also_starting
        return len(self._running) < room or sum(not attempt.is_stalled for attempt in self._running) < room

    def start(self, run: Run, job: Job, context: AgentContext) -> LocalAttempt:
        can_ask = isinstance(job.work, Turn) and context.profile.settings.permission_timeout > 0
        requests = PermissionRequests(self._wake) if can_ask else None
        task = asyncio.create_task(execute(job, execution_context(context, self._hosted_runner, requests)))
        attempt = LocalAttempt(task, self._running, requests)
        task.add_done_callback(lambda _: self._on_done(attempt))
        self._running.add(attempt)
        return attempt

    def _on_done(self, attempt: LocalAttempt) -> None:
        self._running.discard(attempt)
        self._wake()
