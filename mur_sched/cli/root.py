"""Every command, and where it is defined."""

from pathlib import Path
from typing import Annotated

import typer

from mur_sched.cli.lazy import group

app = group(
    "An agent proposes a schedule, you grant it, a runtime fires it, and the result reaches you.\n\n"
    "`mur-sched demo`\n\n`mur-sched setup`",
    {
        "setup": "setup:setup",
        "agent": "root:agent",
        "schedule": "root:schedule",
        "remind": "proposals:remind",
        "review": "review:review",
        "run": "runtime:run",
        "inbox": "inbox:inbox",
        "snooze": "inbox:snooze",
        "status": "status:status",
        "channel": "channels:channel",
        "mcp": "mcp:mcp",
        "serve": "serve:serve",
        "service": "service:service",
        "worker": "worker:worker",
        "schema": "schema:schema",
        "demo": "demo:demo",
    },
    completion=True,
)

agent = group(
    "Make agents, talk to them, and connect them.",
    {
        "create": "agents:create",
        "update": "agents:update",
        "list": "agents:list_agents",
        "import": "agents:import_agents",
        "send": "runs:send",
        "touch": "agents:touch",
        "connect": "connect:connect",
        "hook": "connect:hook",
        "grant": "grant:grant",
        "shell": "shell:shell",
        "schedule": "root:schedule",
    },
)

schedule = group(
    "Add, list and change entries, and answer proposals. ENTRY is an id, an index from 0, or a name.",
    {
        "add": "entries:add",
        "list": "entries:list_entries",
        "show": "entries:show_entry",
        "update": "entries:update",
        "remove": "entries:remove",
        "restore": "entries:restore",
        "prune": "entries:prune",
        "next": "forecast:next_firings",
        "pause": "entries:pause",
        "resume": "entries:resume",
        "stop": "runs:stop",
        "fire": "runs:fire",
        "runs": "runs:runs",
        "log": "runs:log",
        "proposals": "proposals:proposals",
        "accept": "proposals:accept",
        "decline": "proposals:decline",
        "supersede": "proposals:supersede",
        "idle-add": "idle:idle_add",
        "idle-list": "idle:idle_list",
        "idle-remove": "idle:idle_remove",
    },
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"mur-sched {version('mur-sched')}")
        raise typer.Exit


@app.callback()
def before_any_command(
    home: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Default: $MUR_SCHED_HOME, else ~/.mur-sched.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass
