"""The JSON API. Its objects are those that the command line prints with `--json`."""

import asyncio
import json
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Path, Query, Response
from msgspec import Struct
from pydantic import BaseModel, Field

from mur_sched.actions.listing import ListPage, Paging
from mur_sched.actions.owner import outbox
from mur_sched.actions.owner.agents import describe_all
from mur_sched.actions.owner.health import health_of
from mur_sched.actions.views import plain
from mur_sched.model.progress import State
from mur_sched.model.questions import DEFAULT_SNOOZE
from mur_sched.model.records import Outcome
from mur_sched.web.state import AppStateDependency

router = APIRouter(prefix="/api")


class Refusal(Struct):
    error: str
    remedy: str
    problems: dict[str, str]  # by field


class Acceptance(BaseModel, extra="forbid"):
    digest: str | None = None
    now: bool = False


class Declining(BaseModel, extra="forbid"):
    reason: str | None = None


class Skipping(BaseModel, extra="forbid"):
    when: str | None = None
    undo: bool = False


class Moving(BaseModel, extra="forbid"):
    to: str
    source: Annotated[str | None, Field(alias="from")] = None


class Pausing(BaseModel, extra="forbid"):
    until: str | None = None


class Importing(BaseModel, extra="forbid"):
    content: str
    accept: bool = False
    tz: str | None = None
    again: bool = False


class Allowing(BaseModel, extra="forbid"):
    always: bool = False


class Answering(BaseModel, extra="forbid"):
    choice: str


class Replying(BaseModel, extra="forbid"):
    text: str


async def _paging(
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0, limit: Annotated[int, Query(ge=1, le=10_000)] = 1000
) -> Paging:
    return Paging(offset, limit)


Paged = Annotated[Paging, Depends(_paging)]
ItemId = Annotated[int, Path(ge=1, lt=1 << 53)]
Fields = Annotated[dict[str, Any], Body()]
Unset = Annotated[list[str], Query(default_factory=list, description="A field to remove. Can be repeated.")]


def _route(method: str, path: str, view: str, takes: str = "", status: int = 200) -> Callable[[Any], Any]:
    """`view` names the schema of the answer, with `[]` for a list, and `takes` that of the body."""

    def content(name: str) -> dict[str, Any]:
        one = {"$ref": f"#/components/schemas/{name.removesuffix('[]')}"}
        schema = {"type": "array", "items": one} if name.endswith("[]") else one
        return {"content": {"application/json": {"schema": schema}}}

    refusal = {"description": "Refused"} | content("Refusal")
    return router.api_route(
        path,
        methods=[method],
        status_code=status,
        responses={status: content(view) if view else {}, "4XX": refusal, 503: refusal},
        openapi_extra={"requestBody": content(takes)} if takes else None,
        generate_unique_id_function=lambda route: route.name,
    )


def answer(value: object, status: int = 200) -> Response:
    return Response(json.dumps(plain(value)), status, media_type="application/json")


def _list_response(page: ListPage[Any]) -> Response:
    response = answer(page.items)
    response.headers["X-Total-Count"] = str(page.total)
    if page.problems:
        response.headers["X-Unreadable-Agents"] = ", ".join(page.problems)
    return response


@_route("GET", "/agents", "AgentView[]")
def list_agents(app_state: AppStateDependency) -> Response:
    return answer(describe_all(app_state.queries.home))


@_route("GET", "/health", "Health[]")
def check_health(app_state: AppStateDependency, agent: str | None = None) -> Response:
    return answer([health_of(reader) for reader in app_state.queries.readers(agent)])


@_route("GET", "/proposals", "ProposalView[]")
def list_proposals(app_state: AppStateDependency, paging: Paged, agent: str | None = None) -> Response:
    """Oldest first."""
    return _list_response(app_state.queries.proposals(agent, paging))


@_route("GET", "/proposals/{agent}/{proposal}", "ProposalView")
def show_proposal(app_state: AppStateDependency, agent: str, proposal: str) -> Response:
    return answer(app_state.queries.proposal(agent, proposal))


@_route("POST", "/proposals/{agent}/{proposal}/accept", "EntryView")
def accept(app_state: AppStateDependency, agent: str, proposal: str, body: Acceptance | None = None) -> Response:
    """Give the `digest` of what you showed, and nothing else can be granted. `now` fires a lapsed proposal at once."""
    body = body or Acceptance()
    return answer(app_state.owner(agent).accept(proposal, now=body.now, digest=body.digest)[0])


@_route("POST", "/proposals/{agent}/{proposal}/decline", "ProposalView")
def decline(app_state: AppStateDependency, agent: str, proposal: str, body: Declining | None = None) -> Response:
    """The agent can read the reason."""
    reason = body.reason if body else None
    return answer(app_state.owner(agent).decline(proposal, reason=reason)[0])


@_route("POST", "/proposals/{agent}/{proposal}/supersede", "Receipt", takes="Fields")
def supersede(
    app_state: AppStateDependency, agent: str, proposal: str, fields: Fields, unset: Unset, accept: bool = False
) -> Response:
    """Replace a proposal with one that has these fields corrected."""
    return answer(app_state.owner(agent).supersede(proposal, fields, unset=unset, accept=accept))


@_route("POST", "/proposals/{agent}/{proposal}/use-suggestion", "Receipt")
def use_suggestion(app_state: AppStateDependency, agent: str, proposal: str) -> Response:
    """Replace a proposal with the schedule that the owner's words give. That is not granted yet."""
    return answer(app_state.owner(agent).use_suggestion(proposal))


@_route("GET", "/entries", "EntryView[]")
def list_entries(
    app_state: AppStateDependency, paging: Paged, agent: str | None = None, state: State | None = None, search: str = ""
) -> Response:
    """Idle triggers are included."""
    return _list_response(app_state.queries.entries(agent, paging, state, search))


@_route("POST", "/entries/{agent}", "EntryDetail", takes="Fields", status=201)
def add(app_state: AppStateDependency, agent: str, fields: Fields) -> Response:
    return answer(app_state.owner(agent).add(fields), 201)


@_route("GET", "/entries/{agent}/{entry}", "EntryDetail")
def show_entry(app_state: AppStateDependency, agent: str, entry: str) -> Response:
    """`entry` is an id, an index or a name."""
    return answer(app_state.queries.reader(agent).entry(entry))


@_route("PATCH", "/entries/{agent}/{entry}", "EntryDetail", takes="Fields")
def update(
    app_state: AppStateDependency, agent: str, entry: str, fields: Fields, unset: Unset, reset: bool = False
) -> Response:
    """Change only the fields that are given."""
    return answer(app_state.owner(agent).update(entry, fields, unset=unset, reset=reset))


@_route("DELETE", "/entries/{agent}/{entry}", "EntryView")
def remove(app_state: AppStateDependency, agent: str, entry: str) -> Response:
    return answer(app_state.owner(agent).remove(entry))


@_route("POST", "/entries/{agent}/{entry}/restore", "EntryDetail")
def restore(app_state: AppStateDependency, agent: str, entry: str) -> Response:
    """Bring back an entry that was removed in the last 90 days, by its id or name."""
    return answer(app_state.owner(agent).restore(entry))


@_route("POST", "/entries/{agent}/{entry}/skip", "AdjustedEntry")
def skip(app_state: AppStateDependency, agent: str, entry: str, body: Skipping | None = None) -> Response:
    """Skip the next occurrence, or those of a time, a date or a range. `undo` takes a skip back."""
    body = body or Skipping()
    return answer(app_state.owner(agent).skip(entry, body.when, undo=body.undo))


@_route("POST", "/entries/{agent}/{entry}/move", "AdjustedEntry")
def move(app_state: AppStateDependency, agent: str, entry: str, body: Moving) -> Response:
    """Move one occurrence, by default the next. The series stays."""
    return answer(app_state.owner(agent).move(entry, body.to, source=body.source))


@_route("POST", "/entries/{agent}/{entry}/pause", "EntryView")
def pause(app_state: AppStateDependency, agent: str, entry: str, body: Pausing | None = None) -> Response:
    """With `until`, it resumes by itself. A bare date means after that whole day."""
    return answer(app_state.owner(agent).pause(entry, until=body.until if body else None)[0])


@_route("POST", "/entries/{agent}/{entry}/resume", "EntryView")
def resume(app_state: AppStateDependency, agent: str, entry: str) -> Response:
    return answer(app_state.owner(agent).resume(entry)[0])


@_route("POST", "/entries/{agent}/{entry}/fire", "RunView")
async def fire(app_state: AppStateDependency, agent: str, entry: str, test: bool = False) -> Response:
    """Run an entry now, and answer when it has finished. This uses up no slot."""
    run_id = await asyncio.to_thread(lambda: app_state.owner(agent).request_firing(entry, test=test))
    return answer(await app_state.finished(agent, run_id))


@_route("POST", "/entries/{agent}/{entry}/stop", "RunView")
async def stop(app_state: AppStateDependency, agent: str, entry: str) -> Response:
    """End an entry's run in flight, with all of its processes."""
    run_id = await asyncio.to_thread(lambda: app_state.owner(agent).request_stop(entry))
    return answer(await app_state.finished(agent, run_id))


@_route("GET", "/next/{agent}", "Firing[]")
def forecast(
    app_state: AppStateDependency,
    agent: str,
    count: int | None = None,
    start: Annotated[str | None, Query(alias="from")] = None,
    until: str | None = None,
) -> Response:
    """`count` firings of each entry (5 by default), or all of them up to `until`, in time order."""
    return answer(app_state.queries.reader(agent).forecast(count, start=start, until=until))


@_route("GET", "/runs", "RunView[]")
def list_runs(
    app_state: AppStateDependency,
    paging: Paged,
    agent: str | None = None,
    entry: str | None = None,
    outcome: Outcome | None = None,
) -> Response:
    """Newest first. `entry` is an id."""
    return _list_response(app_state.queries.runs(agent, paging, entry, outcome))


@_route("GET", "/runs/{agent}/{run}", "RunView")
def show_run(app_state: AppStateDependency, agent: str, run: str) -> Response:
    return answer(app_state.queries.reader(agent).run(run))


@_route("GET", "/inbox", "ItemView[]")
def list_inbox(
    app_state: AppStateDependency, paging: Paged, agent: str | None = None, unread: bool = False
) -> Response:
    """Newest first."""
    return _list_response(app_state.queries.inbox(agent, paging, unread))


@_route("POST", "/inbox/{agent}/{item}/read", "", status=204)
def mark_read(app_state: AppStateDependency, agent: str, item: ItemId) -> Response:
    app_state.owner(agent).mark_read([item])
    return Response(status_code=204)


@_route("POST", "/inbox/{agent}/{item}/answer", "ItemView")
def answer_question(app_state: AppStateDependency, agent: str, item: ItemId, body: Answering) -> Response:
    """With one of the item's `choices`. The first answer wins, and a later one is refused."""
    return answer(app_state.owner(agent).answer(item, body.choice))


@_route("POST", "/imports/{agent}", "ImportReport")
def import_jobs(app_state: AppStateDependency, agent: str, body: Importing) -> Response:
    """Propose the jobs of a crontab, a calendar or another scheduler's file, given as text."""
    return answer(app_state.owner(agent).import_content(body.content, accept=body.accept, tz=body.tz, again=body.again))


@_route("GET", "/permissions", "PermissionView[]")
def list_permissions(app_state: AppStateDependency, agent: str | None = None) -> Response:
    """The requests of turns that wait for permission to use a tool."""
    return answer([view for reader in app_state.queries.readers(agent) for view in reader.permissions()])


@_route("POST", "/permissions/{agent}/{item}/allow", "ItemView")
def allow(app_state: AppStateDependency, agent: str, item: ItemId, body: Allowing | None = None) -> Response:
    return answer(app_state.owner(agent).allow(item, always=bool(body and body.always)))


@_route("POST", "/permissions/{agent}/{item}/deny", "ItemView")
def deny(app_state: AppStateDependency, agent: str, item: ItemId, body: Declining | None = None) -> Response:
    return answer(app_state.owner(agent).deny(item, reason=body.reason if body else None))


@_route("GET", "/usage", "UsageView[]")
def usage(app_state: AppStateDependency, agent: str | None = None, since: str | None = None) -> Response:
    return answer([reader.usage(since) for reader in app_state.queries.readers(agent)])


@_route("POST", "/inbox/{agent}/{item}/done", "ItemView")
def done(app_state: AppStateDependency, agent: str, item: ItemId) -> Response:
    """Mark a reminder done. Doing so again changes nothing."""
    return answer(app_state.owner(agent).done(item))


@_route("POST", "/inbox/{agent}/{item}/snooze", "EntryDetail")
def snooze(app_state: AppStateDependency, agent: str, item: ItemId, span: str = DEFAULT_SNOOZE) -> Response:
    """Hear the item again this long from now, or `tomorrow`. The answer is the one-off that brings it back."""
    return answer(app_state.owner(agent).snooze(item, span))


@_route("POST", "/inbox/{agent}/{item}/reply", "RunView")
async def reply(app_state: AppStateDependency, agent: str, item: ItemId, body: Replying) -> Response:
    """Give the agent a turn that goes on from this result, and answer when that has finished."""
    run_id = await asyncio.to_thread(lambda: app_state.owner(agent).request_reply(item, body.text))
    return answer(await app_state.finished(agent, run_id))


@_route("POST", "/outbox/{agent}/resend", "Backlog[]")
def resend(app_state: AppStateDependency, agent: str, channel: str | None = None) -> Response:
    """Send failed deliveries again, and try waiting ones now. No run is repeated."""
    return answer(outbox.resend(app_state.queries.home, channel, agent))
