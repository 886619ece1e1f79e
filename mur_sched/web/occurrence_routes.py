"""One coming occurrence: what has become of it, and skipping, moving or removing it."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from mur_sched.actions.agenda import occurrence_status
from mur_sched.model.times import END_OF_TIME, iso
from mur_sched.web.forms import Fields, picked_time
from mur_sched.web.rendering import redirect, render, url
from mur_sched.web.state import AppStateDependency

router = APIRouter(include_in_schema=False, prefix="/occurrences/{agent}/{entry}/{at}")

Instant = Annotated[int, Path(gt=0, lt=END_OF_TIME)]


@router.get("")
@router.get("/outcome")
def outcome(request: Request, app_state: AppStateDependency, agent: str, entry: str, at: Instant) -> Response:
    with app_state.queries.reader(agent).snapshot() as snapshot:
        status = occurrence_status(snapshot, entry, at)
    return render(request, "occurrence", occurrence=status)


@router.post("/skip")
def skip(request: Request, app_state: AppStateDependency, agent: str, entry: str, at: Instant) -> Response:
    app_state.owner(agent).skip(entry, iso(at, "UTC"))
    return redirect(request, url(request, "occurrences", agent, entry, at))


@router.post("/move")
def move(
    request: Request, app_state: AppStateDependency, agent: str, entry: str, at: Instant, form: Fields
) -> Response:
    app_state.owner(agent).move(entry, picked_time(form), source=iso(at, "UTC"))
    return redirect(request, url(request, "occurrences", agent, entry, at))


@router.post("/remove")
def remove(request: Request, app_state: AppStateDependency, agent: str, entry: str, at: Instant) -> Response:
    app_state.owner(agent).remove(entry)
    return redirect(request, url(request, "occurrences", agent, entry, at))


@router.post("/undo")
def undo(request: Request, app_state: AppStateDependency, agent: str, entry: str, at: Instant) -> Response:
    owner = app_state.owner(agent)
    with owner.snapshot() as snapshot:
        status = occurrence_status(snapshot, entry, at)
    if status.state == "removed":
        owner.restore(entry)
    elif status.skipped_slot:
        owner.skip(entry, status.skipped_slot.isoformat(), undo=True)
    elif status.state == "moved":
        owner.move(entry, iso(at, "UTC"))
    return redirect(request, url(request, "occurrences", agent, entry, at))
