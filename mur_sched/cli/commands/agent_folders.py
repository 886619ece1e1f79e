"""Renaming and removing agents."""

from collections.abc import Iterator
from typing import Annotated

import typer

from mur_sched.actions.owner import agent_folders
from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.render.output import show
from mur_sched.model.text import one_line


def rename(
    ctx: typer.Context,
    agent: o.AgentName,
    new_name: Annotated[str, typer.Argument(metavar="NEW_NAME", help="Its new name.")],
    json: o.Json = False,
) -> None:
    """Rename an agent. It keeps its history, and the entries that send to it follow.

    `mur-sched agent rename mur assistant`
    """
    show(agent_folders.rename(o.home(ctx), agent, new_name), json, _renamed)


def remove(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The agent.", autocompletion=completion.agents)],
    json: o.Json = False,
) -> None:
    """Remove an agent. Its folder is set aside, and nothing is deleted.

    `mur-sched agent remove mur`
    """
    show(agent_folders.remove(o.home(ctx), name), json, _removed, wrap=False)


def _renamed(view: agent_folders.RenamedAgent) -> Iterator[str]:
    yield f"Renamed {view.former_name} to {view.name}."
    if view.mended:
        yield f"These now send to {view.name}: {', '.join(view.mended)}."
    if view.reconnected:
        yield f"Connected again: {', '.join(view.reconnected)}. Restart any chat that is open."
    yield from (f"  - {one_line(step)}" for step in view.todo)


def _removed(view: agent_folders.RemovedAgent) -> Iterator[str]:
    yield f"Removed {view.name}. Nothing of it fires, and nothing was deleted."
    yield from (f"  - {one_line(step)}" for step in view.todo)
    yield f"To bring it back: {one_line(view.restore)}"
