"""Instants, spans and starts, from the text that someone typed or that a file holds."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import Literal

from msgspec import Struct

from mur_sched.model.english import MINUTES_TO_AN_HOUR
from mur_sched.model.text import quoted
from mur_sched.model.times import END_OF_TIME, end_of_day, instant_at, instant_of, iso, local, start_of_day, wall_time

# What a date without a time of day stands for: its first second, its last, the one after that, or nothing.
BareDate = Literal["start", "end", "after", "refuse"]

_YEARS_OF_A_START = range(1900, 9000)


class Span(Struct, frozen=True, order=True, array_like=True, gc=False):
    """Two instants, and all between them."""

    first: int
    last: int

    def __contains__(self, instant: float) -> bool:
        return self.first <= instant <= self.last

    def days(self, zone: str) -> tuple[date, date] | None:
        """Its first and last day, if it is made of whole days."""
        first, last = local(self.first, zone).date(), local(self.last, zone).date()
        return (first, last) if self == Span(start_of_day(first, zone), end_of_day(last, zone)) else None


def parse_instant(text: str, zone: str, *, now: float | None = None, bare_date: BareDate = "refuse") -> int:
    """A typed time, to the second. Without `now`, as in a file, it must name its year, month and day."""
    moment = _read(text, zone, now, end_of_month=bare_date == "end")
    if bare_date == "after" and moment != _read(text, zone, now, end_of_month=True):
        raise ValueError(f"{quoted(text)} is a whole month. Give the last day of the pause.")
    return _instant(moment, text, zone, bare_date)


def parse_stored_instant(text: str, zone: str, bare_date: BareDate) -> int:
    """The same for a profile, which may hold a time in any spelling that dateutil reads."""
    try:
        return parse_instant(text, zone, bare_date=bare_date)
    except ValueError:
        moment = _read_with_dateutil(text)
        if moment is None:
            raise
        return _instant(moment, text, zone, bare_date)


def parse_span(text: str, zone: str, *, now: float | None = None) -> Span:
    """An instant, a whole day, a week, or a range such as `2027-01-04..2027-01-14` or `friday to monday`."""
    week = re.fullmatch(r"(this|next) week", text.strip().lower())
    if week and now is not None:
        today = local(now, zone).date()
        monday = today - timedelta(today.weekday()) + timedelta(7 if week[1] == "next" else 0)
        return Span(start_of_day(monday, zone), end_of_day(monday + timedelta(6), zone))

    ends = _ends_of_range(text.strip().removeprefix("from "))
    first = parse_instant(ends[0], zone, now=now, bare_date="start")
    last = parse_instant(ends[-1], zone, now=now, bare_date="end")
    counts_from_today = re.search("(?i)today|tonight|tomorrow|yesterday|this|next", ends[-1])
    if last < first and now is not None and not counts_from_today:
        last = parse_instant(ends[-1], zone, now=first, bare_date="end")
    if last < first:
        raise ValueError(f"{quoted(text)} ends before it starts: {iso(first, zone)[:16]} to {iso(last, zone)[:16]}.")
    return Span(first, last)


def _ends_of_range(text: str) -> list[str]:
    """One, if it is no range. The "to" of "quarter to 9" and of "at ten to nine" is part of a time."""
    minutes_to = rf"(?i:quarter|min(?:ute)?s?|\bat {MINUTES_TO_AN_HOUR}) to "
    for separator in re.finditer(rf"{minutes_to}|(\.\.| to | through )", text):
        if separator[1]:
            return [text[: separator.start()], text[separator.end() :]]
    return [text]


def parse_start(text: str, zone: str, *, now: float | None = None) -> date | datetime:
    """A date, or a wall-clock time in the zone. A rule takes its time of day from it, even in a skipped hour."""
    moment = _read(text, zone, now, end_of_month=False)
    if moment.year not in _YEARS_OF_A_START:
        raise ValueError(f"{quoted(text)} is too far from the present. Check the year.")
    if not isinstance(moment, datetime):
        return moment
    wall = wall_time(moment.timestamp(), zone) if moment.tzinfo else moment
    return wall.replace(microsecond=0)


def as_wall_time(start: date | datetime) -> datetime:
    return start if isinstance(start, datetime) else datetime.combine(start, time())


def instant_of_start(start: date | datetime, zone: str) -> int:
    wall = as_wall_time(start)
    is_in_the_repeat = wall.fold == 1
    return int(wall.replace(tzinfo=local(0, zone).tzinfo).timestamp()) if is_in_the_repeat else instant_at(wall, zone)


def format_stored_instant(instant: int, zone: str, *, with_offset: bool) -> str:
    """Without its offset, a time follows the zone. The second pass of a repeated hour cannot do without one."""
    moment = local(instant, zone)
    return (moment if with_offset or moment.fold else moment.replace(tzinfo=None)).isoformat()


def format_stored_span(span: Span, zone: str, *, with_offset: bool) -> str:
    ends = span.days(zone) or [
        format_stored_instant(instant, zone, with_offset=with_offset) for instant in (span.first, span.last)
    ]
    return "..".join(dict.fromkeys(map(str, ends)))


def format_stored_start(start: date | datetime, zone: str, *, with_offset: bool) -> str:
    instant = instant_of_start(start, zone)
    if isinstance(start, datetime) and wall_time(instant, zone) == start:
        return format_stored_instant(instant, zone, with_offset=with_offset)
    return start.isoformat()


def _instant(moment: date | datetime, text: str, zone: str, bare_date: BareDate) -> int:
    try:
        if isinstance(moment, datetime):
            instant = instant_of(moment, zone)
        elif bare_date == "refuse":
            raise ValueError(f"{quoted(text)} has no time of day. Write it like {moment}T10:00.")
        elif bare_date == "start":
            instant = start_of_day(moment, zone)
        else:
            instant = end_of_day(moment, zone) + (1 if bare_date == "after" else 0)
    except OverflowError:
        instant = END_OF_TIME
    return max(min(instant, END_OF_TIME), 0)


def _read(text: str, zone: str, now: float | None, *, end_of_month: bool) -> date | datetime:
    text = text.strip()
    could_be_two_times = re.fullmatch(r"[\d-]+ \d\d:\d\d-\d\d:\d\d", text)
    moment = None if could_be_two_times else _read_iso(text)
    if moment:
        return moment
    from mur_sched.model.typed_times import read_typed_time

    try:
        return read_typed_time(text, None if now is None else local(now, zone), end_of_month=end_of_month)
    except OverflowError:
        raise ValueError(f"{quoted(text)} is too far from the present. Check the year.") from None


def _read_iso(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if len(text) <= len("2027-03-04") else datetime.fromisoformat(text)
    except ValueError:
        return None


def _read_with_dateutil(text: str) -> date | None:
    """A whole date that it reads in only one way. Parsing with two defaults shows which parts were really written."""
    from dateutil import parser

    def read(default: datetime, *, dayfirst: bool = False) -> datetime:
        return parser.parse(written, default=default, dayfirst=dayfirst, tzinfos=_written_offset)

    written = unicodedata.normalize("NFKC", text[:100]).strip()
    written = re.sub(r"(?i)\b(?:UTC|GMT)(?=[+-])", "", written)  # it would take GMT+8 for eight hours behind
    if re.search(r"(?i)\d\s*(h|m|s|(hour|minute|second)s?)(?![a-z])", written):  # it would take `2h` for 02:00
        return None
    try:
        one = read(datetime(2000, 1, 1, 0))
        other = read(datetime(2004, 3, 3, 1))
        starts_with_year = re.match(r"\D*\d{4}", written)
        swapped = one if starts_with_year else read(datetime(2000, 1, 1, 0), dayfirst=True)
    except (ValueError, ArithmeticError):
        return None
    weekdays = {parser.parserinfo().weekday(word) for word in re.findall("[A-Za-z]+", written)}
    if swapped != one or one.date() != other.date() or not weekdays <= {None, one.weekday()}:
        return None
    return one if one.hour == other.hour else one.date()


def _written_offset(name: str | None, offset: int | None) -> tzinfo | None:
    if name and offset is None:
        raise ValueError("abbreviations such as CST name several zones")
    return None if offset is None else timezone(timedelta(seconds=offset))
