"""An agent's tools for one conversation. The MCP server and the Python API both hand calls to this."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from mur_sched.actions.agent import Agent, tool_results
from mur_sched.actions.agent.chat_scope import ChatScope
from mur_sched.actions.agent.tool_results import Data
from mur_sched.actions.agent.tools import DEFAULT_ROWS, INSTRUCTIONS, MOST_ROWS, Tool, tools_for
from mur_sched.actions.agent.wait import ResultWaiter
from mur_sched.actions.firings import DEFAULT_COUNT, forecast_window, list_firings, scheduled
from mur_sched.actions.proposal_views import proposal_view
from mur_sched.actions.reader import entry_detail
from mur_sched.commands import Command
from mur_sched.errors import FieldsError, NotFoundError, SchedError, choices
from mur_sched.model.field_types import Raw, Values, mapping, read_request, read_typed_keys, to_raw
from mur_sched.model.fields import FIELDS, POWERS, ROUTES
from mur_sched.model.settings import Powers
from mur_sched.model.text import MAX_MESSAGE, encodable, quoted, truncate
from mur_sched.model.time_text import format_with_zone
from mur_sched.store.home import UnreadableFileError

_MOST_LISTED = 100
_USUAL_FORECAST = 20  # firings, shared among the entries
_CLIENTS_OWN_KEYS = ("wait_for_previous",)  # Gemini CLI adds this to every tool, to order its calls
_FILLERS = ("null", "none", "nil", "undefined", "n/a")
_DEFAULTS = {"once": "false", "max_runs": "0", "dedup": "0", "for": "0"}


class Answer(Struct, frozen=True):
    data: Data
    is_error: bool = False

    @property
    def text(self) -> str:
        """What the model is given."""
        return encodable(json.dumps(self.data, ensure_ascii=False, separators=(",", ":")))


class Toolbox:
    """With `reply_to`, it shows and touches only that chat's things. In a `scheduled` turn, a call is no activity."""

    instructions = INSTRUCTIONS

    def __init__(
        self, agent: Agent, *, reply_to: str | None = None, scheduled: bool = False, folder: str | None = None
    ) -> None:
        """`folder` is where the chat is open, and where the results of what it asks for may be brought."""
        self._agent = agent
        self._scheduled = scheduled
        self._folder = folder
        self._chat = ChatScope(agent, read_request({"reply_to": reply_to}, FIELDS).get("reply_to"))
        self._waiter = ResultWaiter(agent, self._chat)

    def tools(self) -> dict[str, Tool]:
        """By name, with the powers that the profile allows at this moment."""
        powers: Powers = {}
        with suppress(SchedError):  # calls then say that the profile is broken
            powers = self._agent.profile().settings.may_propose
        return tools_for(powers, one_chat=self._chat.reply_to is not None)

    def schemas(self) -> list[Data]:
        """For function calling: each tool's `name`, `description` and `parameters`, a JSON Schema."""
        tools = self.tools().values()
        return [{"name": tool.name, "description": tool.description, "parameters": tool.schema} for tool in tools]

    async def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> Answer:
        """Do what a model asked, given as a mapping or as JSON. A refusal is an answer too, with a valid call."""
        tools = await asyncio.to_thread(self._begin)
        try:
            if name not in tools:
                raise NotFoundError(f"There is no tool {quoted(name)}.", f"Choose: {choices(tools)}.")
            values = _read(tools[name], arguments)
            handler = getattr(self, f"_{name}")
            data = await (handler(**values) if name == "wait" else asyncio.to_thread(handler, **values))
        except SchedError as error:
            example = tools.get(name, tools["remind"])
            valid = {"tool": example.name, "arguments": example.example}
            return Answer({"error": _said(error), "now": await self._now(), "valid_example": valid}, is_error=True)
        return Answer({"now": await self._now()} | data)

    def _begin(self) -> dict[str, Tool]:
        if not self._scheduled and self._agent.home.has(self._agent.name):
            with suppress(SchedError):  # reading goes on where nothing can be written
                self._agent.note_activity()
        return self.tools()

    async def _now(self) -> str:
        try:
            zone = (await asyncio.to_thread(self._agent.profile)).settings.zone
        except SchedError:
            zone = "UTC"
        return format_with_zone(self._agent.home.now(), zone)

    def _remind(self, **request: Any) -> Data:
        with self._agent.snapshot() as snapshot:
            for name in request.keys() & {"replaces", "clone_from"}:
                request[name] = self._chat.written(snapshot, request[name]).id
        pinned = {"reply_to": self._chat.reply_to} if self._chat.reply_to else {}
        return tool_results.receipt(self._agent.propose(request | pinned, asked_in=self._folder))

    def _list_entries(self) -> Data:
        requests = self._agent.requests()
        with self._agent.snapshot() as snapshot:
            rows = sorted(self._chat.entries(snapshot), key=lambda written: not snapshot.state(written).is_live)
            listed = [tool_results.entry(snapshot.entry_view(written), requests) for written in rows[:_MOST_LISTED]]
        return {"entries": listed, **_left_off(len(rows)), "runtime_alive": self._agent.folder.runtime_is_alive()}

    def _show_entry(self, entry: str) -> Data:
        requests = self._agent.requests()
        with self._agent.snapshot() as snapshot:
            return tool_results.entry(entry_detail(snapshot, self._chat.written(snapshot, entry)), requests)

    def _list_proposals(self) -> Data:
        requests = self._agent.requests()
        with self._agent.snapshot() as snapshot:
            proposals = self._chat.proposals(snapshot)
            listed = [
                tool_results.proposal(proposal_view(snapshot, each), requests) for each in proposals[:_MOST_LISTED]
            ]
        return {"proposals": listed, **_left_off(len(proposals))}

    def _decisions(self, limit: int = MOST_ROWS) -> Data:
        with self._agent.snapshot() as snapshot:
            newest = self._chat.decisions(snapshot)[::-1][: min(limit, MOST_ROWS)]
        return {
            "decisions": [tool_results.decision(snapshot.mask.fields(each), snapshot.settings.zone) for each in newest]
        }

    def _forecast(self, count: int | None = None, until: str | None = None) -> Data:
        requests = self._agent.requests()
        with self._agent.snapshot() as snapshot:
            first, last = forecast_window(None, until, snapshot.settings.zone, snapshot.now)
            stopping = {subject for subject, request in requests if request != "withdraw"}
            own = {
                written.id
                for written in self._chat.entries(snapshot)
                if not (written.id in stopping and snapshot.is_agents_own(written))
            }
            timelines = [each for each in scheduled(snapshot, first) if each.entry.id in own]
        one_too_many = _MOST_LISTED + 1  # to learn whether any are left out
        share = min(max(_USUAL_FORECAST // max(len(timelines), 1), 1), DEFAULT_COUNT)
        most = min(count or (one_too_many if until else share), one_too_many)
        firings = list_firings([(snapshot.agent, each) for each in timelines], first, last, most)
        more = {"note": f"Only the first {_MOST_LISTED} are shown."} if len(firings) > _MOST_LISTED else {}
        return {"firings": [tool_results.firing(each) for each in firings[:_MOST_LISTED]], **more}

    def _runs(self, entry: str | None = None, limit: int = DEFAULT_ROWS, run: str | None = None, **times: str) -> Data:
        if run:
            return {"runs": [tool_results.run(self._chat.run(run), MAX_MESSAGE)]}
        return {"runs": [tool_results.run(each) for each in self._chat.runs(entry, min(limit, MOST_ROWS), **times)]}

    def _withdraw(self, proposal: str) -> Data:
        with self._agent.snapshot() as snapshot:
            proposal_id = self._chat.proposal(snapshot, proposal).id
        return self._requested("withdraw", self._agent.withdraw(proposal_id))

    def _skip(self, entry: str, **request: Any) -> Data:
        return tool_results.receipt(self._agent.propose_skip(self._entry_id(entry), **request))

    def _move(self, entry: str, **request: Any) -> Data:
        source = request.pop("from", None)
        return tool_results.receipt(self._agent.propose_move(self._entry_id(entry), source=source, **request))

    def _pause(self, entry: str, until: str | None = None, **about: Any) -> Data:
        if until is None:
            return self._requested("pause", self._agent.pause(self._entry_id(entry)))
        return tool_results.receipt(self._agent.propose_pause(self._entry_id(entry), until, **about))

    def _cancel(self, entry: str) -> Data:
        return self._requested("cancel", self._agent.cancel(self._entry_id(entry)))

    def _done(self, entry: str | None = None) -> Data:
        if self._scheduled:
            raise SchedError("Only the owner's word marks a reminder done, and this is a scheduled turn.")
        if entry:
            with suppress(NotFoundError):  # it may have fired and been cleared away, and then its id still counts
                entry = self._entry_id(entry)
        item = self._agent.done(entry, reply_to=self._chat.reply_to)
        reminder = {"text": truncate(item.text, tool_results.EXCERPT), "sent": item.at.isoformat(timespec="minutes")}
        return self._requested("done", item.entry or "") | {"reminder": reminder}

    def _entry_id(self, reference: str) -> str:
        with self._agent.snapshot() as snapshot:
            return self._chat.written(snapshot, reference).id

    async def _wait(self, **arguments: Any) -> Data:
        return await self._waiter.wait(**arguments)

    def _requested(self, request: str, subject: str) -> Data:
        """All that the agent's side can do is leave a signal, so that is all that is claimed."""
        if self._agent.folder.runtime_is_alive():
            when = "The runtime applies it within a second"
        else:
            when = "No runtime is alive, and one applies it before it fires anything"
        note = f"The request is saved, not applied yet. {when}; `decisions` then shows it."
        return {"id": subject, "requested": request, "note": note}


def _read(tool: Tool, arguments: Mapping[str, Any] | str | None) -> Values:
    """Models quote numbers and booleans, and fill in arguments that they do not mean."""
    try:
        raw = mapping(to_raw(json.loads(arguments) if isinstance(arguments, str) else arguments) if arguments else {})
    except (ValueError, RecursionError):
        raise SchedError("The arguments are not a flat JSON object.") from None
    given = {name: value for name, value in raw.items() if not _means_absent(name, value, tool, raw)}
    # A power that is not offered is judged by the rules of consent, which know the agent's own channels.
    powers = {name: given.pop(name) for name in POWERS if name in given and tool.name == "remind"}
    values, problems = read_typed_keys(given, tool.keys)
    required = () if given.keys() & {"replaces", "clone_from"} else tool.required  # what is left out stays as it is
    problems |= {name: "This is required." for name in required if name not in given}
    if problems:
        raise FieldsError(problems)
    return values | powers


def _means_absent(name: str, value: object, tool: Tool, arguments: Raw) -> bool:
    """A null, a filler, a default, or a key that the client adds for itself."""
    if value is None or value == "" or name in _CLIENTS_OWN_KEYS or (value == [] and name not in ROUTES):
        return True
    if not isinstance(value, str) or name in ("message", "asked_for", "entry"):
        return False
    word = value.strip().lower()
    is_default = word == _DEFAULTS.get(name) and "replaces" not in arguments and "clone_from" not in arguments
    is_unused = (
        name == "conversation" and word == "fresh" and (arguments.get("kind") != "turn" or name not in tool.keys)
    )
    return not word or word in _FILLERS or is_default or is_unused


def _said(error: SchedError) -> str:
    if isinstance(error, UnreadableFileError):  # its cause quotes the file, which may hold addresses
        return f"A file of the owner's cannot be read. Ask the owner to run `{Command.STATUS.step()}`."
    return truncate(str(error), tool_results.EXCERPT)


def _left_off(total: int) -> Data:
    return {"left_off": total - _MOST_LISTED} if total > _MOST_LISTED else {}
