"""A forecast as an iCalendar file."""

from datetime import UTC, datetime

from icalendar import Calendar, Event

from mur_sched.actions.forecast import Forecast
from mur_sched.actions.views import Firing
from mur_sched.model.text import escape_hidden, one_line


def as_ics(forecast: Forecast) -> bytes:
    """An event for each firing, in UTC: a calendar's own rules for repeats and clock changes differ from cron's."""
    calendar = Calendar()
    made = datetime.fromtimestamp(int(forecast.now), UTC)
    calendar.add("prodid", "-//mur-sched//forecast//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", "mur-sched")
    for firing in forecast.firings:
        calendar.add_component(_event(firing, made))
    return bytes(calendar.to_ical())


def _event(firing: Firing, made: datetime) -> Event:
    event = Event()
    # The same slot always has the same id, so that importing a later file adds no twins.
    event.add("uid", f"{firing.agent}.{firing.id}.{int(firing.at.timestamp())}@mur-sched")
    event.add("dtstamp", made)
    event.add("dtstart", firing.at.astimezone(UTC))
    event.add("summary", one_line(firing.message[:400], 200) or firing.id)
    event.add("description", escape_hidden(firing.message))
    event.add("categories", [firing.agent or firing.id, firing.kind])
    event.add("transp", "TRANSPARENT")
    return event
