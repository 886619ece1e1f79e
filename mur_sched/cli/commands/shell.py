"""Starting an interactive agent inside the sandbox."""

from typing import Annotated

import typer

from mur_sched.cli import options as o
from mur_sched.cli.render.output import warn


def shell(
    ctx: typer.Context,
    agent: o.AgentName,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The program and its arguments.")],
) -> None:
    """Run a program as the agent, inside the sandbox: it can propose, and cannot grant.

    It can write to the current folder, to /tmp, and to what `scheduler.writable` lists.

    `mur-sched agent shell mur -- claude`
    """
    from mur_sched.actions.owner import Owner
    from mur_sched.actions.owner.shell import AgentShell

    inside = AgentShell(Owner(o.home(ctx), agent))
    cause = inside.why_unconfined
    if cause:
        warn(f"There is no sandbox: {cause}. Only MUR_AGENT guards the home, and a program can unset that.")
    status, warnings = inside.run(command)
    for warning in warnings:
        warn(warning)
    raise typer.Exit(status)
