"""What travels through Temporal: one workflow for each attempt, whose one activity is the job."""

import asyncio
import zlib
from datetime import timedelta
from typing import Any

import msgspec
from temporalio import exceptions, workflow
from temporalio.common import RetryPolicy

from mur_sched.model.jobs import Job, Result

ACTIVITY = "execute"
BEGUN = "begun"  # what every heartbeat says
_WINDING_UP = 60  # the worker enforces the run's timeout, and then still has processes to end


@workflow.defn(name="mur-sched run", sandboxed=False)
class RunWorkflow:
    def __init__(self) -> None:
        self._order: dict[str, Any] | None = None

    @workflow.signal
    def order(self, order: dict[str, Any]) -> None:
        """The signed job comes after the start, because its signature covers the id that the start gives."""
        self._order = self._order or order

    @workflow.run
    async def run(self, timeout: int, worker_timeout: int) -> None:
        """There is no limit on the wait for a worker, and no retry of a job that began: the runtime decides on that.

        A busy server can count a job as handed out that no worker received. A worker begins only once the server has
        acknowledged a heartbeat, so a job that times out without one is safe to offer again.
        """
        await workflow.wait_condition(lambda: self._order is not None)
        while True:
            offer = workflow.start_activity(
                ACTIVITY,
                self._order,
                start_to_close_timeout=timedelta(seconds=timeout + _WINDING_UP),
                heartbeat_timeout=timedelta(seconds=worker_timeout),
                retry_policy=RetryPolicy(maximum_attempts=1),
                cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
            )
            try:
                await asyncio.shield(offer)
            except asyncio.CancelledError:
                offer.cancel()
                await offer
                raise
            except exceptions.ActivityError as error:
                if isinstance(error.cause, exceptions.TimeoutError) and not error.cause.last_heartbeat_details:
                    continue
                raise
            return


def workflow_id(job: Job) -> str:
    """The run's id. The server refuses an id that it has seen, so a retry adds its number."""
    return job.run if job.attempt == 1 else f"{job.run}.attempt-{job.attempt}"


def packed(result: Result) -> bytes:
    """Temporal takes 2 MB, and 1 MB of output can be three as text and six as JSON."""
    return zlib.compress(msgspec.msgpack.encode(result))


def unpacked(payload: bytes) -> Result:
    return msgspec.msgpack.decode(zlib.decompress(payload), type=Result)
