"""Serving an agent's tools to an MCP client."""

import gc
from typing import Annotated

import typer

from mur_sched.cli import options as o


def mcp(
    ctx: typer.Context,
    agent: o.AgentName,
    scheduled: Annotated[
        bool, typer.Option("--scheduled", help="This is a scheduled turn, so tool calls are not activity.")
    ] = False,
    reply_to: Annotated[
        str | None, typer.Option(metavar="CHAT", envvar="MUR_REPLY_TO", help="Show and touch only this chat's things.")
    ] = None,
    permissions: Annotated[str | None, typer.Option(hidden=True)] = None,  # the socket of the turn that starts this
) -> None:
    """Serve the agent's tools over MCP, on stdin and stdout. None of them can grant.

    A client starts this; `mur-sched agent connect` sets that up.
    """
    import asyncio

    from mur_sched.actions.agent import Agent, chat_folder
    from mur_sched.actions.agent.toolbox import Toolbox

    folder = None if scheduled else chat_folder()
    toolbox = Toolbox(Agent(o.home(ctx), agent), reply_to=reply_to, scheduled=scheduled, folder=folder)

    from mur_sched.mcp.server import serve  # slow to load, so only once the agent is known to exist

    gc.freeze()
    gc.enable()
    asyncio.run(serve(toolbox, permissions))
