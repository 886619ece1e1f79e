"""What every runner does, and which one a turn gets."""

from typing import Protocol

from mur_sched.execution.context import ExecutionContext
from mur_sched.execution.runners.acp import AcpRunner
from mur_sched.execution.runners.command import CommandRunner
from mur_sched.execution.runners.python import PythonRunner
from mur_sched.model.entry import Turn
from mur_sched.model.jobs import Job, Result


class Runner(Protocol):
    """One is made for each turn. How it talks to its program, in one exchange or many, is its own affair."""

    async def ask(self, prompt: str) -> Result:
        """The reply, or the failure. `Result.session` is kept, and comes back as the next turn's `Job.session`.

        Cancelling this must end all that it started.
        """


def runner_for(turn: Turn, message: str, job: Job, context: ExecutionContext) -> Runner:
    if context.hosted_runner and not turn.runner:
        return PythonRunner(context.hosted_runner, turn, message, job)
    kind = AcpRunner if context.settings.runner_config(turn.runner).acp else CommandRunner
    return kind(turn, job, context)
