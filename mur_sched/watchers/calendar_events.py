"""The events of one series of a calendar, with its repeats, exceptions and zones worked out."""

import re
from collections import defaultdict
from datetime import datetime
from typing import Any

import icalendar
import recurring_ical_events

from mur_sched.errors import SchedError
from mur_sched.model.text import one_line
from mur_sched.model.times import DAY, instant_of, local
from mur_sched.watchers.calendar_cache import Event, Series
from mur_sched.watchers.calendar_description import description_of, title_of
from mur_sched.watchers.deadline import deadline

_TIMING = ("DTSTART", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
# icalendar is slow over each line, and most of an event's lines say nothing of when it takes place.
_FOR_THE_LIBRARY = re.compile(
    rf"^(?:BEGIN|END|UID|SEQUENCE|STATUS|DTEND|DURATION|{'|'.join(_TIMING)})[ \t]*[;:].*\n",
    re.IGNORECASE | re.MULTILINE,
)
_SECONDS_FOR_A_SERIES = 2  # dateutil never returns from some rules
_SECONDS_FOR_AN_EXCEPTION = 0.02
_MOST_TIMES = 20_000


class SeriesReader:
    """Reads the events that start from `first` to `last`. `zone` is for the times that have none."""

    def __init__(self, outline: str, name: str, zone: str, first: float, last: float) -> None:
        self._zone = zone
        self._last = last
        self._span = local(first - DAY, zone), local(last, zone)  # an all-day event can count as starting later
        # This forgets the zones of earlier calendars, which may have the same names.
        icalendar.use_zoneinfo()  # type: ignore[no-untyped-call]
        try:
            # This also makes the calendar's own zones known to icalendar, for the events that are parsed later.
            self._properties = icalendar.Calendar.from_ical(outline)
        except Exception as error:  # it raises many kinds
            raise SchedError(f"{name} cannot be read: {one_line(str(error), 200)}") from None

    def read(self, texts: list[str]) -> Series:
        """A series that cannot be read has a problem in place of events, and does not stop the others."""
        try:
            with deadline(_SECONDS_FOR_A_SERIES + _SECONDS_FOR_AN_EXCEPTION * len(texts), of_processor_time=True):
                return Series(self._last, self._events(texts))
        except TimeoutError:
            cause = "Its rule of repeats takes too long to work out."
        except Exception as error:  # the two libraries and dateutil raise many kinds
            cause = one_line(str(error), 200)
        return Series(self._last, problem=f"{title_of(texts[0])} | {cause}")

    def _events(self, texts: list[str]) -> list[Event]:
        calendar = self._properties.copy()
        for text in texts:
            calendar.add_component(_parsed(text))
        zone_note = self._zone_note(calendar.subcomponents[0])
        occurrences = recurring_ical_events.of(calendar).between(*self._span)
        if len(occurrences) > _MOST_TIMES:
            raise ValueError("It repeats too often to be reported.")
        times = defaultdict(list)
        for each in occurrences:
            if _first_value(each, "STATUS").upper() != "CANCELLED":
                start, end = each["DTSTART"].dt, each["DTEND"].dt
                event = _first_value(each, "UID"), each["SUMMARY"] + zone_note, not isinstance(start, datetime)
                times[event].append((instant_of(start, self._zone), instant_of(end, self._zone)))
        return [Event(*event, times=spans) for event, spans in times.items()]

    def _zone_note(self, event: Any) -> str:
        start = event["DTSTART"]
        is_unknown = "TZID" in start.params and isinstance(start.dt, datetime) and start.dt.tzinfo is None
        return f" | Its zone, {start.params['TZID']}, is not known, so the time may be wrong." if is_unknown else ""


def _parsed(text: str) -> icalendar.Component:
    """Its summary is the whole line that is reported, which each of its occurrences then has."""
    event = icalendar.Event.from_ical("".join(_FOR_THE_LIBRARY.findall(text)))
    if "DTSTART" not in event or isinstance(event["DTSTART"], list):
        raise ValueError("It has no start, or several.")
    for name, problem in event.errors:
        if name and name.upper() in _TIMING:
            raise ValueError(f"Its {name} is not valid: {problem}")
    event["SUMMARY"] = description_of(text)
    return event


def _first_value(event: Any, name: str) -> str:
    """icalendar gives a list only for a property that is there several times."""
    value = event.get(name, "")
    return " ".join(str(value[0] if isinstance(value, list) else value).split())
