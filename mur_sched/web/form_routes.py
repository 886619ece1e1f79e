"""What the page's forms do. Each makes one call, and redirects to a page."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from mur_sched.actions.owner import outbox
from mur_sched.actions.owner.proposals import undo_answer
from mur_sched.web import forms
from mur_sched.web.api import ItemId
from mur_sched.web.rendering import redirect, url
from mur_sched.web.state import AppStateDependency

router = APIRouter(include_in_schema=False)


async def _fields(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


Fields = Annotated[dict[str, str], Depends(_fields)]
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
    given, unset = forms.changes(form)
    if given or unset:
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


@router.post("/proposals/{agent}/{proposal_id}/correct")
def correct(request: Request, app_state: AppStateDependency, agent: str, proposal_id: str, form: Fields) -> Response:
    given, unset = forms.changes(form)
    receipt = app_state.owner(agent).supersede(proposal_id, given, unset=unset)
    return _redirect_to_proposal(request, agent, receipt.id)


@router.post("/proposals/{agent}/{proposal_id}/use-suggestion")
def use_suggestion(request: Request, app_state: AppStateDependency, agent: str, proposal_id: str) -> Response:
    return _redirect_to_proposal(request, agent, app_state.owner(agent).use_suggestion(proposal_id).id)


@router.post("/entries/new")
def add(request: Request, app_state: AppStateDependency, form: Fields) -> Response:
    owner = app_state.owner(form.get("agent", ""))
    given, _ = forms.changes(form)
    view = owner.add(given)
    return redirect(request, url(request, "entries", view.agent, view.id))


@router.post("/entries/{agent}/{entry}/edit")
def edit(request: Request, app_state: AppStateDependency, agent: str, entry: str, form: Fields) -> Response:
    given, unset = forms.changes(form)
    view = app_state.owner(agent).update(entry, given, unset=unset)
    return redirect(request, url(request, "entries", agent, view.id))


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


@router.post("/entries/{agent}/{entry}/{verb}")
def change_entry_state(
    request: Request,
    app_state: AppStateDependency,
    agent: str,
    entry: str,
    verb: Literal["pause", "resume", "remove"],
    back: Text = "",
) -> Response:
    getattr(app_state.owner(agent), verb)(entry)
    return redirect(request, back or url(request, "entries"))


@router.post("/inbox/read")
def mark_all_read(
    request: Request, app_state: AppStateDependency, newest: Annotated[float, Form()], agent: Text = "", back: Text = ""
) -> Response:
    """`newest` is the time of the newest item that was shown. What came later stays unread."""
    for reader in app_state.queries.readers(agent):
        app_state.owner(reader.name).mark_read(
            [item.id for item in reader.inbox(unread=True) if item.at.timestamp() <= newest]
        )
    return redirect(request, back)


@router.post("/inbox/{agent}/{item}/read")
def mark_read(request: Request, app_state: AppStateDependency, agent: str, item: ItemId, back: Text = "") -> Response:
    app_state.owner(agent).mark_read([item])
    return redirect(request, back)


@router.post("/inbox/{agent}/{item}/done")
def done(request: Request, app_state: AppStateDependency, agent: str, item: ItemId, back: Text = "") -> Response:
    app_state.owner(agent).done(item)
    return redirect(request, back)


@router.post("/inbox/{agent}/{item}/snooze")
def snooze(
    request: Request,
    app_state: AppStateDependency,
    agent: str,
    item: ItemId,
    span: Annotated[str, Form()],
    back: Text = "",
) -> Response:
    app_state.owner(agent).snooze(item, span)
    return redirect(request, back)


@router.post("/outbox/{agent}/resend")
def resend(
    request: Request, app_state: AppStateDependency, agent: str, channel: Annotated[str, Form()], back: Text = ""
) -> Response:
    outbox.resend(app_state.queries.home, channel, agent)
    return redirect(request, back)
