"""The variables that runners read in this shell. A service inherits none, and its definition is no place for a key."""

import os
import re
from contextlib import suppress

from mur_sched.errors import SchedError
from mur_sched.execution.runners.presets import program_names, with_preset
from mur_sched.model.config import variables_in
from mur_sched.model.entry import Turn
from mur_sched.model.masking import Masker
from mur_sched.model.profile import Profile
from mur_sched.model.runner_variables import keys_for
from mur_sched.store.editing import edit_yaml
from mur_sched.store.editing.secrets import save_secrets
from mur_sched.store.home import Home

_NAMES_A_SECRET = "(?i)key|token|secret|passw|pass$|auth|headers|hook"


def plain_settings(home: Home) -> dict[str, str]:
    return {name: os.environ[name] for name in _read_in_this_shell(home) if not _is_secret(name)}


def save_keys(home: Home) -> list[str]:
    """Copy to secrets.env those that it lacks, and return their names."""
    stored = home.secrets()
    missing = [name for name in _read_in_this_shell(home) if _is_secret(name) and name not in stored]
    if missing:
        with edit_yaml(home.config_path):
            save_secrets(home, {name: os.environ[name] for name in missing})
    return missing


def differing_keys(home: Home) -> list[str]:
    stored = home.secrets()
    return [name for name in _read_in_this_shell(home) if stored.get(name, os.environ[name]) != os.environ[name]]


def _is_secret(name: str) -> bool:
    """By its name, or by its value: a token, or an address with a password."""
    value = os.environ[name]
    return bool(re.search(_NAMES_A_SECRET, name)) or Masker().output(value) != value


def _read_in_this_shell(home: Home) -> list[str]:
    names: set[str] = set()
    for agent in home.names():
        with suppress(SchedError):
            names |= _read_by_runners(home.agent(agent).profile())
    return sorted(name for name in names if os.environ.get(name))


def _read_by_runners(profile: Profile) -> set[str]:
    settings = profile.settings
    used = {entry.work.runner for entry in profile.entries.values() if isinstance(entry.work, Turn)}
    names = set()
    for runner_name in {*used, *settings.runners, None}:
        with suppress(SchedError):
            runner = with_preset(settings.runner_config(runner_name))
            names |= set(filter(keys_for(program_names(runner)).fullmatch, os.environ))
            names |= {name for value in (settings.env | runner.env).values() for name in variables_in(value)}
    return names - {"HOME", "PATH", "USER"}
