"""The `review` command: each waiting request for permission and each proposal in turn, answered with one key."""

import shlex
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import typer

from mur_sched.actions.owner import Owner
from mur_sched.actions.owner.base import require_owner
from mur_sched.actions.owner.proposals import by_urgency, checked_correction
from mur_sched.actions.permission_views import PermissionView
from mur_sched.actions.views import ProposalView
from mur_sched.cli import options as o
from mur_sched.cli.all_agents import for_each_agent, shows_several_agents
from mur_sched.cli.commands.permissions import ask_about, permission_listing
from mur_sched.cli.prompts import DOUBLE_TAP, ask, ask_reason, can_ask, choose
from mur_sched.cli.render.layout import drawn, styled, wrapped
from mur_sched.cli.render.output import say, say_refusal, show, style
from mur_sched.cli.render.records import entry_line, proposal_card, warn_if_no_runtime
from mur_sched.commands import Command
from mur_sched.errors import FieldsError, SchedError
from mur_sched.model.text import quoted
from mur_sched.model.when import trigger_in_words

_ALWAYS = {"s": "skip", "q": "quit"}
_CHOICES = {
    "waiting": {"a": "accept", "d": "decline", "c": "correct", **_ALWAYS},
    "lapsed": {"n": "fire it now", "d": "decline", "c": "correct", **_ALWAYS},
    "invalid": {"d": "decline", **_ALWAYS},
}


def review(ctx: typer.Context, agent: o.AnyAgent = None, json: o.Json = False) -> None:
    """Answer what waits, the most urgent first, with one key each. Without a terminal, only list it.

    `mur-sched review`
    """
    require_owner()
    waiting: list[object] = for_each_agent(ctx, agent, lambda each: [*each.permissions(), *each.proposals()])
    requests = [view for view in waiting if isinstance(view, PermissionView)]
    views = by_urgency([view for view in waiting if isinstance(view, ProposalView)])
    with_agent = shows_several_agents(ctx, agent)
    if json or not waiting or not can_ask():
        show(views, json, lambda views: [*permission_listing(requests), *_listing(views, with_agent=with_agent)])
        return
    owners = {
        name: Owner(o.home(ctx), name) for name in {each.agent for each in requests} | {view.agent for view in views}
    }
    answers: list[tuple[str, str]] = []
    with suppress(EOFError):
        for request in requests:
            answers.append((request.agent, ask_about(owners[request.agent], request)))
        for number, view in enumerate(views, 1):
            place = f"{number} of {len(views)}" + (f" · {view.agent}" if with_agent else "")
            answers.append((view.agent, _settle(owners[view.agent], view.id, place, is_first=number == 1)))
    counts = Counter(answer for _, answer in answers)
    counts["left waiting"] += len(waiting) - len(answers)
    say("", ", ".join(f"{count} {answer}" for answer, count in sorted(counts.items()) if count) + ".")
    for name in sorted({name for name, answer in answers if answer == "accepted"}):
        warn_if_no_runtime(owners[name].folder)


def _listing(views: list[ProposalView], *, with_agent: bool) -> Iterator[str]:
    for view in views:
        yield from (*proposal_card(view, with_agent=with_agent), "")
    if views:
        name = "NAME" if with_agent else views[0].agent
        yield f"Run this in a terminal to answer, or use `{Command.ACCEPT.step(name, 'ID')}` and `decline {name} ID`."
    else:
        yield "No proposals are waiting."


def _settle(owner: Owner, proposal_id: str, place: str, *, is_first: bool) -> str:
    """Put one proposal to the owner until it is answered, as it stands each time. Quitting raises EOFError."""
    quiet_for = 0 if is_first else DOUBLE_TAP
    while True:
        view = next((each for each in owner.proposals() if each.id == proposal_id), None)
        if view is None:
            break
        choices = _CHOICES["invalid" if view.adjustment and view.state == "lapsed" else view.state]
        if view.suggestion:
            choices = {"u": "use my words"} | choices
        key = choose(_screen(view, place), choices, quiet_for=quiet_for)
        if key == "q":
            raise EOFError
        try:
            if key == "u":
                proposal_id = owner.use_suggestion(view.id).id
                quiet_for = DOUBLE_TAP
            elif key == "c":
                proposal_id = _correct(owner, view)
            else:
                return _answer(owner, view, key)
        except SchedError as error:
            say_refusal(error, owner.home)
    say("", f"Proposal {proposal_id} is no longer waiting.")
    return "gone"


def _screen(view: ProposalView, place: str) -> Iterator[str]:
    from rich.rule import Rule

    rule = Rule(styled(style(f"── {place}", dim=True)), align="left", style="dim")
    card = proposal_card(view, with_commands=False)
    return wrapped(["", *drawn(rule, min(shutil.get_terminal_size().columns, 100)), *card, ""])


def _answer(owner: Owner, view: ProposalView, key: str) -> str:
    if key == "s":
        return "left waiting"
    if key == "d":
        owner.decline(view.id, reason=ask_reason())
        say(f"Declined {view.id}.")
        return "declined"
    (entry,) = owner.accept(view.id, now=key == "n", digest=view.digest)
    say(*wrapped(entry_line(style("Accepted", "green"), entry, owner.home.now())))
    return "accepted"


def _correct(owner: Owner, view: ProposalView) -> str:
    """Supersede the proposal, and return the id of what stands in its place."""
    say(style("Enter keeps a field as it is.", dim=True))
    changes = _ask_when(owner, view)
    message = "" if view.kind == "script" else ask("Message")
    if message:
        changes["message"] = message
    changes |= _fields(ask("Other fields (tz=Asia/Taipei max_runs=3; not_after= unsets)"))
    if not changes:
        return view.id
    unset = [name for name, value in changes.items() if not value]
    return owner.supersede(view.id, {name: value for name, value in changes.items() if value}, unset=unset).id


def _ask_when(owner: Owner, view: ProposalView) -> dict[str, str]:
    """Words that are no schedule are refused at once, so that no later answer is lost with them."""
    while when := ask("When (tomorrow 22:00 | in 20m | every weekday at 9:00)"):
        changes = trigger_in_words(when)
        try:
            with owner.snapshot() as snapshot:
                checked_correction(snapshot, snapshot.proposal(view.id), changes, unset=())
        except FieldsError as error:
            (field,) = changes
            if field in error.problems:  # the answers still to come may put any other field right
                say_refusal(SchedError(error.problems[field]), owner.home)
                continue
        except SchedError as error:
            if "at" in changes:  # it has passed
                say_refusal(error, owner.home)
                continue
        return changes
    return {}


def _fields(typed: str) -> dict[str, str]:
    try:
        pairs = [word.split("=", 1) for word in shlex.split(typed)]
        return {name.lstrip("-").replace("-", "_"): value for name, value in pairs}
    except ValueError:
        raise SchedError(f"{quoted(typed)} is not FIELD=VALUE.", "Put a value that has spaces in quotes.") from None
