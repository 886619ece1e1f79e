"""Every secret that a home knows of, gathered for masking. A file that cannot be read hides only its own."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mur_sched.errors import SchedError
from mur_sched.files import read_bytes
from mur_sched.model.config import DESKTOP_URL, Config, expand_variables, variables_in
from mur_sched.model.entry import calendar_addresses
from mur_sched.model.masking import Masker, is_ordinary, secrets_among, secrets_in
from mur_sched.model.profile import Profile
from mur_sched.model.temporal import Tls
from mur_sched.store.home import Home, file_errors

_TOKEN_BYTES = 16 << 10


class KnownSecrets:
    """`stored` is the content of secrets.env."""

    def __init__(self, home: Home, config: Config, stored: Mapping[str, str]) -> None:
        self._variables = {**stored, **os.environ}
        self._known, self._suspected = secrets_among(stored, os.environ)
        own_values = (self._variables.get(name, "") for name in config.variables)
        self._known.update(value for value in own_values if not is_ordinary(value))
        if config.temporal and config.temporal.api_key:
            self._known.add(config.temporal.api_key)
        for channel in config.channels.values():
            self._known.add(self._variables.get(channel.token_env or "", "").strip())
            if channel.url != DESKTOP_URL:
                self._known.update(self._in_address(channel.url or channel.webhook or ""))
        self._known.update(self._in_address(config.heartbeat_url or ""))
        for path in (home.web_token_path, home.worker_key_path, *token_files(home, config)):
            with suppress(SchedError):
                self._known.add(read_token(path))

    @classmethod
    def read(cls, home: Home) -> "KnownSecrets":
        config = Config()
        stored = {}
        with suppress(SchedError):
            config = home.config()
        with suppress(SchedError):
            stored = home.secrets()
        return cls(home, config, stored)

    def masker(self, profile: Profile | None = None) -> Masker:
        """With a profile, it also masks the addresses that are written there."""
        known = set(self._known)
        for destination in profile.destinations() if profile else ():
            if destination.kind == "slack":
                known.update(self._in_address(f"${{{destination.address}}}"))
            elif destination.kind == "webhook":
                known.update(self._in_address(destination.address))
                values = (self._variables.get(name, "") for name in variables_in(destination.address))
                known.update(value for value in values if not is_ordinary(value))
        for written in profile.written_entries if profile else ():
            known.update(calendar_addresses(written.values.get("script"), written.values.get("args", ())))
        return Masker(known, self._suspected)

    def _in_address(self, address: str) -> list[str]:
        with suppress(SchedError):
            return secrets_in(expand_variables(address, self._variables))
        return secrets_in(address) if "://" in address else []


def token_files(home: Home, config: Config) -> list[Path]:
    """The files that config.yaml names as holding a secret."""
    names = [channel.token_file for channel in config.channels.values()]
    if config.temporal and isinstance(config.temporal.tls, Tls):
        names.append(config.temporal.tls.key_file)
    return [home.path / os.path.expanduser(name) for name in names if name]


def read_token(path: Path) -> str:
    with file_errors(path):
        return read_bytes(path, _TOKEN_BYTES).decode("utf-8-sig").strip()
