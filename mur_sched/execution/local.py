"""One attempt at a job on this machine: the gate, then the turn, within the timeout."""

import asyncio

from msgspec.structs import replace

from mur_sched.execution.scripts import run_script
from mur_sched.execution.turns import run_turn
from mur_sched.execution.workplace import Workplace
from mur_sched.model.entry import Reminder, Script, Turn
from mur_sched.model.errors import SchedError
from mur_sched.model.jobs import Job, Result, prompt_for
from mur_sched.model.judging import read_reply
from mur_sched.model.records import Outcome
from mur_sched.model.text import MAX_MESSAGE, cut
from mur_sched.model.times import format_duration


async def execute(job: Job, place: Workplace) -> Result:
    """Never raises, except when it is cancelled, which ends the job's processes."""
    try:
        async with asyncio.timeout(job.timeout):
            return await _attempt(job, place)
    except TimeoutError:
        error = f"It was still running after {format_duration(job.timeout)}, its `timeout`, and was ended."
        return Result(error=error, failure=Outcome.TIMEOUT)
    except (SchedError, OSError) as error:
        return Result(error=str(error), failure=Outcome.FAILED)


def result_of(task: "asyncio.Task[Result]", if_cancelled: Result) -> Result:
    """What an attempt that has ended amounts to, however it ended."""
    if task.cancelled():
        return if_cancelled
    if error := task.exception():
        return Result(error=f"{type(error).__name__}: {error}", failure=Outcome.FAILED)
    return task.result()


async def _attempt(job: Job, place: Workplace) -> Result:
    work = job.work
    if isinstance(work, Script):
        return await run_script(work, job, place)
    message = _message(work, place)
    if isinstance(work, Reminder):
        return Result(message)
    if work.gate is None:
        return await run_turn(work, message, prompt_for(job, message, place.clock()), job, place)
    gate = await _gate(work.gate, job, place)
    news = read_reply(work.gate, gate.output)
    if not gate.failure and not news.text:
        return Result(gate_done=news.done)
    shown = Result(cut(place.mask(news.text)), place.mask(gate.error), gate.failure)
    result = await run_turn(work, message, prompt_for(job, message, place.clock(), shown), job, place)
    return replace(result, gate_error=gate.error, gate_done=news.done and not gate.failure)


async def _gate(gate: Script, job: Job, place: Workplace) -> Result:
    try:
        return await run_script(gate, job, place)
    except SchedError as error:
        return Result(error=str(error), failure=Outcome.FAILED)


def _message(work: Reminder | Turn, place: Workplace) -> str:
    if work.message_file is None:
        return work.message
    path = place.path(work.message_file)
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
