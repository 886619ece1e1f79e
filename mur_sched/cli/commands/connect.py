"""The `agent connect` and `disconnect` commands, and the `agent hook` that connected clients call."""

import json as jsonlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from mur_sched.cli import options as o
from mur_sched.cli.render.output import masked, report_error, say, show, style
from mur_sched.errors import SchedError
from mur_sched.model.text import escape_hidden

if TYPE_CHECKING:
    from mur_sched.actions.owner.clients import Connection

Client = Annotated[
    str, typer.Argument(metavar="CLIENT", help="claude, codex, gemini, json, or the path of a client's .json file.")
]
Write = Annotated[bool, typer.Option("--write", help="Apply the settings, keeping the client's others.")]


def connect(ctx: typer.Context, agent: o.AgentName, client: Client, write: Write = False, json: o.Json = False) -> None:
    """Give a client the agent's tools, with guards and hooks. Prints the settings unless --write applies them."""
    from mur_sched.actions.owner import clients

    connection = clients.connect(o.home(ctx), agent, client, write=write)
    show(connection, json, _written_lines if write else _settings_lines, wrap=write)


def disconnect(
    ctx: typer.Context,
    agent: o.AgentName,
    client: Client,
    write: Annotated[bool, typer.Option("--write", hidden=True)] = True,  # as people who have typed `connect` expect
    json: o.Json = False,
) -> None:
    """Take out of a client's settings all that `connect` put there. Its other settings stay.

    `mur-sched agent disconnect mur claude`
    """
    from mur_sched.actions.owner import clients

    changed = clients.disconnect(o.home(ctx), agent, client)
    summary = f"{client} is disconnected, from its next start." if changed else f"{client} was not connected."
    lines = [*(f"Changed {path}" for path in changed), summary]
    show({"agent": agent, "client": client, "changed": changed}, json, lambda _: map(escape_hidden, lines))


def hook(ctx: typer.Context, agent: o.AgentName) -> None:
    """Answer a connected client's hook. Reads the event as JSON on stdin, and always exits 0."""
    from mur_sched.actions.agent.hooks import handle_hook

    try:
        event = {} if sys.stdin.isatty() else jsonlib.loads(sys.stdin.buffer.read())
        if not isinstance(event, dict):
            return
        reply = handle_hook(o.home(ctx), agent, event)
        if reply:
            say(jsonlib.dumps(reply))
    except SchedError as error:
        report_error(masked(error, o.home(ctx)))
    except (OSError, ValueError, RecursionError) as error:
        report_error(error)


def _settings_lines(connection: "Connection") -> Iterator[str]:
    """Only the settings go to stdout, so that those of one file can be redirected into it."""
    for file in connection.files:
        if len(connection.files) > 1:
            yield style(escape_hidden(f"# {file.path}{'' if file.changed else ' (in place)'}"), bold=True)
        yield escape_hidden(file.settings)
    notes = list(connection.notes)
    if connection.client != "json":
        notes.append("Nothing was written. Add --write to apply this.")
    print(*map(escape_hidden, notes), sep="\n", file=sys.stderr)


def _written_lines(connection: "Connection") -> Iterator[str]:
    for file in connection.files:
        yield escape_hidden(f"{'Wrote' if file.changed else 'Already in place:'} {file.path}")
    features = ", ".join(feature for feature, is_set in connection.features.items() if is_set)
    yield escape_hidden(f"{connection.client} is connected to {connection.agent}, from its next start: {features}.")
    yield from map(escape_hidden, connection.notes)
