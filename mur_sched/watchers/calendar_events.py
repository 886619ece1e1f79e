"""The events of one series of a calendar, with its repeats, exceptions and zones worked out."""

import html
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
from mur_sched.watchers.deadline import deadline

_TIMING = ("DTSTART", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
_LINKS = ("CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL", "URL")
_HTML_TAG = r"(?i)</?(?:a|b|br|div|em|html-blob|i|li|ol|p|span|strong|u|ul)(?:\s[^<>]*)?/?>"  # as Google writes them
_SECONDS_FOR_A_SERIES = 2  # dateutil never returns from some rules
_SECONDS_FOR_AN_EXCEPTION = 0.02
_MOST_TIMES = 20_000
_MOST_ATTENDEES = 10
_LONGEST_FIELD = 300
_LONGEST_DESCRIPTION = 1_000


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
        title = re.search(r"(?im)^SUMMARY(?:;.*?)?:(.*)", texts[0])
        return Series(self._last, problem=f"{one_line(title[1], _LONGEST_FIELD) if title else '(no title)'} | {cause}")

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
            if _text(each, "STATUS").upper() != "CANCELLED":
                start, end = each["DTSTART"].dt, each["DTEND"].dt
                event = _text(each, "UID"), _description(each) + zone_note, not isinstance(start, datetime)
                times[event].append((instant_of(start, self._zone), instant_of(end, self._zone)))
        return [Event(*event, times=spans) for event, spans in times.items()]

    def _zone_note(self, event: Any) -> str:
        start = event["DTSTART"]
        is_unknown = "TZID" in start.params and isinstance(start.dt, datetime) and start.dt.tzinfo is None
        return f" | Its zone, {start.params['TZID']}, is not known, so the time may be wrong." if is_unknown else ""


def _parsed(text: str) -> icalendar.Component:
    event = icalendar.Event.from_ical(text)
    if len(_values(event, "DTSTART")) != 1:
        raise ValueError("It has no start, or several.")
    for name, problem in event.errors:
        if name and name.upper() in _TIMING:
            raise ValueError(f"Its {name} is not valid: {problem}")
    return event


def _description(event: Any) -> str:
    attendees = [_person(each) for each in _values(event, "ATTENDEE")]
    others = f" and {len(attendees) - _MOST_ATTENDEES} more" if len(attendees) > _MOST_ATTENDEES else ""
    notes = _text(event, "DESCRIPTION")
    if re.search(_HTML_TAG, notes):
        notes = " ".join(html.unescape(re.sub(_HTML_TAG, " ", notes)).split())
    parts = [
        one_line(_text(event, "SUMMARY"), _LONGEST_FIELD) or "(no title)",
        one_line(_text(event, "LOCATION"), _LONGEST_FIELD),
        next(filter(None, (_text(event, name) for name in _LINKS)), ""),
        f"with {', '.join(attendees[:_MOST_ATTENDEES])}{others}" if attendees else "",
        one_line(notes, _LONGEST_DESCRIPTION),
    ]
    return " | ".join(dict.fromkeys(filter(None, parts)))


def _person(attendee: Any) -> str:
    return one_line(str(attendee.params.get("CN") or re.sub(r"(?i)^mailto:", "", str(attendee))), _LONGEST_FIELD)


def _text(event: Any, name: str) -> str:
    return " ".join(word for value in _values(event, name)[:1] for word in str(value).split())


def _values(event: Any, name: str) -> list[Any]:
    """icalendar gives a list only for a property that is there several times."""
    value = event.get(name, [])
    return value if isinstance(value, list) else [value]
