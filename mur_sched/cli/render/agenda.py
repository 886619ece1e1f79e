"""A forecast as an agenda: a heading for each day, a line for each firing and clock change."""

import sys
from collections.abc import Iterator
from datetime import date, datetime
from heapq import merge
from itertools import groupby

from mur_sched.actions.forecast import Forecast
from mur_sched.actions.views import Firing
from mur_sched.cli.render.layout import cells, fitted, terminal_width
from mur_sched.cli.render.output import style
from mur_sched.model.clock_changes import ClockChange
from mur_sched.model.describe import bound_words
from mur_sched.model.text import one_line, plural
from mur_sched.model.time_text import format_instant
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import local

_WIDEST_LABEL, _WIDEST_MESSAGE, _NARROWEST_MESSAGE = 24, 100, 16
_DATE_AND_MINUTE = len("Thu 2027-03-04 10:00")


def agenda(forecast: Forecast) -> Iterator[str]:
    yield from preface(forecast)
    if not forecast.firings:
        yield "Nothing is due" + (f" by {format_instant(forecast.until, forecast.zone)}." if forecast.until else ".")
        return
    rows = _Rows(forecast)
    changes = forecast.clock_changes()
    days_with_repeated_hour = {local(change.instant, forecast.zone).date() for change in changes if change.shift < 0}
    items: Iterator[tuple[float, ClockChange | Firing]] = merge(
        ((change.instant, change) for change in changes),
        ((firing.at.timestamp(), firing) for firing in forecast.firings),
        key=lambda item: item[0],
    )
    timed = ((local(instant, forecast.zone), item) for instant, item in items)
    for day, of_day in groupby(timed, key=lambda item: item[0].date()):
        yield _heading(day, local(forecast.now, forecast.zone).date())
        for time, item in of_day:
            if isinstance(item, ClockChange):
                yield style(f"  ~ {item.words}", "yellow")
            else:
                yield from rows.lines(item, time, with_offset=day in days_with_repeated_hour)
    yield from ("", *extent(forecast))


def preface(forecast: Forecast) -> list[str]:
    return [f"Preview, not saved: {forecast.preview}", ""] if forecast.preview else []


def extent(forecast: Forecast) -> Iterator[str]:
    """What the forecast covers, so that a day which is cut short is not taken for a quiet one."""
    until = f", up to {format_instant(forecast.until, forecast.zone)[:_DATE_AND_MINUTE]}" if forecast.until else ""
    yield style(f"{plural(len(forecast.firings), 'firing')}{until}, in {forecast.zone} time.", dim=True)
    if forecast.is_cut_short:
        yield style(f"Only the next {forecast.count:,} of each entry. For more, use --count or --until.", dim=True)


def _heading(day: date, today: date) -> str:
    near = {0: "  today", 1: "  tomorrow"}.get((day - today).days, "")
    return style(f"{day:%a} {day}", bold=True) + style(near, dim=True)


class _Rows:
    """Columns that line up from one day to the next."""

    def __init__(self, forecast: Forecast) -> None:
        self._forecast = forecast
        self._unseen = {(firing.agent, firing.id) for firing in forecast.firings}
        self._labels = self._aligned_labels()
        shows_seconds = any(firing.at.second for firing in forecast.firings)
        self._clock_width = len("10:00:00" if shows_seconds else "10:00")
        self._columns = terminal_width() or sys.maxsize

    def lines(self, firing: Firing, time: datetime, *, with_offset: bool) -> Iterator[str]:
        key = firing.agent, firing.id
        timeline = self._forecast.timelines[key]
        clock = time.strftime("%H:%M:%S" if time.second else "%H:%M").ljust(self._clock_width)
        if with_offset:
            offset = time.isoformat(timespec="seconds")[len("2027-03-04T10:00:00") :]
            clock += f" {offset}"
        marks = self._marks(firing, time, timeline)
        room = self._columns - cells(f"  {clock}  {self._labels[key]}  {marks}")
        message = fitted(one_line(firing.message[:400]), max(min(room, _WIDEST_MESSAGE), _NARROWEST_MESSAGE))
        description = "  ".join(filter(None, [style(self._labels[key], dim=True) + message, style(marks, "yellow")]))
        yield f"  {style(clock, 'cyan')}  {description}".rstrip()
        if key in self._unseen:
            self._unseen.remove(key)
            bound = bound_words(timeline)
            if bound and (timeline.entry.bounds.cancel_on or not timeline.is_one_off):
                yield style(f"  {' ' * len(clock)}  ↳ {bound}", dim=True)

    def _marks(self, firing: Firing, time: datetime, timeline: Timeline) -> str:
        marks = [] if firing.kind == "reminder" else [firing.kind]
        if firing.at.utcoffset() != time.utcoffset():
            day = "" if firing.at.date() == time.date() else f"{firing.at:%a} "
            city = firing.zone.split("/")[-1].replace("_", " ")
            marks.append(f"{day}{firing.at:%H:%M} {city}")
        if firing.last:
            marks.append("once" if timeline.is_one_off else "last run")
        return f"[{', '.join(marks)}]" if marks else ""

    def _aligned_labels(self) -> dict[tuple[str, str], str]:
        if self._forecast.preview:
            return dict.fromkeys(self._unseen, "")
        agents = {agent for agent, _ in self._forecast.timelines}
        agent_width = max(map(len, agents)) + 2 if len(agents) > 1 else 0
        names = {}
        for agent, entry_id in self._unseen:
            names[agent, entry_id] = one_line(self._forecast.timelines[agent, entry_id].entry.name or entry_id)
        width = min(max(map(cells, names.values())), _WIDEST_LABEL)
        labels = {}
        for (agent, entry_id), name in names.items():
            agent_column = agent.ljust(agent_width) if agent_width else ""
            labels[agent, entry_id] = f"{agent_column}{fitted(name, width, pad=True)}  "
        return labels
