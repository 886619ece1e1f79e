"""One call of the agent: a command that gets the prompt on stdin, or a Python callable."""

import asyncio

from mur_sched.execution.context import ExecutionContext, HostedRunner, TurnRequest
from mur_sched.execution.runners.command import CommandRunner
from mur_sched.model.entry import Turn
from mur_sched.model.jobs import Job, Result
from mur_sched.model.records import Outcome
from mur_sched.model.text import encodable
from mur_sched.model.times import to_datetime


async def run_turn(turn: Turn, message: str, prompt: str, job: Job, place: ExecutionContext) -> Result:
    if place.hosted_runner and not turn.runner:
        due = to_datetime(job.due, job.zone)
        request = TurnRequest(prompt, message, job.agent, job.entry, job.run, due, turn.conversation, job.reply_to)
        return await _call(place.hosted_runner, request)
    return await CommandRunner(turn, job, place).ask(prompt)


async def _call(runner: HostedRunner, request: TurnRequest) -> Result:
    """Whatever the callable does, only this run fails."""
    try:
        reply = await runner(request)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        return Result(error=f"The runner raised {type(error).__name__}: {error}", failure=Outcome.FAILED)
    if not isinstance(reply, str | None):
        return Result(error=f"The runner returned {type(reply).__name__}, not text.", failure=Outcome.FAILED)
    return Result(encodable(reply or ""))
