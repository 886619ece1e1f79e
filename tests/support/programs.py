"""Real agent programs, kept from the real world: a bare environment, a scratch HOME, made-up keys, only loopback."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pexpect
import psutil
import pytest

from tests.support.harness import COMMAND, put

OPT_IN = "AGENT_PROGRAMS_PATH"
_MODEL = Path(__file__).parent / "standins" / "models.py"
# As an ordinary user, whoever runs the tests: these programs treat root differently.
_UNSHARE = ["unshare", "--map-user=1000", "--map-group=1000", "--keep-caps", "--net"]
_LOOPBACK_UP = """
import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""


class Island:
    """A network namespace that holds a scripted model. All commands run in it."""

    def __init__(self, folder, path=""):
        can_isolate = shutil.which("unshare") and shutil.which("nsenter")
        if not can_isolate or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
            pytest.skip("agent programs run only in a network namespace, and none can be made here")
        self.folder, self.user, self.home = folder, folder / "user", folder / "home"
        self.script("unscripted")
        self._model = subprocess.Popen(
            [*_UNSHARE, sys.executable, "-c", _LOOPBACK_UP, _MODEL, folder],
            stdout=subprocess.PIPE,
            env={"PATH": os.environ["PATH"]},
        )
        with self._model.stdout as output:
            self.url = f"http://127.0.0.1:{int(output.readline())}"
        folders = [path, str(Path(COMMAND).parent), "/usr/bin", "/bin"]
        self.env = {"HOME": str(self.user), "PATH": ":".join(filter(None, folders)), "TZ": "UTC", "LANG": "C.UTF-8"}

    def close(self):
        self._model.kill()
        self._model.wait()

    def script(self, *steps):
        """What the model does next. The last step repeats."""
        (self.folder / "script.json").write_text(json.dumps(steps))
        (self.folder / "requests.jsonl").write_text("")

    def heard(self):
        """The model's last request, as text."""
        return (self.folder / "requests.jsonl").read_text().splitlines()[-1]

    def all_heard(self):
        return (self.folder / "requests.jsonl").read_text()

    def write(self, name, text):
        put(self.user / name, text)

    def run(self, *argv, stdin="", status=0, cwd=None):
        done = subprocess.run(
            self._inside(argv),
            input=stdin,
            env=self.env,
            cwd=cwd or self.user,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    @contextmanager
    def at_a_terminal(self, *argv):
        """An interactive program, for the length of the block. Its screen is kept in `screen.log`."""
        command, *arguments = self._inside(argv)
        env = self.env | {"TERM": "xterm-256color"}
        child = pexpect.spawn(command, arguments, env=env, cwd=self.user, dimensions=(40, 120), timeout=None)
        with (self.folder / "screen.log").open("wb") as child.logfile_read:
            reader = threading.Thread(target=child.expect, args=[pexpect.EOF], daemon=True)
            reader.start()
            try:
                yield
            finally:
                program = psutil.Process(child.pid)
                for process in [*program.children(recursive=True), program]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                reader.join(10)

    def _inside(self, argv):
        enter = [shutil.which("nsenter"), f"--target={self._model.pid}", "--user", "--net", "--preserve-credentials"]
        return [*enter, *map(str, argv)]

    def __call__(self, *arguments, **options):
        return self.run(COMMAND, "--home", self.home, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def notices(self):
        return [item["text"] for item in self.json("inbox") if item["type"] == "notice"]
