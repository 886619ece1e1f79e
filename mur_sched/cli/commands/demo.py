"""The whole loop, through the real commands, in a home that is thrown away."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading

import typer

from mur_sched.cli.render.output import say, style
from mur_sched.errors import SchedError
from mur_sched.execution.commands import own_module

_ASKED = "remind me in five seconds to take my pills"


def demo() -> None:
    """See a reminder proposed, checked, accepted, fired and answered. It needs no model and keeps nothing."""
    with tempfile.TemporaryDirectory(prefix="mur-sched-demo-") as home:
        env = {name: value for name, value in os.environ.items() if not name.startswith("MUR_")}
        _Demo(env | {"MUR_SCHED_HOME": home}).play()


class _Demo:
    def __init__(self, env: dict[str, str]) -> None:
        self._env = env

    def play(self) -> None:
        remind = ("remind", "--message", "Take your pills 💊", "--asked-for", _ASKED)
        self._step("An agent is a folder with a profile.", "agent", "create", "mur")
        self._step(f"You say “{_ASKED}”. The agent sets five hours, and that is caught.", *remind, "--in", "5h")
        self._step("It corrects itself. The same words replace the first proposal.", *remind, "--in", "5s")
        self._step("You review your own words beside the real time.", "proposals", "mur")
        proposal = json.loads(self._output("proposals", "--json"))[0]["id"]
        if sys.stdin.isatty() and not typer.confirm("\nAccept it?", default=True):
            self._step("You decline, so nothing ever fires.", "decline", proposal)
            return
        # A careful reader answers after the firing time has passed, so accept with --now.
        self._step("You accept it. With --now it fires even if you took your time.", "accept", proposal, "--now")
        self._fire()
        self._step("The reminder is in the inbox. With a channel, it is on your phone too.", "inbox", "--limit", "1")
        self._step("You answer it. On a phone, that is the Done button.", "done")
        say("", "That was the whole loop. To set up your own: mur-sched setup")

    def _fire(self) -> None:
        self._announce("The runtime fires it on the second.", ("run",))
        with subprocess.Popen(
            own_module("mur_sched", "run"), env=self._env, stdout=subprocess.PIPE, encoding="utf-8"
        ) as runtime:
            assert runtime.stdout
            deadline = threading.Timer(15, runtime.terminate)
            deadline.start()
            try:
                for line in runtime.stdout:
                    say(line.rstrip())
                    if "  ok" in line:
                        return
                raise SchedError("The runtime did not fire the reminder.")
            finally:
                deadline.cancel()
                runtime.terminate()

    def _step(self, caption: str, *arguments: str) -> None:
        self._announce(caption, arguments)
        command = own_module("mur_sched", *arguments)
        finished = subprocess.run(command, env=self._env, stdin=subprocess.DEVNULL, check=False)
        if finished.returncode != 0:
            raise SchedError("The demo stopped at the step above.")

    def _announce(self, caption: str, arguments: tuple[str, ...]) -> None:
        say("", style(f"# {caption}", "cyan"), style(f"$ mur-sched {shlex.join(arguments)}", bold=True))

    def _output(self, *arguments: str) -> bytes:
        command = own_module("mur_sched", *arguments)
        return subprocess.run(command, env=self._env, capture_output=True, check=True).stdout
