"""A forecast as an iCalendar file."""

from collections.abc import Iterator
from datetime import UTC, datetime

from icalendar import Calendar, Event
from icalendar.parser import Contentline

from mur_sched.actions.forecast import Forecast
from mur_sched.actions.views import Firing
from mur_sched.model.text import escape_hidden, one_line

_END_OF_CALENDAR = b"END:VCALENDAR\r\n"
_START_OF_EVENT = b"BEGIN:VEVENT\r\n"


def as_ics(forecast: Forecast) -> Iterator[bytes]:
    """An event for each firing, in UTC: a calendar's own rules for repeats and clock changes differ from cron's."""
    calendar = Calendar()
    calendar.add("prodid", "-//mur-sched//forecast//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", "mur-sched")
    yield calendar.to_ical().removesuffix(_END_OF_CALENDAR)

    made = datetime.fromtimestamp(int(forecast.now), UTC)
    shared: dict[tuple[str, str], bytes] = {}
    for firing in forecast.firings:
        entry = firing.agent, firing.id
        if entry not in shared:
            shared[entry] = _lines_of_entry(firing, made)
        yield _START_OF_EVENT + _lines_of_slot(firing) + shared[entry]
    yield _END_OF_CALENDAR


def _lines_of_slot(firing: Firing) -> bytes:
    """The same slot always has the same id, so that importing a later file adds no twins. Neither needs escaping."""
    uid = Contentline(  # type: ignore[no-untyped-call]
        f"UID:{firing.agent}.{firing.id}.{int(firing.at.timestamp())}@mur-sched"
    )
    folded: bytes = uid.to_ical()  # type: ignore[no-untyped-call]
    return folded + f"\r\nDTSTART:{firing.at.astimezone(UTC):%Y%m%dT%H%M%SZ}\r\n".encode()


def _lines_of_entry(firing: Firing, made: datetime) -> bytes:
    """The rest of an event, which all of an entry's have in common."""
    event = Event()
    event.add("dtstamp", made)
    event.add("summary", one_line(firing.message[:400], 200) or firing.id)
    event.add("description", escape_hidden(firing.message))
    event.add("categories", [firing.agent or firing.id, firing.kind])
    event.add("transp", "TRANSPARENT")
    return bytes(event.to_ical()).removeprefix(_START_OF_EVENT)
