"""Running a service manager's own commands, such as `systemctl`."""

import shlex
import subprocess
from contextlib import suppress

from mur_sched.errors import SchedError
from mur_sched.service.launch import STOP_TIMEOUT


def output_of(*argv: str) -> str | None:
    """What a manager's command prints, or None if it is absent or fails."""
    with suppress(SchedError):
        return call(*argv)
    return None


def call(*argv: str) -> str:
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=STOP_TIMEOUT + 30
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SchedError(f"`{shlex.join(argv)}` could not be run: {error}") from None
    if done.returncode:
        reason = done.stderr.strip() or f"exit status {done.returncode}"
        raise SchedError(f"`{shlex.join(argv)}` failed: {reason}")
    return done.stdout
