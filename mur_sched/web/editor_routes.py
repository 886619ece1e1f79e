"""What the editor sends: a preview while typing, and the three ways of saving."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from mur_sched.actions.clashes import ClashFinder
from mur_sched.actions.drafts import Draft
from mur_sched.errors import SchedError
from mur_sched.web.editor import read_editor
from mur_sched.web.forms import Fields
from mur_sched.web.rendering import redirect, render, url
from mur_sched.web.state import AppState, AppStateDependency

router = APIRouter(include_in_schema=False)


@router.post("/preview")
def show_preview(request: Request, app_state: AppStateDependency, form: Fields) -> Response:
    """This writes nothing. It is a POST because a message can be too long for an address."""
    queries = app_state.queries
    finder = ClashFinder(queries.readers(), queries.home.now())
    with queries.reader(form.get("agent", "")).snapshot() as snapshot:
        submitted = read_editor(form, snapshot, finder)
    return render(request, "preview", preview=submitted.preview, missing=submitted.missing, agent=snapshot.agent)


@router.post("/entries/new")
def add(request: Request, app_state: AppStateDependency, form: Fields) -> Response:
    agent = form.get("agent", "")
    view = app_state.owner(agent).add(_valid_draft(app_state, agent, form).given)
    return redirect(request, url(request, "entries", agent, view.id))


@router.post("/entries/{agent}/{entry}/edit")
def edit(request: Request, app_state: AppStateDependency, agent: str, entry: str, form: Fields) -> Response:
    draft = _valid_draft(app_state, agent, form | {"entry": entry})
    if not (draft.given or draft.unset):
        raise SchedError("Nothing was changed.")
    view = app_state.owner(agent).update(entry, draft.given, unset=draft.unset)
    return redirect(request, url(request, "entries", agent, view.id))


@router.post("/proposals/{agent}/{proposal_id}/correct")
def correct(request: Request, app_state: AppStateDependency, agent: str, proposal_id: str, form: Fields) -> Response:
    draft = _valid_draft(app_state, agent, form | {"proposal": proposal_id})
    receipt = app_state.owner(agent).supersede(proposal_id, draft.given, unset=draft.unset)
    return redirect(request, url(request, "proposals", agent, receipt.id))


def _valid_draft(app_state: AppState, agent: str, form: Mapping[str, str]) -> Draft:
    with app_state.queries.reader(agent).snapshot() as snapshot:
        return read_editor(form, snapshot).require_valid()
