"""A full disk and a read-only home. Each scenario runs under bubblewrap, on a small tmpfs, without root's powers."""

import os
import shlex
import shutil
import stat
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from mur_sched.actions.agent import Agent
from mur_sched.actions.owner import Owner, agents
from mur_sched.errors import SchedError
from mur_sched.store.home import Home
from tests.benchmarks.faults.audit import audit_deliveries, audit_effects, audit_inbox, audit_slots, written_entries
from tests.support.harness import Shell, wait_for
from tests.support.standins.channels import Endpoint, configure

PAGE = os.sysconf("SC_PAGE_SIZE")
_BWRAP = ["bwrap", "--dev-bind", "/", "/", "--die-with-parent", "--cap-drop", "ALL", "--size", str(512 * PAGE)]


@cache
def why_unavailable():
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    trial = subprocess.run([*_BWRAP, "--tmpfs", "/tmp", "true"], capture_output=True, text=True)
    return f"bubblewrap cannot mount a small tmpfs here: {trial.stderr.strip()}" if trial.returncode else None


def confined(scenario, folder):
    (folder / "disk").mkdir(parents=True)
    command = [*_BWRAP, "--tmpfs", folder / "disk", sys.executable, "-m", __name__, scenario, folder]
    return subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True, timeout=300)


@contextmanager
def full_disk(home, spare_pages=0):
    filler = home.parent / "filler"
    with filler.open("wb", buffering=0) as file:
        with suppress(OSError):
            while file.write(bytes(PAGE)):
                pass
        file.truncate(file.tell() - spare_pages * PAGE)
    try:
        yield
    finally:
        filler.unlink()


@contextmanager
def read_only(home):
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in [home, *home.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


class Scene:
    def __init__(self, folder):
        self.path, self.effects, self.release = folder / "disk" / "home", folder / "effects", folder / "release"
        self.home, self.shell = Home(self.path), Shell(self.path)
        self.mark = f'echo "$MUR_RUN" >> {shlex.quote(str(self.effects))}'
        agents.create(self.home, "mur")

    @property
    def owner(self):
        return Owner(self.home, "mur")

    def propose(self, message="stretch"):
        return Agent(self.home, "mur").propose({"every": "1h", "message": message}).id

    def audit(self):
        until = time.time()
        self.shell("run", "--drain")
        audit_slots(self.owner, until)
        audit_effects(self.owner, self.effects)
        audit_inbox(self.owner)


def commands_meet(fault, scene):
    """Writing is refused with the cause and a remedy, reading goes on, and afterwards all is as it was."""
    shell, proposal = scene.shell, scene.propose()
    entry = scene.owner.add({"every": "1h", "message": "water"}).id
    before = scene.owner.folder.profile_path.read_bytes()
    with fault(scene.path):
        for command in (
            ["schedule", "add", "mur", "--every", "1h", "--message", "tea"],
            ["schedule", "accept", "mur", proposal],
            ["remind", "mur", "--every", "2h", "--message", "tea", "--asked-for", "tea"],
        ):
            error = shell(*command, status=1).stderr
            assert str(scene.path) in error and "free space" in error and "permissions" in error, error
        assert [each["id"] for each in shell.json("schedule", "list", "mur")] == [entry]
        assert [each["id"] for each in shell.json("schedule", "proposals", "mur")] == [proposal]
        shell("inbox")
        assert "nothing can fire" in shell("status", status=1).stdout
    assert scene.owner.folder.profile_path.read_bytes() == before
    assert not list(scene.path.rglob("*.tmp"))
    scene.owner.accept(proposal)
    assert written_entries(scene.owner).keys() == {entry, proposal}


def runtime_meets(fault, scene):
    """One runtime stays up throughout. A run that ends during the fault keeps its result."""
    waiting = f"{scene.mark}; until test -e {shlex.quote(str(scene.release))}; do sleep 0.05; done; echo kept"
    quick = scene.owner.add({"every": "1s", "exec": f"{scene.mark}; echo tick", "late_limit": "1m"}).id
    scene.owner.add({"every": "1s", "message": "water"})
    slow = scene.owner.add({"every": "1s", "max_runs": 1, "late_limit": "1m", "exec": waiting}).id
    configure(scene.path, hook=(hook := Endpoint()))
    runtime = scene.shell.runtime()
    # Both have their folders by then. A first run that cannot make its folder rightly fails.
    wait_for(lambda: scene.effects.exists() and all(entry in scene.effects.read_text() for entry in (quick, slow)))
    with fault(scene.path):
        assert "free space" in runtime.next_event("error")["text"]
        scene.release.touch()
        time.sleep(1.2)
        assert scene.owner.folder.runtime_is_alive()
    mended = time.time()
    wait_for(lambda: any(run.outcome == "ok" and run.due.timestamp() > mended for run in scene.owner.runs()))
    runtime.process.terminate()
    assert runtime.process.wait(30) == 0
    assert [(run.outcome, run.output) for run in scene.owner.runs(slow)] == [("ok", "kept")]
    scene.audit()
    audit_deliveries(scene.owner, hook)


def runtime_starts_on_a_full_disk(scene):
    """It cannot even write who holds the lock. It is still known as the runtime, and fires once there is room."""
    scene.owner.add({"every": "1s", "message": "water"})
    with full_disk(scene.path):
        runtime = scene.shell.runtime()
        assert "free space" in runtime.next_event("error")["text"]
        assert "already running" in scene.shell("run", status=1).stderr
    wait_for(lambda: scene.owner.inbox() and scene.owner.folder.runtime_is_alive())
    assert scene.owner.folder.lock_info().pid == runtime.process.pid


def disk_fills_midway(scene):
    """With each amount of room, so that each write in turn is the one that fails: an edit is whole, or refused."""
    refused = made = 0
    for spare_pages in range(28):
        message = f"{spare_pages} " + "long " * 1600
        proposal = scene.propose(message)
        for edit in (
            partial(scene.owner.add, {"every": "1h", "message": message}),
            partial(scene.owner.accept, proposal),
        ):
            before = len(written_entries(scene.owner))
            try:
                with full_disk(scene.path, spare_pages):
                    edit()
                made, grown = made + 1, 1
            except SchedError:
                refused, grown = refused + 1, 0
            assert len(written_entries(scene.owner)) == before + grown, f"{edit.func.__name__}, {spare_pages} pages"
        assert (proposal in written_entries(scene.owner)) != (proposal in [each.id for each in scene.owner.proposals()])
        scene.owner.accept(proposal)
        for entry in written_entries(scene.owner):
            scene.owner.remove(entry)
    assert refused and made
    print(f"({refused} edits refused, {made} made)")


SCENARIOS = {
    "commands-on-a-full-disk": partial(commands_meet, full_disk),
    "commands-in-a-read-only-home": partial(commands_meet, read_only),
    "runtime-on-a-full-disk": partial(runtime_meets, full_disk),
    "runtime-in-a-read-only-home": partial(runtime_meets, read_only),
    "runtime-starts-on-a-full-disk": runtime_starts_on_a_full_disk,
    "disk-fills-midway": disk_fills_midway,
}

if __name__ == "__main__":
    scene = Scene(Path(sys.argv[2]))
    try:
        SCENARIOS[sys.argv[1]](scene)
    finally:
        scene.shell.close()
