"""Every command, and where it is defined."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from mur_sched.cli.lazy import Members, group
from mur_sched.commands import Command

# In the order of the help. Each is `module:function` under `cli/commands`.
_DEFINED_IN = {
    Command.SETUP: "setup:setup",
    Command.CREATE_AGENT: "agents:create",
    Command.UPDATE_AGENT: "agents:update",
    Command.LIST_AGENTS: "agents:list_agents",
    Command.IMPORT_AGENTS: "agents:import_agents",
    Command.RENAME_AGENT: "agent_folders:rename",
    Command.REMOVE_AGENT: "agent_folders:remove",
    Command.SEND: "runs:send",
    Command.TOUCH: "agents:touch",
    Command.CONNECT: "connect:connect",
    Command.DISCONNECT: "connect:disconnect",
    Command.HOOK: "connect:hook",
    Command.GRANT: "grant:grant",
    Command.SHELL: "shell:shell",
    Command.ADD: "entries:add",
    Command.LIST: "entries:list_entries",
    Command.SHOW: "entries:show_entry",
    Command.UPDATE: "entries:update",
    Command.REMOVE: "entries:remove",
    Command.RESTORE: "entries:restore",
    Command.PRUNE: "entries:prune",
    Command.NEXT: "forecast:next_firings",
    Command.SKIP: "occurrences:skip",
    Command.MOVE: "occurrences:move",
    Command.PAUSE: "occurrences:pause",
    Command.RESUME: "occurrences:resume",
    Command.STOP: "runs:stop",
    Command.FIRE: "runs:fire",
    Command.RUNS: "runs:runs",
    Command.LOG: "runs:log",
    Command.PROPOSALS: "proposals:proposals",
    Command.ACCEPT: "proposals:accept",
    Command.DECLINE: "proposals:decline",
    Command.SUPERSEDE: "proposals:supersede",
    Command.IDLE_ADD: "idle:idle_add",
    Command.IDLE_LIST: "idle:idle_list",
    Command.IDLE_REMOVE: "idle:idle_remove",
    Command.REMIND: "proposals:remind",
    Command.REVIEW: "review:review",
    Command.RUN: "runtime:run",
    Command.INBOX: "inbox:inbox",
    Command.DONE: "answers:done",
    Command.SNOOZE: "answers:snooze",
    Command.REPLY: "runs:reply",
    Command.LIST_PERMISSIONS: "permissions:list_permissions",
    Command.ALLOW_PERMISSION: "permissions:allow",
    Command.DENY_PERMISSION: "permissions:deny",
    Command.USAGE: "usage:usage",
    Command.STATUS: "status:status",
    Command.ADD_CHANNEL: "channels:add",
    Command.UPDATE_CHANNEL: "channels:update",
    Command.LIST_CHANNELS: "channels:list_channels",
    Command.TEST_CHANNEL: "channels:send_test",
    Command.REMOVE_CHANNEL: "channels:remove",
    Command.RESEND: "channels:resend",
    Command.DISCARD: "channels:discard",
    Command.MCP: "mcp:mcp",
    Command.SERVE: "web:serve",
    Command.INSTALL_SERVICE: "service:install",
    Command.UNINSTALL_SERVICE: "service:uninstall",
    Command.START_SERVICE: "service:start",
    Command.STOP_SERVICE: "service:stop",
    Command.SERVICE_STATUS: "service:status",
    Command.SERVICE_LOGS: "service:logs",
    Command.WORKER: "worker:worker",
    Command.IMPORT: "importing:import_jobs",
    Command.SCHEMA: "schema:schema",
    Command.DEMO: "demo:demo",
}
_GROUP_SUMMARIES = {
    "agent": "Make agents, talk to them, and connect them.",
    "schedule": "All commands for entries and proposals. Most also work without this word.",
    "permission": "Answer a turn that asks to use a tool.",
    "channel": "Where results and notices go, besides the inbox.",
    "service": "Keep the runtime alive in the background: under systemd or launchd, else as a plain process.",
}


def _group_named(name: str) -> typer.Typer:
    members: Members = {command.verb: place for command, place in _DEFINED_IN.items() if command.group == name}
    if name == "agent":
        members["schedule"] = partial(_group_named, "schedule")  # as mur spells it
    return group(_GROUP_SUMMARIES[name], members)


def _top_level() -> Members:
    members: Members = {}
    for command, place in _DEFINED_IN.items():
        if command.group:
            members[command.group] = partial(_group_named, command.group)
        if command.has_short_form or not command.group:
            members[command.verb] = place
    return members


app = group(
    "An agent proposes a schedule, you grant it, a runtime fires it, and the result reaches you.\n\n"
    "Where you have one agent, leave NAME out. With no command, this shows what waits for you and what is next.\n\n"
    '`mur-sched setup`\n\n`mur-sched add "every weekday at 8:30" "Stand-up"`',
    _top_level(),
    is_root=True,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"mur-sched {version('mur-sched')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def before_any_command(
    ctx: typer.Context,
    home: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Default: $MUR_SCHED_HOME, else ~/.mur-sched.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    ctx.ensure_object(dict)["home"] = home
    if ctx.invoked_subcommand is None:
        from mur_sched.cli.commands.overview import overview

        overview(ctx)
