"""Renaming an agent, and removing one. Either moves its folder, which a runtime notices by itself."""

import os
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.actions.owner.base import OwnerBase, require_owner
from mur_sched.commands import Command, Remedy
from mur_sched.errors import BusyError, DatabaseError, SchedError
from mur_sched.files import storage_errors, write_atomically
from mur_sched.model.agent_references import places_naming, rename_references
from mur_sched.model.consent import OWNER
from mur_sched.model.destinations import AGENT_PREFIX, parse_name
from mur_sched.model.records import DeliveryState, Run
from mur_sched.model.text import plural
from mur_sched.model.times import local
from mur_sched.runs.known_secrets import KnownSecrets
from mur_sched.store.home import AgentFolder, Home, file_errors
from mur_sched.store.locks import exclusive
from mur_sched.store.queries import Queries
from mur_sched.store.yaml.parse import Document, read_text

_WAIT_FOR_RUNS = 1.0
_UNSENT: tuple[DeliveryState, ...] = ("pending", "failed")


class RenamedAgent(Struct, kw_only=True):
    name: str
    former_name: str
    profile: str
    mended: list[str] = []  # the agents whose profiles named it
    reconnected: list[str] = []  # clients
    todo: list[str] = []


class RemovedAgent(Struct, kw_only=True):
    name: str
    folder: str  # where it is now
    restore: str  # the shell command that brings it back
    todo: list[str] = []


def rename(home: Home, name: str, new_name: str) -> RenamedAgent:
    """Its history, its waiting messages and the buttons that it has sent stay its own. Whatever names it follows."""
    require_owner(home)
    old = home.agent(name)
    try:
        new = AgentFolder(home, parse_name(new_name))
    except ValueError as error:
        raise SchedError(str(error)) from None
    if home.has(new.name):
        raise SchedError(f"Agent {new.name} exists already.", "Choose another name.")
    if os.path.lexists(new.path):
        raise SchedError(f"{new.path} is in the way.", "Move it, or choose another name.")
    old.profile()  # one that cannot be read cannot be given its new name
    clients = _connected_clients(old)
    was_served = old.runtime_is_alive()

    _move(old, new.path)
    renamed = RenamedAgent(name=new.name, former_name=name, profile=str(new.profile_path))
    try:
        _take_new_name(new, name)
    except SchedError as error:
        renamed.todo.append(f"Write `name: {new.name}` in its profile. {error}")
    for other in home.names():
        try:
            renamed.mended += [other] if _follow(home.agent(other), name, new.name) else []
        except SchedError as error:
            renamed.todo.append(f"Check whether {other} still sends to {name}. {error}")
    _reconnect(home, clients, renamed)
    if was_served:
        renamed.todo.append(f"If the runtime was started as `{Command.RUN.step(name)}`, start it with the new name.")
    for agent in _agents_with_paths_under(old):
        profile = "Its profile" if agent == new.name else f"The profile of {agent}"
        renamed.todo.append(f"{profile} names paths under {old.path}. Change them to {new.path}.")
    return KnownSecrets.read(home).masker().fields(renamed)  # an error may quote a line of a profile


def remove(home: Home, name: str) -> RemovedAgent:
    """Set its folder aside in the home. Nothing is deleted, and no other profile is changed."""
    require_owner(home)
    folder = home.agent(name)
    todo = [
        f"{client} is still connected to it. Give it another: `{Command.CONNECT.step('NAME', client, '--write')}`. "
        f"Or take mur-sched out of it: `{Command.DISCONNECT.step(name, client)}`."
        for client in _connected_clients(folder)
    ]
    with suppress(DatabaseError), folder.database.read() as queries:
        unsent = len(queries.unsent("pending"))
        todo += [f"{plural(unsent, 'message')} of it had not been sent yet, and will not be."] if unsent else []

    stamp = f"{name}-{local(home.now(), 'UTC'):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"
    aside = home.removed_agents_path / stamp
    with storage_errors("create", home.removed_agents_path):
        home.removed_agents_path.mkdir(mode=0o700, exist_ok=True)
    _move(folder, aside)
    for other in home.names():
        with suppress(SchedError):
            if _names(home.agent(other), name):
                todo.append(f"{other} still sends to it, which will fail. See `{Command.STATUS.step(other)}`.")
    restore = shlex.join(["mv", str(aside), str(folder.path)])
    return RemovedAgent(name=name, folder=str(aside), restore=restore, todo=todo)


def _move(folder: AgentFolder, target: Path) -> None:
    """Between two transactions, and while nothing runs: a run could not record its result afterwards."""
    deadline = time.monotonic() + _WAIT_FOR_RUNS
    with exclusive(folder.edit_lock_path, folder.profile_path):
        while running := _move_unless_running(folder, target):
            if time.monotonic() > deadline:
                stop = Command.STOP.step(folder.name, running.entry)
                remedy = Remedy("Wait for it, or end it with {}.", stop) if running.entry else "Wait for it."
                raise SchedError(f"{folder.name} is in the middle of run {running.id}.", remedy)
            time.sleep(0.05)


def _move_unless_running(folder: AgentFolder, target: Path) -> Run | None:
    """Returns a run that is in the way."""
    with _records_held(folder) as queries:
        is_served = folder.lock_info() is not None
        for run in queries.open_runs() if queries else []:
            if run.is_remote or (is_served and run.phase == "started"):
                return run
        with storage_errors("move", folder.path):
            folder.path.rename(target)
    return None


@contextmanager
def _records_held(folder: AgentFolder) -> Iterator[Queries | None]:
    """None for a damaged database, which must not keep an agent from being set aside."""
    with ExitStack() as held:
        queries = None
        try:
            with folder.database.write():
                pass  # any migration is committed here, while the journal is still where SQLite looks for it
            queries = held.enter_context(folder.database.write(exclusive=True))
        except BusyError:
            raise
        except DatabaseError:
            pass
        yield queries


def _take_new_name(folder: AgentFolder, former_name: str) -> None:
    names = [each for each in (*folder.former_names(), former_name) if each != folder.name]
    write_atomically(folder.former_names_path, "".join(f"{each}\n" for each in dict.fromkeys(names)).encode())
    with OwnerBase(folder.home, folder.name).editing_profile() as edit:
        if "name" in edit.file.data:
            edit.file.data["name"] = folder.name
        edit.transaction.log_event("updated", "", OWNER, f"the agent's name, which was {former_name}")


def _names(folder: AgentFolder, agent: str) -> bool:
    with file_errors(folder.profile_path):
        text = read_text(folder.profile_path)
        return agent in text and any(places_naming(agent, Document(text).data))


def _agents_with_paths_under(folder: AgentFolder) -> list[str]:
    """A path may start with `~` or a variable, and may end at the folder itself."""
    home = folder.home
    in_home = re.escape(str(folder.path.relative_to(home.path)))
    path = re.compile(rf"(?:{re.escape(home.path.name)}|MUR_SCHED_HOME}}?)/{in_home}(?![\w-])")
    agents = []
    for agent in home.names():
        with suppress(OSError, ValueError, SchedError):
            if path.search(read_text(home.agent(agent).profile_path)):
                agents.append(agent)
    return agents


def _follow(folder: AgentFolder, old: str, new: str) -> bool:
    """Have one agent's profile and outbox use another's new name. True if its profile had the old one."""
    owner = OwnerBase(folder.home, folder.name)
    is_named = _names(folder, old)
    if is_named:
        with owner.editing_profile() as edit:
            rename_references(edit.file.data, old, new)
    with folder.database.read() as queries:
        has_unsent = any(queries.unsent(state, AGENT_PREFIX + old, 1) for state in _UNSENT)
    if has_unsent:
        with owner.transaction() as transaction:
            for state in _UNSENT:
                for delivery in transaction.queries.unsent(state, AGENT_PREFIX + old):
                    transaction.queries.add_delivery(replace(delivery, channel=AGENT_PREFIX + new))
        folder.wake_runtime()
    return is_named


def _connected_clients(folder: AgentFolder) -> dict[str, bool]:
    """For each, whether all its guards are on, so that connecting it again would change nothing but the name."""
    from mur_sched.actions.owner.clients import CLIENTS, client_status

    connected = {}
    for client in CLIENTS:
        with suppress(SchedError):
            status = client_status(folder, client)
            if status:
                connected[client] = not status.off
    return connected


def _reconnect(home: Home, clients: dict[str, bool], renamed: RenamedAgent) -> None:
    from mur_sched.actions.owner.clients import connect

    for client, is_unchanged in clients.items():
        if is_unchanged:
            with suppress(SchedError):
                connect(home, renamed.name, client, write=True)
                renamed.reconnected.append(client)
                continue
        step = Command.CONNECT.step(renamed.name, client, "--write")
        renamed.todo.append(f"{client} is connected under the old name. Run `{step}`.")
