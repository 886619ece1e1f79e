"""Confining an agent with bubblewrap, as far as its profile asks and this machine allows."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from mur_sched.execution.mounts import mount_options
from mur_sched.execution.workplace import Workplace
from mur_sched.model.errors import SchedError
from mur_sched.model.text import one_line

REMEDY = "Install bubblewrap (Linux only) and allow it user namespaces"

# With processes of its own, there is no /proc/PID/root to reach the home by, and none outlives being ended.
_ISOLATION = ["--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL"]
# Root keeps its hold on other users' files, which no mount yields to.
_AS_ROOT = ["--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER", "--cap-add", "CAP_CHOWN"]
_INSIDE = [sys.executable, "-I", "-S", str(Path(__file__).with_name("inside.py"))]
_PROBE_PATIENCE = 60


async def confined(argv: Sequence[str], place: Workplace, cwd: Path | None = None) -> list[str]:
    """The command that runs `argv` for a turn."""
    import asyncio

    return [*await asyncio.to_thread(launcher, place, cwd), *argv]


def launcher(place: Workplace, cwd: Path | None = None, *options: str) -> list[str]:
    """What goes before a command to confine it; nothing, where the profile lets it run unconfined. This blocks."""
    if place.settings.sandbox == "off":
        return []
    program = shutil.which("bwrap")
    if cause := why_unavailable(program):
        if place.settings.sandbox == "required":
            raise SchedError(
                f"`scheduler.sandbox` is `required`, and {cause}, so nothing was started.", f"{REMEDY}, or set `auto`."
            )
        return []
    assert program
    mounts = mount_options(place.home, place.folder, place.default_channels)
    start = ["--chdir", str(cwd.resolve())] if cwd else []
    return [os.path.abspath(program), *mounts, *_isolation(), *start, *options, "--", *_INSIDE]


@cache
def why_unavailable(program: str | None) -> str:
    """Empty if this bubblewrap works here. It is tried once; a slow answer is no reason to go unconfined."""
    if program is None:
        return "bubblewrap is not installed"
    probe = [program, "--dev-bind", "/", "/", *_isolation(), "--", "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SchedError(f"{program} could not be tried: {error}.", "Try again, or set `scheduler.sandbox`.") from None
    said = one_line(done.stderr.decode(errors="replace"), 200)
    return f"bubblewrap does not work here ({said or f'status {done.returncode}'})" if done.returncode else ""


def _isolation() -> list[str]:
    return _ISOLATION + (_AS_ROOT if os.geteuid() == 0 else [])
