"""Answering a reminder."""

from typing import Annotated

import typer

from mur_sched.actions.owner import Owner
from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.render.output import show
from mur_sched.cli.render.records import entry_line, warn_if_no_runtime
from mur_sched.model.questions import DEFAULT_SNOOZE
from mur_sched.model.text import one_line

Item = Annotated[
    str | None,
    typer.Argument(
        metavar="[ITEM]",
        help="Its number in the inbox, or an entry's name for that entry's newest. Default: the newest of all.",
        autocompletion=completion.entries,
    ),
]


def done(ctx: typer.Context, agent: o.AgentName, item: Item = None, json: o.Json = False) -> None:
    """Mark a reminder done. That stops its repeats, and leaves its series.

    `mur-sched done`

    `mur-sched done pills`
    """
    show(Owner(o.home(ctx), agent).done(item), json, lambda view: [f"“{one_line(view.text, 80)}”: {view.outcome}"])


def snooze(
    ctx: typer.Context,
    agent: o.AgentName,
    item: Item = None,
    span: Annotated[
        str, typer.Option("--for", "--in", metavar="WHEN", help="Such as `2h`, `17:00` or `tomorrow`.")
    ] = DEFAULT_SNOOZE,
    json: o.Json = False,
) -> None:
    """Hear an inbox item again later. To snooze it again moves that time.

    Examples: `mur-sched snooze`, `mur-sched snooze 12 --for 2h`
    """
    owner = Owner(o.home(ctx), agent)
    show(owner.snooze(item, span), json, lambda view: entry_line("Snoozed as", view, owner.home.now()))
    warn_if_no_runtime(owner.folder)
