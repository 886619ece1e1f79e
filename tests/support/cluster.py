"""A real Temporal server on loopback, and homes for a runtime and its workers."""

import asyncio
import json
import shutil
import socket
import subprocess
from importlib.util import find_spec

from tests.support.harness import LiveRuntime, Shell, put, wait_for

PROGRAM = shutil.which("temporal")


def what_is_missing():
    if find_spec("temporalio") is None:
        return "the Temporal extra is not installed: pip install 'mur-sched[temporal]'"
    return None if PROGRAM else "there is no Temporal server: put `temporal` (conda-forge's temporalio-cli) on PATH"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.port, self.process = folder, free_port(), None
        self.address = f"127.0.0.1:{self.port}"

    def start(self, database="temporal.db"):
        argv = [PROGRAM, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(self.port)]
        with (self.folder / "server.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*argv, "--db-filename", self.folder / database], env={"HOME": self.folder}, stdout=log, stderr=log
            )
        wait_for(self._is_listening, 90)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def ask(self, question):
        """The answer of an async function that is given a client."""
        from temporalio.client import Client

        async def ask():
            return await question(await Client.connect(self.address))

        return asyncio.run(ask())

    def _is_listening(self):
        assert self.process.poll() is None, (self.folder / "server.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Cluster:
    """The agent `name`, on a queue of that name, in a runtime's home and in one home for each worker."""

    def __init__(self, folder, address, name, *, runner=("cat",), **temporal):
        self.folder, self.name, self.runner = folder, name, runner
        self.config = {"temporal": {"address": address, **temporal}}
        self.homes = {}
        self.shell = self.home("runtime")

    def home(self, label):
        if label not in self.homes:
            self.homes[label] = Shell(path := self.folder / label)
            (path / "scripts").mkdir(parents=True)
            (path / "config.yaml").write_text(json.dumps(self.config))
            (path / "worker.key").write_text("the-key-that-all-homes-of-this-cluster-share\n")
            self.write_profile(label)
        return self.homes[label]

    def write_profile(self, label, entries=(), *, name=None):
        scheduler = {"task_queue": self.name, "runner": {"command": self.runner}, "sandbox": "off"}
        profile = {"scheduler": scheduler | {"env": {"WHERE": label}}, "lifecycle": {"schedule": entries}}
        put(self.folder / label / "agents" / (name or self.name) / "profile.yaml", json.dumps(profile, indent=1))

    def worker(self, label, *options):
        worker = LiveRuntime(self.home(label).spawn("worker", "--json", *options))
        worker.next_event("ready", 60)
        return worker

    def close(self):
        for shell in self.homes.values():
            shell.close()
