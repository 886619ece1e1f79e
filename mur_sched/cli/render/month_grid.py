"""A forecast as month grids."""

import calendar
from collections.abc import Iterator
from datetime import date

from mur_sched.actions.forecast import Forecast
from mur_sched.actions.views import Firing
from mur_sched.cli.render.agenda import extent, preface
from mur_sched.cli.render.layout import cells, fitted, terminal_width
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
        self._outlook, zone = forecast, forecast.zone
        self.first, self._today = local(forecast.start, zone).date(), local(forecast.now, zone).date()
        self.days: dict[date, _Day] = {}
        for firing in forecast.firings:
            day = self.days.setdefault(local(firing.at.timestamp(), zone).date(), {})
            day.setdefault((firing.agent, firing.id), []).append(firing)
        self._changes = [(local(change.instant, zone).date(), change) for change in forecast.clock_changes()]
        columns = terminal_width() or 120
        self._width = max(min((columns - 8) // 7, 24), 5)

    def month(self, year: int, month: int) -> Iterator[str]:
        yield style(f"{calendar.month_name[month]} {year}".center(7 * self._width + 8).rstrip(), bold=True)
        yield " ".join(["", *(name.ljust(self._width) for name in calendar.day_abbr)]).rstrip()
        bar = style("│", dim=True)
        for number, week in enumerate(calendar.Calendar().monthdayscalendar(year, month)):
            yield self._rule("├┼┤" if number else "┌┬┐")
            days = [self._cell(date(year, month, day)) if day else [] for day in week]
            for line in range(max(map(len, days))):
                yield bar + "".join((day[line] if line < len(day) else " " * self._width) + bar for day in days)
        yield self._rule("└┴┘")
        for day, change in self._changes:
            if (day.year, day.month) == (year, month):
                yield style(f"~ {day:%a} {day.day}: {change.words}", "yellow")
        yield ""

    def _rule(self, joints: str) -> str:
        return style(joints[0] + joints[1].join(["─" * self._width] * 7) + joints[2], dim=True)

    def _cell(self, day: date) -> list[str]:
        changes = any(day == changed for changed, _ in self._changes)
        number = self._fit(f"{day.day}{' today' * (day == self._today)}{' ~' * changes}")
        entries = list(self.days.get(day, {}).values())
        shown = entries if len(entries) <= _LINES else entries[: _LINES - 1]
        lines = [self._fit(self._line(firings)) for firings in shown]
        if more := sum(map(len, entries[len(shown) :])):
            lines.append(style(self._fit(f"+{more:,} more"), dim=True))
        return [style(number, "cyan", bold=True) if entries else style(number, dim=True), *lines]

    def _line(self, firings: list[Firing]) -> str:
        first = firings[0]
        name = one_line((self._outlook.timelines[first.agent, first.id].entry.name or first.message)[:100])
        if len(firings) > 1:
            return f"{len(firings):,}× {name}"
        time = f"{local(first.at.timestamp(), self._outlook.zone):%H:%M} "
        return time + name if self._width >= _ROOM_FOR_TIMES or cells(time + name) <= self._width else name

    def _fit(self, text: str) -> str:
        return fitted(text.rstrip(), self._width, pad=True)
