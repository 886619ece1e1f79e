"""Where a run's attempts are executed: on this machine, or on workers. An executor records nothing."""

import asyncio
from typing import Protocol

from msgspec import Struct

from mur_sched.execution.permissions import PermissionRequests
from mur_sched.model.jobs import Job, Result
from mur_sched.model.records import Outcome, Run
from mur_sched.runs.context import AgentContext

INTERRUPTED = Result(error="The runtime was stopped while it was running.", failure=Outcome.INTERRUPTED)


class Attempt(Protocol):
    """One attempt that has been started."""

    @property
    def task(self) -> "asyncio.Task[Result]": ...

    @property
    def result(self) -> Result:
        """Once its task is done, however that ended."""

    @property
    def is_submitted(self) -> bool:
        """Whether a server has taken it, so that it would go on without this runtime."""

    @property
    def is_stalled(self) -> bool:
        """Whether it waits for something that the owner has to mend or to answer."""

    @property
    def permission_requests(self) -> PermissionRequests | None:
        """None where they are not passed on to the owner."""

    def stop(self) -> None:
        """End it, because the owner asked."""

    def interrupt(self) -> bool:
        """The runtime is ending. True if the attempt goes on elsewhere, for the next runtime to collect."""

    def release(self) -> None:
        """Its result has been recorded."""


class Executor(Protocol):
    def has_room(self, agent: str, also_starting: int) -> bool:
        """Whether one more attempt may start, after `also_starting` others that are not started yet."""

    def start(self, run: Run, job: Job, context: AgentContext) -> Attempt: ...


class QueueNews(Struct, frozen=True):
    """What came of recording the state of an agent's queue."""

    channels: set[str] = set()  # those that now have a notice to send
    error: str = ""


class RemoteExecutor(Executor, Protocol):
    """It takes the turns and scripts of the agents whose profile names a task queue."""

    def follow(self, agent: str, queue: str | None) -> None:
        """From now on, this agent's work goes to this queue, or to none."""

    def serves(self, agent: str) -> bool: ...

    def error_of(self, agent: str) -> str:
        """What has kept this agent's work from its workers for long enough that the owner was told."""

    def record_status(self, context: AgentContext, timeout: float) -> QueueNews:
        """Keep the state of the agent's queue for `status`, and tell the owner of a change. This blocks."""

    async def close(self) -> None: ...
