"""One attempt at a job on a worker, as the runtime sees it. Every step can be repeated, by any runtime."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import msgspec
from temporalio.api.enums.v1 import EventType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from mur_sched.errors import SchedError
from mur_sched.model.jobs import STOPPED, Job, Result
from mur_sched.model.records import Outcome
from mur_sched.temporal.client import TemporalClient
from mur_sched.temporal.signing import Execution, signed
from mur_sched.temporal.workflow import RunWorkflow, unpacked, workflow_id

T = TypeVar("T")

_TRY_AGAIN_IN = 1.0
_STOP_TIMEOUT = 6.0  # for a worker to end the processes and say so


class RemoteAttempt:
    """No step fails for want of a server: it waits. Cancelling a step leaves the work itself going."""

    def __init__(self, job: Job, queue: str, server: Callable[[], Awaitable[TemporalClient]]) -> None:
        self._job = job
        self._queue = queue
        self._server = server
        self._id = workflow_id(job)

    async def send(self, stop: asyncio.Event) -> None:
        """Have the server take the job, unless it has it already or `stop` comes first."""

        async def start(server: TemporalClient) -> None:
            client = await server.client()
            if stop.is_set():
                return
            try:
                handle = await client.start_workflow(
                    RunWorkflow.run,
                    args=[self._job.timeout, server.settings.worker_timeout],
                    id=self._id,
                    task_queue=self._queue,
                    id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                )
                run_id = handle.result_run_id or ""
            except WorkflowAlreadyStartedError as started:
                run_id = started.run_id or ""
            order = signed(self._job, Execution(client.namespace, self._queue, self._id, run_id), server.signing_key())
            await client.get_workflow_handle(self._id, run_id=run_id).signal("order", msgspec.to_builtins(order))

        await self._with_retries(start)

    async def collect(self, stop: asyncio.Event) -> Result:
        stopping = asyncio.create_task(self._stop_on(stop))
        try:
            result = await self._with_retries(self._await_end)
        finally:
            stopping.cancel()
        result = result or _interrupted("The Temporal server no longer knows of it, so how it ended is unknown.")
        if stop.is_set() and result.failure == Outcome.INTERRUPTED:
            return msgspec.structs.replace(STOPPED, output=result.output, files=result.files)
        return result

    async def _await_end(self, server: TemporalClient) -> Result | None:
        """Read from the history, since the workflow itself cannot end once its last worker has died."""
        handle = (await server.client()).get_workflow_handle(self._id)
        async for event in handle.fetch_history_events(wait_new_event=True):
            result = _ending(event)
            if result:
                return result
        return _interrupted("Its workflow was ended on the Temporal server.")

    async def _stop_on(self, stop: asyncio.Event) -> None:
        async def cancel(server: TemporalClient) -> None:
            await (await server.client()).get_workflow_handle(self._id).cancel()

        async def terminate(server: TemporalClient) -> None:
            await (await server.client()).get_workflow_handle(self._id).terminate(reason=STOPPED.error)

        await stop.wait()
        await self._with_retries(cancel)
        await asyncio.sleep(_STOP_TIMEOUT)
        await self._with_retries(terminate)  # this needs no worker, and one that comes back learns of it

    async def _with_retries(self, step: Callable[[TemporalClient], Awaitable[T]]) -> T | None:
        """None if the server has no such workflow."""
        while True:
            try:
                return await step(await self._server())
            except RPCError as error:
                if error.status == RPCStatusCode.INVALID_ARGUMENT:
                    raise SchedError(f"The Temporal server refused it: {error.message}") from None
                if error.status == RPCStatusCode.NOT_FOUND and not error.message.lower().startswith("namespace"):
                    return None
            except SchedError:
                pass  # the queue's monitor tells the owner
            await asyncio.sleep(_TRY_AGAIN_IN)


def _ending(event: HistoryEvent) -> Result | None:
    match event.event_type:
        case EventType.EVENT_TYPE_ACTIVITY_TASK_COMPLETED:
            return unpacked(event.activity_task_completed_event_attributes.result.payloads[0].data)
        case EventType.EVENT_TYPE_ACTIVITY_TASK_TIMED_OUT:
            timeout = event.activity_task_timed_out_event_attributes.failure.timeout_failure_info
            if timeout.last_heartbeat_details.payloads:  # otherwise it never began, and is offered again
                return _interrupted("Its worker died, or lost touch with the Temporal server, while it was running.")
        case EventType.EVENT_TYPE_ACTIVITY_TASK_FAILED:
            failure = event.activity_task_failed_event_attributes.failure
            return Result(error=f"Its worker failed: {failure.message}", failure=Outcome.FAILED)
    return None


def _interrupted(why: str) -> Result:
    return Result(error=why, failure=Outcome.INTERRUPTED)
