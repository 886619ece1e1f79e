"""Two ways to drive the product: in this process on a fake clock (World), and as the installed command (Shell)."""

import asyncio
import json
import os
import queue
import subprocess
import sys
import textwrap
import threading
import time
from datetime import datetime
from pathlib import Path

import psutil

from mur_sched.actions.agent import Agent
from mur_sched.actions.owner import Owner, agents
from mur_sched.model.times import parse_duration
from mur_sched.runtime.hooks import RuntimeHooks
from mur_sched.runtime.loop import Runtime
from mur_sched.store.home import Home

COMMAND = str(Path(sys.executable).with_name("mur-sched"))


def at(text):
    return datetime.fromisoformat(text)


def wait_for(condition, timeout=30):
    """The first true value of `condition`. The timeout is generous: it only keeps a failure from hanging."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.03)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def put(path, content):
    """Write text, or anything else as JSON, and make the folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Clock:
    def __init__(self, text):
        self.move_to(text)

    def __call__(self):
        return self.now

    def move_to(self, text):
        self.now = at(text).timestamp()

    def advance(self, span):
        self.now += parse_duration(span) if isinstance(span, str) else span


class World:
    """Set `host` before the first tick to supply a Python runner or channels."""

    def __init__(self, path, clock):
        self.path, self.clock = path, clock
        self.home = Home(path, clock=clock)
        self.host = {}
        self.events = []
        self.runtime = None
        self._loop = asyncio.Runner()

    def create(self, name, **options):
        agents.create(self.home, name, **options)
        return Handle(self, name)

    def use_runner(self, runner):
        self.host["runner"], self.home.hosts_runner = runner, True

    def write(self, name, text):
        return put(self.path / name, textwrap.dedent(text))

    def call(self, coroutine):
        return self._loop.run(asyncio.wait_for(coroutine, 60))

    def start(self):
        if self.runtime is None:
            self.runtime = Runtime(self.home, hooks=RuntimeHooks(**self.host, on_events=self.events.extend))
            self.call(self.runtime.start())

    def tick(self, moment=None):
        """Move the clock to a time or by a span, and let the runtime do all that is due."""
        self._move(moment)
        self.start()
        self.call(self.runtime.run_until_idle())

    def step(self, moment=None):
        """The same, without waiting for runs or sends to finish."""
        self._move(moment)
        self.start()
        self.call(self.runtime.run_until_idle(wait_for_runs=False))
        self.call(asyncio.sleep(0))

    def stop(self):
        if self.runtime:
            self.runtime.stop()
            self.runtime.stop()
            self.call(self.runtime.close())
            self.runtime = None

    def close(self):
        self.stop()
        self._loop.close()

    def _move(self, moment):
        if moment is not None:
            (self.clock.move_to if "T" in str(moment) else self.clock.advance)(moment)


class Handle:
    """One agent of a World: the owner's actions, plus `side` for the agent's own."""

    def __init__(self, world, name):
        self.world, self.owner, self.side = world, Owner(world.home, name), Agent(world.home, name)
        self.profile_path = self.owner.folder.profile_path

    def __getattr__(self, name):
        return getattr(self.owner, name)

    def add(self, **fields):
        return self.owner.add(_request(fields))

    def update(self, entry, unset=(), reset=False, **fields):
        return self.owner.update(entry, _request(fields), unset=unset, reset=reset)

    def propose(self, **fields):
        return self.side.propose(_request(fields))

    def write_profile(self, text):
        self.profile_path.write_text(textwrap.dedent(text))

    def configure(self, text):
        """Put more top-level YAML at the end of the profile."""
        self.profile_path.write_text(self.profile_path.read_text() + textwrap.dedent(text) + "\n")

    def set(self, *settings):
        """Put lines such as `sandbox: off` under `scheduler`, which the profile must have as a block."""
        text = self.profile_path.read_text()
        assert "\nscheduler:\n" in text
        lines = "".join(f"  {setting}\n" for setting in settings)
        self.profile_path.write_text(text.replace("\nscheduler:\n", f"\nscheduler:\n{lines}"))

    def fire(self, entry, test=False):
        run_id = self.owner.request_firing(entry, test=test)
        self.world.tick()
        return self.owner.run(run_id)

    def outcomes(self, entry=None):
        """Oldest first."""
        return [run.outcome for run in reversed(self.owner.runs(entry))]

    def results(self):
        return [item.text for item in self.owner.inbox() if item.type == "result"]

    def notices(self):
        return [item.text for item in self.owner.inbox() if item.type == "notice"]


def _request(fields):
    return {name.rstrip("_"): value for name, value in fields.items()}


class Shell:
    def __init__(self, home):
        self.home = home
        self._processes = []

    def env(self, extra=None):
        return {**os.environ, "MUR_SCHED_HOME": str(self.home), **(extra or {})}

    def __call__(self, *arguments, status=0, env=None):
        """Run a command to its end, and check its exit status."""
        done = subprocess.run(
            [COMMAND, *map(str, arguments)],
            env=self.env(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=90,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def spawn(self, *arguments, env=None, **options):
        """Start a command. It is killed when the test ends."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "encoding": "utf-8", **options}
        self._processes.append(
            process := subprocess.Popen([COMMAND, *map(str, arguments)], env=self.env(env), **options)
        )
        return process

    def runtime(self, *names, env=None):
        """A runtime that has said it is ready."""
        runtime = LiveRuntime(self.spawn("run", *names, "--json", env=env))
        assert runtime.next_event() == {"event": "ready"}
        return runtime

    def close(self):
        for process in self._processes:
            process.terminate()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


class LiveRuntime:
    def __init__(self, process):
        self.process = process
        self._events = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self._events.put(json.loads(line))

    def next_event(self, kind=None, timeout=30):
        while kind not in (None, (event := self._events.get(timeout=timeout))["event"]):
            pass
        return event
