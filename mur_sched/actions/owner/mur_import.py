"""Copying agents from a home of mur's."""

import os
from pathlib import Path

from msgspec import Struct

from mur_sched.actions.owner.base import require_owner
from mur_sched.commands import Command
from mur_sched.errors import SchedError
from mur_sched.model.destinations import parse_name
from mur_sched.model.field_types import Values
from mur_sched.model.importing import mur
from mur_sched.model.profile import Profile
from mur_sched.store.home import Home
from mur_sched.store.new_agents import copy_agent


class Imported(Struct):
    name: str
    copied: bool
    entries: int = 0
    proposals: int = 0
    todo: list[str] = []


def import_agents(home: Home, path: Path) -> list[Imported]:
    """Copy the agents of a mur home, or one agent's folder. Nothing is changed there, or overwritten here."""
    require_owner(home)
    path = Path(os.path.realpath(os.path.expanduser(path)))
    single = path.parent if path.name == "profile.yaml" else path
    found = sorted(path.glob("agents/*/profile.yaml")) or sorted(path.glob("*/profile.yaml"))
    sources = [single] if (single / "profile.yaml").is_file() else [profile.parent for profile in found]
    if not sources:
        raise SchedError(
            f"{path} holds no agents.", "Give mur's home, such as ~/.mur, which has agents/NAME/profile.yaml."
        )
    if home.path.resolve() in (path, *path.parents):
        raise SchedError("mur and mur-sched cannot share a home: both would fire.", "Choose another with `--home`.")
    return [_import(home, source) for source in sources]


def _import(home: Home, source: Path) -> Imported:
    differences: list[str] = []

    def adapt(document: Values, file: str) -> None:
        is_profile = file == "profile.yaml"
        differences.extend(mur.adapt_profile(document) if is_profile else mur.adapt_entry(document, f"proposal {file}"))

    try:
        proposals = copy_agent(home, parse_name(source.name), source, adapt)
    except (ValueError, SchedError) as error:
        return Imported(source.name, False, todo=[str(error)])
    imported = Imported(source.name, True, proposals=proposals)
    try:
        profile = home.agent(source.name).profile()
        imported.entries = len(profile.written_entries)
        imported.todo = _what_to_do(profile)
    except SchedError as error:
        imported.todo = [str(error)]
    imported.todo += differences
    return imported


def _what_to_do(profile: Profile) -> list[str]:
    todo = []
    if not profile.settings.has_runner:
        todo.append(
            f"Choose a runner: `{Command.UPDATE_AGENT.step(profile.agent, '--runner', 'claude')}`. "
            "Until then, its messages are delivered as plain reminders."
        )
    if profile.written_entries:
        todo.append("Stop mur firing the same entries: remove them there, or stop that agent.")
    for written in profile.written_entries:
        todo += [f"Mend entry {written.position}: {problem}" for problem in written.problems]
    return todo + list(profile.problems)
