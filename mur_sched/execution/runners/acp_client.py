"""The process that takes one turn with an ACP agent. It reads an `AcpTurn`, and prints an `AcpReport` and the reply.

It offers the agent no files and no terminal, since it is outside the sandbox. SIGTERM, or the end of the runtime, makes
it cancel the turn.
"""

import asyncio
import logging
import os
import re
import signal
import sys
import time
from contextlib import suppress
from importlib.metadata import version
from typing import Any, cast

import acp
import msgspec
from acp import schema
from acp.client.connection import ClientSideConnection
from msgspec.structs import replace

from mur_sched.execution.permissions import ask_through
from mur_sched.execution.processes import BoundedOutput
from mur_sched.execution.runners.acp import AcpReport, AcpTurn
from mur_sched.execution.runners.output import as_amount
from mur_sched.execution.runners.presets import NOT_LOADED, SERVER
from mur_sched.model.permissions import PermissionRequest, detail_of
from mur_sched.model.text import encodable, one_line
from mur_sched.model.usage import Usage

_PROTOCOL_VERSION = 1
_LONGEST_MESSAGE = 64 << 20
_TIME_TO_END = 1.0
_REPLAY_IS_OVER_AFTER = 0.2
_AUTH_REQUIRED = -32000
_FILE_KINDS = ("read", "edit", "delete")
# The tools of our own server, none of which can grant.
_OUR_TOOL = rf"mcp__{SERVER}__[a-z]+(_[a-z]+)?"
_ENDINGS = {
    "max_tokens": "ran out of tokens",
    "max_turn_requests": "reached its limit of requests for one turn",
    "refusal": "refused the task",
    "cancelled": "cancelled the turn",
}


class TurnError(Exception):
    """Its text says what the agent did, after the agent's name."""


class Client:
    """What the agent may call."""

    def __init__(self, turn: AcpTurn) -> None:
        self.report = AcpReport()
        self.reply = BoundedOutput()
        self.last_update_at = 0.0
        self.is_cancelled = asyncio.Event()
        self._turn = turn
        self._tool_calls: dict[str, dict[str, Any]] = {}
        self._has_used_a_tool = False

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        self.last_update_at = time.monotonic()
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                if self._has_used_a_tool and text.strip():  # what it said on the way is not its reply
                    self.reply, self._has_used_a_tool = BoundedOutput(), False
                self.reply.add(encodable(text).encode())
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._has_used_a_tool |= isinstance(update, schema.ToolCallStart)
                self._all_known_of(update)
            case schema.UsageUpdate(cost=cost, cumulative_usage=tokens):
                if cost and cost.currency.upper() == "USD":
                    self.report.usage = replace(self.report.usage, cost_usd=as_amount(cost.amount))
                if tokens:
                    self.report.usage = Usage(self.report.usage.cost_usd, tokens.input_tokens, tokens.output_tokens)

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        """Only ever for once. What is allowed for good is in the profile, where the owner can see it."""
        self._has_used_a_tool = True
        can_allow_once = any(option.kind == "allow_once" for option in options)
        deciding = asyncio.create_task(self._is_allowed(self._all_known_of(tool_call), can_allow_once))
        cancelling = asyncio.create_task(self.is_cancelled.wait())
        try:
            await asyncio.wait([deciding, cancelling], return_when=asyncio.FIRST_COMPLETED)
        finally:
            deciding.cancel()
            cancelling.cancel()
        wanted = None if self.is_cancelled.is_set() else "allow_once" if deciding.result() else "reject_once"
        chosen = next((option for option in options if option.kind == wanted), None)
        if chosen is None:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        )

    def _all_known_of(self, tool_call: Any) -> dict[str, Any]:
        """An update has only what has changed."""
        known = self._tool_calls.setdefault(tool_call.tool_call_id, {})
        known |= tool_call.model_dump(exclude_none=True, exclude={"raw_output"})
        match known.get("field_meta"):
            case {"gemini-cli": {"mcp": {"server_name": server, "tool_name": tool}}}:
                known["name"] = f"mcp__{server}__{tool}"
        if known.get("status") in ("completed", "failed"):
            del self._tool_calls[tool_call.tool_call_id]
        return known

    async def _is_allowed(self, tool_call: dict[str, Any], can_allow_once: bool) -> bool:
        request = request_for(tool_call, title_is_exact=self._turn.titles_are_exact)
        if not can_allow_once:
            self.report.warning = (
                f"`{one_line(request.rule, 300)}` was denied: the agent offers no way to allow it once."
            )
            return False
        if tool_call.get("kind", "other") == "other" and re.fullmatch(_OUR_TOOL, request.tool):
            return True
        return (await ask_through(self._turn.permissions, request)).is_allowed


def request_for(tool_call: dict[str, Any], *, title_is_exact: bool) -> PermissionRequest:
    """The title is the agent's own summary, and stands in only where it gives nothing more exact."""
    kind, title, arguments = tool_call.get("kind", "other"), tool_call.get("title", ""), tool_call.get("raw_input")
    tool = tool_call.get("name") or (title if kind == "other" else kind)
    content = tool_call.get("content", [])
    paths = dict.fromkeys(place["path"] for place in (*tool_call.get("locations", ()), *content) if "path" in place)
    has_command = isinstance(arguments, dict) and "command" in arguments
    if kind in _FILE_KINDS and paths and not has_command:
        return PermissionRequest(tool, "\n".join(paths))
    if arguments:
        return PermissionRequest(tool, detail_of("execute" if kind == "execute" else "", arguments))
    texts = [] if title_is_exact and kind == "execute" else [each.get("content", {}).get("text") for each in content]
    return PermissionRequest(tool, "\n".join(filter(None, [title, *texts, *paths])))


async def _take_turn(turn: AcpTurn, client: Client) -> None:
    try:
        process = await asyncio.create_subprocess_exec(
            *turn.argv,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            cwd=turn.cwd,
            limit=_LONGEST_MESSAGE,
        )
    except OSError as error:
        raise TurnError(f"cannot be started: {error.strerror}. Check that it is on the runtime's PATH.") from None
    agent = acp.connect_to_agent(cast(acp.Client, client), process.stdin, process.stdout)
    talking = asyncio.create_task(_talk(turn, client, agent))
    cancelling = asyncio.create_task(client.is_cancelled.wait())
    exiting = asyncio.create_task(_until_exit(process))
    try:
        await asyncio.wait([talking, cancelling, exiting], return_when=asyncio.FIRST_COMPLETED)
        if cancelling.done() and client.report.session:
            await agent.cancel(session_id=client.report.session)
        await asyncio.wait_for(talking, _TIME_TO_END)
    except (ConnectionError, TimeoutError):
        await asyncio.wait([exiting], timeout=0 if cancelling.done() else _TIME_TO_END)
        how = "stopped answering" if process.returncode is None else f"exited with status {process.returncode}"
        raise TurnError(f"{how} before it had finished the turn.") from None
    except acp.RequestError as error:
        raise TurnError(f"reported an error: {_words_of(error)}") from None
    finally:
        assert process.stdin
        process.stdin.close()  # which tells it to save its conversation and end
        await asyncio.wait([exiting], timeout=_TIME_TO_END)


async def _until_exit(process: asyncio.subprocess.Process) -> None:
    """`wait` would go on for as long as something that it started holds its pipes."""
    while process.returncode is None:
        await asyncio.sleep(0.02)


async def _talk(turn: AcpTurn, client: Client, agent: ClientSideConnection) -> None:
    ours = schema.Implementation(name=SERVER, version=version("mur-sched"))
    greeting = await agent.initialize(protocol_version=_PROTOCOL_VERSION, client_info=ours)
    if greeting.protocol_version != _PROTOCOL_VERSION:
        raise TurnError(f"speaks version {greeting.protocol_version} of ACP, and not version {_PROTOCOL_VERSION}.")
    client.report.session = await _open_session(turn, client, agent, greeting.agent_capabilities)
    client.reply = BoundedOutput()
    response = await agent.prompt(
        session_id=client.report.session, prompt=[schema.TextContentBlock(type="text", text=turn.prompt)]
    )
    if response.stop_reason != "end_turn":
        raise TurnError(f"{_ENDINGS.get(response.stop_reason, 'stopped')}.")


async def _open_session(
    turn: AcpTurn, client: Client, agent: ClientSideConnection, abilities: schema.AgentCapabilities | None
) -> str:
    variables = [
        schema.EnvVariable(name=name, value=os.environ[name]) for name in os.environ if name.startswith("MUR_")
    ]
    server = schema.McpServerStdio(name=SERVER, command=turn.server[0], args=turn.server[1:], env=variables)
    can_resume = bool(
        abilities and abilities.session_capabilities and abilities.session_capabilities.resume is not None
    )
    can_go_on = can_resume or bool(abilities and abilities.load_session)
    if turn.wants_session and not can_go_on:
        client.report.warning = f"{turn.name} cannot continue a conversation, so each of its turns starts a new one."
    if not (turn.session and can_go_on):
        return (await agent.new_session(cwd=turn.cwd, mcp_servers=[server])).session_id
    try:
        go_on = agent.resume_session if can_resume else agent.load_session
        await go_on(cwd=turn.cwd, session_id=turn.session, mcp_servers=[server])
    except acp.RequestError as error:
        raise TurnError(f"{NOT_LOADED}: {_words_of(error)}") from None
    # Some agents are still replaying the conversation when they say that they have loaded it.
    client.last_update_at = 0 if can_resume else time.monotonic()
    while time.monotonic() - client.last_update_at < _REPLAY_IS_OVER_AFTER:
        await asyncio.sleep(0.02)
    return turn.session


def _words_of(error: acp.RequestError) -> str:
    advice = " Sign in to it first, as the user that the runtime runs as." if error.code == _AUTH_REQUIRED else ""
    detail = f" {msgspec.json.encode(error.data).decode()}" if error.data else ""
    return one_line(encodable(f"{error}{detail}"), 3000) + advice


async def _cancel_when_orphaned(client: Client) -> None:
    runtime = os.getppid()
    while os.getppid() == runtime:
        await asyncio.sleep(0.2)
    client.is_cancelled.set()


async def _main() -> None:
    turn = msgspec.json.decode(sys.stdin.buffer.read(), type=AcpTurn)
    client = Client(turn)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, client.is_cancelled.set)
    watching = asyncio.create_task(_cancel_when_orphaned(client))
    try:
        await _take_turn(turn, client)
    except TurnError as error:
        client.report.error = f"{turn.name} {error}"
    except ValueError as error:
        client.report.error = f"{turn.name} sent something that is not ACP: {one_line(str(error), 500)}"
    watching.cancel()
    with suppress(OSError):
        sys.stdout.buffer.write(msgspec.json.encode(client.report) + b"\n" + client.reply.text().encode())
        sys.stdout.buffer.flush()
    os._exit(0)  # the runtime ends whatever is left of the agent


if __name__ == "__main__":
    logging.disable()  # stderr is for the agent's own errors
    asyncio.run(_main())
