"""A runner that is a function of the program which embeds the runtime."""

import asyncio

from mur_sched.execution.context import HostedRunner, TurnRequest
from mur_sched.model.entry import Turn
from mur_sched.model.jobs import Job, Result
from mur_sched.model.records import Outcome
from mur_sched.model.text import encodable
from mur_sched.model.times import to_datetime


class PythonRunner:
    def __init__(self, function: HostedRunner, turn: Turn, message: str, job: Job) -> None:
        self._function = function
        self._turn = turn
        self._message = message
        self._job = job

    async def ask(self, prompt: str) -> Result:
        """Whatever the function does, only this run fails."""
        try:
            reply = await self._function(self._request(prompt))
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            return Result(error=f"The runner raised {type(error).__name__}: {error}", failure=Outcome.FAILED)
        if not isinstance(reply, str | None):
            return Result(error=f"The runner returned {type(reply).__name__}, not text.", failure=Outcome.FAILED)
        return Result(encodable(reply or ""))

    def _request(self, prompt: str) -> TurnRequest:
        job = self._job
        return TurnRequest(
            prompt=prompt,
            message=self._message,
            agent=job.agent,
            entry=job.entry,
            run=job.run,
            due=to_datetime(job.due, job.zone),
            conversation=self._turn.conversation,
            reply_to=job.reply_to,
        )
