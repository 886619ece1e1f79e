"""What connecting means for each client: which settings go in which of its files."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from msgspec import Struct

from mur_sched.actions.owner.clients.files import Patch
from mur_sched.commands import Command
from mur_sched.execution.commands import own_command
from mur_sched.execution.runners.presets import NO_CLAUDE_CRON, SERVER
from mur_sched.model.private_files import PRIVATE_FILES
from mur_sched.store.home import AgentFolder

TOOLS, VARIABLE, COMMANDS, EDITS, HOOKS = FEATURES = (
    "tools",
    "MUR_AGENT in its shell",
    "owner commands denied",
    "edits of the home denied",
    "hooks",
)

_OWNER_ONLY = [command for command in Command if command.is_owners]
# In these two groups the agent has commands too. Any other group is denied as a whole, by its first word.
_OWNER_VERBS = {
    group: tuple(command.verb for command in _OWNER_ONLY if command.group == group) for group in ("schedule", "agent")
}
_OWNER_COMMANDS = tuple(
    dict.fromkeys(
        [
            *(each.group or each.verb for each in _OWNER_ONLY if each.group not in _OWNER_VERBS),
            *(each.verb for each in _OWNER_ONLY if each.has_short_form),
        ]
    )
)
_REFUSAL = "Only the owner may do this. Ask them to run it in a terminal of their own."
_HEADING = "# Written by `mur-sched agent connect`, which replaces this file.\n"
_HOOK_SECONDS = 10
_GEMINI_READERS = ["read_file", "read_many_files", "grep_search"]
_HOOK_EVENTS: dict[str, str | None] = dict.fromkeys(("UserPromptSubmit", "Stop", "SubagentStop"))


class ConfigPatch(Struct, frozen=True):
    feature: str
    path: Path
    patch: Patch


class ClientConfig(Struct, frozen=True):
    """The first step adds the MCP server, under `servers_key`."""

    steps: list[ConfigPatch]
    notes: list[str] = []
    servers_key: str = "mcpServers"


def claude(folder: AgentFolder) -> ClientConfig:
    custom_folder = os.environ.get("CLAUDE_CONFIG_DIR")
    settings = Path(custom_folder or Path.home() / ".claude").absolute() / "settings.json"
    commands = [f"*mur*sched* schedule {verb}*" for verb in _OWNER_VERBS["schedule"]]
    # `run*` would also deny `runs`.
    endings = [*(f"{command}*" for command in _OWNER_COMMANDS if command != Command.RUN), "run", "run *"]
    endings += [f"agent {verb}*" for verb in _OWNER_VERBS["agent"]]
    commands += [
        f"{start} {ending}" for start in ("*mur-sched", f"*mur-sched --home {folder.home.path}") for ending in endings
    ]
    homes = [re.sub(r"[][*?\\]", r"\\\g<0>", home) for home in _home_paths(folder)]
    files = [f"Edit(/{home}/**)" for home in homes]
    files += [f"Read(/{home}/{name})" for home in homes for name in PRIVATE_FILES]
    hooks = _hooks(folder, _HOOK_EVENTS, _HOOK_SECONDS)
    return ClientConfig(
        [
            ConfigPatch(
                TOOLS, Path(custom_folder or Path.home()).absolute() / ".claude.json", _server("mcpServers", folder)
            ),
            ConfigPatch(TOOLS, settings, {"permissions": {"allow": [f"mcp__{SERVER}"]}, "env": NO_CLAUDE_CRON}),
            ConfigPatch(VARIABLE, settings, {"env": _variables(folder)}),
            ConfigPatch(COMMANDS, settings, {"permissions": {"deny": [f"Bash({command})" for command in commands]}}),
            ConfigPatch(EDITS, settings, {"permissions": {"deny": files}}),
            ConfigPatch(HOOKS, settings, hooks),
        ],
        [
            "Claude Code's own scheduler is turned off (CLAUDE_CODE_DISABLE_CRON), and /loop with it. It would take "
            '"remind me at ten" for itself, and its jobs end with the session.'
        ],
    )


def codex(folder: AgentFolder) -> ClientConfig:
    base = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
    prefixes: list[tuple[object, ...]] = [
        (_OWNER_COMMANDS,),
        *_OWNER_VERBS.items(),
        ("agent", "schedule", _OWNER_VERBS["schedule"]),
    ]
    rules = [
        f"prefix_rule(pattern={json.dumps(['mur-sched', *home, *prefix], ensure_ascii=False)}, "
        f'decision="forbidden", justification="{_REFUSAL}")\n'
        for home in ([], ["--home", str(folder.home.path)])
        for prefix in prefixes
    ]
    hooks = _hooks(folder, _HOOK_EVENTS, _HOOK_SECONDS)
    return ClientConfig(
        [
            ConfigPatch(
                TOOLS, base / "config.toml", _server("mcp_servers", folder, default_tools_approval_mode="approve")
            ),
            ConfigPatch(VARIABLE, base / "config.toml", {"shell_environment_policy": {"set": _variables(folder)}}),
            ConfigPatch(COMMANDS, base / "rules" / "mur-sched.rules", _HEADING + "".join(rules)),
            ConfigPatch(HOOKS, base / "hooks.json", hooks),
        ],
        [
            "Codex runs the hooks only once you have trusted them: type /hooks in it.",
            "Codex's own sandbox keeps it from editing the home, unless you start it in a folder that holds the home.",
        ],
        "mcp_servers",
    )


def gemini(folder: AgentFolder) -> ClientConfig:
    base = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute() / ".gemini"
    # Gemini CLI skips a rule whose pattern repeats a group, even with `?`.
    verbs = [f"{group} ({'|'.join(verbs)})" for group, verbs in _OWNER_VERBS.items()]
    commands = rf".*mur[-_]sched(| --home[ =]\S+) (|agent )({'|'.join([*verbs, *_OWNER_COMMANDS])})\b"
    homes = [re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", home) for home in _home_paths(folder)]
    homes += [start + home.rpartition("/")[2] for home in homes for start in ("", '[^/"][^"]*/')]  # relative paths
    private = "|".join(name.replace(".", r"\.") for name in PRIVATE_FILES)
    edited = rf'"file_path":"({"|".join(homes)})/(agents/|scripts/|{private})'
    read = rf'"({"|".join(homes)})/({private})"'
    denials = _denial(["write_file", "replace"], argsPattern=edited) + _rule(_GEMINI_READERS, argsPattern=read)
    hooks = _hooks(folder, {"BeforeAgent": None, "AfterAgent": None, "AfterTool": "invoke_agent"}, _HOOK_SECONDS * 1000)
    policies = base / "policies"
    return ClientConfig(
        [
            ConfigPatch(TOOLS, base / "settings.json", _server("mcpServers", folder, trust=True)),
            ConfigPatch(
                COMMANDS, policies / "mur-sched-commands.toml", _denial("run_shell_command", commandRegex=commands)
            ),
            ConfigPatch(EDITS, policies / "mur-sched-home.toml", denials),
            ConfigPatch(HOOKS, base / "settings.json", hooks),
        ],
        [f"Gemini CLI has no setting for its shell's variables. Start it as `MUR_AGENT={folder.name} gemini`."],
    )


def any_json(folder: AgentFolder, path: Path, servers_key: str = "mcpServers") -> ClientConfig:
    confined = Command.SHELL.step(folder.name, "--", "CMD")
    note = f"This sets no guard. If the client has a shell, start it with `{confined}`."
    return ClientConfig([ConfigPatch(TOOLS, path, _server(servers_key, folder))], [note], servers_key)


CLIENT_CONFIGS = {"claude": claude, "codex": codex, "gemini": gemini}


def _server(key: str, folder: AgentFolder, **more: object) -> dict[str, Any]:
    command, *args = own_command(folder.home.path, "mcp", folder.name)
    return {key: {SERVER: {"command": command, "args": tuple(args), **more}}}


def _variables(folder: AgentFolder) -> dict[str, str]:
    return {"MUR_AGENT": folder.name, "MUR_SCHED_HOME": str(folder.home.path)}


def _home_paths(folder: AgentFolder) -> list[str]:
    return sorted({str(folder.home.path), str(folder.home.path.resolve())})


def _hooks(folder: AgentFolder, matchers: dict[str, str | None], timeout: int) -> dict[str, Any]:
    # Clients refuse the prompt on some exit statuses, which a moved or removed installation must not bring about.
    command = shlex.join(own_command(folder.home.path, "agent", "hook", folder.name)) + " || true"
    group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
    return {"hooks": {event: [({"matcher": tool} if tool else {}) | group] for event, tool in matchers.items()}}


def _denial(tools: str | list[str], **condition: str) -> str:
    return _HEADING + _rule(tools, **condition)


def _rule(tools: str | list[str], **condition: str) -> str:
    rule = {"toolName": tools, **condition, "decision": "deny", "priority": 999, "denyMessage": _REFUSAL}
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in rule.items()]
    return f"[[rule]]\n{''.join(lines)}"
