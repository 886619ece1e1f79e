"""A home and its agents' folders: where everything is, and the reading of profiles and config."""

import copy
import os
import re
import secrets
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mur_sched.commands import Command, Remedy
from mur_sched.errors import NotFoundError, SchedError, choices, suggestion
from mur_sched.files import Version, read_bytes, storage_errors, version_of, write_atomically
from mur_sched.model import private_files
from mur_sched.model.config import CONFIG_TYPE, Config
from mur_sched.model.destinations import NAME
from mur_sched.model.profile import Profile, read_profile
from mur_sched.model.proposals import Proposal
from mur_sched.model.settings import Settings
from mur_sched.model.text import quoted
from mur_sched.store.database import Database
from mur_sched.store.locks import LockInfo, read_lock_info
from mur_sched.store.machine_zone import machine_zone
from mur_sched.store.yaml.parse import Document, read_text


class UnreadableFileError(SchedError):
    """A file of the owner's that cannot be used as it is. It is never overwritten."""


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    try:
        with storage_errors("read", path):
            yield
    except ValueError as error:
        raise UnreadableFileError(f"{path}: {error}", "Mend the file; it was left untouched.") from None


class Home:
    """`hosts_runner` and `hosted_channels` say what a program that embeds the runtime supplies in place of files."""

    def __init__(
        self,
        path: str | Path | None = None,
        *,
        clock: Callable[[], float] = time.time,
        hosts_runner: bool = False,
        hosted_channels: Collection[str] = (),
    ) -> None:
        self.path = Path(os.path.expanduser(path or os.environ.get("MUR_SCHED_HOME") or "~/.mur-sched")).absolute()
        self.now = clock
        self.hosts_runner = hosts_runner
        self.hosted_channels = hosted_channels
        self.interface = "Python"  # where the owner is acting, for the log
        self.agents_path = self.path / "agents"
        self.removed_agents_path = self.path / "removed-agents"
        self.scripts_path = self.path / "scripts"
        self.sandbox_state_path = self.path / "sandbox-state"
        self.config_path = self.path / private_files.CONFIG
        self.secrets_path = self.path / private_files.SECRETS
        self.web_token_path = self.path / private_files.WEB_TOKEN
        self.worker_key_path = self.path / private_files.WORKER_KEY

    def used_through(self, interface: str) -> "Home":
        """The same home, with what the owner does in it logged as coming from there."""
        home = copy.copy(self)
        home.interface = interface
        return home

    def secrets_version(self) -> list[Version]:
        """Differs when any file that holds the home's secrets has changed."""
        paths = (self.config_path, self.secrets_path, self.web_token_path, self.worker_key_path)
        return [version_of(path) for path in paths]

    def create(self) -> None:
        with storage_errors("create", self.path):
            for folder in (self.path, self.agents_path, self.scripts_path):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def names(self) -> list[str]:
        with storage_errors("read", self.agents_path):
            folders = os.listdir(self.agents_path) if self.agents_path.exists() else []
        return sorted(name for name in folders if self.has(name))

    def has(self, name: str) -> bool:
        return bool(re.fullmatch(NAME, name)) and os.path.lexists(f"{self.agents_path}/{name}/profile.yaml")

    def agent(self, name: str) -> "AgentFolder":
        if not self.has(name):
            names = self.names()
            known = f" Agents: {choices(names[:20])}." if names else ""
            raise NotFoundError(
                f"Agent {quoted(name)} was not found in {self.path}.{suggestion(name, names) or known}",
                Remedy(
                    "An agent's name comes before an entry's. For a new agent, run {}."
                    if names
                    else "Make one with {}.",
                    Command.CREATE_AGENT.step("NAME"),
                ),
            )
        return AgentFolder(self, name)

    def config(self) -> Config:
        if not os.path.lexists(self.config_path):
            return Config()
        with file_errors(self.config_path):
            config: Config = CONFIG_TYPE.read(Document(read_text(self.config_path)).data)
        return config

    def secrets(self) -> dict[str, str]:
        if not self.secrets_path.exists():
            return {}
        from dotenv import dotenv_values

        with file_errors(self.secrets_path):
            found = dotenv_values(self.secrets_path, interpolate=False, encoding="utf-8-sig")
        return {name: value for name, value in found.items() if value is not None}


class AgentFolder:
    def __init__(self, home: Home, name: str) -> None:
        self.home = home
        self.name = name
        self.path = home.agents_path / name
        self.profile_path = self.path / "profile.yaml"
        self.proposals_path = self.path / "schedule-proposals"
        self.imports_path = self.path / "imported-proposals"  # the owner's, which a sandbox cannot change
        self.former_names_path = self.path / "former-names"
        self.signals_path = self.path / "signals"
        self.script_state_path = self.path / "script-state"
        self.lock_path = self.path / "runtime.lock"
        self.edit_lock_path = self.path / "edit.lock"
        self.database = Database(self.path / "state.db", home.now)
        self.parsed_proposals: tuple[Settings | None, dict[Any, Proposal]] = (None, {})  # see `read_proposals`

    def create(self) -> None:
        with storage_errors("create", self.path):
            for folder in (self.path, self.proposals_path, self.signals_path):
                folder.mkdir(mode=0o700, exist_ok=True)

    def former_names(self) -> list[str]:
        """The names that it had before it was renamed."""
        with suppress(OSError, ValueError):
            return read_bytes(self.former_names_path, 64 << 10).decode().split()
        return []

    def restore_permissions(self) -> None:
        """An agent can close its writable folders to their owner, which must not stop the owner's entries."""
        for folder in (self.proposals_path, self.signals_path):
            if not os.access(folder, os.R_OK | os.W_OK | os.X_OK) and os.access(self.path, os.W_OK):
                with suppress(OSError):
                    folder.chmod(0o700)

    def profile(self, before: Profile | None = None) -> Profile:
        version = version_of(self.profile_path)
        with file_errors(self.profile_path):
            document = Document(read_text(self.profile_path))
        return self.profile_in(document, version, before)

    def profile_changed_ns(self) -> int:
        """When the profile was last written, by the system's own record, which no editor can set."""
        version = version_of(self.profile_path)
        return version[2] if version else 0

    def is_outdated(self, profile: Profile) -> bool:
        """Its file has changed, or the machine's zone has and the profile follows it."""
        if profile.version != version_of(self.profile_path):
            return True
        return profile.settings.zone_is_machines and profile.settings.zone != machine_zone()

    def profile_in(self, document: Document, version: Version = None, before: Profile | None = None) -> Profile:
        with file_errors(self.profile_path):
            profile = read_profile(
                self.name,
                document.data,
                machine_zone=machine_zone,
                hosted_runner=self.home.hosts_runner,
                line_of=document.line_of,
                before=before,
            )
        return replace(profile, version=version)

    def lock_info(self) -> LockInfo | None:
        if self.database.is_relayed:  # the sandbox hides the lock too
            from mur_sched.store.relay import QueryRequest, ask

            with suppress(SchedError):
                return ask(self.database.path, QueryRequest()).lock_info
        return read_lock_info(self.lock_path)

    def runtime_is_alive(self) -> bool:
        lock_info = self.lock_info()
        return lock_info is not None and lock_info.is_ticking

    def wake_runtime(self) -> None:
        """Have the runtime look at this agent again, after a change that only the database shows.

        The change has been made by now, so a failure here must not be reported as its failure.
        """
        with suppress(OSError):
            self.signals_path.mkdir(mode=0o700, exist_ok=True)
            os.utime(self.signals_path)


def web_token(home: Home) -> str:
    """Made on first use, and then kept so that browsers stay signed in."""
    home.create()
    path = home.web_token_path
    if not path.exists():
        write_atomically(path, f"{secrets.token_urlsafe(32)}\n".encode())
    with storage_errors("protect", path):
        path.chmod(0o600)
    with file_errors(path):
        token = read_bytes(path, 1 << 10).decode().strip()
        if not re.fullmatch(r"[A-Za-z0-9_-]{24,}", token):
            raise ValueError("A token is 24 or more letters, digits, `_` or `-`. Delete the file to get a new one.")
    return token
