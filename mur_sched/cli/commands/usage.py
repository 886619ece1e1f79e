"""The `usage` command."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated

import typer

from mur_sched.actions.usage import Totals, UsageView
from mur_sched.cli import options as o
from mur_sched.cli.all_agents import for_each_agent
from mur_sched.cli.render.layout import terminal_width
from mur_sched.cli.render.output import show, style
from mur_sched.cli.render.tables import table
from mur_sched.model.text import plural
from mur_sched.model.usage import Budget, format_usd

_HEADERS = ["TURNS", "COST", "TOKENS IN", "TOKENS OUT"]
_LONGEST_BAR = 30
_ROOM_BESIDE_BAR = 38
_EIGHTHS = " ▏▎▍▌▋▊▉"


def usage(
    ctx: typer.Context,
    agent: o.AnyAgent = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A date, or a length such as 7d. Default: 30d.")
    ] = None,
    json: o.Json = False,
) -> None:
    """Show what turns have cost, by entry and by day, as far as their runners report it.

    `mur-sched usage --since 7d`
    """
    views = for_each_agent(ctx, agent, lambda agent_reader: [agent_reader.usage(since)])
    show(views, json, lambda views: [line for view in views for line in _report(view)][:-1] or ["There is no agent."])


def _report(view: UsageView) -> Iterator[str]:
    cost = "" if view.cost_usd is None else f", {format_usd(view.cost_usd)}"
    yield f"{style(view.agent, bold=True)}: {plural(view.turns, 'turn')}{cost} since {view.since}{_budget(view.budget)}"
    if view.turns:
        rows = [[each.label, *_figures(each)] for each in view.by_entry]
        yield from ("", *table(["ENTRY", *_HEADERS], rows, flexible="ENTRY", optional=_HEADERS[:1:-1]), "")
        width = terminal_width()
        if width:
            yield from _chart(view, max(min(width - _ROOM_BESIDE_BAR, _LONGEST_BAR), 4))
        else:
            yield from table(
                ["DAY", *_HEADERS], [[str(each.day), *_figures(each)] for each in view.by_day], flexible="DAY"
            )
    yield from (*view.notes, "")


def _budget(budget: Budget | None) -> str:
    limits = []
    if budget and budget.usd_per_day is not None:
        limits.append(format_usd(budget.usd_per_day))
    if budget and budget.turns_per_day is not None:
        limits.append(plural(budget.turns_per_day, "turn"))
    return f". Its budget is {' and '.join(limits)} a day." if limits else "."


def _figures(totals: Totals) -> list[str]:
    cost = "-" if totals.cost_usd is None else format_usd(totals.cost_usd)
    tokens = ["-" if count is None else f"{count:,}" for count in (totals.input_tokens, totals.output_tokens)]
    return [f"{totals.turns:,}", cost, *tokens]


def _chart(view: UsageView, width: int) -> Iterator[str]:
    """Of the cost, or of the number of turns where no cost is known. It starts with the first day that had any."""
    days = {each.day: each for each in view.by_day}
    sizes = {day: (each.cost_usd or 0) if view.cost_usd else each.turns for day, each in days.items()}
    first, largest = min(days), max(sizes.values())
    for day in (first + timedelta(offset) for offset in range((max(*days, view.until) - first).days + 1)):
        if day not in days:
            yield f"{day:%a %d %b}"
            continue
        whole, eighths = divmod(max(round(sizes[day] / largest * width * 8), 1), 8)
        bar = style(("█" * whole + _EIGHTHS[eighths]).rstrip().ljust(width), "cyan")
        cost, turns = days[day].cost_usd, plural(days[day].turns, "turn")
        yield f"{day:%a %d %b}  {bar}  " + (turns if cost is None else f"{format_usd(cost)}, {turns}")
