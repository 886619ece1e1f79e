"""Executing attempts on this machine, up to a limit."""

import asyncio
from collections.abc import Callable

from mur_sched.execution.context import HostedRunner
from mur_sched.execution.local import execute, result_of
from mur_sched.model.jobs import STOPPED, Job, Result
from mur_sched.model.records import Run
from mur_sched.runs.context import AgentContext
from mur_sched.runs.execution_context import execution_context
from mur_sched.runs.executor import INTERRUPTED


class LocalAttempt:
    is_submitted = False
    is_stalled = False

    def __init__(self, task: "asyncio.Task[Result]", running: "set[asyncio.Task[Result]]") -> None:
        self.task = task
        self._running = running
        self._cancelled_as: Result | None = None

    @property
    def result(self) -> Result:
        return result_of(self.task, self._cancelled_as or INTERRUPTED)

    def stop(self) -> None:
        self._cancel(STOPPED)

    def interrupt(self) -> bool:
        self._cancel(INTERRUPTED)
        return False

    def release(self) -> None:
        self._running.discard(self.task)  # the task's own callback may come only later

    def _cancel(self, result: Result) -> None:
        if self._cancelled_as is None:  # a second cancellation would cut short the ending of its processes
            self._cancelled_as = result
            self.task.cancel()


class LocalExecutor:
    def __init__(self, hosted_runner: HostedRunner | None, wake: Callable[[], None]) -> None:
        self.limit = 1
        self._hosted_runner = hosted_runner
        self._wake = wake
        self._running: set[asyncio.Task[Result]] = set()

    def has_room(self, agent: str, also_starting: int) -> bool:
        return len(self._running) + also_starting < self.limit

    def start(self, run: Run, job: Job, context: AgentContext) -> LocalAttempt:
        task = asyncio.create_task(execute(job, execution_context(context, self._hosted_runner)))
        task.add_done_callback(self._on_done)
        self._running.add(task)
        return LocalAttempt(task, self._running)

    def _on_done(self, task: "asyncio.Task[Result]") -> None:
        self._running.discard(task)
        self._wake()
