"""Stand-ins for `systemctl --user` and `launchctl`, which really start what a definition says. State is under HOME."""

import fcntl
import os
import plistlib
import shlex
import signal
import subprocess
import sys
from pathlib import Path

HOME = Path.home()
PID = HOME / "manager.pid"


def start(argv, env, log):
    with open(log, "ab") as file:
        process = subprocess.Popen(argv, env={"HOME": str(HOME), **env}, stdout=file, stderr=file, cwd=HOME)
    PID.write_text(str(process.pid))


def stop():
    if PID.exists():
        os.kill(int(PID.read_text()), signal.SIGTERM)
        PID.unlink()
        for path in HOME.rglob("runtime.lock"):
            with path.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH)  # free once the runtime has ended


def systemctl(scope, verb, unit=None, *_):
    assert scope == "--user"
    if verb == "show":
        print(PID.read_text() if PID.exists() else 0)
    elif verb == "stop":
        stop()
    elif verb == "start":
        lines = [line.partition("=") for line in (HOME / ".config/systemd/user" / unit).read_text().splitlines()]
        (argv,) = [shlex.split(value) for key, _, value in lines if key == "ExecStart"]
        env = dict(shlex.split(value)[0].split("=", 1) for key, _, value in lines if key == "Environment")
        start(argv, env, HOME / "journal")


def launchctl(verb, target, file=None):
    if verb == "print" and target.count("/") == 2:
        if not PID.exists():
            sys.exit(113)
        print(f"{target} = {{\n\tstate = running\n\tpid = {PID.read_text()}\n}}")
    elif verb == "bootout":
        stop()
    elif verb == "bootstrap":
        job = plistlib.loads(Path(file).read_bytes())
        start(job["ProgramArguments"], job["EnvironmentVariables"], job["StandardOutPath"])


if __name__ == "__main__":
    with (HOME / "manager.calls").open("a") as calls:
        print(*sys.argv[2:], file=calls)
    {"systemctl": systemctl, "launchctl": launchctl}[sys.argv[1]](*sys.argv[2:])
