"""One attempt at a job, inside its activity on a worker: local execution, with heartbeats around it."""

import asyncio
import socket
from collections.abc import Callable

from msgspec.structs import replace
from temporalio import activity
from temporalio.client import AsyncActivityCancelledError, Client
from temporalio.service import RPCError, RPCStatusCode

from mur_sched.execution.local import execute, result_of
from mur_sched.model.jobs import Artifact, Job, Result
from mur_sched.model.records import Outcome
from mur_sched.runs.context import AgentContext
from mur_sched.runs.execution_context import execution_context
from mur_sched.temporal.artifacts import collect_artifacts
from mur_sched.temporal.orphans import holding_job_lock
from mur_sched.temporal.workflow import BEGUN

HEARTBEAT_EVERY = 2.0  # each is a write for the server, and its answer is how `stop` arrives
ENDED = Result(
    error=f"It was ended on its worker, {socket.gethostname()}, which was stopping or was told to end it.",
    failure=Outcome.INTERRUPTED,
)


async def may_begin(client: Client) -> bool:
    """True once the server has recorded that this job is ours, after which it offers it to no other worker."""
    handle = client.get_async_activity_handle(task_token=activity.info().task_token)
    while True:
        try:
            await handle.heartbeat(BEGUN)
            return True
        except AsyncActivityCancelledError:
            return False
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                return False
        await asyncio.sleep(HEARTBEAT_EVERY / 2)


async def attempt(job: Job, read_context: Callable[[], AgentContext], ending: asyncio.Event) -> Result:
    """The result as it may travel: with this home's secrets masked, and with the files that the job left."""
    heartbeats = asyncio.create_task(_send_heartbeats())
    try:
        context = await asyncio.to_thread(read_context)
        with holding_job_lock(context.folder.home.path, job) as job_lock:
            result = await _execute(job, context, ending)
            cancelled = activity.cancellation_details()
            server_drops_result = cancelled and (cancelled.not_found or cancelled.timed_out)
            files: tuple[Artifact, ...] = ()
            problem = ""
            if not server_drops_result:
                files, problem = await asyncio.to_thread(collect_artifacts, context, job_lock)
    finally:
        heartbeats.cancel()
    result = replace(result, warning=f"{result.warning}\n{problem}".strip(), files=files)
    return result.masked(context.mask, job.work)


async def _execute(job: Job, context: AgentContext, ending: asyncio.Event) -> Result:
    task = asyncio.create_task(execute(job, execution_context(context)))
    stop_requested = asyncio.create_task(ending.wait())
    stop_requested.add_done_callback(lambda _: task.cancel())
    await asyncio.wait([task])
    stop_requested.cancel()
    return result_of(task, ENDED)


async def _send_heartbeats() -> None:
    while True:
        await asyncio.sleep(HEARTBEAT_EVERY)
        activity.heartbeat(BEGUN)
