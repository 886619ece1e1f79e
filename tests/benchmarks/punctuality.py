"""The runtime, measured from outside: a run counts when its line, which follows its commit, has been read."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import median

import psutil

from mur_sched.model.times import iso
from mur_sched.store.home import Home
from tests.benchmarks.homes import (
    add_history,
    command,
    mb,
    ms,
    next_minute,
    percentile,
    populate,
    report,
    timed,
    write_agent,
)
from tests.support.harness import at


class Served:
    def __init__(self, process, began):
        self.process, self._unread = process, b""
        self.lines(1)
        self.start_up = time.time() - began

    def lines(self, count):
        """Each line with when it arrived. They are parsed afterwards, so that reading keeps up."""
        lines = []
        while len(lines) < count:
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "the runtime ended"
            now = time.time()
            *whole, self._unread = (self._unread + chunk).split(b"\n")
            lines += [(now, line) for line in whole]
        return lines

    def lateness(self, count):
        events = [(now, json.loads(line)) for now, line in self.lines(count)]
        assert {event["outcome"] for _, event in events} == {"ok"}
        return [now - at(event["due"]).timestamp() for now, event in events]

    @property
    def resident(self):
        return psutil.Process(self.process.pid).memory_info().rss


@contextmanager
def serving(path, *names):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    began, argv = time.time(), command(path, "run", *names, "--json")
    with subprocess.Popen(argv, stdout=subprocess.PIPE, preexec_fn=few_descriptors) as process:
        try:
            yield Served(process, began)
        finally:
            process.terminate()
            process.communicate()


def answer(path, *arguments):
    return json.loads(subprocess.run(command(path, *arguments, "--json"), capture_output=True, check=True).stdout)


def one_burst(path, agents, past_runs=0):
    """Start-up seconds, p99 seconds from due to committed, and the most resident bytes before or after."""
    due = next_minute(agents * 0.04 + 2 + past_runs * 0.12)
    populate(path, agents, 100, due)
    for name in Home(path).names() if past_runs else ():
        add_history(path, name, Home(path).agent(name).profile().entries, past_runs)
    os.sync()
    with serving(path) as runtime:
        assert time.time() < due, "the runtime was not ready in time"
        resident = runtime.resident
        p99 = percentile(runtime.lateness(agents * 100), 0.99)
        resident = max(resident, runtime.resident)
    shutil.rmtree(path)
    return runtime.start_up, p99, resident


def peer_burst(path):
    argv = [sys.executable, "-m", "tests.benchmarks.peer", str(path), "10000", str(time.time() + 15)]
    peer = json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)
    return None, percentile(peer["lateness"], 0.99), peer["resident"]


def burst(scratch):
    """Three rounds in turns, since one burst is over too soon to average out a shared machine."""
    home = scratch / "home"
    rounds = [(peer_burst(scratch / f"{n}.db"), one_burst(home, 100), one_burst(home, 100, 200)) for n in range(3)]
    times = [sorted(p99 for _, p99, _ in side) for side in zip(*rounds, strict=True)]
    theirs, ours = (median(resident for _, _, resident in side) for side in list(zip(*rounds, strict=True))[:2])
    names = ["APScheduler, 10,000 empty jobs", "10,000 reminders over 100 agents", "  with 200 past runs each"]
    for name, (least, middle, most) in zip(names, times, strict=True):
        against = () if name == names[0] else (middle / times[0][1], 0.1)
        report(f"{name}: p99 ({ms(least)} to {ms(most)})", ms(middle), *against)
    report("APScheduler: the most resident with 10,000 jobs", mb(theirs))
    report("the most resident with 10,000 entries", mb(ours), ours / theirs, 1)


def scale(scratch):
    small, large = one_burst(scratch / "home", 100), one_burst(scratch / "home", 1000)
    for what, show, base, figure in zip(("start-up", "burst p99", "resident"), (ms, ms, mb), small, large, strict=True):
        report(f"100,000 entries over 1,000 agents: {what} (10,000: {show(base)})", show(figure), figure / base, 12)


def alone(scratch):
    write_agent(scratch, "one", [{"every": "1s", "message": "tick"}])
    with serving(scratch) as runtime:
        lateness = runtime.lateness(15)
    report("one reminder, slot to committed: median", ms(median(lateness)), median(lateness) / 0.01, 1)
    report("  the worst of 15", ms(max(lateness)))
    write_agent(scratch, "one", [{"every": "1s", "exec": "date +%s.%N"}])
    with serving(scratch) as runtime:
        runtime.lines(15)
    runs = answer(scratch, "schedule", "runs", "one", "--limit", 15)
    lateness = [float(run["output"]) - at(run["due"]).timestamp() for run in runs]
    report(
        "one script, slot to its own first look at the clock: median", ms(median(lateness)), median(lateness) / 0.01, 1
    )


def armed(scratch):
    """A lapsed proposal accepted with --now is due at once, so its run shows when the runtime had it armed."""
    populate(scratch, 100, 100)
    (proposals := scratch / "agents/agent0/schedule-proposals").mkdir()
    waits = []
    with serving(scratch) as runtime:
        for number in range(10):
            (proposals / "a.yaml").write_text(f"at: 2020-01-01T00:00Z\nmessage: n{number}")
            (proposal,) = answer(scratch, "schedule", "proposals", "agent0")
            time.sleep(0.5 + number * 0.031)
            answer(scratch, "schedule", "accept", "agent0", proposal["id"], "--now")
            waits.append(timed(lambda: runtime.lines(1)))
    report("accept to fired, with 10,000 entries live: worst of 10", ms(max(waits)), max(waits) / 0.5, 1)


def idle(scratch):
    populate(scratch, 100, 100)
    with serving(scratch) as runtime:
        time.sleep(2)
        process = psutil.Process(runtime.process.pid)
        before = sum(process.cpu_times()[:2])
        time.sleep(30)
        share = (sum(process.cpu_times()[:2]) - before) / 30
    report("idle, 100 agents: share of a core", f"{share:.2%}", share / 0.005, 1)


def downtime(scratch):
    def start(name, since):
        entries = [{"every": "1s"}, {"cron": "* * * * *", "tz": "America/New_York"}]
        write_agent(scratch / name, "one", [each | {"message": "tick", "since": iso(since, "UTC")} for each in entries])
        return timed(command(scratch / name, "run", "--drain"))

    normal = median(start(f"normal{n}", int(time.time())) for n in range(5))
    late = median(start(f"late{n}", int(time.time()) - 365 * 86400) for n in range(5))
    report(f"start after a year down, beyond a normal start of {ms(normal)}", ms(late - normal), late - normal, 1)
