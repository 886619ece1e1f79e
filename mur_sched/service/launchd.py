"""A launchd agent."""

import os
import plistlib
import re
import time
from pathlib import Path

from mur_sched.errors import SchedError
from mur_sched.service.base import Manager
from mur_sched.service.launch import STOP_TIMEOUT, LaunchSpec
from mur_sched.service.subprocesses import call, output_of


class Launchd(Manager):
    kind = "launchd"
    what = "a launchd agent"
    advice = "It starts when you log in."

    @property
    def file(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{self.name}.plist"

    def is_available(self) -> bool:
        return output_of("launchctl", "print", self._domain) is not None

    def definition(self, launch: LaunchSpec) -> bytes:
        job = {
            "Label": self.name,
            "ProgramArguments": launch.argv,
            "EnvironmentVariables": launch.env,
            "WorkingDirectory": str(Path.home()),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ProcessType": "Interactive",  # any other type has its timers and its disk access throttled
            "ExitTimeOut": STOP_TIMEOUT,
            "StandardOutPath": str(self.log_path),
            "StandardErrorPath": str(self.log_path),
        }
        try:
            return plistlib.dumps(job)
        except ValueError as error:
            raise SchedError(f"launchd cannot take this home or PATH: {error}.", "Choose a plainer one.") from None

    def pid(self) -> int | None:
        found = re.search(r"^\s*pid = (\d+)$", self._job() or "", re.MULTILINE)
        return int(found[1]) if found else None

    def start(self) -> None:
        self.stop()  # a job that is loaded, but between two tries, cannot be loaded again
        self.prepare_log()
        call("launchctl", "bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        """Unload it, since launchd would answer a mere signal by starting it again."""
        if self._job() is None:
            return
        output_of("launchctl", "bootout", f"{self._domain}/{self.name}")  # it may return before the job has ended
        deadline = time.monotonic() + STOP_TIMEOUT + 5
        while self._job() is not None:
            if time.monotonic() > deadline:
                raise SchedError("launchd has not unloaded the service.", f"See `launchctl print {self._domain}`.")
            time.sleep(0.1)

    def _job(self) -> str | None:
        return output_of("launchctl", "print", f"{self._domain}/{self.name}")

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"
