"""Keeping a home's runtime alive: under systemd, under launchd, or as a plain detached process."""

import os
import shutil
import time
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.actions.owner.base import require_owner
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError, choices
from mur_sched.files import storage_errors, write_atomically
from mur_sched.model.text import quoted
from mur_sched.service.base import Manager
from mur_sched.service.detached import Detached
from mur_sched.service.keys import differing_keys, save_keys
from mur_sched.service.launch import LaunchSpec
from mur_sched.service.launchd import Launchd
from mur_sched.service.subprocesses import output_of
from mur_sched.service.systemd import Systemd
from mur_sched.store.home import Home

_START_TIMEOUT = 60
_STEADY_AFTER = 1.5  # with no agent to show a heartbeat, a process that has lived this long has started


class ServiceView(Struct, kw_only=True):
    manager: str
    what: str  # the manager, described for a person
    name: str
    installed: bool
    running: bool
    pid: int | None
    file: str | None
    agents: list[str]  # those that it serves
    advice: str
    notes: list[str] = []  # from `install`: what became of this shell's keys


class Service:
    """A home's service. Making one is refused under `MUR_AGENT`."""

    def __init__(self, home: Home) -> None:
        require_owner()
        self._home = home
        self._managers = {kind.kind: kind(home) for kind in (Systemd, Launchd, Detached)}

    def definition(self, launch: LaunchSpec, kind: str | None = None) -> bytes:
        return self._chosen(kind).definition(launch)

    def install(self, launch: LaunchSpec, kind: str | None = None, *, start: bool = True) -> ServiceView:
        """Installing the same again leaves a running service undisturbed."""
        manager = self._chosen(kind)
        if not manager.is_available():
            raise SchedError(f"{manager.kind} does not answer for this user.", "Use `--manager process`.")
        definition = manager.definition(launch)
        if not self._is_installed_as(manager, definition):
            self.uninstall()
            self._home.create()
            with storage_errors("create", manager.file.parent):
                manager.file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(manager.file, definition)
            manager.prepare_log()
        notes = _carry_keys(self._home)
        manager.register()
        return replace(self.start() if start else self.status(), notes=notes)

    def uninstall(self) -> ServiceView:
        """Agents, history and the log stay."""
        manager = self._current
        manager.stop()
        manager.remove()
        return self.status()

    def start(self) -> ServiceView:
        """Returns once the runtime ticks. Where nothing is installed, this starts a plain process."""
        manager = self._current
        if manager.pid() is None:
            runtime_pids = self._runtime_pids()
            if runtime_pids and len(runtime_pids) == len(self._home.names()):
                raise SchedError(
                    f"A runtime (process {min(runtime_pids.values())}) is alive already, outside the service.",
                    Remedy("End it, then run {}.", Command.START_SERVICE.step()),
                )
            self._home.create()
            manager.start()
            self._await_start(manager)
        return self.status()

    def stop(self) -> ServiceView:
        self._current.stop()
        return self.status()

    def status(self) -> ServiceView:
        manager = self._current
        pid = manager.pid()
        installed = manager.file.exists()
        return ServiceView(
            manager=manager.kind,
            what=manager.what,
            name=manager.name,
            installed=installed,
            running=pid is not None,
            pid=pid,
            file=str(manager.file) if installed else None,
            agents=[name for name, holder in self._runtime_pids().items() if holder == pid],
            advice=manager.advice,
        )

    def log_command(self, lines: int, *, follow: bool = False) -> list[str]:
        program, *arguments = self._current.log_command(lines, follow=follow)
        search_path = os.pathsep.join([*os.get_exec_path(), os.defpath])
        return [shutil.which(program, path=search_path) or program, *arguments]

    @property
    def _current(self) -> Manager:
        """The manager that the service is installed under, or else the plain process."""
        for manager in self._managers.values():
            if manager.file.exists():
                return manager
        return self._managers[Detached.kind]

    def _is_installed_as(self, manager: Manager, definition: bytes) -> bool:
        return manager is self._current and manager.file.exists() and manager.file.read_bytes() == definition

    def _chosen(self, kind: str | None) -> Manager:
        if kind is None:
            return next(manager for manager in self._managers.values() if manager.is_available())
        if kind not in self._managers:
            raise SchedError(f"There is no service manager {quoted(kind)}.", f"Choose: {choices(self._managers)}.")
        return self._managers[kind]

    def _runtime_pids(self) -> dict[str, int]:
        holders = {name: self._home.agent(name).lock_info() for name in self._home.names()}
        return {name: holder.pid for name, holder in holders.items() if holder and holder.is_ticking}

    def _await_start(self, manager: Manager) -> None:
        began = time.monotonic()
        while True:
            waited = time.monotonic() - began
            if waited >= _START_TIMEOUT:
                break
            pid = manager.pid()
            if pid in self._runtime_pids().values():
                return
            if waited > _STEADY_AFTER:
                if pid is None:
                    break
                if not self._home.names():
                    return
            time.sleep(0.1)
        log_tail = None
        with suppress(SchedError):
            log_tail = output_of(*self.log_command(5))
        ending = f" Its log ends:\n{log_tail.strip()}\n" if log_tail else ""
        raise SchedError(f"The service did not start.{ending}", Remedy("See {}.", Command.SERVICE_LOGS.step()))


def _carry_keys(home: Home) -> list[str]:
    saved, differing = ", ".join(save_keys(home)), ", ".join(differing_keys(home))
    notes = [f"Copied from this shell to secrets.env, for the service's turns: {saved}."] if saved else []
    if differing:
        notes.append(f"This shell has another value than {home.secrets_path}, which the service uses: {differing}.")
    return notes
