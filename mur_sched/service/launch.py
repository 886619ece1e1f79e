"""What a service runs: its command line and its environment."""

import os
from pathlib import Path

from msgspec import Struct

from mur_sched.execution.commands import own_command
from mur_sched.store.home import Home

STOP_TIMEOUT = 60


class LaunchSpec(Struct, frozen=True):
    argv: list[str]
    env: dict[str, str]

    @classmethod
    def of(cls, home: Home, *, page: bool = False, port: int | None = None) -> "LaunchSpec":
        """This installation on this home, with the shell's PATH and zone. No secret is carried."""
        command = ["serve", "--run"] if page or port else ["run"]
        if port:
            command += ["--port", str(port)]
        path = os.pathsep.join(str(Path(folder).absolute()) for folder in os.get_exec_path() if folder)
        env = {"PATH": path}
        if os.environ.get("TZ"):
            env["TZ"] = os.environ["TZ"]
        return cls(own_command(home.path, *command), env)

    @property
    def has_page(self) -> bool:
        return "serve" in self.argv
