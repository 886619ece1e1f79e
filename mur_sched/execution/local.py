"""One attempt at a job on this machine: the gate, then the turn, within the timeout."""

import asyncio
import time
from contextlib import suppress

from msgspec.structs import replace

from mur_sched.errors import SchedError
from mur_sched.execution.bugs import log_bug
from mur_sched.execution.context import ExecutionContext
from mur_sched.execution.permissions import PermissionRequests
from mur_sched.execution.runners.base import runner_for
from mur_sched.execution.scripts import run_script
from mur_sched.model.entry import Reminder, Script, Turn
from mur_sched.model.jobs import Job, Result
from mur_sched.model.outcomes import read_reply
from mur_sched.model.prompt import prompt_for
from mur_sched.model.records import Outcome
from mur_sched.model.text import MAX_MESSAGE, truncate, without_terminal_codes
from mur_sched.model.times import format_duration

_CLOCK_STEP = 1.0
_FROZEN_AFTER = 0.1


async def execute(job: Job, context: ExecutionContext) -> Result:
    """Never raises. Cancelling it ends the job's processes, and gives an interrupted result with what they printed."""
    attempt = asyncio.create_task(_attempt(job, context))
    timeout = f"It was still running after {format_duration(job.timeout)}, its `timeout`, and was ended."
    if_cancelled = Result(error=timeout, failure=Outcome.TIMEOUT)
    try:
        await _wait_for(attempt, job.timeout, context.permission_requests)
    except asyncio.CancelledError:
        if_cancelled = Result(failure=Outcome.INTERRUPTED)
    if attempt.cancel():
        with suppress(asyncio.CancelledError):  # a stop that comes now must not cut short the ending of its processes
            await asyncio.wait([attempt])
        await asyncio.wait([attempt])
    error = None if attempt.cancelled() else attempt.exception()
    if isinstance(error, SchedError | OSError):
        return Result(error=str(error), failure=Outcome.FAILED)
    if error:
        log_bug(error, context.mask)
    return result_of(attempt, if_cancelled)


async def _wait_for(attempt: "asyncio.Task[Result]", seconds: float, requests: PermissionRequests | None) -> None:
    """Time spent waiting for the owner does not count.

    Nor does time in which this process was frozen: the child may have finished, unseen, in that time.
    """

    def is_waiting_for_owner() -> bool:
        return requests is not None and bool(requests.waiting)

    while (seconds > 0 or is_waiting_for_owner()) and not attempt.done():
        was_waiting = is_waiting_for_owner()
        step = _CLOCK_STEP if was_waiting else min(seconds, _CLOCK_STEP)
        began = time.monotonic()
        await asyncio.wait([attempt], timeout=step)
        was_frozen = time.monotonic() - began > step + _FROZEN_AFTER
        if not (was_waiting or is_waiting_for_owner()):
            seconds -= step
        if was_frozen:
            seconds = max(seconds, _FROZEN_AFTER)


def result_of(task: "asyncio.Task[Result]", if_cancelled: Result) -> Result:
    """What an attempt amounts to, however it ended. `if_cancelled` says why it was ended, if it was."""
    if task.cancelled():
        return if_cancelled
    error = task.exception()
    if error:
        return Result(error=f"{type(error).__name__}: {error}", failure=Outcome.FAILED)
    result = task.result()
    if result.failure != Outcome.INTERRUPTED or not task.cancelling():
        return result
    errors = "\n".join(filter(None, [if_cancelled.error, result.error]))
    return replace(result, error=errors, failure=if_cancelled.failure)


async def _attempt(job: Job, context: ExecutionContext) -> Result:
    work = job.work
    if isinstance(work, Script):
        return await run_script(work, job, context)
    message = _message(work, context)
    if isinstance(work, Reminder):
        return Result(message)
    if work.gate is None:
        return await runner_for(work, message, job, context).ask(prompt_for(job, message, context.clock()))
    gate = await _gate(work.gate, job, context)
    reply = read_reply(work.gate, without_terminal_codes(gate.output))
    if not gate.failure and not reply.text:
        return Result(gate_done=reply.done, is_gate_only=True)
    if _is_being_ended():
        return replace(gate, failure=Outcome.INTERRUPTED, is_gate_only=True)
    shown = Result(truncate(context.mask(reply.text)), context.mask(without_terminal_codes(gate.error)), gate.failure)
    result = await runner_for(work, message, job, context).ask(prompt_for(job, message, context.clock(), shown))
    return replace(result, gate_error=gate.error, gate_done=reply.done and not gate.failure)


def _is_being_ended() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


async def _gate(gate: Script, job: Job, context: ExecutionContext) -> Result:
    try:
        return await run_script(gate, job, context)
    except SchedError as error:
        return Result(error=str(error), failure=Outcome.FAILED)


def _message(work: Reminder | Turn, context: ExecutionContext) -> str:
    if work.message_file is None:
        return work.message
    path = context.path(work.message_file)
    if not path.is_file():
        raise SchedError(f"The message file {path} does not exist, or is not a plain file.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            message = file.read(MAX_MESSAGE + 2).strip()
    except UnicodeDecodeError:
        raise SchedError(f"The message file {path} is not UTF-8.", "Save it as UTF-8 text.") from None
    if not 0 < len(message) <= MAX_MESSAGE:
        cause = f"past the limit of {MAX_MESSAGE:,} characters" if message else "empty"
        raise SchedError(f"The message file {path} is {cause}.")
    return message
