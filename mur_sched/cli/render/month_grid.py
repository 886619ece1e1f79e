"""A forecast as month grids."""

import calendar
from collections.abc import Iterator
from datetime import date

from rich import box
from rich.table import Table
from rich.text import Text

from mur_sched.actions.forecast import Forecast
from mur_sched.actions.views import Firing
from mur_sched.cli.render.agenda import extent, preface
from mur_sched.cli.render.layout import cells, drawn, terminal_width
from mur_sched.cli.render.output import style
from mur_sched.model.text import one_line
from mur_sched.model.times import local

_LINES = 3  # in a day's cell, under its number
_ROOM_FOR_TIMES = 14

_Day = dict[tuple[str, str], list[Firing]]  # by agent and entry


def month_grids(forecast: Forecast) -> Iterator[str]:
    """The first month, and each later one in which something fires."""
    grid = _Grid(forecast)
    yield from preface(forecast)
    for year, month in sorted({(day.year, day.month) for day in (grid.first, *grid.days)}):
        yield from grid.month(year, month)
    yield from extent(forecast)


class _Grid:
    def __init__(self, forecast: Forecast) -> None:
        self._forecast = forecast
        zone = forecast.zone
        self.first = local(forecast.start, zone).date()
        self._today = local(forecast.now, zone).date()
        self.days: dict[date, _Day] = {}
        for firing in forecast.firings:
            day = self.days.setdefault(local(firing.at.timestamp(), zone).date(), {})
            day.setdefault((firing.agent, firing.id), []).append(firing)
        self._changes = [(local(change.instant, zone).date(), change) for change in forecast.clock_changes()]
        columns = terminal_width() or 120
        self._width = max(min((columns - 8) // 7, 24), 5)

    def month(self, year: int, month: int) -> Iterator[str]:
        grid = Table(
            title=f"{calendar.month_name[month]} {year}",
            title_style="bold",
            box=box.SQUARE,
            border_style="dim",
            padding=0,
            show_lines=True,
        )
        for weekday in calendar.day_abbr:
            grid.add_column(weekday, width=self._width, no_wrap=True, overflow="ellipsis")
        for week in calendar.Calendar().monthdayscalendar(year, month):
            grid.add_row(*(self._cell(date(year, month, day)) if day else "" for day in week))
        yield from drawn(grid, 7 * self._width + 8)
        for day, change in self._changes:
            if (day.year, day.month) == (year, month):
                yield style(f"~ {day:%a} {day.day}: {change.words}", "yellow")
        yield ""

    def _cell(self, day: date) -> Text:
        heading = str(day.day)
        if day == self._today:
            heading += " today"
        if any(day == changed_on for changed_on, _ in self._changes):
            heading += " ~"
        by_entry = list(self.days.get(day, {}).values())
        shown = by_entry if len(by_entry) <= _LINES else by_entry[: _LINES - 1]
        lines = [Text(heading, style="bold cyan" if by_entry else "dim")]
        lines += [Text(self._line(firings)) for firings in shown]
        left_out = sum(len(firings) for firings in by_entry[len(shown) :])
        if left_out:
            lines.append(Text(f"+{left_out:,} more", style="dim"))
        return Text("\n").join(lines)

    def _line(self, firings: list[Firing]) -> str:
        first = firings[0]
        name = one_line((self._forecast.timelines[first.agent, first.id].entry.name or first.message)[:100])
        if len(firings) > 1:
            return f"{len(firings):,}× {name}"
        time = f"{local(first.at.timestamp(), self._forecast.zone):%H:%M} "
        return time + name if self._width >= _ROOM_FOR_TIMES or cells(time + name) <= self._width else name
