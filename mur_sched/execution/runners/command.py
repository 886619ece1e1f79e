"""A turn of an agent program: its command line, its folder, and the conversation that it continues."""

import json
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mur_sched.execution.commands import own_command
from mur_sched.execution.context import ExecutionContext
from mur_sched.execution.processes import run_process
from mur_sched.execution.runners.output import read_output
from mur_sched.execution.runners.presets import with_preset
from mur_sched.execution.sandbox import Sandbox
from mur_sched.execution.threads import in_background
from mur_sched.files import write_atomically
from mur_sched.model.entry import Turn
from mur_sched.model.jobs import Job, Result
from mur_sched.model.records import Outcome
from mur_sched.model.text import quoted


class CommandRunner:
    def __init__(self, turn: Turn, job: Job, context: ExecutionContext) -> None:
        self.runner = with_preset(context.settings.runner_config(turn.runner))
        self.conversation = turn.conversation
        self.job = job
        self.context = context
        self.has_workspace = not turn.workdir and bool(self.runner.preset or self.runner.files)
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
        if not self.runner.resume:
            return await self._call(prompt, None)
        if self.runner.id_pattern and re.fullmatch(self.runner.id_pattern, self.conversation):
            return replace(await self._call(prompt, self.conversation), session=None)
        session = self._sessions().get(self._scope)
        result = await self._call(prompt, session)
        forgotten = self.runner.forgotten_pattern
        if session and forgotten and result.failure == Outcome.FAILED and re.search(forgotten, result.error):
            result = await self._call(prompt, None)
            loss = f"{self.runner.command[0]} no longer has the conversation {quoted(self.conversation)}"
            if self.conversation != "fresh":
                result = replace(result, warning=f"{loss}, so a new one was started. {result.warning}".strip())
        return replace(result, session=result.session and self._remembering(result.session))

    async def _call(self, prompt: str, session: str | None) -> Result:
        runner = self.runner
        program = runner.command[0]
        argv = self._command_line(session)
        env = self.context.environment(self.job, runner.env)
        env |= {"MUR_AGENT": self.job.agent, "MUR_CONVERSATION": self.conversation}
        programs = {runner.preset or "", Path(program).name}
        confine = partial(Sandbox, self.context, argv, env, cwd=self.cwd, workdir=self.workdir, programs=programs)
        with await in_background(confine) as sandbox:
            ended = await run_process(
                sandbox.argv, stdin=prompt, env=sandbox.env, cwd=self.cwd, ends_leftovers=not sandbox.is_confining
            )
        result = ended.as_cut_short() if ended.was_ended else read_output(runner, ended)
        # The presets' programs log that they could not write their own caches, which is no news.
        printed = [result.error, result.output, "" if runner.preset else ended.stderr]
        remarks = [sandbox.advice_on("\n".join(printed)), *sandbox.warnings]
        if result.failure:
            return replace(result, error="\n".join(filter(None, [result.error, *remarks])))
        return replace(result, warning="\n".join(filter(None, [result.warning, *remarks])))

    def _command_line(self, session: str | None) -> list[str]:
        runner = self.runner
        program, *leading = runner.command
        if "/" in program:
            program = str(self.context.path(program))
        words = self._words(self._server_flags()) | {"session": session or ""}

        def filled(arguments: tuple[str, ...] | None) -> list[str]:
            return [_filled(argument, words) for argument in arguments or ()]

        resume = filled(runner.resume) if session else []
        return [program, *leading, *filled(runner.options), *filled(runner.mcp), *runner.args, *resume]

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

    @property
    def _scope(self) -> str:
        return str(self.cwd) if self.runner.per_folder else ""

    def _sessions(self) -> dict[str, str]:
        """What is stored is an id, or an id for each folder."""
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(self.job.session or "{}", type=dict[str, str])
        return {"": self.job.session or ""}

    def _remembering(self, session: str) -> str:
        return json.dumps(self._sessions() | {self._scope: session}) if self._scope else session


def _filled(template: str, words: dict[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: words.get(match[1], match[0]), template)
