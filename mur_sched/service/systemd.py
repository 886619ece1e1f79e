"""A systemd user unit."""

import os
import re
from pathlib import Path

from mur_sched.errors import SchedError
from mur_sched.model.text import quoted
from mur_sched.service.base import Manager
from mur_sched.service.launch import STOP_TIMEOUT, LaunchSpec
from mur_sched.service.subprocesses import call, output_of

_SYSTEMCTL = ("systemctl", "--user")
_TO_FILE = "StandardOutput=append:"
_UNPRINTABLE = "[\x00-\x1f\x7f\udc80-\udcff]"
_UNIT = """\
# Written by `mur-sched service install`, which replaces it. Make changes with `systemctl --user edit`.
[Unit]
Description=mur-sched: fire and deliver agents' schedules
StartLimitIntervalSec=0

[Service]
ExecStart={command}
{settings}
Restart=always
RestartSec=5
# Only the runtime is told to stop, so that runs in flight get their time to finish.
KillMode=mixed
TimeoutStopSec={timeout}
# A run that the kernel ends for its memory must not take the runtime with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


class Systemd(Manager):
    kind = "systemd"
    what = "a systemd user unit"
    advice = "It starts when you log in. To keep it running while you are logged out: `loginctl enable-linger`."

    @property
    def file(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user" / self._unit

    def is_available(self) -> bool:
        return output_of(*_SYSTEMCTL, "show", "--property=Version") is not None

    def definition(self, launch: LaunchSpec) -> bytes:
        # systemd takes these characters in an argument, but not in the name of the program.
        argv = ["/usr/bin/env", *launch.argv] if re.search(r"""[$"'\\]""", launch.argv[0]) else launch.argv
        command = " ".join(_quote(word.replace("$", "$$")) for word in argv)
        settings = [f"Environment={_quote(f'{name}={value}')}" for name, value in launch.env.items()]
        if launch.has_page:  # its log has the page's token, and other users may be able to read the journal
            log = str(self.log_path)
            if re.search(_UNPRINTABLE, log):
                raise SchedError(f"systemd cannot log to {quoted(log)}.", "Choose a home with a plainer path.")
            settings.append(_TO_FILE + log.replace("%", "%%"))
        return _UNIT.format(command=command, settings="\n".join(settings), timeout=STOP_TIMEOUT).encode()

    def pid(self) -> int | None:
        output = output_of(*_SYSTEMCTL, "show", self._unit, "--property=MainPID", "--value")
        if not output:
            return None
        return int(output) or None  # systemd reports 0 for a unit that is not running

    def start(self) -> None:
        self.prepare_log()
        call(*_SYSTEMCTL, "start", self._unit)

    def stop(self) -> None:
        if self.is_available():
            call(*_SYSTEMCTL, "stop", self._unit)

    def register(self) -> None:
        call(*_SYSTEMCTL, "daemon-reload")
        call(*_SYSTEMCTL, "enable", self._unit)

    def remove(self) -> None:
        output_of(*_SYSTEMCTL, "disable", self._unit)
        super().remove()
        output_of(*_SYSTEMCTL, "daemon-reload")

    def log_command(self, lines: int, *, follow: bool) -> list[str]:
        if f"\n{_TO_FILE}".encode() in self.file.read_bytes():
            return super().log_command(lines, follow=follow)
        options = ["--no-pager", "--output=cat"]
        if follow:
            options.append("--follow")
        return ["journalctl", f"--user-unit={self._unit}", f"--lines={lines}", *options]

    @property
    def _unit(self) -> str:
        return f"{self.name}.service"


def _quote(text: str) -> str:
    """One word of a unit file, in which `%` starts a specifier even inside quotes."""
    if re.fullmatch(r"[\w/.:=+-]+", text, re.ASCII):
        return text
    escaped = re.sub(r'["\\]', r"\\\g<0>", text.replace("%", "%%"))
    return '"' + re.sub(_UNPRINTABLE, lambda char: f"\\x{ord(char[0]) & 0xFF:02x}", escaped) + '"'
