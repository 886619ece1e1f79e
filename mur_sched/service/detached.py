"""A plain detached process, for a machine with no service manager."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from mur_sched.errors import SchedError
from mur_sched.model import private_files
from mur_sched.service.base import Manager
from mur_sched.service.launch import STOP_TIMEOUT, LaunchSpec
from mur_sched.store.home import file_errors
from mur_sched.store.locks import LockInfo, read_lock_info, try_lock


class Detached(Manager):
    """The process holds a lock for as long as it lives, so a process id that was used again is never signalled."""

    kind = "process"
    what = "a plain detached process"
    advice = "Nothing restarts a plain process: after a reboot or a crash, run `mur-sched service start`."

    @property
    def file(self) -> Path:
        return self.home.path / private_files.SERVICE_DEFINITION

    def is_available(self) -> bool:
        return True

    def definition(self, launch: LaunchSpec) -> bytes:
        return json.dumps(msgspec.structs.asdict(launch), indent=2).encode() + b"\n"

    def pid(self) -> int | None:
        holder = read_lock_info(self._lock_path)
        if holder and holder.pid:
            return holder.pid
        return None

    def start(self) -> None:
        launch = self._launch_spec()
        self.prepare_log()
        with self._lock_path.open("ab") as lock, self.log_path.open("ab") as log:
            if not try_lock(lock.fileno()):
                raise SchedError("Another command is starting or checking the service.", "Try again.")
            lock.truncate(0)
            process = subprocess.Popen(
                launch.argv,
                env=os.environ | launch.env,
                cwd=Path.home() if Path.home().is_dir() else "/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
            lock.write(msgspec.json.encode(LockInfo(process.pid)))

    def stop(self) -> None:
        for signal_number in (signal.SIGTERM, signal.SIGKILL):
            pid = self.pid()
            if pid:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal_number)
                    os.kill(pid, signal.SIGCONT)
                deadline = time.monotonic() + STOP_TIMEOUT
                while self.pid() == pid and time.monotonic() < deadline:
                    time.sleep(0.05)

    def _launch_spec(self) -> LaunchSpec:
        if not self.file.exists():
            return LaunchSpec.of(self.home)
        with file_errors(self.file):
            return msgspec.convert(json.loads(self.file.read_bytes()), LaunchSpec)

    @property
    def _lock_path(self) -> Path:
        return self.home.path / "service.lock"
