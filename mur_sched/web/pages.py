"""The pages. Each only reads."""

from datetime import date, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from mur_sched.actions.listing import Paging
from mur_sched.actions.owner.health import health_of
from mur_sched.actions.week import week
from mur_sched.errors import NotFoundError
from mur_sched.model.progress import State
from mur_sched.model.records import Outcome
from mur_sched.web.rendering import render
from mur_sched.web.state import AppStateDependency

router = APIRouter(include_in_schema=False)

Offset = Annotated[int, Query(ge=0, le=10**9)]


@router.get("/pulse")
def pulse(app_state: AppStateDependency) -> Response:
    return Response(app_state.queries.etag(), media_type="text/plain")


@router.get("/")
@router.get("/proposals")
def proposals(request: Request, app_state: AppStateDependency, agent: str = "", offset: Offset = 0) -> Response:
    return render(request, "proposals", page=app_state.queries.proposals(agent, Paging(offset, 20)))


@router.get("/proposals/{agent}/{proposal_id}")
def proposal(
    request: Request, app_state: AppStateDependency, agent: str, proposal_id: str, offset: Offset = 0
) -> Response:
    try:
        view = app_state.queries.proposal(agent, proposal_id)
        week_with_proposal = week(app_state.queries, agent, Paging(offset, 12), proposal=view.id)
    except NotFoundError:
        status = app_state.queries.proposal_status(agent, proposal_id)
        if status.state == "gone":
            raise
        return render(request, "answered", answer=status)
    return render(request, "proposal", view=view, week=week_with_proposal)


@router.get("/proposals/{agent}/{proposal_id}/outcome")
def outcome(request: Request, app_state: AppStateDependency, agent: str, proposal_id: str) -> Response:
    """What became of it, for a card that stays on the screen."""
    return render(request, "answered", answer=app_state.queries.proposal_status(agent, proposal_id))


@router.get("/week")
def timeline(
    request: Request, app_state: AppStateDependency, agent: str = "", start: date | None = None, offset: Offset = 0
) -> Response:
    return render(request, "week", week=week(app_state.queries, agent, Paging(offset, 30), start), a_week=timedelta(7))


@router.get("/entries")
def entries(
    request: Request,
    app_state: AppStateDependency,
    agent: str = "",
    state: str = "",
    search: str = "",
    offset: Offset = 0,
) -> Response:
    page = app_state.queries.entries(agent, Paging(offset, 50), state or None, search)
    return render(request, "entries", page=page, states=list(State)[::-1])


@router.get("/entries/new")
def new_entry(request: Request) -> Response:
    return render(request, "new-entry")


@router.get("/entries/{agent}/{entry}")
def entry(request: Request, app_state: AppStateDependency, agent: str, entry: str) -> Response:
    view = app_state.queries.reader(agent).entry(entry)
    return render(request, "entry", view=view, runs=app_state.queries.runs(agent, Paging(0, 5), view.id))


@router.get("/runs")
def runs(
    request: Request,
    app_state: AppStateDependency,
    agent: str = "",
    entry: str = "",
    outcome: str = "",
    offset: Offset = 0,
) -> Response:
    page = app_state.queries.runs(agent, Paging(offset, 50), entry or None, outcome or None)
    return render(request, "runs", page=page, outcomes=list(Outcome), titles=app_state.queries.titles(page.items))


@router.get("/runs/{agent}/{run_id}")
def run(request: Request, app_state: AppStateDependency, agent: str, run_id: str) -> Response:
    view = app_state.queries.reader(agent).run(run_id)
    return render(request, "run", run=view, titles=app_state.queries.titles([view]))


@router.get("/inbox")
def inbox(
    request: Request, app_state: AppStateDependency, agent: str = "", unread: str = "", offset: Offset = 0
) -> Response:
    return render(request, "inbox", page=app_state.queries.inbox(agent, Paging(offset, 30), bool(unread)))


@router.get("/health")
def status(request: Request, app_state: AppStateDependency) -> Response:
    return render(request, "health", reports=[health_of(reader) for reader in app_state.queries.readers()])
