"""A turn of an agent program: its command line, its folder, and the conversation that it continues."""

import json
import re
from contextlib import nullcontext
from functools import partial

from msgspec.structs import replace

from mur_sched.execution.commands import own_command
from mur_sched.execution.context import ExecutionContext
from mur_sched.execution.permissions import PermissionServer
from mur_sched.execution.processes import Exit, run_process
from mur_sched.execution.runners.conversations import StoredConversation, usage_of_turn
from mur_sched.execution.runners.output import denial_warning, read_output
from mur_sched.execution.runners.presets import PERMISSION_TOOL, program_names, with_preset
from mur_sched.execution.sandbox import Sandbox
from mur_sched.execution.threads import in_background
from mur_sched.files import write_atomically
from mur_sched.model.entry import Turn
from mur_sched.model.jobs import Job, Result
from mur_sched.model.records import Outcome
from mur_sched.model.runner_variables import keys_for
from mur_sched.model.text import quoted
from mur_sched.model.usage import NO_USAGE


class CommandRunner:
    def __init__(self, turn: Turn, job: Job, context: ExecutionContext) -> None:
        self.runner = with_preset(context.settings.runner_config(turn.runner))
        self.conversation = turn.conversation
        self.job = job
        self.context = context
        self.has_workspace = not turn.workdir and bool(self.runner.preset or self.runner.files or self.runner.acp)
        self.cwd = context.workspace if self.has_workspace else context.path(turn.workdir or ".")
        self.workdir = self.cwd if turn.workdir else None

    async def ask(self, prompt: str) -> Result:
        if self.has_workspace:
            self._furnish_workspace()
        if self.runner.escape_pattern:
            prompt = re.sub(self.runner.escape_pattern, r"\\\g<0>", prompt)
        return await self._converse(prompt)

    async def _converse(self, prompt: str) -> Result:
        """A named conversation that the program has forgotten starts again. One given by its id fails instead.

        A fresh one has a session to go on from only where the owner replies to its result.
        """
        runner = self.runner
        if not (runner.resume or runner.acp):
            return await self._call(prompt, None)
        stored = StoredConversation(self.job.session, str(self.cwd) if runner.per_folder else "")
        is_given_by_id = bool(runner.id_pattern and re.fullmatch(runner.id_pattern, self.conversation))
        session = self.conversation if is_given_by_id else stored.session
        result = await self._call(prompt, session)
        is_forgotten = runner.forgotten_pattern and re.search(runner.forgotten_pattern, result.error)
        if session and is_forgotten and result.failure == Outcome.FAILED and not is_given_by_id:
            session = None
            result = await self._call(prompt, None)
            loss = f"{runner.program[0]} no longer has the conversation {quoted(self.conversation)}"
            if self.conversation != "fresh":
                result = replace(result, warning=f"{loss}, so a new one was started. {result.warning}".strip())

        is_continued = session is not None and not (runner.acp and result.session != session)
        usage = usage_of_turn(result.usage, stored.usage if is_continued else NO_USAGE, runner.cumulative or ())
        goes_on_from = session if result.failure else result.session
        return replace(result, usage=usage, session=goes_on_from and stored.updated(goes_on_from, result.usage))

    async def _call(self, prompt: str, session: str | None) -> Result:
        env = self.context.environment(self.job, self.runner.env, keys=keys_for(program_names(self.runner)))
        env |= {"MUR_AGENT": self.job.agent, "MUR_CONVERSATION": self.conversation}
        permissions = PermissionServer(self.context.permission_requests, self.job.allow)
        async with permissions.listening() if self._asks_for_permission else nullcontext("") as socket:
            argv = self._command_line(session, socket)
            confine = partial(Sandbox, self.context, argv, env, cwd=self.cwd, workdir=self.workdir)
            with await in_background(partial(confine, programs=program_names(self.runner))) as sandbox:
                ended = await self._run(sandbox, prompt, session, socket)
        result, denied = self._read(ended)
        # Agent programs log that they could not write their own caches, which is no news.
        printed = [result.error, result.output, "" if self.runner.preset or self.runner.acp else ended.stderr]
        remarks = [sandbox.advice_on("\n".join(printed)), *sandbox.warnings]
        if result.failure:
            return replace(result, error="\n".join(filter(None, [result.error, *remarks])))
        denials = denial_warning(denied, permissions.asked, permissions.denied_unasked)
        return replace(result, warning="\n".join(filter(None, [result.warning, denials, *remarks])))

    async def _run(self, sandbox: Sandbox, prompt: str, session: str | None, socket: str) -> Exit:
        ends_leftovers = not sandbox.is_confining
        return await run_process(
            sandbox.argv, stdin=prompt, env=sandbox.env, cwd=self.cwd, ends_leftovers=ends_leftovers
        )

    def _read(self, ended: Exit) -> tuple[Result, list[str]]:
        """With the tools that the program says it was denied."""
        return (ended.as_cut_short(), []) if ended.was_ended else read_output(self.runner, ended)

    @property
    def _asks_for_permission(self) -> bool:
        return any(PERMISSION_TOOL in argument for argument in self.runner.mcp or ())

    def _program(self) -> list[str]:
        program, *leading = self.runner.program
        return [str(self.context.path(program)) if "/" in program else program, *leading]

    def _command_line(self, session: str | None, socket: str) -> list[str]:
        runner, budget = self.runner, self.context.settings.budget
        dollars = budget.usd_per_day if budget else None
        server_flags = self._server_flags() + ([f"--permissions={socket}"] if socket else [])
        words = self._words(server_flags) | {"session": session or "", "usd_per_day": f"{dollars or 0:f}"}

        def filled(arguments: tuple[str, ...] | None) -> list[str]:
            return [_filled(argument, words) for argument in arguments or ()]

        ours = [*filled(runner.options), *filled(runner.mcp), *filled(runner.budget if dollars else ())]
        return [*self._program(), *ours, *runner.args, *filled(runner.resume if session else ())]

    def _server_flags(self) -> list[str]:
        reply_to = self.job.reply_to
        # Programs expand variables in a server's arguments, so such an id travels only as MUR_REPLY_TO.
        chat = [f"--reply-to={reply_to}"] if reply_to and "${" not in reply_to else []
        return chat if self.job.cause in ("send", "reply") else ["--scheduled", *chat]

    def _words(self, server_flags: list[str]) -> dict[str, str]:
        """Each is written as JSON, which is also TOML."""
        command, *args = own_command(self.context.home, "mcp", self.job.agent, *server_flags)
        words = {
            "agent": self.job.agent,
            "home": str(self.context.home),
            "server_command": command,
            "server_args": args,
        }
        return {name: json.dumps(word, ensure_ascii=False).replace("\x7f", r"\u007f") for name, word in words.items()}

    def _furnish_workspace(self) -> None:
        """Turns share these files, so they hold nothing of one turn: the server reads that from its environment."""
        self.cwd.mkdir(mode=0o700, exist_ok=True)
        for name, template in (self.runner.files or {}).items():
            path = self.cwd / name
            text = _filled(template, self._words([]))
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text.encode(), follow_links=False)


def _filled(template: str, words: dict[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: words.get(match[1], match[0]), template)
