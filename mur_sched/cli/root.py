"""Every command, and where it is defined."""

from pathlib import Path
from typing import Annotated

import typer

from mur_sched.cli.lazy import group

app = group(
    "An agent proposes a schedule, you grant it, a runtime fires it, and the result reaches you.\n\n"
    "`mur-sched demo`\n\n`mur-sched setup`",
    {
        "setup": "commands.setup:setup",
        "agent": "root:agent",
        "schedule": "root:schedule",
        "remind": "commands.proposals:remind",
        "review": "commands.review:review",
        "run": "commands.runtime:run",
        "inbox": "commands.inbox:inbox",
        "snooze": "commands.inbox:snooze",
        "status": "commands.status:status",
        "channel": "commands.channels:channel",
        "mcp": "commands.mcp:mcp",
        "serve": "commands.web:serve",
        "service": "commands.service:service",
        "worker": "commands.worker:worker",
        "schema": "commands.schema:schema",
        "demo": "commands.demo:demo",
    },
    completion=True,
)

agent = group(
    "Make agents, talk to them, and connect them.",
    {
        "create": "commands.agents:create",
        "update": "commands.agents:update",
        "list": "commands.agents:list_agents",
        "import": "commands.agents:import_agents",
        "send": "commands.runs:send",
        "touch": "commands.agents:touch",
        "connect": "commands.connect:connect",
        "hook": "commands.connect:hook",
        "grant": "commands.grant:grant",
        "shell": "commands.shell:shell",
        "schedule": "root:schedule",
    },
)

schedule = group(
    "Add, list and change entries, and answer proposals. ENTRY is an id, an index from 0, or a name.",
    {
        "add": "commands.entries:add",
        "list": "commands.entries:list_entries",
        "show": "commands.entries:show_entry",
        "update": "commands.entries:update",
        "remove": "commands.entries:remove",
        "restore": "commands.entries:restore",
        "prune": "commands.entries:prune",
        "next": "commands.forecast:next_firings",
        "pause": "commands.entries:pause",
        "resume": "commands.entries:resume",
        "stop": "commands.runs:stop",
        "fire": "commands.runs:fire",
        "runs": "commands.runs:runs",
        "log": "commands.runs:log",
        "proposals": "commands.proposals:proposals",
        "accept": "commands.proposals:accept",
        "decline": "commands.proposals:decline",
        "supersede": "commands.proposals:supersede",
        "idle-add": "commands.idle:idle_add",
        "idle-list": "commands.idle:idle_list",
        "idle-remove": "commands.idle:idle_remove",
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
