"""What a service runs, and what every kind of service manager can do with it."""

import os
import shlex
import subprocess
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.execution.commands import own_command
from mur_sched.model import private_files
from mur_sched.model.text import digest
from mur_sched.store.home import Home

STOP_TIMEOUT = 60
_LARGEST_LOG = 5 << 20


class LaunchSpec(Struct, frozen=True):
    argv: list[str]
    env: dict[str, str]

    @classmethod
    def of(cls, home: Home, *, page: bool = False, port: int | None = None) -> "LaunchSpec":
        """This installation on this home, with the shell's PATH and zone. No secret is carried."""
        command = ["serve", "--run"] if page or port else ["run"]
        command += ["--port", str(port)] if port else []
        path = os.pathsep.join(str(Path(folder).absolute()) for folder in os.get_exec_path() if folder)
        env = {"PATH": path} | ({"TZ": os.environ["TZ"]} if os.environ.get("TZ") else {})
        return cls(own_command(home.path, *command), env)

    @property
    def has_page(self) -> bool:
        return "serve" in self.argv


class Manager(ABC):
    """One home's service under one kind of manager. It is installed when `file` exists."""

    kind: ClassVar[str]
    what: ClassVar[str]
    advice: ClassVar[str]

    def __init__(self, home: Home) -> None:
        self.home = home
        self.log_path = home.path / private_files.SERVICE_LOG
        path = home.path.resolve()
        is_default = path == Home("~/.mur-sched").path.resolve()
        self.name = "mur-sched" if is_default else f"mur-sched-{digest(os.fsencode(path))[:8]}"

    @property
    @abstractmethod
    def file(self) -> Path: ...

    @abstractmethod
    def is_available(self) -> bool: ...

    @abstractmethod
    def definition(self, launch: LaunchSpec) -> bytes: ...

    @abstractmethod
    def pid(self) -> int | None: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    def register(self) -> None:
        """Have it start at login, once `file` is written."""
        return

    def remove(self) -> None:
        self.file.unlink(missing_ok=True)

    def log_command(self, lines: int, *, follow: bool) -> list[str]:
        if not self.log_path.exists():
            raise SchedError("The service has no log yet.", "Start it with `mur-sched service start`.")
        return ["tail", "-n", str(lines), *(["-F"] if follow else []), str(self.log_path)]

    def prepare_log(self) -> None:
        """A private log. One that has grown large is set aside, in place of the one before it."""
        with suppress(FileNotFoundError):
            if self.log_path.stat().st_size > _LARGEST_LOG:
                self.log_path.replace(self.log_path.with_suffix(".log.1"))
        self.log_path.touch(mode=0o600)


def output_of(*argv: str) -> str | None:
    """What a manager's command prints, or None if it is absent or fails."""
    with suppress(SchedError):
        return call(*argv)
    return None


def call(*argv: str) -> str:
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=STOP_TIMEOUT + 30
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SchedError(f"`{shlex.join(argv)}` could not be run: {error}") from None
    if done.returncode:
        raise SchedError(f"`{shlex.join(argv)}` failed: {done.stderr.strip() or f'exit status {done.returncode}'}")
    return done.stdout
