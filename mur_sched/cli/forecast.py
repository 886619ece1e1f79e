"""The `next` command."""

from typing import Annotated

import typer

from mur_sched.actions.forecasts import MAX_ROWS, in_time_order
from mur_sched.actions.reading import Reader
from mur_sched.actions.views import Firing
from mur_sched.cli import options as o
from mur_sched.cli.across import gathered
from mur_sched.cli.output import clock, show, table


def next_firings(
    ctx: typer.Context,
    agent: o.AnyAgent = None,
    count_argument: Annotated[int | None, typer.Argument(metavar="[COUNT]", min=1, help="The same as --count.")] = None,
    count: Annotated[int | None, typer.Option(min=1, help="Firings for each entry. Default: 5.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="TIME", help="Default: now.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Every firing up to this time.")] = None,
    json: o.Json = False,
) -> None:
    """Show the firings to come."""
    if agent and agent.isdecimal() and count_argument is None and not o.home(ctx).has(agent):
        count_argument, agent = int(agent), None
    room = MAX_ROWS

    def read(side: Reader) -> list[Firing]:
        nonlocal room
        found = side.forecast(count or count_argument, start=start, until=until, room=room)
        room -= len(found)
        return found

    show(in_time_order(gathered(ctx, agent, read)), json, _agenda)


def _agenda(firings: list[Firing]) -> list[str]:
    rows = [[clock(firing.at), firing.agent, firing.id, firing.message] for firing in firings]
    return table(["AT", "AGENT", "ID", "MESSAGE"], rows, flexible="MESSAGE") if rows else ["Nothing is due."]
