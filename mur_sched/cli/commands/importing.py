"""Bringing in the jobs of another scheduler."""

import sys
from typing import Annotated

import typer

from mur_sched.actions.owner import Owner
from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.render.layout import spinner
from mur_sched.cli.render.output import show
from mur_sched.cli.render.records import warn_if_no_runtime
from mur_sched.errors import SchedError

Zone = Annotated[
    str | None,
    typer.Option(
        metavar="ZONE",
        help="For jobs that name none. Default: the one that their scheduler uses.",
        autocompletion=completion.zones,
    ),
]


def import_jobs(
    ctx: typer.Context,
    agent: o.AgentName,
    file: Annotated[str, typer.Argument(metavar="FILE", help="The file, or `-` for standard input.")],
    accept: Annotated[bool, typer.Option("--accept", help="Grant them at once.")] = False,
    tz: Zone = None,
    again: Annotated[bool, typer.Option("--again", help="Also those that you declined or removed before.")] = False,
    json: o.Json = False,
) -> None:
    """Propose the jobs of a crontab, OpenClaw, Hermes, Claude Code or a calendar. The file is not changed.

    `crontab -l | mur-sched import mur -`

    `mur-sched import mur ~/.hermes/cron/jobs.json --accept`
    """
    from mur_sched.actions.owner.import_files import MAX_BYTES
    from mur_sched.cli.render.imports import report_lines

    owner = Owner(o.home(ctx), agent)
    # Before the spinner, which would erase what is being typed or pasted.
    content = sys.stdin.buffer.read(MAX_BYTES + 1) if file == "-" else None
    with spinner("Importing"):
        if content is None:
            report = owner.import_file(file, accept=accept, tz=tz, again=again)
        else:
            report = owner.import_content(content, accept=accept, tz=tz, again=again)
    show(report, json, report_lines)
    if report.jobs and report.with_state("refused") == report.jobs:
        raise SchedError("No job could be carried over.")
    if report.with_state("accepted"):
        warn_if_no_runtime(owner.folder)
