"""The `inbox` and `snooze` commands."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer

from mur_sched.actions.owner import Owner, snoozing
from mur_sched.actions.owner.following import Follower, mark_shown
from mur_sched.actions.views import EntryDetail, ItemView, plain
from mur_sched.cli import options as o
from mur_sched.cli.across import gathered
from mur_sched.cli.output import as_json, clock, indented, say, show, state, style
from mur_sched.model.text import one_line

_FOLLOW_EVERY = 0.25
_FOLLOW_BACK = 10


def inbox(
    ctx: typer.Context,
    agent: o.AnyAgent = None,
    limit: o.Limit = None,
    unread: Annotated[bool, typer.Option("--unread", help="Only what is unread.")] = False,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Show the last 10, then each as it comes.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, and mark nothing read.")] = False,
) -> None:
    """Read results and notices, oldest first. What is unread has a dot, and is then marked read."""
    home = o.home(ctx)
    if follow:
        follower = Follower(home, agent, back=limit or _FOLLOW_BACK, unread=unread)
        with suppress(KeyboardInterrupt):
            while True:
                items = follower.news()
                say(*((as_json(plain(item)) for item in items) if json else _items(items)))
                mark_shown(home, [] if json else items)
                time.sleep(_FOLLOW_EVERY)
        return
    found = gathered(ctx, agent, lambda side: side.inbox(limit=limit, unread=unread))
    items = sorted(found, key=lambda item: item.at)[-(limit or 0) :]
    show(
        items,
        json,
        lambda items: _items(items) if items else ["Nothing is unread." if unread else "The inbox is empty."],
    )
    mark_shown(home, [] if json else items)


def snooze(
    ctx: typer.Context,
    agent: o.AgentName,
    item: Annotated[
        int | None,
        typer.Argument(metavar="[ITEM]", min=1, max=2**62, help="Its number in the inbox. Default: the last result."),
    ] = None,
    span: Annotated[str, typer.Option("--for", "--in", metavar="DURATION", help="How long.")] = snoozing.DEFAULT_SPAN,
    json: o.Json = False,
) -> None:
    """Hear an inbox item again later.

    Examples: `mur-sched snooze mur`, `mur-sched snooze mur 12 --for 2h`
    """
    show(snoozing.snooze(Owner(o.home(ctx), agent), item, span), json, _snoozed)


def _items(items: list[ItemView]) -> Iterator[str]:
    for item in items:
        mark = " " if item.read else style("●", "blue")
        yield f"{mark} {clock(item.at)}  {item.agent} {item.id}  {state(item.type)}" + " (late)" * item.late
        yield indented(item.text)


def _snoozed(entry: EntryDetail) -> Iterator[str]:
    yield f"Snoozed until {clock(entry.next)}, as entry {entry.id}: {one_line(entry.summary, 60)}"
    yield from (f"Warning: {warning}" for warning in entry.warnings)
