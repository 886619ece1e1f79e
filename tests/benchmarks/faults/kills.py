"""Rounds of `kill -9`. In each, a runtime, an `accept` and an `add` work on one agent at once, and all are killed.

A write lasts a few milliseconds of a command's life, so chance alone would seldom hit it. Half of the kills therefore
wait until a write is seen to be under way.
"""

import json
import os
import random
import shlex
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from mur_sched.actions.agent import Agent
from mur_sched.actions.owner import Owner, agents
from mur_sched.store.home import Home
from tests.benchmarks.faults.audit import (
    audit_deliveries,
    audit_effects,
    audit_inbox,
    audit_slots,
    children_of,
    written_entries,
)
from tests.support.harness import Shell
from tests.support.standins.channels import Endpoint, configure

COMMENT = "# The owner's comment.\n"
SETTINGS = "  limits: {max_entries: 1000, min_interval: 1s}\n  may_propose: {exec: any}\n"


class Bout:
    """Some rounds in one home, each starting from the wreck of the one before."""

    def __init__(self, folder, seed):
        self.folder, self.random = folder, random.Random(seed)
        self.home, self.shell, self.effects = Home(folder / "home"), Shell(folder / "home"), folder / "effects"
        self.mark = f'echo "$MUR_RUN" >> {shlex.quote(str(self.effects))}'
        self.tally, self.announced = Counter(), []
        agents.create(self.home, "mur", command=shlex.join(["sh", "-c", f"cat >/dev/null; {self.mark}; echo hi"]))
        self.hook = Endpoint()
        configure(self.home.path, hook=self.hook)
        profile = self.owner.folder.profile_path
        self.effects.touch()
        settings = f"scheduler:\n{SETTINGS}  writable: [{json.dumps(str(self.effects))}]\n"
        profile.write_text(COMMENT + profile.read_text().replace("scheduler:\n", settings))
        for fields in (
            {"kind": "reminder", "message": "water"},
            {"exec": f"{self.mark}; echo quick", "late_limit": "1m"},
            {"exec": f"{self.mark}; sleep 1.5 & wait; echo slow", "late_limit": "1m"},
            {"kind": "turn", "message": "look", "exec": "echo news"},
        ):
            self.owner.add({"every": "1s", **fields})
        began = time.monotonic()
        self.shell("schedule", "add", "mur", "--every", "1s", "--max-runs", "1", "--exec", f"{self.mark}; echo first")
        self.lifetime = 2 * (time.monotonic() - began)  # of a command, when three start at once
        self.granted = set(written_entries(self.owner))

    @property
    def owner(self):
        return Owner(self.home, "mur")

    def play(self, rounds):
        try:
            for number in range(rounds):
                self._round(number)
            self._recover()
        finally:
            self.shell.close()
            self.hook.close()
        return self.tally

    def _round(self, number):
        command = f"{self.mark}; echo {number}"
        proposal = Agent(self.home, "mur").propose({"every": "1s", "max_runs": 2, "exec": command}).id
        added, fields = f"added-{number}", ["--every", "1s", "--max-runs", "2", "--exec", command]
        plans = [
            (["run", "--json"], self.lifetime + 2),
            (["schedule", "accept", "mur", proposal], self.lifetime),
            (["schedule", "add", "mur", "--id", added, *fields], self.lifetime),
        ]
        with ThreadPoolExecutor(3) as pool:
            kills = [pool.submit(self._kill, *plan, random.Random(self.random.random())) for plan in plans]
            (runtime, log), (accept, _), (add, _) = (kill.result() for kill in kills)
        assert runtime == -9, f"the runtime ended by itself, with status {runtime}"
        events = [json.loads(line) for line in log.split("\n")[:-1]]
        assert not [event for event in events if event["event"] == "error"], events
        self.announced += [event for event in events if event["event"] == "run"]
        self.tally["runtime killed " + ("while serving" if events else "while starting")] += 1
        self._check_profile({"accept": (proposal, accept), "add": (added, add)})
        if proposal not in self.granted:
            assert proposal in [each.id for each in self.owner.proposals()], f"proposal {proposal} is lost"
            self.owner.accept(proposal)
            self.granted.add(proposal)
        self.tally["rounds"] += 1

    def _kill(self, arguments, longest, chance):
        """The exit status and output of a command that is killed, unless it finishes first."""
        process = self.shell.spawn(*arguments, stderr=subprocess.PIPE)
        is_aimed, is_runtime = chance.random() < 0.5, arguments[0] == "run"
        if is_runtime or not is_aimed:
            with suppress(subprocess.TimeoutExpired):
                process.wait(chance.uniform(0.1, 1) * longest)
        if is_aimed:
            deadline = time.monotonic() + 5
            while process.poll() is None and time.monotonic() < deadline and not self._is_writing(process.pid):
                time.sleep(0.0005)
            time.sleep(chance.uniform(0, 0.003 if is_runtime else 0.008))
        process.kill()
        output, errors = process.communicate()
        assert process.returncode in (0, -9) and "Traceback" not in errors, errors
        return process.returncode, output

    def _is_writing(self, pid):
        """Whether the process has the database's journal open. Where that cannot be seen, any moment will do."""
        with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            return any(os.readlink(each).endswith("-journal") for each in descriptors)
        return not os.path.isdir("/proc/self/fd")

    def _check_profile(self, commands):
        written = written_entries(self.owner).keys()
        assert self.owner.folder.profile_path.read_text().startswith(COMMENT)
        assert self.granted <= written, f"entries are lost: {self.granted - written}"
        for name, (entry_id, status) in commands.items():
            assert status or entry_id in written, f"`{name}` succeeded, but {entry_id} is not in the profile"
            status = f"killed {'after' if entry_id in written else 'before'} its write" if status else "finished first"
            self.tally[f"{name} {status}"] += 1
        self.granted = set(written)

    def _recover(self):
        until = time.time()
        self.shell("run", "--drain")
        owner = self.owner
        assert written_entries(owner).keys() == self.granted
        self.tally.update({f"slots {outcome}": count for outcome, count in audit_slots(owner, until).items()})
        self.tally["side effects"] += audit_effects(owner, self.effects)
        self.tally["entries granted"] += len(self.granted)
        audit_inbox(owner)
        self.tally["results sent"], self.tally["results sent again"] = audit_deliveries(owner, self.hook)
        outcomes = {run.id: run.outcome for run in owner.runs()}
        assert all(outcomes.get(event["id"]) == event["outcome"] for event in self.announced), "the log told otherwise"
        assert not owner.proposals(), f"granted, yet still waiting: {[each.id for each in owner.proposals()]}"
        assert not children_of(self.home.path), "a process outlived its run"
