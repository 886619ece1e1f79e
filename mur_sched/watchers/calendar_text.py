"""An iCalendar file cut into its series, so that only those that are near and have changed need to be parsed.

Parsing takes about half a millisecond for each event, and a calendar is mostly events of the past.
"""

import re
from collections import defaultdict
from datetime import UTC, datetime

from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.model.times import DAY

# Each starts with a line break and not with `^`, which is several times slower to search for.
_EVENT_START = re.compile(r"\nBEGIN:VEVENT(?=\n)", re.IGNORECASE)
_EVENT_END = re.compile(r"\nEND:VEVENT(?=\n|$)", re.IGNORECASE)
_ALARM = re.compile(r"\nBEGIN:VALARM\s.*?\nEND:VALARM", re.IGNORECASE | re.DOTALL)
_UID = re.compile(r"\nUID[;:](.*)", re.IGNORECASE)
_START_DATE = re.compile(r"\nDTSTART[;:](?:.*:)?(\d{8})(?:T\d{6}Z?)?\n", re.IGNORECASE)
_OTHER_DATES = re.compile(r"\n(?:RDATE[;:]|RECURRENCE-ID.*THISANDFUTURE)", re.IGNORECASE)
_RULE_END = re.compile(r"\nRRULE[;:](?:.*UNTIL=(\d{8}))?", re.IGNORECASE)
_IGNORED = re.compile(r"\n(?:DTSTAMP[;:].*|(?:EXDATE|RDATE|RRULE)(?:;[^:\n]*)?:(?=\n))", re.IGNORECASE)
_ABOUT_TIME = re.compile(
    r"\n(?:BEGIN:VTIMEZONE\n.*?\nEND:VTIMEZONE|(?:X-WR-TIMEZONE|CALSCALE)[;:][^\n]*)", re.IGNORECASE | re.DOTALL
)
_NO_END = "99991231"
_ZONE_MARGIN = DAY  # a date in the file is in its own zone


class CalendarText(Struct, frozen=True):
    outline: str  # a calendar with only its zones
    series: list[list[str]]  # the text of each event that shares one UID


def split_calendar(content: bytes, name: str, first: float, last: float) -> CalendarText:
    """With only the series that may have an event from `first` to `last`."""
    text = _unfolded(content)
    if not text[:20].upper().startswith("BEGIN:VCALENDAR"):
        raise SchedError(
            f"{name} is not an iCalendar file in UTF-8.",
            "Give an .ics file, or the calendar's iCal address and not its web page.",
        )
    if "END:VCALENDAR" not in text[-2000:].upper():
        raise SchedError(f"{name} is cut short: it does not end with END:VCALENDAR.")
    outside_events, *rest = _EVENT_START.split(text)
    events_by_uid = defaultdict(list)
    for piece in rest:
        event, *after = _EVENT_END.split(piece, maxsplit=1)
        outside_events += "".join(after)
        event = _ALARM.sub("", event) + "\n"  # an alarm has a UID of its own
        uid = _UID.search(event)
        events_by_uid[(uid and uid[1].strip()) or event].append(event)
    outline = f"BEGIN:VCALENDAR{''.join(_ABOUT_TIME.findall(outside_events))}\nEND:VCALENDAR\n"
    days = _date(first - _ZONE_MARGIN), _date(last + _ZONE_MARGIN)
    near = [events for events in events_by_uid.values() if any(_may_fall_in(each, *days) for each in events)]
    return CalendarText(outline, [sorted(map(_whole_event, events)) for events in near])


def _unfolded(content: bytes) -> str:
    """Lines are joined as bytes, since some programs fold them in the middle of a character."""
    joined = re.sub(rb"\n[ \t]", b"", content.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    return "\n".join(map(str.rstrip, joined.decode("utf-8-sig", errors="replace").strip().split("\n")))


def _whole_event(lines: str) -> str:
    """Without its DTSTAMP, which some servers set to the time of the request."""
    return f"BEGIN:VEVENT{_IGNORED.sub('', lines)}END:VEVENT\n"


def _may_fall_in(event: str, first_day: str, last_day: str) -> bool:
    """Its rule gives nothing before its start or after its UNTIL. Days are as the file writes them, so they sort."""
    start = _START_DATE.search(event)
    if start is None or _OTHER_DATES.search(event):
        return True
    ends = [until or _NO_END for until in _RULE_END.findall(event)]
    return start[1] <= last_day and max([start[1], *ends]) >= first_day


def _date(instant: float) -> str:
    return f"{datetime.fromtimestamp(instant, UTC):%Y%m%d}"
