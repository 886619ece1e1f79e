"""The `inbox` command."""

from collections.abc import Iterator

import typer

from mur_sched.actions.views import ItemView
from mur_sched.cli import options as o
from mur_sched.cli.across import gathered
from mur_sched.cli.output import clock, indented, show, state


def inbox(ctx: typer.Context, agent: o.AnyAgent = None, limit: o.Limit = None, json: o.Json = False) -> None:
    """Read results and notices, oldest first."""
    items = sorted(gathered(ctx, agent, lambda side: side.inbox(limit=limit)), key=lambda item: item.at)
    show(items[-(limit or 0) :], json, _items)


def _items(items: list[ItemView]) -> Iterator[str]:
    for item in items:
        yield f"{clock(item.at)}  {item.agent}  {state(item.type)}"
        yield indented(item.text)
