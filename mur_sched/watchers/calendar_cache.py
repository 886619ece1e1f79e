"""The coming events of a calendar, kept between runs so that what has not changed is not parsed again."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from mur_sched.files import write_atomically
from mur_sched.model.times import DAY
from mur_sched.watchers.calendar_text import split_calendar
from mur_sched.watchers.state import short_digest

# Each is counted from the end of the time that a check reports on.
_LEAST_AHEAD = DAY  # what is left to go on with, if the calendar cannot be read
_EVENTS_AHEAD = 2 * DAY  # an event that does not repeat is parsed only when it is this near
_REPEATS_AHEAD = 30 * DAY


class Event(Struct, frozen=True):
    """With each time at which it takes place. The two numbers of an all-day event are the starts of days."""

    uid: str
    text: str
    is_all_day: bool
    times: list[tuple[int, int]]


class Series(Struct, frozen=True):
    last: float  # how far its repeats have been worked out
    events: list[Event] = []
    problem: str = ""


class CalendarCache(Struct):
    source: str = ""  # a digest of the address and the zone
    first: float = 0
    last: float = 0
    content: str = ""  # a digest
    series: dict[str, Series] = {}  # by a digest of its text

    @classmethod
    def load(cls, path: Path, source: str) -> "CalendarCache":
        """An empty one if it is missing, damaged or of another calendar, since it can be made again."""
        with suppress(FileNotFoundError, msgspec.DecodeError):
            cache = msgspec.json.decode(path.read_bytes(), type=cls)
            if cache.source == source:
                return cache
        return cls(source)

    def covers(self, first: float, last: float) -> bool:
        return self.first <= first and last + _LEAST_AHEAD <= self.last

    def update(self, path: Path, content: bytes, name: str, zone: str, first: float, last: float) -> None:
        """Take in the calendar's present content, for at least the time from `first` to `last`."""
        content_digest = hashlib.sha256(content).hexdigest()
        is_covered = self.covers(first, last)
        if is_covered and content_digest == self.content:
            return
        end = self.last if is_covered else last + _EVENTS_AHEAD
        text = split_calendar(content, name, first, end)
        outline_digest = short_digest(sorted(text.outline.splitlines()))
        texts = {short_digest([outline_digest, events]): events for events in text.series}
        usable = self.series if self.first <= first else {}
        series = {key: usable[key] for key in texts if key in usable and usable[key].last >= end}
        if len(series) < len(texts):
            from mur_sched.watchers.calendar_events import SeriesReader  # its libraries take 0.2 s to load

            reader = SeriesReader(text.outline, name, zone, first, max(end, last + _REPEATS_AHEAD))
            series |= {key: reader.read(events) for key, events in texts.items() if key not in series}
        if is_covered and series == self.series:
            return
        self.first, self.last = first, end
        self.content = content_digest
        self.series = series
        write_atomically(path, msgspec.json.encode(self))
