"""What every kind of service manager can do with a home's service."""

import os
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.model import private_files
from mur_sched.model.text import digest
from mur_sched.service.launch import LaunchSpec
from mur_sched.store.home import Home

_LARGEST_LOG = 5 << 20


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
            raise SchedError("The service has no log yet.", Remedy("Start it with {}.", Command.START_SERVICE.step()))
        options = ["-n", str(lines)]
        if follow:
            options.append("-F")
        return ["tail", *options, str(self.log_path)]

    def prepare_log(self) -> None:
        """Create the log, readable only by the owner. A large one is rotated first, and one old log is kept."""
        with suppress(FileNotFoundError):
            if self.log_path.stat().st_size > _LARGEST_LOG:
                self.log_path.replace(self.log_path.with_suffix(".log.1"))
        self.log_path.touch(mode=0o600)
