"""An entry's fields between text and typed values. Those that hold times are read and written in the entry's zone."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

from mur_sched.model.field_types import LOCAL, Raw, Values, read_keys, unclear_values
from mur_sched.model.fields import EXCEPTIONS, FIELDS, ROUTES, TIMED
from mur_sched.model.instants import (
    BareDate,
    Span,
    as_wall_time,
    format_stored_instant,
    format_stored_span,
    format_stored_start,
    instant_of_start,
    parse_instant,
    parse_span,
    parse_start,
    parse_stored_instant,
)
from mur_sched.model.rules import parse_rule
from mur_sched.model.series import Series
from mur_sched.model.times import END_OF_TIME, WholeDays, instant_at, parse_duration, parse_interval, wall_time

# What a date without a time means for each field that holds one instant.
INSTANTS: dict[str, BareDate] = {"at": "refuse", "not_after": "end", "since": "start", "paused_until": "after"}
IN_THE_ENTRYS_ZONE = (*INSTANTS, "starts", *EXCEPTIONS)

_LABELS = ("name", "asked_for", "reply_to", "sends_to")
_ZONE_BEFORE_CRON = r"\s*(?:CRON_)?TZ=[\"']?([^\s\"']+)[\"']?\s+(.*)"


def zone_of(values: Values, agents_zone: str) -> str:
    zone: str = values.get("tz", LOCAL)
    return agents_zone if zone == LOCAL else zone


def read_fields(
    raw: Raw, agents_zone: str, *, now: float | None = None, tz: str | None = None
) -> tuple[Values, dict[str, str]]:
    """Typed values and problems. With `now` it is a request, and without it a file. `tz` counts if `raw` has none."""
    full, problems = spelled_out(raw)
    length = full.get("for") if "for" not in raw else None  # a phrase's own
    values, unreadable = read_keys({name: full[name] for name in full if length is None or name != "for"}, FIELDS)
    if now is not None:
        unreadable |= unclear_values(raw, FIELDS) | unclear_values(full, FIELDS)
    elif unreadable:  # in a file, programs write an absent label as an empty one
        unreadable = {name: why for name, why in unreadable.items() if not (name in _LABELS and raw[name] == "")}
    problems |= unreadable

    zone = zone_of({"tz": tz} | values if tz else values, agents_zone)
    for name in IN_THE_ENTRYS_ZONE:
        if name in values:
            try:
                values[name] = read_time_field(name, values[name], zone, now)
            except ValueError as error:
                problems[name] = str(error)
                del values[name]
    if "starts" in values and "rrule" in values and "rrule" not in raw:
        values["starts"] = _first_match_of_phrase(values)
    if length is not None and (now is None or "not_after" in values):
        problems["every"] = "Here the phrase cannot say `for` how long. Give its last day, with `until`."
    elif length is not None and now is not None:
        values["not_after"] = end_after(length, values.get("starts"), zone, now)
    return values, problems


def end_after(length: str, starts: date | datetime | None, zone: str, now: float) -> int:
    """The end that `for` stands for. Whole days go by the clock, so a clock change takes no firing away."""
    start = instant_of_start(starts, zone) if starts else int(now)
    if start + parse_duration(length) >= END_OF_TIME:
        return END_OF_TIME
    interval = parse_interval(length)
    if isinstance(interval, WholeDays):
        end = instant_at(wall_time(start, zone) + timedelta(interval.count), zone)
    else:
        end = start + interval
    return end - 1 if starts else end  # a firing at `starts` counts, so one at the very end would be one too many


def read_time_field(name: str, text: Any, zone: str, now: float | None) -> Any:
    if name == "starts":
        return parse_start(text, zone, now=now)
    if name == "skip":
        return tuple(dict.fromkeys(parse_span(item, zone, now=now) for item in text))
    if name == "also":
        return tuple(dict.fromkeys(parse_instant(item, zone, now=now) for item in text))
    if now is None:
        return parse_stored_instant(text, zone, INSTANTS[name])
    return parse_instant(text, zone, now=now, bare_date=INSTANTS[name])


def unclear_fields(raw: Raw, values: Values, agents_zone: str) -> dict[str, str]:
    """By field, why something that a profile holds, and that loads, would be refused if it were typed."""
    problems = unclear_values(raw, FIELDS)
    for name, bare_date in INSTANTS.items():
        if name in values and name in raw and "T" not in raw[name]:
            try:
                parse_instant(raw[name], zone_of(values, agents_zone), bare_date=bare_date)
            except ValueError as error:
                problems[name] = str(error)
    return problems


def spelled_out(raw: Raw) -> tuple[Raw, dict[str, str]]:
    """With a phrase, or a zone before a cron expression, replaced by the fields that it stands for."""
    name = "cron" if raw.get("every") is None else "every"
    text = raw.get(name)
    if not isinstance(text, str):
        return raw, {}
    try:
        fields = _fields_in_cron(text) if name == "cron" else _fields_in_every(text)
    except ValueError as error:
        return {key: value for key, value in raw.items() if key != name}, {name: str(error)}
    if not fields:
        return raw, {}

    others = {key: value for key, value in raw.items() if key != name and value is not None}
    problems = {}
    for key in fields.keys() & others.keys():
        if key in TIMED:
            problems[key] = f"An entry has one trigger, and this has `{name}` too. Drop one of them."
        elif str(fields[key]).lower() != str(others[key]).lower():
            problems[key] = f"`{name}` says otherwise. Drop one of them."
    return {**others, **fields}, problems


def has_phrase(request: Raw) -> bool:
    """Whether it gives its schedule in words that are more than a plain interval."""
    cron = str(request.get("cron") or "")
    text = cron if _starts_with_every(cron) else request.get("every")
    if not isinstance(text, str):
        return False
    try:
        parse_duration(re.sub(r"(?i)^\s*(every|each) ", "", text))
    except ValueError:
        return True
    return False


def _starts_with_every(text: str) -> bool:
    return text.lstrip()[:5].lower() in ("every", "each ")


def _fields_in_every(text: str) -> Raw:
    try:
        parse_duration(text)
    except ValueError:
        if re.fullmatch(r"[\s\d.,+-]*[a-z]?\d*", text):  # it has no words, so it was meant as a duration
            raise
        from mur_sched.model.phrases.storing import fields_of_phrase

        return fields_of_phrase(text)
    return {}


def _fields_in_cron(text: str) -> Raw:
    with_zone = re.fullmatch(_ZONE_BEFORE_CRON, text) if "=" in text else None
    if with_zone:
        return {"tz": with_zone[1], "cron": with_zone[2]}
    return _fields_in_every(text) if _starts_with_every(text) else {}


def _first_match_of_phrase(values: Values) -> date | datetime:
    """Every other Tuesday, starting on a Wednesday, begins six days later. A rule would count from that week."""
    starts: date | datetime = values["starts"]
    series = Series.of(parse_rule(values["rrule"]), as_wall_time(starts).date(), values.get("times", ()))
    return series.first_match(as_wall_time(starts)) or starts


def to_profile(values: Values, agents_zone: str) -> Values:
    """Typed values as a profile spells them. Under `tz: local`, times have no offset, so that they follow the zone."""
    routes = {name: [each.stored for each in values[name]] for name in ROUTES if name in values}
    return _as_text(values, agents_zone, with_offsets=values.get("tz") != LOCAL) | routes


def to_display(values: Values, agents_zone: str) -> Values:
    """Typed values as output spells them, in the usual order. Inline addresses become their labels."""
    return _as_text(values, agents_zone, with_offsets=True)


def _as_text(values: Values, agents_zone: str, *, with_offsets: bool) -> Values:
    zone = zone_of(values, agents_zone)
    return {name: _written(name, values[name], zone, with_offsets) for name in FIELDS if name in values}


def _written(name: str, value: Any, zone: str, with_offsets: bool) -> object:
    if name in INSTANTS:
        return format_stored_instant(value, zone, with_offset=with_offsets or name == "since")
    if name == "starts":
        return format_stored_start(value, zone, with_offset=with_offsets)
    if name in EXCEPTIONS:
        spans = value if name == "skip" else [Span(instant, instant) for instant in value]
        return [format_stored_span(span, zone, with_offset=with_offsets) for span in spans]
    write: Callable[[Any], object] | None = FIELDS[name].type.write
    return write(value) if write else value
