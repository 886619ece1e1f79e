"""Asking for a schedule, and answering the request."""

from collections.abc import Iterator
from typing import Annotated

import typer

from mur_sched.actions.views import ProposalView, Receipt
from mur_sched.cli import options as o
from mur_sched.cli.field_flags import entry_fields, request, with_flags
from mur_sched.cli.render.layout import wrapped
from mur_sched.cli.render.output import say, show, style
from mur_sched.cli.render.records import entry_line, proposal_card, warn_if_no_runtime
from mur_sched.commands import Command
from mur_sched.model.fields import PROPOSAL_FIELDS


@with_flags(*entry_fields("clock", without=["enabled", "paused_until"]), *PROPOSAL_FIELDS)
def remind(
    ctx: typer.Context,
    agent: o.AgentName,
    cron_argument: o.CronArgument = None,
    message_argument: o.MessageArgument = None,
    clone_from: o.CloneFrom = None,
    json: o.Json = False,
) -> None:
    """Propose an entry, as the agent. Nothing fires until the owner accepts it.

    `mur-sched remind --at "tomorrow 10:00" --message "Take your pills" --asked-for "remind me tomorrow at ten"`
    """
    from mur_sched.actions.agent import Agent, chat_folder

    show(Agent(o.home(ctx), agent).propose(request(ctx), asked_in=chat_folder()), json, _receipt)


def proposals(ctx: typer.Context, agent: o.AnyAgent = None, json: o.Json = False) -> None:
    """List the proposals that wait: your own words beside the real firing times."""
    from mur_sched.cli.all_agents import for_each_agent, shows_several_agents

    views = for_each_agent(ctx, agent, lambda agent_reader: agent_reader.proposals())
    show(views, json, lambda views: _cards(views, with_agent=shows_several_agents(ctx, agent)))


def accept(
    ctx: typer.Context,
    agent: o.AgentName,
    ids: o.ProposalIds,
    now: Annotated[bool, typer.Option("--now", help="Fire a lapsed proposal at once.")] = False,
    json: o.Json = False,
) -> None:
    """Grant proposals: all of those named, or none.

    `mur-sched accept 3f2a9c41d07e`
    """
    from mur_sched.actions.owner import Owner

    owner = Owner(o.home(ctx), agent)
    views = owner.accept(*ids, now=now)
    show(views, json, lambda views: [line for view in views for line in entry_line("Accepted", view, owner.home.now())])
    warn_if_no_runtime(owner.folder)


def decline(
    ctx: typer.Context,
    agent: o.AgentName,
    ids: o.ProposalIds,
    reason: Annotated[str | None, typer.Option(help="The agent can read this.")] = None,
    json: o.Json = False,
) -> None:
    """Decline proposals.

    `mur-sched decline 3f2a9c41d07e --reason "too early"`
    """
    from mur_sched.actions.owner import Owner

    views = Owner(o.home(ctx), agent).decline(*ids, reason=reason)
    show(views, json, lambda views: [f"Declined {view.id}." for view in views])


@with_flags(*entry_fields("clock", without=["enabled", "paused_until"]))
def supersede(
    ctx: typer.Context,
    agent: o.AgentName,
    proposal: o.ProposalId,
    unset: o.Unset = None,
    accept: Annotated[bool, typer.Option("--accept", help="Grant the corrected proposal at once.")] = False,
    as_said: Annotated[bool, typer.Option("--as-said", help="Use the schedule that your own words give.")] = False,
    json: o.Json = False,
) -> None:
    """Replace a proposal with a corrected one.

    `mur-sched supersede 3f2a9c41d07e --at "tomorrow 22:00" --accept`
    """
    from mur_sched.actions.owner import Owner

    owner = Owner(o.home(ctx), agent)
    if as_said and (request(ctx) or unset or accept):
        raise typer.BadParameter("--as-said goes alone. It shows the corrected proposal, which you can then accept.")
    if as_said:
        receipt = owner.use_suggestion(proposal)
    else:
        receipt = owner.supersede(proposal, request(ctx), unset=unset or (), accept=accept)
    show(receipt, json, proposal_card)
    if not json and receipt.state == "waiting":
        say("", f"To accept it: {Command.ACCEPT.step(agent, receipt.id)}")
    if accept:
        warn_if_no_runtime(owner.folder)


def _receipt(receipt: Receipt) -> Iterator[str]:
    yield from proposal_card(receipt, with_commands=False)
    yield f"\nIt is now {receipt.now}."
    yield from wrapped([receipt.note], hang=0)


def _cards(views: list[ProposalView], *, with_agent: bool) -> Iterator[str]:
    for view in views:
        yield from proposal_card(view, with_agent=with_agent)
        yield ""
    name = views[0].agent if len({view.agent for view in views}) == 1 else "NAME"
    hint = f"Answer with `mur-sched review`, or `mur-sched accept {name} ID`, `decline` or `supersede`."
    yield style(hint, dim=True) if views else "No proposals are waiting."
