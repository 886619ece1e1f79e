"""Answering a turn that asks to use a tool."""

from collections.abc import Iterator
from typing import Annotated

import typer

from mur_sched.actions.owner import Owner
from mur_sched.actions.owner.base import require_owner
from mur_sched.actions.permission_views import PermissionView
from mur_sched.actions.views import ItemView
from mur_sched.cli import options as o
from mur_sched.cli.all_agents import for_each_agent
from mur_sched.cli.prompts import DOUBLE_TAP, ask_reason, choose
from mur_sched.cli.render.layout import wrapped
from mur_sched.cli.render.output import indented, say, say_refusal, show, style
from mur_sched.cli.render.records import clock
from mur_sched.commands import Command
from mur_sched.errors import SchedError
from mur_sched.model.questions import PERMISSION_CHOICES

RequestId = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62, help="As `permission list` shows it.")]

# Not the `a` and `d` of a proposal, which may be the next thing on the screen.
_KEYS = {"y": "allow", "A": "always", "n": "deny"}


def list_permissions(ctx: typer.Context, agent: o.AnyAgent = None, json: o.Json = False) -> None:
    """List the requests that wait for your answer."""
    require_owner()
    views = for_each_agent(ctx, agent, lambda agent_reader: agent_reader.permissions())
    show(views, json, lambda views: list(permission_listing(views)) or ["No turn is waiting for permission."])


def allow(
    ctx: typer.Context,
    agent: o.AgentName,
    request: RequestId,
    always: Annotated[bool, typer.Option("--always", help="Also whenever this entry asks for exactly this.")] = False,
    json: o.Json = False,
) -> None:
    """Let a waiting turn use the tool that it asks for.

    `mur-sched allow 12`
    """
    show(Owner(o.home(ctx), agent).allow(request, always=always), json, _outcome)


def deny(
    ctx: typer.Context,
    agent: o.AgentName,
    request: RequestId,
    reason: Annotated[str | None, typer.Option(help="For the agent to read.")] = None,
    json: o.Json = False,
) -> None:
    """Refuse a waiting turn the tool that it asks for. The turn goes on without it."""
    show(Owner(o.home(ctx), agent).deny(request, reason=reason), json, _outcome)


def permission_listing(views: list[PermissionView]) -> Iterator[str]:
    for view in views:
        steps = (
            command.step(view.agent, str(view.id)) for command in (Command.ALLOW_PERMISSION, Command.DENY_PERMISSION)
        )
        yield from (*_card(view), *(f"      {step}" for step in steps), "")


def ask_about(owner: Owner, view: PermissionView) -> str:
    """At a terminal. Returns what became of it. Quitting raises EOFError."""
    choices = {key: PERMISSION_CHOICES[verb].lower() for key, verb in _KEYS.items() if verb in view.choices}
    key = choose(wrapped(["", *_card(view), ""]), choices | {"s": "skip", "q": "quit"}, quiet_for=DOUBLE_TAP)
    if key == "q":
        raise EOFError
    if key == "s":
        return "left waiting"
    try:
        if key == "n":
            say(*_outcome(owner.deny(view.id, reason=ask_reason())))
            return "denied"
        say(*_outcome(owner.allow(view.id, always=key == "A")))
    except SchedError as error:
        say_refusal(error, owner.home)
        return "gone"
    return "allowed"


def _card(view: PermissionView) -> Iterator[str]:
    yield f"{style(str(view.id), bold=True)}  {view.agent} asks to use {style(view.tool, bold=True)}, for “{view.task}”"
    yield from indented(view.detail, "      │ ").split("\n")
    yield f"      it waits until {clock(view.expires_at)}"


def _outcome(item: ItemView) -> list[str]:
    return [item.outcome or ""]
