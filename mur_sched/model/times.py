"""Durations, zones and instants, as people type them and as files store them."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from mur_sched.errors import suggestion
from mur_sched.model.text import quoted

MINUTE, HOUR, DAY = 60, 3600, 86400
END_OF_TIME = 253402041600  # a few days short of the year 10000, which datetime cannot hold in every zone

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * DAY),
}

BareDate = Literal["start", "end", "refuse"]


@lru_cache(maxsize=1024)
def parse_duration(text: str) -> int:
    """Seconds in `30s`, `1h30m`, `2 days` or a bare number."""
    typed = text.strip().lower()
    if typed.isdecimal() and len(typed) < 20:
        typed += "s"
    part = r"(\d{1,19}(?:\.\d{1,9})?)\s*([a-z]+)[\s,]*"
    parts = re.findall(part, typed) if re.fullmatch(f"(?:{part}){{1,5}}", typed) else []
    if not parts or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(f"{quoted(text)} is not a duration. Write it like 30s, 5m, 1h30m or 2d.")
    seconds = round(sum(float(number) * _UNITS[unit] for number, unit in parts), 6)
    if seconds != int(seconds):
        raise ValueError(f"{quoted(text)} is not a whole number of seconds.")
    if seconds > 100 * 366 * DAY:
        raise ValueError(f"{quoted(text)} is past the limit of 100 years.")
    return int(seconds)


def format_duration(seconds: float) -> str:
    """The inverse of `parse_duration`: `1h30m`."""
    left = int(seconds)
    parts = []
    for unit in "dhms":
        count, left = divmod(left, _UNITS[unit])
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"


@lru_cache(maxsize=1024)
def parse_zone(name: str) -> str:
    """The IANA name of a zone, typed in any case."""
    try:
        return ZoneInfo(name.strip()).key
    except (KeyError, ValueError, OSError):
        known = _zones_by_lower_name()
    typed = name.strip().lower().replace(" ", "_")
    if typed in known:
        return known[typed]
    city = sorted(zone for lower, zone in known.items() if lower.endswith(f"/{typed}"))
    hint = f" Did you mean `{city[0]}`?" if city else suggestion(name, known.values())
    raise ValueError(f"{quoted(name)} is not a time zone.{hint or ' Use an IANA name such as Asia/Taipei.'}")


@lru_cache(maxsize=1)
def _zones_by_lower_name() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


@lru_cache(maxsize=1024)
def zone_named(name: str) -> ZoneInfo:
    """ZoneInfo alone keeps only eight zones alive, and reads the others from disk again."""
    return ZoneInfo(name)


def local(instant: float, zone: str) -> datetime:
    return datetime.fromtimestamp(instant, zone_named(zone))


def to_datetime(instant: float, zone: str) -> datetime:
    """The local time with a fixed offset, so that two of them compare as instants even in a repeated hour."""
    moment = local(instant, zone)
    return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()), fold=0)


def iso(instant: float, zone: str) -> str:
    return local(instant, zone).isoformat()


def instants_at(wall: datetime, zone: str) -> list[int]:
    """Each instant when the zone's clocks show `wall`: none in a gap, two in a repeated hour."""
    first, second = (int(wall.replace(tzinfo=zone_named(zone), fold=fold).timestamp()) for fold in (0, 1))
    return [] if first > second else sorted({first, second})


def instant_at(wall: datetime, zone: str) -> int:
    """The first instant when the zone's clocks show `wall` or have jumped past it."""
    while True:
        instants = instants_at(wall, zone)
        if instants:
            return instants[0]
        wall = wall.replace(second=0) + timedelta(minutes=1)


def parse_instant(text: str, zone: str, *, now: float | None = None, bare_date: BareDate = "refuse") -> int:
    """A typed time, to the second. Without `now`, as in a file, it must name its year, month and day."""
    try:
        moment = _read_iso(text.strip()) or _read_prose(text, None if now is None else local(now, zone))
        if isinstance(moment, datetime):
            instant = int(moment.timestamp()) if moment.tzinfo else instant_at(moment, zone)
        elif bare_date == "refuse":
            raise ValueError(f"{quoted(text)} has no time of day. Write it like {moment}T10:00.")
        elif bare_date == "start":
            instant = instant_at(datetime.combine(moment, time()), zone)
        else:
            next_day = min(moment, date(9999, 12, 1)) + timedelta(days=1)
            instant = instant_at(datetime.combine(next_day, time()), zone) - 1
    except OverflowError:
        instant = END_OF_TIME
    return max(min(instant, END_OF_TIME), 0)


def _read_iso(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if len(text) <= len("2027-03-04") else datetime.fromisoformat(text)
    except ValueError:
        return None


def _read_prose(text: str, now: datetime | None) -> date:
    """Whatever dateutil reads in only one way. Parsing with two defaults shows which parts were really typed."""
    from dateutil import parser

    def read(default: datetime, *, dayfirst: bool = False) -> datetime:
        return parser.parse(typed, default=default, dayfirst=dayfirst, tzinfos=_typed_offset)

    typed = _for_dateutil(text, now)
    try:
        one = read(datetime(2000, 1, 1, 0))
        other = read(datetime(2004, 3, 3, 1))
        starts_with_year = re.match(r"\D*\d{4}", typed)
        swapped = one if starts_with_year else read(datetime(2000, 1, 1, 0), dayfirst=True)
    except (ValueError, ArithmeticError):
        raise ValueError(f"{quoted(text)} is not a time. Write it like 2027-03-04T10:00 or with +08:00.") from None
    if swapped != one:
        raise ValueError(f"{quoted(text)} is ambiguous: day or month first? Write it like {one:%Y-%m-%dT%H:%M}.")
    has_time = one.hour == other.hour
    if one.date() != other.date():
        has_day = (one.month, one.day) == (other.month, other.day)
        has_year = one.year == other.year
        if now is None or has_year or not (has_time or has_day):
            raise ValueError(f"{quoted(text)} is not a whole date. Write it like 2027-03-04T10:00.")
        now_in_typed_zone = now.astimezone(one.tzinfo) if one.tzinfo else now
        today = datetime.combine(now_in_typed_zone.date(), time())
        one = read(today)
        with_zone = one if one.tzinfo else one.replace(tzinfo=now.tzinfo)
        if not has_day and with_zone <= now:
            one = read(today + timedelta(days=1))
    typed_weekdays = (parser.parserinfo().weekday(word) for word in re.findall("[A-Za-z]+", typed))
    if any(weekday not in (None, one.weekday()) for weekday in typed_weekdays):
        raise ValueError(f"{quoted(text)} contradicts itself: {one:%Y-%m-%d} is a {one:%A}.")
    return one if has_time else one.date()


def _for_dateutil(text: str, now: datetime | None) -> str:
    typed = unicodedata.normalize("NFKC", text[:100]).strip()
    if re.search(r"(?i)\d\s*(h|m|s|(hour|minute|second)s?)(?![a-z])", typed):  # it would take `2h` for 02:00
        raise ValueError(f"{quoted(text)} is not a time of day. For a span from now, use `in` or `for`.")
    word = re.search(r"(?i)\b(today|tomorrow)\b", typed)
    if now and word:
        day = now.date() + timedelta(days=1 if word[1].lower() == "tomorrow" else 0)
        typed = f"{day} {typed.replace(word[1], '')}"
    return re.sub(r"(?i)\b(?:UTC|GMT)(?=[+-])", "", typed)  # it would take GMT+8 for eight hours behind


def _typed_offset(name: str | None, offset: int | None) -> tzinfo | None:
    if name and offset is None:
        raise ValueError("abbreviations such as CST name several zones")
    return None if offset is None else timezone(timedelta(seconds=offset))
