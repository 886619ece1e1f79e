"""Connecting an interactive client to an agent: its tools, its guards and its hooks."""

import os
import shutil
from pathlib import Path
from typing import Any

from msgspec import Struct

from mur_sched.actions.owner.base import require_owner
from mur_sched.actions.owner.clients.definitions import CLIENT_CONFIGS, FEATURES, TOOLS, ClientConfig, any_json
from mur_sched.actions.owner.clients.files import SettingsFile, save
from mur_sched.errors import SchedError, choices, suggestion
from mur_sched.execution.runners.presets import SERVER
from mur_sched.model.text import quoted
from mur_sched.store.home import AgentFolder, Home

CLIENTS = tuple(CLIENT_CONFIGS)
_NO_FILE = Path("mcp.json")


class ClientFile(Struct):
    path: str | None  # None for `json`, whose file is not known
    settings: str  # only what is ours
    changed: bool  # or, if nothing was written, that it would be


class Connection(Struct, kw_only=True):
    agent: str
    client: str
    written: bool
    command: str
    args: list[str]
    files: list[ClientFile]
    features: dict[str, bool]  # what this client allows
    notes: list[str]


class ClientStatus(Struct, frozen=True):
    """A client as it is connected now."""

    command: str
    on: list[str]
    off: list[str]
    unavailable: list[str]


def installed_clients() -> list[str]:
    return [client for client in CLIENTS if shutil.which(client)]


def connect(home: Home, name: str, client: str, *, write: bool = False) -> Connection:
    """`client` is one of CLIENTS, `json`, or the path of a JSON file. If any file is unreadable, none is written."""
    require_owner()
    config = _config_for(home.agent(name), client, write)
    ours = {step.path: SettingsFile(step.path, blank=True) for step in config.steps}
    for step in config.steps:
        ours[step.path].apply(step.patch)
    changed, notes = (set(ours), []) if client == "json" else _apply(config, home.agent(name), write)
    server = _server_in(ours[config.steps[0].path], config)
    return Connection(
        agent=name,
        client=client,
        written=write,
        command=str(server["command"]),
        args=[str(each) for each in server["args"]],
        files=[ClientFile(None if client == "json" else str(at), ours[at].text(), at in changed) for at in ours],
        features={feature: any(step.feature == feature for step in config.steps) for feature in FEATURES},
        notes=[*config.notes, *notes],
    )


def disconnect(home: Home, name: str, client: str) -> list[str]:
    """Take out all that `connect` wrote, and return the files that were changed. The agent may have been removed."""
    require_owner()
    folder = AgentFolder(home, name)
    config = _config_for(folder, client, write=True)
    files = {step.path: SettingsFile(step.path) for step in config.steps}
    served = _served_agent(_server_in(files[config.steps[0].path], config))
    if served != _identity(folder):
        home.agent(name)  # a misspelt name is reported as that
    if served and served != _identity(folder):
        raise SchedError(f"{client} is connected to {served[1]} in {served[0]}, and not to this agent.")
    changed = {step.path for step in config.steps if files[step.path].revert(step.patch)}
    save([file for path, file in files.items() if path in changed])  # the tools first, and their guards last
    return [str(path) for path in files if path in changed]


def client_status(folder: AgentFolder, client: str) -> ClientStatus | None:
    """None unless the client's tools are this agent's. A guard is on if connecting again would not change it."""
    config = CLIENT_CONFIGS[client](folder)
    server = _server_in(SettingsFile(config.steps[0].path), config)
    if _served_agent(server) != _identity(folder):
        return None
    guards = [step for step in config.steps if step.feature != TOOLS]
    off = [step.feature for step in guards if SettingsFile(step.path).apply(step.patch)]
    on = [step.feature for step in guards if step.feature not in off]
    unavailable = [feature for feature in FEATURES if feature not in (TOOLS, *on, *off)]
    return ClientStatus(str(server.get("command")), on, off, unavailable)


def _apply(config: ClientConfig, folder: AgentFolder, write: bool) -> tuple[set[Path], list[str]]:
    """The files that need a change, and what the owner should know."""
    paths = dict.fromkeys(step.path for step in config.steps)
    try:
        files = {path: SettingsFile(path) for path in paths}
        before = _served_agent(_server_in(files[config.steps[0].path], config))
        changed = {step.path for step in config.steps if files[step.path].apply(step.patch)}
    except SchedError as error:
        if write:
            raise
        return set(paths), [f"Add these by hand, since --write would refuse. {error.cause}"]
    if write:  # the tools last, so that a failure never leaves them without their guards
        save([files[path] for path in reversed(paths) if path in changed])
    if before and before != _identity(folder):
        other_home, other_agent = before
        return changed, [f"A client serves one agent, so this takes the place of {other_agent} in {other_home}."]
    return changed, []


def _config_for(folder: AgentFolder, client: str, write: bool) -> ClientConfig:
    if client in CLIENT_CONFIGS:
        return CLIENT_CONFIGS[client](folder)
    if client.endswith(".json"):
        path = Path(os.path.expanduser(client)).absolute()
        keys = SettingsFile(path).document.keys()
        return any_json(folder, path, "servers" if "servers" in keys and "mcpServers" not in keys else "mcpServers")
    if client != "json":
        raise SchedError(
            f"There is no client {quoted(client)}.{suggestion(client, CLIENTS)}",
            f"Choose: {choices(CLIENTS)}. For any other, give `json` or the path of its .json settings file.",
        )
    if write:
        raise SchedError("`json` names no file to write.", "In its place, give the path of the client's .json file.")
    return any_json(folder, _NO_FILE)


def _server_in(file: SettingsFile, config: ClientConfig) -> dict[str, Any]:
    servers = file.document.get(config.servers_key)
    server = servers.get(SERVER) if isinstance(servers, dict) else None
    return server if isinstance(server, dict) else {}


def _served_agent(server: dict[str, Any]) -> tuple[str, str] | None:
    """The home and the agent in a server's arguments."""
    args = server.get("args")
    match [str(each) for each in args] if isinstance(args, list) else []:
        case [*_, "--home", home, "mcp", name]:
            return os.path.realpath(home), name
    return None


def _identity(folder: AgentFolder) -> tuple[str, str]:
    return os.path.realpath(folder.home.path), folder.name
