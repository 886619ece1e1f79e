"""The tool that Claude Code's `--permission-prompt-tool` names. It can only ask."""

import json
from collections.abc import Mapping
from typing import Any

from mur_sched.execution.permissions import ask_through
from mur_sched.model.permissions import PermissionRequest, detail_of

NAME = "ask_permission"
DESCRIPTION = "Asks the owner whether a tool may be used. The client calls this by itself."
SCHEMA = {
    "type": "object",
    "properties": {"tool_name": {"type": "string"}, "input": {"type": "object"}, "tool_use_id": {"type": "string"}},
    "required": ["tool_name", "input"],
}


async def decide(socket: str, arguments: Mapping[str, Any]) -> str:
    tool, tool_input = str(arguments.get("tool_name", "")), arguments.get("input") or {}
    if tool == "AskUserQuestion":  # no Allow could answer that
        return json.dumps(
            {"behavior": "deny", "message": "Put your question in your reply, which the owner can answer."}
        )
    verdict = await ask_through(socket, PermissionRequest(tool, detail_of(tool, tool_input)))
    if verdict.is_allowed:
        return json.dumps({"behavior": "allow", "updatedInput": tool_input})
    return json.dumps({"behavior": "deny", "message": verdict.reason})
