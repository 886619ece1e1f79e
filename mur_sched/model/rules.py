"""The text of an RFC 5545 recurrence rule.

It is checked here, and not by dateutil, which hangs on `INTERVAL=0` and takes `BYMONTHDAY=0` for every day.
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import lru_cache

from msgspec import Struct

from mur_sched.errors import suggestion
from mur_sched.model.day_patterns import DayPattern, Unit, in_order
from mur_sched.model.text import quoted, quoted_as_typed

WEEKDAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
MOST_INTERVAL = 1000

_EXAMPLE = "Write it like `FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;BYHOUR=19`."
_LONGEST = 2000
_UNITS: dict[str, Unit] = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_FREQUENCIES = {unit: frequency for frequency, unit in _UNITS.items()}
# The least and the most of each part that takes numbers. Where the least is negative, 0 is left out.
_RANGES = {
    "INTERVAL": (1, MOST_INTERVAL),
    "COUNT": (1, 100_000),
    "BYMONTH": (1, 12),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYHOUR": (0, 23),
    "BYMINUTE": (0, 59),
    "BYSETPOS": (-366, 366),
}
_PARTS = ("FREQ", "UNTIL", "WKST", "BYDAY", *_RANGES)
_ONLY_WITH = {
    "BYMONTHDAY": ("DAILY", "MONTHLY", "YEARLY"),
    "BYYEARDAY": ("YEARLY",),
    "BYSETPOS": ("MONTHLY", "YEARLY"),
}
_NOT_TAKEN = {
    "BYWEEKNO": "Programs disagree on what BYWEEKNO means, so it is not taken. Use BYMONTH and BYDAY.",
    "BYSECOND": "BYSECOND is not taken. A rule has the second of its `starts`.",
    "DTSTART": "DTSTART is no part of the rule. Give it as `starts`.",
    "EXDATE": "EXDATE is no part of the rule. Give it as `skip`.",
    "RDATE": "RDATE is no part of the rule. Give it as `also`.",
}


class Rule(Struct, frozen=True):
    days: DayPattern
    hours: tuple[int, ...] = ()
    minutes: tuple[int, ...] = ()
    count: int | None = None
    until: date | datetime | None = None


def tidy_rule(text: str) -> str:
    """The rule as it is stored: in capitals, and without `RRULE:`."""
    return re.sub(r"\s*([;,=])\s*", r"\1", " ".join(text.split())).upper().removeprefix("RRULE:").strip("; ")


@lru_cache(maxsize=1024)
def parse_rule(text: str) -> Rule:
    """Raises ValueError with the cause for whatever is not taken."""
    parts = _parts(text)
    frequency = parts.get("FREQ", "")
    if frequency in ("HOURLY", "MINUTELY", "SECONDLY"):
        raise ValueError(f"FREQ={frequency} is not taken: a rule is daily or coarser. Use `every`, with `between`.")
    if frequency not in _UNITS:
        raise ValueError(f"{quoted(text)} needs a FREQ of {', '.join(_UNITS)}. {_EXAMPLE}")
    for name, frequencies in _ONLY_WITH.items():
        if name in parts and frequency not in frequencies:
            raise ValueError(f"{name} goes only with a FREQ of {', '.join(frequencies)}.")
    if "COUNT" in parts and "UNTIL" in parts:
        raise ValueError("A rule takes COUNT or UNTIL, not both.")

    numbers = {name: _numbers(name, parts[name]) if name in parts else () for name in _RANGES}
    weekdays, nth_weekdays = _weekdays(parts)
    days = DayPattern(
        unit=_UNITS[frequency],
        interval=max(numbers["INTERVAL"], default=1),
        months=numbers["BYMONTH"],
        month_days=numbers["BYMONTHDAY"],
        year_days=numbers["BYYEARDAY"],
        weekdays=weekdays,
        nth_weekdays=nth_weekdays,
        positions=numbers["BYSETPOS"],
        week_start=_weekday("WKST", parts.get("WKST", "MO")),
    )
    until = _until(parts["UNTIL"]) if "UNTIL" in parts else None
    return Rule(days, numbers["BYHOUR"], numbers["BYMINUTE"], max(numbers["COUNT"], default=None), until)


def format_rule(days: DayPattern, hours: tuple[int, ...] = (), minutes: tuple[int, ...] = ()) -> str:
    weekdays = [WEEKDAY_CODES[day] for day in days.weekdays]
    weekdays += [f"{nth}{WEEKDAY_CODES[day]}" for nth, day in days.nth_weekdays]
    parts: dict[str, Sequence[object]] = {
        "FREQ": [_FREQUENCIES[days.unit]],
        "INTERVAL": [days.interval] if days.interval > 1 else [],
        "WKST": [WEEKDAY_CODES[days.week_start]] if days.week_start else [],
        "BYMONTH": days.months,
        "BYYEARDAY": days.year_days,
        "BYMONTHDAY": days.month_days,
        "BYDAY": weekdays,
        "BYHOUR": hours,
        "BYMINUTE": minutes,
        "BYSETPOS": days.positions,
    }
    return ";".join(f"{name}={','.join(map(str, values))}" for name, values in parts.items() if values)


def _parts(text: str) -> dict[str, str]:
    if len(text) > _LONGEST:
        raise ValueError(f"This has {len(text):,} characters, past the limit of {_LONGEST:,}.")
    rule = tidy_rule(text)
    for name, why in _NOT_TAKEN.items():
        if name in rule:
            raise ValueError(why)
    parts = {}
    for part in rule.split(";"):
        name, equals, value = part.partition("=")
        if not equals or name not in _PARTS:
            hint = suggestion(name, _PARTS) or f" {_EXAMPLE}"
            raise ValueError(f"{quoted_as_typed(part, text)} is not a part of a rule.{hint}")
        if name in parts:
            raise ValueError(f"{name} is given twice.")
        parts[name] = value
    return parts


def _numbers(name: str, value: str) -> tuple[int, ...]:
    least, most = _RANGES[name]
    numbers = set()
    for word in value.split(",") if name.startswith("BY") else [value]:
        number = int(word) if re.fullmatch(r"[+-]?[0-9]{1,9}", word) else None
        if number is None or not least <= number <= most or (number == 0 and least < 0):
            allowed = f"{least} to {most:,}" if least >= 0 else f"1 to {most}, or -1 to {least} from the end"
            raise ValueError(f"{name} takes {allowed}, not {quoted(word)}.")
        numbers.add(number)
    return in_order(numbers)


def _weekdays(parts: dict[str, str]) -> tuple[tuple[int, ...], tuple[tuple[int, int], ...]]:
    """Those of BYDAY that have no number, and those that have one."""
    plain = set()
    numbered = set()
    most = 53 if parts["FREQ"] == "YEARLY" and "BYMONTH" not in parts else 5
    for word in parts["BYDAY"].split(",") if "BYDAY" in parts else []:
        number = re.match(r"[+-]?[0-9]{1,3}", word)
        if number is None:
            plain.add(_weekday("BYDAY", word))
            continue
        if parts["FREQ"] not in ("MONTHLY", "YEARLY"):
            raise ValueError(f"A numbered day such as {quoted(word)} goes only with a FREQ of MONTHLY or YEARLY.")
        if not 1 <= abs(int(number[0])) <= most:
            raise ValueError(f"{quoted(word)} never comes. Here BYDAY counts from 1 to {most}, or from the end.")
        numbered.add((int(number[0]), _weekday("BYDAY", word[number.end() :])))
    return tuple(sorted(plain)), tuple(sorted(numbered))


def _weekday(name: str, code: str) -> int:
    if code not in WEEKDAY_CODES:
        raise ValueError(f"{name} takes {', '.join(WEEKDAY_CODES)}, not {quoted(code)}.")
    return WEEKDAY_CODES.index(code)


def _until(value: str) -> date | datetime:
    compact = value.replace("-", "").replace(":", "")
    try:
        if re.fullmatch(r"[0-9]{8}", compact):
            return date.fromisoformat(compact)
        if re.fullmatch(r"[0-9]{8}T[0-9]{6}Z?", compact):
            wall = datetime.fromisoformat(compact.removesuffix("Z"))
            return wall.replace(tzinfo=UTC) if compact.endswith("Z") else wall
    except ValueError:
        pass
    raise ValueError(f"UNTIL takes a date such as 20270630, or 20270630T170000Z, not {quoted(value)}.")
