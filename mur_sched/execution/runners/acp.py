"""A turn of an agent that speaks the Agent Client Protocol.

The SDK is large, so the protocol is spoken by a process of its own: `acp_client`. That runs outside the sandbox, and
starts the agent inside it.
"""

import msgspec
from msgspec import Struct

from mur_sched.execution.commands import own_command, own_module
from mur_sched.execution.processes import Exit, require_folder, run_process
from mur_sched.execution.runners.command import CommandRunner
from mur_sched.execution.runners.presets import program_names
from mur_sched.execution.sandbox import Sandbox
from mur_sched.model.jobs import Result
from mur_sched.model.records import Outcome
from mur_sched.model.usage import NO_USAGE, Usage

_TIME_TO_CANCEL = 2.0


class AcpTurn(Struct, frozen=True):
    """What the client is given on stdin."""

    name: str
    argv: list[str]
    cwd: str
    prompt: str
    session: str | None
    wants_session: bool  # a later turn is to go on from this one
    server: list[str]  # the command of our MCP server
    permissions: str  # the socket
    titles_are_exact: bool  # as Gemini CLI's are, whose other words change from one request to the next


class AcpReport(Struct):
    """The client's first line on stdout. The reply follows it."""

    error: str = ""
    warning: str = ""
    session: str | None = None
    usage: Usage = NO_USAGE  # of the whole conversation


class AcpRunner(CommandRunner):
    @property
    def _asks_for_permission(self) -> bool:
        return True

    def _command_line(self, session: str | None, socket: str) -> list[str]:
        return [*self._program(), *self.runner.args]

    async def _run(self, sandbox: Sandbox, prompt: str, session: str | None, socket: str) -> Exit:
        require_folder(self.cwd)
        turn = AcpTurn(
            name=self.runner.acp[0],
            argv=sandbox.argv,
            cwd=str(self.cwd.absolute()),
            prompt=prompt,
            session=session,
            wants_session=self.conversation != "fresh",
            server=own_command(self.context.home, "mcp", self.job.agent, *self._server_flags()),
            permissions=socket,
            titles_are_exact="gemini" in program_names(self.runner),
        )
        return await run_process(
            own_module("mur_sched.execution.runners.acp_client"),
            stdin=msgspec.json.encode(turn).decode(),
            env=sandbox.env,
            cwd=self.context.home,  # which no turn can write to
            ends_leftovers=not sandbox.is_confining,
            time_to_cancel=_TIME_TO_CANCEL,
        )

    def _read(self, ended: Exit) -> tuple[Result, list[str]]:
        first_line, _, reply = ended.stdout.partition("\n")
        try:
            report = msgspec.json.decode(first_line, type=AcpReport)
        except msgspec.DecodeError:
            report = AcpReport(error="" if ended.was_ended else f"The client of {self.runner.acp[0]} ended early.")
        result = Result(reply, session=report.session, warning=report.warning, usage=report.usage)
        if ended.was_ended or report.error:
            error = "\n".join(filter(None, ["" if ended.was_ended else report.error, ended.end_of_stderr]))
            failure = Outcome.INTERRUPTED if ended.was_ended else Outcome.FAILED
            result = msgspec.structs.replace(result, error=error, failure=failure)
        return result, []
