"""One forecast over several agents, or of a trigger that is not saved, as an agenda or a calendar needs it."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from mur_sched.actions.firings import DEFAULT_COUNT, firing_after, forecast_window, list_firings, timelines_of
from mur_sched.actions.reader import Reader
from mur_sched.actions.views import Firing
from mur_sched.errors import reading_field
from mur_sched.model import review
from mur_sched.model.clock_changes import ClockChange, changes_between
from mur_sched.model.describe import exception_words, schedule_words_with_zone
from mur_sched.model.entry import build_entry
from mur_sched.model.entry_input import phrase_in, require_future, resolve_shorthands, timeline_from_now
from mur_sched.model.field_types import LOCAL, Raw
from mur_sched.model.field_values import end_after
from mur_sched.model.settings import Settings
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, END_OF_TIME, instant_at, local, parse_zone, require_clear_zone
from mur_sched.store.machine_zone import machine_zone

PREVIEW = "preview"
_MOST_DAYS_SEARCHED = 366  # for clock changes after the last firing


class AgentSchedule(Struct):
    """One agent's scheduled entries."""

    agent: str
    zone: str
    timelines: list[Timeline]


class ForecastRange(Struct, kw_only=True):
    """How much to forecast, as it was typed."""

    count: int | None = None
    start: str | None = None
    until: str | None = None
    length: str | None = None  # in place of `until`
    zone: str | None = None
    fills_month: bool = False  # without an end or a count, go on to the end of the month


class Forecast(Struct, kw_only=True):
    zone: str  # in which typed times were read, and days are told apart
    now: float
    start: int
    until: int | None
    count: int | None
    firings: list[Firing]
    timelines: dict[tuple[str, str], Timeline]  # by agent and id
    preview: str | None = None  # the unsaved trigger, in plain words
    warnings: list[str] = []

    @property
    def is_cut_short(self) -> bool:
        """Whether `count` may have left firings out."""
        entries_shown = {(firing.agent, firing.id) for firing in self.firings}
        entries_ended = [firing for firing in self.firings if firing.last]
        return bool(self.count) and len(entries_ended) < len(entries_shown)

    def clock_changes(self) -> list[ClockChange]:
        """Those in its own zone, and those that move an entry of another zone."""
        instants: dict[str, list[int]] = {self.zone: [self.start]}
        for firing in self.firings:
            for zone in {self.zone, firing.zone}:
                instants.setdefault(zone, [self.start]).append(int(firing.at.timestamp()))
        if self.until:
            instants[self.zone] += range(instants[self.zone][-1], self.until + DAY, DAY)[:_MOST_DAYS_SEARCHED]
        end = self.until or END_OF_TIME
        found = []
        for zone, zone_instants in instants.items():
            found += [change for change in changes_between(zone_instants, zone) if change.instant <= end]
        return sorted(found, key=lambda change: change.instant)


def schedule_of(agent_reader: Reader, entry: str | None = None) -> AgentSchedule:
    """With all of the agent's entries, or only the one that is named."""
    with agent_reader.snapshot() as snapshot:
        timelines = timelines_of(snapshot)
        if entry is not None:
            entry_id = snapshot.profile.find(entry).id
            timelines = [timeline for timeline in timelines if timeline.entry.id == entry_id]
        return AgentSchedule(agent_reader.name, snapshot.settings.zone, timelines)


def forecast_schedules(schedules: Sequence[AgentSchedule], span: ForecastRange, now: float) -> Forecast:
    """In the zone that was asked for, else the one that all entries or all agents share, else the machine's."""
    entry_zones: set[str] = set()
    for schedule in schedules:
        entry_zones.update(timeline.entry.zone for timeline in schedule.timelines if timeline.is_armed)
    zones = entry_zones if len(entry_zones) == 1 else {schedule.zone for schedule in schedules}
    zone = _zone(span, zones.pop() if len(zones) == 1 else None)
    start, _ = _window(span, zone, now)
    owned = []
    for schedule in schedules:
        owned += [(schedule.agent, timeline) for timeline in firing_after(schedule.timelines, start, now)]
    return _forecast(owned, span, zone, now)


def forecast_trigger(request: Raw, agent_reader: Reader | None, span: ForecastRange, now: float) -> Forecast:
    """What an entry would do if it were saved at the start of the span. Nothing is written."""
    agents = agent_reader.profile().settings if agent_reader else None
    settings = Settings(_zone(span, agents.zone if agents else None), holidays=agents.holidays if agents else None)
    start, _ = _window(span, settings.zone, now)
    values = resolve_shorthands({"message": PREVIEW, **request}, settings, start)
    entry = build_entry(PREVIEW, values, settings)
    timeline = timeline_from_now(entry, math.ceil(start) if "every" in values and span.start else start)
    if span.start is None:
        require_future(timeline, now)
    zone = settings.zone if span.zone else entry.zone
    forecast = _forecast([(agent_reader.name if agent_reader else "", timeline)], span, zone, now)
    forecast.preview = "; ".join(
        [schedule_words_with_zone(timeline, values, start), *exception_words(entry, values, start)]
    )
    forecast.warnings = review.warnings(timeline, values, settings, now, phrase_in(request))
    return forecast


def _forecast(owned: Sequence[tuple[str, Timeline]], span: ForecastRange, zone: str, now: float) -> Forecast:
    start, until = _window(span, zone, now)
    return Forecast(
        zone=zone,
        now=now,
        start=math.ceil(start),
        until=until,
        count=span.count or (DEFAULT_COUNT if until is None else None),
        firings=list_firings(owned, start, until, span.count),
        timelines={(agent, timeline.entry.id): timeline for agent, timeline in owned},
    )


def _zone(span: ForecastRange, otherwise: str | None) -> str:
    with reading_field("tz"):
        if span.zone is not None and span.zone.strip().lower() != LOCAL:
            require_clear_zone(span.zone)
            return parse_zone(span.zone)
        return otherwise or machine_zone()


def _window(span: ForecastRange, zone: str, now: float) -> tuple[float, int | None]:
    start, until = forecast_window(span.start, span.until, zone, now)
    if span.length:
        with reading_field("for"):
            until = end_after(span.length, None, zone, start)
    if span.fills_month and until is None and span.count is None:
        # In the last days of this month, the next one is wanted too.
        look_ahead = 7 * DAY if span.start is None else 1
        day = local(min(start + look_ahead, END_OF_TIME - 62 * DAY), zone)
        next_month = (datetime(day.year, day.month, 1) + timedelta(32)).replace(day=1)
        until = instant_at(next_month, zone) - 1
    return start, until
