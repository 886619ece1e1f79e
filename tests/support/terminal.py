"""The installed command on a real pseudo-terminal, and an account that has nothing of this machine's."""

import os
import shlex
import signal
import sys
from pathlib import Path

import pexpect

from tests.support.harness import COMMAND, Shell


def on_terminal(env, *arguments, columns=100, command=COMMAND):
    env = {**env, "TERM": "xterm", "LANG": "C.UTF-8"}
    env.pop("COLUMNS", None)
    return pexpect.spawn(
        command,
        list(map(str, arguments)),
        env=env,
        encoding="utf-8",
        timeout=60,
        dimensions=(60, columns),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job has it ignored
    )


def rest_of(child, status=0):
    """All that it still prints, once it has ended with this status."""
    child.expect(pexpect.EOF)
    child.close()
    assert child.exitstatus == status, child.before
    return child.before.replace("\r\n", "\n")


class Account(Shell):
    """An emptied environment and a scratch HOME, whose PATH has only the programs that a test puts there."""

    def __init__(self, folder):
        self.user, self.bin = folder / "user", folder / "bin"
        self.bin.mkdir()
        super().__init__(self.user / ".mur-sched")

    def env(self, extra=None):
        return {
            "HOME": str(self.user),
            "PATH": str(self.bin),
            "TZ": "UTC",
            "MUR_SCHED_HOME": str(self.home),
            **(extra or {}),
        }

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        os.chmod(self.bin / name, 0o755)

    def service_manager(self, name):
        standin = Path(__file__).parent / "standins" / "service_managers.py"
        self.program(name, f'exec {shlex.join([sys.executable, "-I", "-S", str(standin), name])} "$@"')

    def close(self):
        self("service", "stop", status=None)
        super().close()
