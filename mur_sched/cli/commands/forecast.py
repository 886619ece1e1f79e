"""The `next` command."""

import sys
from typing import Annotated

import typer

from mur_sched.actions.forecast import Forecast, ForecastRange, forecast_schedules, forecast_trigger, schedule_of
from mur_sched.actions.owner import reader
from mur_sched.actions.reader import visible_agents
from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.all_agents import for_each_agent
from mur_sched.cli.field_flags import request, with_flags
from mur_sched.cli.render.output import say, show, warn
from mur_sched.cli.render.progress import progress_line
from mur_sched.errors import nearest
from mur_sched.model.fields import CALENDAR, TIMED
from mur_sched.store.home import Home

_Zone = Annotated[
    str | None,
    typer.Option(
        "--tz",
        metavar="ZONE",
        help="The zone of the days, of typed times, and of a preview.",
        autocompletion=completion.zones,
    ),
]


@with_flags(*TIMED, *CALENDAR, "in", "message", "once", "for", "not_after", "max_runs")
def next_firings(
    ctx: typer.Context,
    agent: o.AnyAgent = None,
    count_argument: Annotated[int | None, typer.Argument(metavar="[COUNT]", min=1, help="The same as --count.")] = None,
    count: Annotated[int | None, typer.Option(min=1, help="Firings for each entry. Default: 5.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="TIME", help="Default: now.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Every firing up to this time.")] = None,
    zone: _Zone = None,
    calendar: Annotated[bool, typer.Option("--calendar", help="Show a month grid.")] = False,
    ics: Annotated[bool, typer.Option("--ics", help="Print an iCalendar file.")] = False,
    json: o.Json = False,
) -> None:
    """Show the firings to come, or export them. Given a trigger, preview it: that needs no agent, and saves nothing.

    `mur-sched next --until tomorrow`

    `mur-sched next bins` shows one entry, where there is only one agent.

    `mur-sched next --calendar`

    `mur-sched next --for 30d --ics > schedule.ics`

    `mur-sched next --every "other tuesday 7pm"`

    `mur-sched next --cron "30 2 * * *" --tz America/New_York --from 2027-03-12`
    """
    home = o.home(ctx)
    fields = request(ctx)
    if calendar + ics + json > 1:
        raise typer.BadParameter("Give only one of --calendar, --ics and --json.")
    length = fields.pop("for") if fields.keys() == {"for"} else None  # without a trigger, that of the forecast
    if length and until:
        raise typer.BadParameter("Give --for or --until, not both.")
    if fields and not fields.keys() & {*TIMED, "in"}:
        raise typer.BadParameter("A preview needs a trigger: --every, --cron, --rrule, --at or --in.")
    if agent and agent.isdecimal() and count_argument is None and not home.has(agent):
        count_argument = int(agent)
        agent = None
    names = visible_agents(home)
    entry = None
    if len(names) == 1:
        if agent and not fields and _means_an_entry(agent, home, names[0]):
            entry, agent = agent, None
        agent = agent or names[0]
    if agent and " " in agent.strip():
        raise typer.BadParameter("To preview a schedule, give it to --every, --cron or --at.")
    count = count or count_argument
    span = ForecastRange(count=count, start=start, until=until, length=length, zone=zone, fills_month=calendar)
    if fields:
        found = forecast_trigger(fields, reader(home, agent) if agent else None, span, home.now())
    else:
        found = forecast_schedules(
            for_each_agent(ctx, agent, lambda agent_reader: [schedule_of(agent_reader, entry)]), span, home.now()
        )
    _print(found, calendar=calendar, ics=ics, json=json)
    for warning in found.warnings:
        warn(warning)


def _means_an_entry(word: str, home: Home, only_agent: str) -> bool:
    """Unless an entry has that name, several words are a schedule, and one near the agent's name is a misspelling."""
    if home.has(word):
        return False
    if " " not in word and nearest(word, [only_agent]) is None:
        return True
    entries = reader(home, only_agent).profile().written_entries
    return any(word in (written.id, written.values.get("name")) for written in entries)


def _print(found: Forecast, *, calendar: bool, ics: bool, json: bool) -> None:
    if ics:
        from mur_sched.cli.render.ics import as_ics

        progress_line.erase()
        sys.stdout.buffer.writelines(as_ics(found))
        sys.stdout.flush()
        if found.is_cut_short:
            warn(f"This has only the next {found.count:,} firings of each entry. For more, use --until or --for.")
    elif calendar:
        from mur_sched.cli.render.month_grid import month_grids

        say(*month_grids(found))
    else:
        from mur_sched.cli.render.agenda import agenda

        show(found.firings, json, lambda _: agenda(found))
