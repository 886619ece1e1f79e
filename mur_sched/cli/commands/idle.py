"""The entry commands, for idle triggers."""

from typing import Annotated

import typer

from mur_sched.actions.owner import Owner
from mur_sched.actions.views import EntryView
from mur_sched.cli import options as o
from mur_sched.cli.all_agents import for_each_agent
from mur_sched.cli.field_flags import entry_fields, request, with_flags
from mur_sched.cli.render.output import show
from mur_sched.cli.render.records import (
    clock,
    entry_line,
    entry_notes,
    removal_lines,
    warn_if_no_runtime,
)
from mur_sched.cli.render.tables import table


@with_flags(*entry_fields("idle", without=["tz", "enabled", "asked_for"]), required=["after_secs"])
def idle_add(
    ctx: typer.Context,
    agent: o.AgentName,
    json: o.Json = False,
) -> None:
    """Add a trigger that fires after a stretch without activity.

    `mur-sched schedule idle-add mur --after-secs 3600 --message "List what is still open"`
    """
    owner = Owner(o.home(ctx), agent)
    show(owner.add(request(ctx)), json, lambda view: entry_line("Added", view, owner.home.now()))
    warn_if_no_runtime(owner.folder)


def idle_list(ctx: typer.Context, agent: o.AgentName, json: o.Json = False) -> None:
    """List idle triggers. NEXT is when each fires if nothing happens before."""
    show(for_each_agent(ctx, agent, lambda agent_reader: agent_reader.entries("idle_triggers")), json, _idle_table)


def idle_remove(
    ctx: typer.Context,
    agent: o.AgentName,
    index: Annotated[str, typer.Argument(metavar="INDEX", help="From `idle-list`. An id or a name works too.")],
    json: o.Json = False,
) -> None:
    """Remove an idle trigger."""
    show(Owner(o.home(ctx), agent).remove(index, "idle_triggers"), json, lambda view: removal_lines([view]))


def _idle_table(views: list[EntryView]) -> list[str]:
    headers = ["IDX", "ID", "STATE", "AFTER_SECS", "COOLDOWN", "QUIET_HOURS", "NEXT", "MESSAGE", "SENDS_TO"]
    rows = [
        [
            *(view.index, view.fields.get("name", view.id), view.state),
            *(view.fields.get("after_secs", "-"), view.fields.get("cooldown_secs", "-")),
            "respected" if view.fields.get("respect_quiet_hours") else "ignored",
            *(clock(view.next), view.summary, view.fields.get("sends_to", "-")),
        ]
        for view in views
    ]
    notes = [entry_notes(view) for view in views]
    return (
        table(headers, rows, flexible="MESSAGE", optional=["NEXT", "ID"], notes=notes)
        if views
        else ["No idle triggers."]
    )
