"""A turn's request to use a tool: exactly what it asks for, and the answer that it gets."""

import json
import shlex

from msgspec import Struct

from mur_sched.model.text import encodable, escape_hidden, one_line

LONGEST_DETAIL = 8000  # a longer one could not be read on a phone, and is denied

# Beside a command, these say nothing of what it does.
_ASIDES = ("description", "justification", "reason", "timeout", "call_id", "turn_id", "parsed_cmd")
_SHELLS = ("Bash", "PowerShell", "execute")
_FILE_TOOLS = ("Read", "Write", "Edit", "MultiEdit", "NotebookEdit")  # Claude Code's


class PermissionRequest(Struct, frozen=True):
    tool: str
    detail: str  # the exact command or path, or else all of the tool's arguments

    @classmethod
    def shown(cls, tool: str, detail: str) -> "PermissionRequest":
        """With nothing hidden, and with a tool's name that cannot pass for part of the detail."""
        name = one_line(encodable(tool), 100).replace("(", "[").replace(")", "]")
        return cls(name or "a tool", escape_hidden(encodable(detail)))

    @property
    def rule(self) -> str:
        """As an entry's `allow` list has it. It matches this very request, and has no wildcards."""
        return f"{self.tool}({self.detail})"


class Verdict(Struct, frozen=True):
    is_allowed: bool
    reason: str = ""  # of a denial, for the agent to read
    is_for_good: bool = False


class Permission(Struct, frozen=True, omit_defaults=True):
    """A request that has been put to the owner."""

    key: str  # by which the turn that waits knows it
    request: PermissionRequest  # with any secret masked
    run: str
    entry: str
    expires_at: float
    work: str = ""  # a digest of the entry's work. Empty if the request cannot be allowed for good.
    reason: str = ""  # the owner's, for a denial


def detail_of(tool: str, arguments: object) -> str:
    if not isinstance(arguments, dict):
        return arguments if isinstance(arguments, str) else _as_json(arguments)
    path = arguments.get("file_path") or arguments.get("notebook_path")
    if tool in _FILE_TOOLS and isinstance(path, str):
        return path
    command = arguments.get("command")
    if isinstance(command, list):
        command = shlex.join(map(str, command))
    if tool not in _SHELLS or not isinstance(command, str):
        return _as_json(arguments)
    others = {name: value for name, value in arguments.items() if value and name not in ("command", *_ASIDES)}
    return f"{command}\nwith {_as_json(others)}" if others else command


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
