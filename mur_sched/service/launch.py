"""What a service runs: its command line and its environment."""

import os
from pathlib import Path

from msgspec import Struct

from mur_sched.execution.commands import own_command
from mur_sched.model.runner_variables import PLACES
from mur_sched.service.keys import plain_settings
from mur_sched.store.home import Home

STOP_TIMEOUT = 60


class LaunchSpec(Struct, frozen=True):
    argv: list[str]
    env: dict[str, str]

    @classmethod
    def of(cls, home: Home, *, page: bool = False, port: int | None = None) -> "LaunchSpec":
        """This installation on this home, with what the shell says of where things are. Keys go by `save_keys`."""
        command = ["serve", "--run"] if page or port else ["run"]
        if port:
            command += ["--port", str(port)]
        path = os.pathsep.join(str(Path(folder).absolute()) for folder in os.get_exec_path() if folder)
        env = {"PATH": path} | {name: os.environ[name] for name in ("TZ", *PLACES) if os.environ.get(name)}
        return cls(own_command(home.path, *command), plain_settings(home) | env)

    @property
    def has_page(self) -> bool:
        return "serve" in self.argv
