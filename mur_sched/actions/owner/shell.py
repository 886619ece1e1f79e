"""An interactive agent, behind the same guard and sandbox as its turns."""

import shutil
import signal
import subprocess
import sys
import termios
from collections.abc import Sequence
from pathlib import Path

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.errors import SchedError
from mur_sched.execution.sandbox import Sandbox
from mur_sched.execution.sandbox.agent_programs import programs_in_use
from mur_sched.execution.sandbox.bubblewrap import find_bubblewrap, why_unavailable
from mur_sched.model.text import quoted
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runs.execution_context import execution_context


class AgentShell:
    def __init__(self, owner: OwnerBase) -> None:
        self._context = execution_context(AgentContext(owner.folder, owner.profile(), HomeConfig(owner.home)))
        self._env = {**self._context.inherited, "MUR_AGENT": owner.name, "MUR_SCHED_HOME": str(self._context.home)}

    @property
    def why_unconfined(self) -> str:
        """Empty also where the sandbox is required and missing, since `run` then refuses."""
        wanted = self._context.settings.sandbox
        if wanted == "off":
            return "`scheduler.sandbox` is `off`"
        return "" if wanted == "required" else why_unavailable(find_bubblewrap())

    def run(self, argv: Sequence[str]) -> tuple[int, list[str]]:
        """Hand the terminal to the command. Returns its exit status as a shell would, and any warnings."""
        here = Path.cwd()
        # The command may be a shell that starts any of them.
        programs = [Path(argv[0]).name, *programs_in_use(self._env)]
        with Sandbox(self._context, argv, self._env, cwd=here, workdir=here, programs=programs) as sandbox:
            if not shutil.which(argv[0]):
                raise SchedError(f"The command {quoted(argv[0])} was not found.", "Check that it is on your PATH.")
            # Ctrl-C is for the command alone. A child inherits an ignored signal, as bubblewrap must, but no handler.
            for key in (signal.SIGINT, signal.SIGQUIT):
                signal.signal(key, signal.SIG_IGN if sandbox.is_confining else lambda *_: None)
            status = subprocess.call(sandbox.argv, env=sandbox.env)
        if sys.stdin.isatty():
            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # what it typed ahead must not reach the owner's shell
        return status if status >= 0 else 128 - status, sandbox.warnings
