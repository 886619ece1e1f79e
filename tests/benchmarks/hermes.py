"""Against Hermes's scheduler, in an environment of its own. docs/performance.md says how to install that."""

import json
import os
import subprocess
import time
from itertools import count
from pathlib import Path
from statistics import median

from mur_sched.api import Scheduler
from mur_sched.model.times import iso
from tests.benchmarks.homes import command, mb, ms, populate, report, timed, write_agent
from tests.benchmarks.punctuality import serving

OPT_IN = "HERMES_ENVIRONMENT"
_PEER = Path(__file__).with_name("hermes_peer.py")


def in_hermes(user, program, *arguments):
    """With an emptied environment, a scratch HOME and no network."""
    user.mkdir(exist_ok=True)
    argv = ["unshare", "--map-current-user", "--net", Path(os.environ[OPT_IN], "bin", program), *map(str, arguments)]
    env = {"HOME": str(user), "PATH": "/usr/bin:/bin", "TZ": "UTC", "LANG": "C.UTF-8"}
    return subprocess.run(argv, env=env, cwd=user, stdout=subprocess.PIPE, check=True).stdout


def peer(user, work, size):
    return json.loads(in_hermes(user, "python", _PEER, work, size).splitlines()[-1])


def our_scripts(path, size):
    due, starts = int(time.time()) + 4, path / "starts"
    entry = {"at": iso(due, "UTC"), "since": iso(due - 60, "UTC"), "script": "start.sh"}
    write_agent(path, "mur", [entry | {"id": f"job{number}"} for number in range(size)])
    (path / "scripts").mkdir()
    (path / "scripts/start.sh").write_text(f"echo $EPOCHREALTIME >> {starts}\n")
    with serving(path) as runtime:
        assert time.time() < due, "the runtime was not ready in time"
        runtime.lines(size)
        return {"last_start": max(map(float, starts.read_text().split())) - due, "resident": runtime.resident}


def hermes(scratch):
    if not os.environ.get(OPT_IN):
        print(f"Skipped: {OPT_IN} names no environment that has Hermes.")
        return
    rounds = [(our_scripts(scratch / f"ours{n}", 200), peer(scratch / f"theirs{n}", "scripts", 200)) for n in range(3)]
    for what, key, shown, target in (("last start", "last_start", ms, 0.1), ("memory", "resident", mb, None)):
        ours, theirs = (median(each[key] for each in side) for side in zip(*rounds, strict=True))
        report(f"200 scripts at once: {what} (Hermes {shown(theirs)})", shown(ours), ours / theirs, target)

    home, user, minutes = scratch / "listed", scratch / "user", count()
    populate(home, 1, 1000)
    scheduler, theirs = Scheduler(home), peer(user, "api", 1000)
    for what, action in {
        "list": lambda: scheduler.owner("agent0").entries(),
        "add": lambda: scheduler.owner("agent0").add({"cron": f"{next(minutes)} 9 * * *", "message": "One more"}),
    }.items():
        ours = timed(action, 15)
        report(f"Python API, 1,000 entries: {what} (Hermes {ms(theirs[what])})", ms(ours), ours / theirs[what], 0.5)

    listing = command(home, "schedule", "list", "agent0")
    pairs = [(timed(listing), timed(lambda: in_hermes(user, "hermes", "cron", "list"))) for _ in range(9)]
    ours, theirs = (median(side) for side in zip(*pairs, strict=True))
    report(f"command line, 1,000 entries: list (Hermes {ms(theirs)})", ms(ours), ours / theirs, 0.5)
