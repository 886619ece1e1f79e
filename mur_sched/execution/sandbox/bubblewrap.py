"""Finding bubblewrap, and trying whether it works on this machine."""

import os
import shutil
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

from mur_sched.errors import SchedError
from mur_sched.model.text import one_line

_APPARMOR_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
# With processes of its own, there is no /proc/PID/root to reach the home by, and none outlives the sandbox.
_ISOLATION = ["--unshare-pid", "--die-with-parent", "--proc", "/proc", "--cap-drop", "ALL"]
# Root keeps its access to other users' files. These capabilities cannot override a read-only mount.
_AS_ROOT = ["--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER", "--cap-add", "CAP_CHOWN"]
_PROBE_TIMEOUT = 60


def program_folders(path: str) -> list[str]:
    """The folders of a PATH. A relative one is left out, since a turn may be able to write there."""
    return [folder for folder in path.split(os.pathsep) if os.path.isabs(folder)]


def find_bubblewrap(path: str | None = None) -> str | None:
    folders = program_folders(os.environ.get("PATH", os.defpath) if path is None else path)
    return shutil.which("bwrap", path=os.pathsep.join(folders))


@cache
def why_unavailable(program: str | None) -> str:
    """Empty if this bubblewrap works here. It is tried once; a slow answer is no reason to go unconfined."""
    if program is None:
        return "bubblewrap is not installed"
    probe = [program, "--ro-bind", "/", "/", "--dev", "/dev", *isolation(), "--", "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_TIMEOUT)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SchedError(f"{program} could not be tried: {error}.", "Try again, or set `scheduler.sandbox`.") from None
    if done.returncode == 0:
        return ""
    reason = one_line(done.stderr.decode(errors="replace"), 200) or f"status {done.returncode}"
    return f"bubblewrap does not work here ({reason})"


def remedy_for(cause: str) -> str:
    """Without a full stop. Ubuntu, since 24.04, lets only programs with an AppArmor profile use user namespaces."""
    with suppress(OSError):
        if "does not work" in cause and _APPARMOR_RESTRICTION.read_text().strip() == "1":
            return (
                "AppArmor keeps bubblewrap from using user namespaces. To allow it, run `sudo apt install "
                "apparmor-profiles`, then `sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict "
                "/etc/apparmor.d/` and `sudo systemctl reload apparmor`, and restart the runtime"
            )
    return "Install bubblewrap (Linux only) and allow it user namespaces"


def isolation() -> list[str]:
    return _ISOLATION + (_AS_ROOT if os.geteuid() == 0 else [])
