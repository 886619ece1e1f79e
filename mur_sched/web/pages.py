"""The pages. Each only reads."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from mur_sched.actions.agenda import agenda, occurrences_of
from mur_sched.actions.clashes import Clashes, ClashFinder
from mur_sched.actions.drafts import Draft, preview
from mur_sched.actions.entry_list import Shown, entry_list, removed_entries
from mur_sched.actions.listing import PagedQueries, Paging
from mur_sched.actions.owner.health import health_of
from mur_sched.actions.views import ProposalView
from mur_sched.actions.week import week
from mur_sched.errors import NotFoundError
from mur_sched.model.records import Outcome
from mur_sched.web import cost_chart
from mur_sched.web.api import ItemId
from mur_sched.web.editor import controls_of
from mur_sched.web.rendering import render
from mur_sched.web.state import AppStateDependency
from mur_sched.web.zones import reader_zone

router = APIRouter(include_in_schema=False)

Offset = Annotated[int, Query(ge=0, le=10**9)]


@router.get("/pulse")
def pulse(app_state: AppStateDependency) -> Response:
    return Response(app_state.queries.etag(), media_type="text/plain")


@router.get("/")
def today(
    request: Request, app_state: AppStateDependency, agent: str = "", day: date | None = None, offset: Offset = 0
) -> Response:
    """A chosen day, or a later page, shows only what is to come."""
    queries = app_state.queries
    is_front = day is None and not offset
    waiting = queries.proposals(agent, Paging(0, 3 if is_front else 0), by_urgency=True)
    coming = agenda(queries, agent, Paging(offset, 40), reader_zone(request), day)
    clashes = _clashes(queries, waiting.items)
    return render(request, "today", is_front=is_front, proposals=waiting, clashes=clashes, agenda=coming)


@router.get("/proposals")
def proposals(request: Request, app_state: AppStateDependency, agent: str = "", offset: Offset = 0) -> Response:
    page = app_state.queries.proposals(agent, Paging(offset, 20), by_urgency=True)
    return render(request, "proposals", page=page, clashes=_clashes(app_state.queries, page.items))


def _clashes(queries: PagedQueries, views: list[ProposalView]) -> dict[tuple[str, str], Clashes]:
    if not views:
        return {}
    finder = ClashFinder(queries.readers(), queries.home.now())
    return {(view.agent, view.id): finder.of_proposal(view.agent, view.id) for view in views}


@router.get("/proposals/{agent}/{proposal_id}")
def proposal(
    request: Request, app_state: AppStateDependency, agent: str, proposal_id: str, offset: Offset = 0
) -> Response:
    try:
        view = app_state.queries.proposal(agent, proposal_id)
        with app_state.queries.reader(agent).snapshot() as snapshot:
            controls = controls_of(view, snapshot)
        finder = ClashFinder(app_state.queries.readers(), app_state.queries.home.now())
        lanes = week(app_state.queries, agent, Paging(offset, 12), None, view.id, reader_zone(request), finder)
    except NotFoundError:
        status = app_state.queries.proposal_status(agent, proposal_id)
        if status.state == "gone":
            raise
        return render(request, "answered", answer=status)
    clashes = finder.of_proposal(agent, view.id)
    return render(request, "proposal", view=view, controls=controls, week=lanes, clashes=clashes)


@router.get("/proposals/{agent}/{proposal_id}/outcome")
def outcome(request: Request, app_state: AppStateDependency, agent: str, proposal_id: str) -> Response:
    """What became of it, for a card that stays on the screen."""
    return render(request, "answered", answer=app_state.queries.proposal_status(agent, proposal_id))


@router.get("/week")
def week_of_lanes(
    request: Request, app_state: AppStateDependency, agent: str = "", start: date | None = None, offset: Offset = 0
) -> Response:
    lanes = week(app_state.queries, agent, Paging(offset, 30), start, zone=reader_zone(request))
    return render(request, "week", week=lanes)


@router.get("/entries")
def entries(
    request: Request,
    app_state: AppStateDependency,
    agent: str = "",
    show: Shown = "current",
    search: str = "",
    offset: Offset = 0,
) -> Response:
    found = entry_list(app_state.queries, agent, Paging(offset, 50), show, search)
    return render(request, "entries", page=found.page, set_aside=found.set_aside)


@router.get("/entries/removed")
def removed(request: Request, app_state: AppStateDependency, agent: str = "", offset: Offset = 0) -> Response:
    return render(request, "removed", page=removed_entries(app_state.queries, agent, Paging(offset, 50)))


@router.get("/entries/new")
def new_entry(request: Request) -> Response:
    return render(request, "new-entry")


@router.get("/entries/{agent}/{entry}")
def entry(request: Request, app_state: AppStateDependency, agent: str, entry: str) -> Response:
    reader = app_state.queries.reader(agent)
    view = reader.entry(entry)
    with reader.snapshot() as snapshot:
        controls = controls_of(view, snapshot)
        coming = occurrences_of(snapshot, view.id, 5, reader_zone(request))
        if view.state.is_live:
            view.warnings = list(dict.fromkeys([*view.warnings, *preview(snapshot, Draft(entry=view.id)).warnings]))
    latest = app_state.queries.runs(agent, Paging(0, 5), view.id)
    return render(request, "entry", view=view, controls=controls, coming=coming, runs=latest)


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
    page = app_state.queries.inbox(agent, Paging(offset, 30), bool(unread))
    return render(request, "inbox", page=page, summaries=app_state.queries.proposal_summaries(page.items))


@router.get("/inbox/{agent}/{item}")
@router.get("/inbox/{agent}/{item}/outcome")
def inbox_item(request: Request, app_state: AppStateDependency, agent: str, item: ItemId) -> Response:
    view = app_state.queries.reader(agent).item(item)
    return render(request, "item", item=view, summaries=app_state.queries.proposal_summaries([view]))


@router.get("/cost")
def cost(
    request: Request, app_state: AppStateDependency, agent: str = "", days: Annotated[int, Query(ge=1, le=400)] = 30
) -> Response:
    readers = [reader for reader in app_state.queries.readers(agent) if reader.attention().is_readable]
    usages = [reader.usage(f"{days}d") for reader in readers]
    charts = [(usage, cost_chart.bars(usage)) for usage in usages if usage.turns]
    return render(request, "cost", charts=charts, span=days, colours=cost_chart.COLOURS)


@router.get("/health")
def health(request: Request, app_state: AppStateDependency) -> Response:
    return render(request, "health", reports=[health_of(reader) for reader in app_state.queries.readers()])
