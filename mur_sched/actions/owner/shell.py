"""An interactive agent, behind the same guard and sandbox as its turns."""

import shutil
import signal
import subprocess
import sys
import termios
from collections.abc import Sequence
from pathlib import Path

from mur_sched.actions.owner.session import Session
from mur_sched.execution.sandbox import launcher, why_unavailable
from mur_sched.model.errors import SchedError
from mur_sched.model.text import quoted
from mur_sched.runs.context import Context, Secrets
from mur_sched.runs.workplaces import workplace


class AgentShell:
    def __init__(self, owner: Session) -> None:
        place = workplace(Context(owner.folder, owner.profile(), Secrets(owner.home)))
        self._env = {**place.inherited, "MUR_AGENT": owner.name, "MUR_SCHED_HOME": str(place.home)}
        self._launcher = launcher(place, Path.cwd(), "--die-with-parent")
        self._is_off = place.settings.sandbox == "off"

    @property
    def why_unconfined(self) -> str:
        return "`scheduler.sandbox` is `off`" if self._is_off else why_unavailable(shutil.which("bwrap"))

    def run(self, argv: Sequence[str]) -> int:
        """Hand the terminal to the command, and return its exit status as a shell would."""
        if not shutil.which(argv[0]):
            raise SchedError(f"The command {quoted(argv[0])} was not found.", "Check that it is on your PATH.")
        # Ctrl-C is for the command alone. A child inherits an ignored signal, as bubblewrap must, but not a handler.
        for key in (signal.SIGINT, signal.SIGQUIT):
            signal.signal(key, signal.SIG_IGN if self._launcher else lambda *_: None)
        status = subprocess.call([*self._launcher, *argv], env=self._env)
        if sys.stdin.isatty():
            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # what it typed ahead must not reach the owner's shell
        return status if status >= 0 else 128 - status
