"""Durations and zones, as people type them and as files store them, and the instants of a zone's wall-clock times."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Struct

from mur_sched.errors import suggestion
from mur_sched.model.english import NUMBER_IN_WORDS, NUMBERS, UNITS
from mur_sched.model.text import quoted

MINUTE, HOUR, DAY = 60, 3600, 86400
END_OF_TIME = 253402041600  # a few days short of the year 10000, which datetime cannot hold in every zone

LAST_DAY = date(9999, 12, 1)

_AMOUNT = r"(\d{1,19}(?:\.\d{1,9})?)\s*([a-z]+)[\s,]*"
# These look like places' zones, but they keep winter time all year.
_FIXED_ZONES = {"EST": "America/New_York", "MST": "America/Denver"}
_ABBREVIATIONS = {
    **dict.fromkeys(("ET", "EDT"), "America/New_York"),
    **dict.fromkeys(("MT", "MDT"), "America/Denver"),
    **dict.fromkeys(("PT", "PST", "PDT"), "America/Los_Angeles"),
    "CEST": "Europe/Berlin",
    "JST": "Asia/Tokyo",
}


class WholeDays(Struct, frozen=True):
    """An interval in days or weeks, which keeps its time of day when the clocks change."""

    count: int


@lru_cache(maxsize=1024)
def parse_duration(text: str) -> int:
    """Seconds in `30s`, `1h30m`, `2 days`, `an hour and a half`, `ten minutes`, `PT15M` or a bare number."""
    seconds = round(sum(number * unit for number, unit in _amounts(text)), 6)
    if seconds != int(seconds):
        raise ValueError(f"{quoted(text)} is not a whole number of seconds.")
    if seconds > 100 * 366 * DAY:
        raise ValueError(f"{quoted(text)} is past the limit of 100 years.")
    return int(seconds)


def is_duration(text: str) -> bool:
    try:
        parse_duration(text)
    except ValueError:
        return False
    return True


def _amounts(text: str) -> list[tuple[float, int]]:
    """Each number, with the seconds in its unit."""
    typed = unicodedata.normalize("NFKC", text).strip().lower().removeprefix("+")
    if typed.isdecimal() and len(typed) < 20:
        typed += "s"
    iso_form = re.fullmatch(r"p((?:\d+[wd])*)(?:t((?:\d+[hms])+))?", typed)
    if iso_form:
        typed = "".join(iso_form.groups(""))
    if not re.fullmatch(r"(?:\d+[a-z])+", typed):  # a stored length does not wait for the patterns below
        typed = _amounts_in_digits(" ".join(typed.split()))
    amounts = re.findall(_AMOUNT, typed) if re.fullmatch(f"(?:{_AMOUNT}){{1,5}}", typed) else []
    if not amounts or any(unit not in UNITS for _, unit in amounts):
        raise ValueError(f"{quoted(text)} is not a duration. Write it like 30s, 5m, 1h30m or 2d.")
    return [(float(number), UNITS[unit]) for number, unit in amounts]


def _amounts_in_digits(typed: str) -> str:
    """`an hour and a half` as `1.5 hour`, and `two hours and five minutes` as `2 hours 5 minutes`."""
    typed = re.sub(rf"{NUMBER_IN_WORDS}(?= [a-z]{{2}})", lambda word: str(NUMBERS[word[0]]), typed)
    typed = re.sub(r"^half (an? )?hour$", "30m", typed)
    typed = re.sub(r"^(a |1 )?quarter (of an )?hour$", "15m", typed)
    typed = re.sub(r"^3 quarters of an hour$", "45m", typed)
    typed = re.sub(r"^(an? )?(?=(second|minute|hour|day|week)($| and ))", "1 ", typed)
    typed = re.sub(r"^(\d+)( [a-z]+)? and a half\b", r"\1.5\2", typed)
    return re.sub(r"(?<=[a-z,]) and (?=\d)", " ", typed)


def require_clear_duration(text: str) -> None:
    """Many programs write months as `M`. Beside hours or seconds it can only be minutes."""
    months = re.search(r"(?<![\d.])([\d.]+)\s*M\b", text[:200])
    if months and not re.search(r"(?i)\d\s*[hs]|^\s*p", text[:200]):
        raise ValueError(
            f"{quoted(text)} is ambiguous: minutes or months? For minutes write {months[1]}m. "
            "Months differ in length, so give days, or a date."
        )


def parse_interval(text: str) -> int | WholeDays:
    """`2d` and `1w` are whole days. `48h`, and all else, is elapsed seconds."""
    seconds = parse_duration(text)
    is_in_days = all(unit >= DAY for _, unit in _amounts(text))
    return WholeDays(seconds // DAY) if is_in_days and seconds and seconds % DAY == 0 else seconds


def format_interval(interval: int | WholeDays) -> str:
    """The inverse of `parse_interval`."""
    if isinstance(interval, WholeDays):
        return f"{interval.count}d"
    return f"{interval // HOUR}h" if interval % DAY == 0 else format_duration(interval)


def format_duration(seconds: float) -> str:
    """The inverse of `parse_duration`: `1h30m`."""
    left = int(seconds)
    parts = []
    for unit in "dhms":
        count, left = divmod(left, UNITS[unit])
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
    hint = _zone_hint(typed) or " Use an IANA name such as Asia/Taipei."
    raise ValueError(f"{quoted(name)} is not a time zone.{hint}")


def _zone_hint(typed: str) -> str:
    """Never a name that only looks alike: `Etc/GMT+8` is eight hours behind, and `GMT+8` eight hours ahead."""
    if re.search(r"\d", typed):
        return " An offset says nothing of clock changes. Name a place, such as Asia/Taipei or America/New_York."
    if typed.upper() in _ABBREVIATIONS:
        return f" Did you mean `{_ABBREVIATIONS[typed.upper()]}`?"
    places = [zone for zone in _zones_by_lower_name().values() if "/" in zone and not zone.startswith("Etc/")]
    city = sorted(zone for zone in places if zone.lower().endswith(f"/{typed}"))
    if city:
        return f" Did you mean `{city[0]}`?"
    return suggestion(typed.title(), places, cutoff=0.85)


def require_clear_zone(name: str) -> None:
    meant = _FIXED_ZONES.get(name.strip().upper())
    if meant:
        raise ValueError(f"{quoted(name)} has no summer time, so it is an hour off for half the year. Use `{meant}`.")


@lru_cache(maxsize=1)
def _zones_by_lower_name() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


@lru_cache(maxsize=1024)
def zone_named(name: str) -> ZoneInfo:
    """ZoneInfo alone keeps only eight zones alive, and reads the others from disk again."""
    return ZoneInfo(name)


def local(instant: float, zone: str) -> datetime:
    return datetime.fromtimestamp(instant, zone_named(zone))


def wall_time(instant: float, zone: str) -> datetime:
    """What the zone's clocks show, without the zone."""
    return local(instant, zone).replace(tzinfo=None)


def seconds_after_midnight(wall: datetime) -> int:
    return wall.hour * HOUR + wall.minute * MINUTE + wall.second


def at_time_of_day(day: date, seconds: int) -> datetime:
    return datetime.combine(day, time()) + timedelta(seconds=seconds)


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


def start_of_day(day: date, zone: str) -> int:
    return instant_at(datetime.combine(day, time()), zone)


def instant_of(moment: date, zone: str) -> int:
    """`zone` is for a time that has none. A bare date stands for its start."""
    if not isinstance(moment, datetime):
        return start_of_day(moment, zone)
    return int(moment.timestamp()) if moment.tzinfo else instant_at(moment, zone)


def end_of_day(day: date, zone: str) -> int:
    """Its last second."""
    return start_of_day(min(day, LAST_DAY) + timedelta(days=1), zone) - 1
