"""The `inbox` command."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer

from mur_sched.actions.owner.inbox import InboxFollower, mark_shown
from mur_sched.actions.views import ItemView, plain
from mur_sched.cli import options as o
from mur_sched.cli.all_agents import for_each_agent, shows_several_agents
from mur_sched.cli.render.layout import wrapped
from mur_sched.cli.render.output import as_json, indented, say, show, state, style
from mur_sched.cli.render.records import clock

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
    """Read results and notices, oldest first: the last 50, or with --json all of them.

    What is unread has a dot, and is then marked read.
    """
    home = o.home(ctx)
    if follow:
        follower = InboxFollower(home, agent, back=limit or _FOLLOW_BACK, unread=unread)
        with suppress(KeyboardInterrupt):
            while True:
                items = follower.new_items()
                if json:
                    say(*(as_json(plain(item)) for item in items))
                elif items:
                    say(*wrapped(_items(items, with_agent=shows_several_agents(ctx, agent))))
                    mark_shown(home, items)
                time.sleep(_FOLLOW_EVERY)
        return
    most = limit or (None if json else o.SHORT_LIST)
    one_more = most + 1 if most else None  # to learn whether any are left out
    found = for_each_agent(ctx, agent, lambda agent_reader: agent_reader.inbox(limit=one_more, unread=unread))
    found.sort(key=lambda item: item.at)
    items = found[-most:] if most else found
    is_shortened = limit is None and len(found) > len(items)
    with_agent = shows_several_agents(ctx, agent)
    show(items, json, lambda items: _listing(items, with_agent=with_agent, unread=unread, is_shortened=is_shortened))
    if not json:
        mark_shown(home, items)


def _listing(items: list[ItemView], *, with_agent: bool, unread: bool, is_shortened: bool) -> Iterator[str]:
    yield from _items(items, with_agent=with_agent)
    if not items:
        yield "Nothing is unread." if unread else "The inbox is empty."
    if is_shortened:
        yield style(f"\nThese are the last {len(items)}. For older ones, use --limit N or --unread.", dim=True)


def _items(items: list[ItemView], *, with_agent: bool) -> Iterator[str]:
    for item in items:
        mark = " " if item.read else style("●", "blue")
        late = " (late)" if item.late else ""
        whose = f"{item.agent} " if with_agent else ""
        yield f"{mark} {clock(item.at)}  {whose}{item.id}  {state(item.type)}{late}"
        yield indented(item.text)
        if item.outcome:
            yield style(indented(f"↳ {item.outcome}"), dim=True)
