"""Showing standing grants, and turning the usual ones on and off."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from mur_sched.cli import options as o
from mur_sched.cli.render.output import show, style
from mur_sched.model.text import one_line, plural

if TYPE_CHECKING:
    from mur_sched.actions.owner.standing_grants import StandingGrantView


def grant(
    ctx: typer.Context,
    agent: o.AgentName,
    grants: Annotated[
        list[str] | None, typer.Argument(metavar="[GRANT]...", help="`reminders`, `polling` or `all`.")
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="Turn them off. With none named, every rule goes.")] = False,
    json: o.Json = False,
) -> None:
    """Show what the agent may schedule without asking, or turn the usual standing grants on or off.

    `mur-sched agent grant mur reminders polling`
    """
    from mur_sched.actions.owner import Owner
    from mur_sched.actions.owner.standing_grants import set_standing_grants, standing_grants

    owner = Owner(o.home(ctx), agent)
    if off:
        views = set_standing_grants(owner, off=grants or ["all"])
    else:
        views = set_standing_grants(owner, on=grants) if grants else standing_grants(owner)
    show(views, json, lambda views: _lines(views, agent, off))


def _lines(views: "list[StandingGrantView]", agent: str, off: bool) -> Iterator[str]:
    # Not a table, whose cells are cut: all of what is granted has to show.
    for view in views:
        standing = f"{style('on', 'green')}, used {plural(view.used_today, 'time')} today" if view.on else "off"
        yield f"{style(view.name or 'your own rule', bold=True)}: {standing}"
        yield f"  {'accepts' if view.on else 'would accept'} {one_line(view.meaning)}"
    if off:
        yield f"\nEntries that were granted already stay: see `mur-sched list {agent}`."
    elif not all(view.on for view in views):
        yield style(f"\nTurn one on with `mur-sched agent grant {agent} GRANT`, and off with `--off`.", dim=True)
