"""Making, changing and describing agents."""

import os
import shlex
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from mur_sched.actions.owner.base import OwnerBase, require_owner
from mur_sched.actions.reader import Reader, visible_agents
from mur_sched.actions.views import EntryView
from mur_sched.errors import FieldsError, SchedError, reading_field
from mur_sched.model.consent import OWNER
from mur_sched.model.destinations import parse_name
from mur_sched.model.field_types import Values, one_of, read_request
from mur_sched.model.profile import Profile
from mur_sched.model.runners import PRESETS
from mur_sched.model.settings import SCHEDULER
from mur_sched.store.home import Home
from mur_sched.store.new_agents import create_agent, template_path


class AgentView(Struct, kw_only=True):
    name: str
    profile: str
    runtime_alive: bool
    runner: str | None = None
    timezone: str | None = None
    holidays: str | None = None
    entries: int = 0
    proposals: int = 0
    unread: int = 0
    problems: list[str] = []


class UpdatedAgent(AgentView, kw_only=True):
    """After a change of zone, it says what became of the live entries."""

    moved: list[EntryView] = []  # these follow the agent's zone
    stayed: list[EntryView] = []


def create(
    home: Home,
    name: str,
    *,
    runner: str | None = None,
    command: str | None = None,
    acp: str | None = None,
    tz: str | None = None,
    holidays: str | None = None,
    template: str | None = None,
) -> AgentView:
    require_owner(home)
    try:
        name = parse_name(name)
    except ValueError as error:
        raise SchedError(str(error)) from None
    scheduler = _runner(runner, command, acp, partial(_known_runner, PRESETS) if template is None else parse_name)
    scheduler = _place(tz, holidays) | scheduler
    create_agent(home, name, scheduler, template_path(template) if template else None)
    return describe(home, name)


def update(
    home: Home,
    name: str,
    *,
    runner: str | None = None,
    command: str | None = None,
    acp: str | None = None,
    tz: str | None = None,
    holidays: str | None = None,
    unset: Collection[Literal["runner", "holidays"]] = (),
) -> UpdatedAgent:
    """Change an agent's runner, zone or holidays. Entries that name their own keep them."""
    owner = OwnerBase(home, name)
    # A proposal that nobody has seen yet is first shown with the new zone and runner, and not with the old ones.
    with owner.editing_profile(with_proposals=False) as edit:
        read_runner = partial(_known_runner, [*PRESETS, *edit.snapshot.settings.runners])
        scheduler = _place(tz, holidays) | _runner(runner, command, acp, read_runner)
        if not (scheduler or unset):
            raise SchedError("There is nothing to change.", "Give a runner, a command, a zone or a country.")
        edit.file.mapping("scheduler").update(scheduler)
        for key in unset:
            edit.file.mapping("scheduler").pop(key, None)
        edit.transaction.log_event("updated", "", OWNER, f"the agent's {' and '.join((*scheduler, *unset))}")
        live_before = {
            key: written.entry for key, written in edit.snapshot.live.items() if written.section == "schedule"
        }
    view = UpdatedAgent(**asdict(describe(home, name)))
    if tz is not None:
        with owner.plain_snapshot() as snapshot:
            for entry_id, before in live_before.items():
                written = snapshot.written_entries.get(entry_id)
                if written and written.entry and before:
                    has_moved = written.entry.trigger.fingerprint != before.trigger.fingerprint
                    (view.moved if has_moved else view.stayed).append(snapshot.entry_view(written))
    return view


def _place(tz: str | None, holidays: str | None) -> Values:
    keys = {"tz": SCHEDULER["timezone"], "holidays": SCHEDULER["holidays"]}
    values = read_request({"tz": tz, "holidays": holidays}, keys)
    return {"timezone" if name == "tz" else name: value for name, value in values.items()}


def _runner(runner: str | None, command: str | None, acp: str | None, read_runner: Callable[[str], object]) -> Values:
    given = {
        name: text for name, text in {"runner": runner, "command": command, "acp": acp}.items() if text is not None
    }
    if len(given) > 1:
        first, second, *_ = given
        raise FieldsError({second: f"Give `{first}` or `{second}`, not both."})
    for name, text in given.items():
        with reading_field(name):
            return {"runner": read_runner(text) if name == "runner" else {name: _command(text)}}
    return {}


def _known_runner(known: Collection[str], typed: str) -> object:
    try:
        return one_of(*known).read(typed)
    except ValueError as error:
        raise ValueError(
            f'{error} For any other program, give its whole command line to `--command`, such as "ollama run llama3", '
            "in `agent create` or `agent update`."
        ) from None


def _command(typed: str) -> list[str]:
    argv = shlex.split(typed)
    if not argv:
        raise ValueError("This is empty.")
    # The runtime starts elsewhere, so `./agent.sh` must keep meaning this file.
    return [str(Path(os.path.expanduser(argv[0])).absolute()) if "/" in argv[0] else argv[0], *argv[1:]]


def describe(home: Home, name: str, known: Profile | None = None) -> AgentView:
    reader = Reader(home, name, known)
    view = AgentView(name=name, profile=str(reader.folder.profile_path), runtime_alive=reader.folder.runtime_is_alive())
    try:
        with reader.snapshot() as snapshot:
            runner = snapshot.settings.runner
            view.runner = runner if isinstance(runner, str | None) else runner.preset or shlex.join(runner.program)
            view.timezone = snapshot.settings.zone
            view.holidays = snapshot.settings.holidays
            view.entries = len(snapshot.written_entries)
            view.problems = list(snapshot.profile.problems)
            view.proposals = len(snapshot.proposals)
            view.unread = snapshot.queries.unread_count()
    except SchedError as error:
        view.problems = [str(error)]
    return reader.masker(reader.readable_profile()).fields(view)


def describe_all(home: Home) -> list[AgentView]:
    return [describe(home, name) for name in visible_agents(home)]
