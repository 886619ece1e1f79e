"""Making and changing agents: new ones, and copies of those in a mur home."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from mur_sched.actions.owner.base import OwnerBase, require_owner
from mur_sched.actions.reader import Reader, visible_agents
from mur_sched.model.consent import OWNER
from mur_sched.model.destinations import parse_name
from mur_sched.model.errors import FieldsError, SchedError, reading_field
from mur_sched.model.field_types import Values, one_of
from mur_sched.model.profile import Profile
from mur_sched.model.runners import PRESETS
from mur_sched.model.settings import SCHEDULER
from mur_sched.model.triggers import Cron
from mur_sched.store.home import Home
from mur_sched.store.new_agents import copy_agent, create_agent, template_path


class AgentView(Struct, kw_only=True):
    name: str
    profile: str
    runtime_alive: bool
    runner: str | None = None
    timezone: str | None = None
    entries: int = 0
    proposals: int = 0
    unread: int = 0
    problems: list[str] = []


class Imported(Struct):
    name: str
    copied: bool
    entries: int = 0
    proposals: int = 0
    todo: list[str] = []


def create(
    home: Home,
    name: str,
    *,
    runner: str | None = None,
    command: str | None = None,
    tz: str | None = None,
    template: str | None = None,
) -> AgentView:
    require_owner(home)
    try:
        name = parse_name(name)
    except ValueError as error:
        raise SchedError(str(error)) from None
    scheduler = _settings(runner, command, tz, one_of(*PRESETS).read if template is None else parse_name)
    create_agent(home, name, scheduler, template_path(template) if template else None)
    return describe(home, name)


def update(
    home: Home, name: str, *, runner: str | None = None, command: str | None = None, tz: str | None = None
) -> AgentView:
    """Change an agent's runner or zone. Entries that name their own keep them."""
    # A proposal that nobody has seen yet is first shown with the new zone and runner, and not with the old ones.
    with OwnerBase(home, name).editing_profile(with_proposals=False) as change:
        scheduler = _settings(runner, command, tz, one_of(*PRESETS, *change.snapshot.settings.runners).read)
        if not scheduler:
            raise SchedError("There is nothing to change.", "Give a runner, a command or a zone.")
        change.edit.mapping("scheduler").update(scheduler)
        change.transaction.log_event("updated", "", OWNER, f"the agent's {' and '.join(scheduler)}")
    return describe(home, name)


def _settings(runner: str | None, command: str | None, tz: str | None, read_runner: Callable[[str], object]) -> Values:
    if runner and command:
        raise FieldsError({"command": "Give `runner` or `command`, not both."})
    scheduler: Values = {}
    if tz is not None:
        with reading_field("tz"):
            scheduler["timezone"] = SCHEDULER["timezone"].type.read(tz)
    if runner is not None:
        with reading_field("runner"):
            scheduler["runner"] = read_runner(runner)
    if command is not None:
        with reading_field("command"):
            scheduler["runner"] = _command(command)
    return scheduler


def _command(typed: str) -> Values:
    if not (argv := shlex.split(typed)):
        raise ValueError("This is empty.")
    # The runtime starts elsewhere, so `./agent.sh` must keep meaning this file.
    return {"command": [str(Path(os.path.expanduser(argv[0])).absolute()) if "/" in argv[0] else argv[0], *argv[1:]]}


def describe(home: Home, name: str) -> AgentView:
    reader = Reader(home, name)
    view = AgentView(name=name, profile=str(reader.folder.profile_path), runtime_alive=reader.folder.runtime_is_alive())
    try:
        with reader.snapshot() as snapshot:
            runner = snapshot.settings.runner
            view.runner = runner if isinstance(runner, str | None) else runner.preset or shlex.join(runner.command)
            view.timezone, view.entries, view.problems = (
                snapshot.settings.zone,
                len(snapshot.written_entries),
                list(snapshot.profile.problems),
            )
            view.proposals, view.unread = len(snapshot.proposals), snapshot.queries.unread_count()
    except SchedError as error:
        view.problems = [str(error)]
    return reader.masker(reader.readable_profile()).fields(view)


def describe_all(home: Home) -> list[AgentView]:
    return [describe(home, name) for name in visible_agents(home)]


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
    try:
        proposals = copy_agent(home, parse_name(source.name), source)
    except (ValueError, SchedError) as error:
        return Imported(source.name, False, todo=[str(error)])
    imported = Imported(source.name, True, proposals=proposals)
    try:
        profile = home.agent(source.name).profile()
        imported.entries, imported.todo = len(profile.written_entries), _what_to_do(profile)
    except SchedError as error:
        imported.todo = [str(error)]
    return imported


def _what_to_do(profile: Profile) -> list[str]:
    todo = []
    if not profile.settings.has_runner:
        todo.append(
            f"Choose a runner: `mur-sched agent update {profile.agent} --runner claude`. "
            "Until then, its messages are delivered as plain reminders."
        )
    if profile.written_entries:
        todo.append("Stop mur firing the same entries: remove them there, or stop that agent.")
    for row in profile.written_entries:
        trigger = row.entry.trigger if row.entry else None
        if isinstance(trigger, Cron) and re.search(r"(?<![#/\d])\d", trigger.expression.split()[-1]):
            todo.append(
                f"Check the numeric weekdays of entry {row.position} (`{trigger.expression}`): "
                "mur counts Sunday as 1, and here 1 is Monday."
            )
        todo += [f"Mend entry {row.position}: {problem}" for problem in row.problems]
    return todo + list(profile.problems)
