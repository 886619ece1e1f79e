"""What the page's forms do. Each makes one call, and redirects to a page."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from mur_sched.actions.owner import outbox
from mur_sched.actions.owner.channels import try_channel
from mur_sched.actions.owner.proposals import undo_answer
from mur_sched.errors import SchedError
from mur_sched.web.api import ItemId
from mur_sched.web.editor import has_changes
from mur_sched.web.editor_routes import correct
from mur_sched.web.forms import Fields
from mur_sched.web.rendering import redirect, url
from mur_sched.web.state import AppStateDependency

router = APIRouter(include_in_schema=False)


Text = Annotated[str, Form()]
Switch = Annotated[bool, Form()]


@router.post("/proposals/{agent}/{proposal_id}/accept")
def accept(
    request: Request,
    app_state: AppStateDependency,
    agent: str,
    proposal_id: str,
    form: Fields,
    digest: Annotated[str, Form(min_length=64)],
    now: Switch = False,
) -> Response:
    """On a proposal's own page this also gets the editor's fields. If any was changed, nothing is granted yet."""
    if has_changes(form):
        return correct(request, app_state, agent, proposal_id, form)
    app_state.owner(agent).accept(proposal_id, now=now, digest=digest)
    return _redirect_to_proposal(request, agent, proposal_id)


@router.post("/proposals/{agent}/{proposal_id}/decline")
def decline(
    request: Request, app_state: AppStateDependency, agent: str, proposal_id: str, reason: Text = ""
) -> Response:
    app_state.owner(agent).decline(proposal_id, reason=reason)
    return _redirect_to_proposal(request, agent, proposal_id)


@router.post("/proposals/{agent}/{proposal_id}/undo")
def undo(request: Request, app_state: AppStateDependency, agent: str, proposal_id: str) -> Response:
    undo_answer(app_state.owner(agent), proposal_id)
    return _redirect_to_proposal(request, agent, proposal_id)


def _redirect_to_proposal(request: Request, agent: str, proposal_id: str) -> Response:
    """Never to the list, where another proposal's Accept could be clicked by accident."""
    return redirect(request, url(request, "proposals", agent, proposal_id))


@router.post("/proposals/{agent}/{proposal_id}/use-suggestion")
def use_suggestion(request: Request, app_state: AppStateDependency, agent: str, proposal_id: str) -> Response:
    return _redirect_to_proposal(request, agent, app_state.owner(agent).use_suggestion(proposal_id).id)


@router.post("/entries/{agent}/{entry}/fire")
async def fire(
    request: Request, app_state: AppStateDependency, agent: str, entry: str, test: Switch = False
) -> Response:
    run_id = await asyncio.to_thread(lambda: app_state.owner(agent).request_firing(entry, test=test))
    app_state.run_and_wait(agent, run_id)
    return redirect(request, url(request, "runs", agent, run_id))


@router.post("/entries/{agent}/{entry}/stop")
@router.post("/runs/{agent}/{entry}/stop")
async def stop(request: Request, app_state: AppStateDependency, agent: str, entry: str) -> Response:
    run_id = await asyncio.to_thread(lambda: app_state.owner(agent).request_stop(entry))
    app_state.run_and_wait(agent, run_id)
    return redirect(request, url(request, "runs", agent, run_id))


@router.post("/entries/{agent}/{entry}/pause")
def pause(request: Request, app_state: AppStateDependency, agent: str, entry: str, form: Fields) -> Response:
    app_state.owner(agent).pause(entry, until=form.get("until") or None)
    return redirect(request, form.get("back") or url(request, "entries"))


@router.post("/entries/{agent}/{entry}/unskip")
def undo_last_skip(request: Request, app_state: AppStateDependency, agent: str, entry: str) -> Response:
    app_state.owner(agent).skip(entry, undo=True)
    return redirect(request, url(request, "entries", agent, entry))


@router.post("/entries/{agent}/{entry}/{verb}")
def change_entry_state(
    request: Request,
    app_state: AppStateDependency,
    agent: str,
    entry: str,
    verb: Literal["resume", "remove", "restore"],
    back: Text = "",
) -> Response:
    getattr(app_state.owner(agent), verb)(entry)
    return redirect(request, back or url(request, "entries"))


@router.post("/inbox/read")
def mark_all_read(
    request: Request, app_state: AppStateDependency, newest: Annotated[float, Form()], agent: Text = "", back: Text = ""
) -> Response:
    """`newest` is when the page was made. What came later stays unread."""
    for reader in app_state.queries.readers(agent):
        app_state.owner(reader.name).mark_read(
            [item.id for item in reader.inbox(unread=True) if item.at.timestamp() <= newest]
        )
    return redirect(request, back)


@router.post("/inbox/{agent}/{item}/read")
def mark_read(request: Request, app_state: AppStateDependency, agent: str, item: ItemId, back: Text = "") -> Response:
    app_state.owner(agent).mark_read([item])
    return redirect(request, back)


@router.post("/inbox/{agent}/{item}/answer")
def answer(request: Request, app_state: AppStateDependency, agent: str, item: ItemId, form: Fields) -> Response:
    owner = app_state.owner(agent)
    if form.get("choice") == "deny":
        owner.deny(item, reason=form.get("reason"))
    else:
        owner.answer(item, form.get("choice", ""))
    return redirect(request, url(request, "inbox", agent, item))


@router.post("/inbox/{agent}/{item}/reply")
async def reply(request: Request, app_state: AppStateDependency, agent: str, item: ItemId, text: Text = "") -> Response:
    run_id = await asyncio.to_thread(lambda: app_state.owner(agent).request_reply(item, text))
    app_state.run_and_wait(agent, run_id)
    return redirect(request, url(request, "runs", agent, run_id))


@router.post("/channels/{verb}")
def follow_up_channel(
    request: Request,
    app_state: AppStateDependency,
    verb: Literal["resend", "discard", "test"],
    channel: Annotated[str, Form()],
    back: Text = "",
) -> Response:
    """A channel is shared, so this is for every agent."""
    home = app_state.queries.home
    if verb == "resend":
        outbox.resend(home, channel)
    elif verb == "discard":
        outbox.discard(home, channel)
    elif problem := try_channel(home, channel).problem:
        raise SchedError(f"The test did not arrive: {problem}")
    return redirect(request, back)
