"""The `status` command."""

from collections.abc import Iterator

import typer

from mur_sched.actions.owner.health import Health, health
from mur_sched.cli import options as o
from mur_sched.cli.render.output import show, style
from mur_sched.model.text import one_line

_MOST_SHOWN = 30


def status(ctx: typer.Context, agent: o.AnyAgent = None, json: o.Json = False) -> None:
    """Check that schedules will fire and be heard. Exits 1 when something is wrong."""
    home = o.home(ctx)
    reports = [health(home, name) for name in ([agent] if agent else home.names())]
    show(reports, json, _report)
    if not all(report.healthy for report in reports):
        raise typer.Exit(1)


def _report(reports: list[Health]) -> Iterator[str]:
    if not reports:
        yield "No agents. Make one with `mur-sched agent create NAME`."
    for report in reports:
        verdict = style("ok", "green") if report.healthy else style("needs attention", "red")
        runtime = f"runtime {report.runtime} (process {report.pid})" if report.pid else "no runtime"
        counts = f"{report.active:,} active, {report.waiting:,} waiting, {report.unread:,} unread"
        yield f"{style(report.agent, bold=True)}: {verdict}; {runtime}; {counts}"
        for finding in sorted(report.findings, key=lambda finding: not finding.wrong)[:_MOST_SHOWN]:
            yield f"  {style('✗', 'red') if finding.wrong else '·'} {one_line(finding.problem)}"
            yield style(f"    {one_line(finding.remedy)}", dim=True)
        if len(report.findings) > _MOST_SHOWN:
            yield f"  … and {len(report.findings) - _MOST_SHOWN:,} more, which --json lists."
