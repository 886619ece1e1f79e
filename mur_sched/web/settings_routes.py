"""An agent's settings, and the reader's time zone."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from msgspec.structs import asdict

from mur_sched.actions.owner import agents
from mur_sched.actions.owner.limits import set_limits
from mur_sched.errors import FieldsError, SchedError, reading_field
from mur_sched.model.field_types import Field, one_of, read_typed_keys
from mur_sched.model.runners import PRESETS
from mur_sched.model.settings import BUDGET_FIELDS, LIMIT_FIELDS, SCHEDULER, Settings
from mur_sched.model.times import DAY, parse_zone
from mur_sched.web import forms
from mur_sched.web.forms import Fields
from mur_sched.web.rendering import redirect, render, url
from mur_sched.web.state import AppStateDependency
from mur_sched.web.zones import CHOSEN_COOKIE

router = APIRouter(include_in_schema=False)

_PLACE_AND_RUNNER = ("runner", "tz", "holidays")
_MAY_BE_EMPTY: tuple[Literal["runner", "holidays"], ...] = ("runner", "holidays")
_LIMITS = ("max_entries", "max_pending", "usd_per_day", "turns_per_day")


@router.get("/zone")
def zone_form(request: Request) -> Response:
    return render(request, "zone", chosen=request.cookies.get(CHOSEN_COOKIE, ""))


@router.post("/zone")
def choose_zone(request: Request, form: Fields) -> Response:
    response = redirect(request, form.get("back", ""))
    if form.get("tz", "").strip():
        with reading_field("tz"):
            response.set_cookie(CHOSEN_COOKIE, parse_zone(form["tz"]), 365 * DAY)
    else:
        response.delete_cookie(CHOSEN_COOKIE)
    return response


@router.get("/agents/{agent}")
def settings_form(request: Request, app_state: AppStateDependency, agent: str) -> Response:
    profile = app_state.queries.reader(agent).profile()
    settings = profile.settings
    view = agents.describe(app_state.queries.home, agent, profile)
    values = {"runner": view.runner, "tz": view.timezone, "holidays": view.holidays}
    values |= asdict(settings.limits) | (asdict(settings.budget) if settings.budget else {})
    texts = {name: str(value) for name, value in values.items() if value is not None}
    return render(request, "agent", agent=agent, values=texts, presets=PRESETS)


@router.post("/agents/{agent}/settings")
def save_settings(request: Request, app_state: AppStateDependency, agent: str, form: Fields) -> Response:
    owner = app_state.owner(agent)
    before = forms.baseline_in(form)
    changed = {name: form[name].strip() for name in (*_PLACE_AND_RUNNER, *_LIMITS) if forms.differs(form, before, name)}
    if not changed:
        raise SchedError("Nothing was changed.")
    if problems := _problems(changed, owner.profile().settings):
        raise FieldsError(problems)
    if not changed.keys().isdisjoint(_PLACE_AND_RUNNER):
        runner, tz, holidays = (changed.get(name) or None for name in _PLACE_AND_RUNNER)
        emptied = [name for name in _MAY_BE_EMPTY if changed.get(name) == ""]
        agents.update(owner.home, agent, runner=runner, tz=tz, holidays=holidays, unset=emptied)
    if not changed.keys().isdisjoint(_LIMITS):
        limits = {name: changed[name] for name in _LIMITS if changed.get(name)}
        set_limits(owner, limits, unset=[name for name in _LIMITS if changed.get(name) == ""])
    return redirect(request, url(request, "agents", agent))


def _problems(changed: dict[str, str], settings: Settings) -> dict[str, str]:
    """All of them, before anything is written: saving takes two steps, and must not stop between them."""
    runner = Field(one_of(*PRESETS, *settings.runners), "")
    keys = {"runner": runner, "tz": SCHEDULER["timezone"], "holidays": SCHEDULER["holidays"]}
    given = {name: value for name, value in changed.items() if value}
    _, problems = read_typed_keys(given, keys | LIMIT_FIELDS | BUDGET_FIELDS)
    return problems | ({"tz": "Choose a time zone."} if changed.get("tz") == "" else {})


@router.post("/agents/{agent}/{verb}")
def pause_or_resume(
    request: Request, app_state: AppStateDependency, agent: str, verb: Literal["pause", "resume"], form: Fields
) -> Response:
    if verb == "pause":
        app_state.owner(agent).pause(until=form.get("until") or None)
    else:
        app_state.owner(agent).resume()
    return redirect(request, form.get("back", ""))
