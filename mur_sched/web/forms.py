"""An entry's fields as a form, and back. Only what the user changed is sent on; the model reads the values."""

import json
import re
import shlex
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Annotated, Any
from zoneinfo import available_timezones

import msgspec
from fastapi import Depends, Request

from mur_sched.errors import SchedError
from mur_sched.model.field_values import IN_THE_ENTRYS_ZONE
from mur_sched.model.fields import FIELDS, IDLE, PROVENANCE, ROUTES, SHORTHANDS, Group
from mur_sched.model.times import parse_zone, zone_named

KEYS = FIELDS | SHORTHANDS
WITH_CRON_OR_RULE = ("times", "starts", "workdays")
# The editor gives these a place of their own.
PLACED = (
    *("message", "kind", "exec", "name", "tz", "nag", "not_after", "max_runs"),
    *("cron", "rrule", "after_secs", *WITH_CRON_OR_RULE),
)
# Its words and pickers stand for these.
IMPLIED = ("every", "at", "in", "once", "for", "between", "days")
_NOT_IN_THE_FORM = (*PROVENANCE, "enabled", "asked_for")
_LABELS = {
    "message": "Text",
    "exec": "Command",
    "tz": "Time zone",
    "not_after": "Last day",
    "max_runs": "Number of times",
    "nag": "Repeat until I answer, every",
    "at": "Once",
    "every": "In words",
    "words": "In your own words",
    "rrule": "Calendar rule",
    "after_secs": "Time without activity",
    "kind": "What should happen",
}


async def _fields(request: Request) -> dict[str, str]:
    """The ticked boxes that share a name are joined by commas."""
    form = await request.form()
    return {name: ",".join(value for value in form.getlist(name) if isinstance(value, str)) for name in form}


Fields = Annotated[dict[str, str], Depends(_fields)]


def label(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


@cache
def zone_names() -> list[str]:
    return ["UTC", *sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))]


def picked_time(form: Mapping[str, str]) -> str:
    """The instant of a date picker and a time picker, in the zone that the form named."""
    try:
        wall = datetime.fromisoformat(f"{form.get('date')}T{form.get('time')}")
        return wall.replace(tzinfo=zone_named(parse_zone(form.get("zone", "")))).isoformat()
    except ValueError:
        raise SchedError("Choose a date and a time.") from None


def _fields_in(*groups: Group) -> tuple[str, ...]:
    shown_elsewhere = (*PLACED, *IMPLIED, *_NOT_IN_THE_FORM, *IDLE)
    return tuple(name for name, field in KEYS.items() if field.group in groups and name not in shown_elsewhere)


# The parts of the form that start folded.
GROUPS = {
    Group.CALENDAR: _fields_in(Group.CALENDAR),
    "Scripts and runners": _fields_in(Group.WHAT),
    Group.WHERE: _fields_in(Group.WHERE),
    "For an idle trigger": tuple(name for name in IDLE if name not in PLACED),
    Group.RUNS: _fields_in(Group.WHEN, Group.END, Group.RUNS, Group.OTHER),
}


def to_form(fields: Mapping[str, Any]) -> dict[str, str]:
    """Each field as a person would type it."""
    return {name: _as_text(name, value) for name, value in fields.items() if name in KEYS}


def form_baseline(values: Mapping[str, str]) -> str:
    """What the form was filled with, to be sent back beside it."""
    return json.dumps(values)


def options(name: str) -> list[str]:
    schema = KEYS[name].type.schema
    return ["true", "false"] if schema.get("type") == "boolean" else schema.get("enum", [])


def baseline_in(form: Mapping[str, str]) -> dict[str, str]:
    try:
        return msgspec.json.decode(form.get("was", "{}"), type=dict[str, str])
    except msgspec.DecodeError:
        raise SchedError("This form is damaged.", "Reload the page.") from None


def differs(form: Mapping[str, str], before: Mapping[str, str], name: str) -> bool:
    return name in form and _normalize_newlines(form[name]) != _normalize_newlines(before.get(name, ""))


def changes(form: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """The fields to set, and those to unset. An edit made elsewhere to any other field survives."""
    before = baseline_in(form)
    given: dict[str, Any] = {}
    cleared = []
    for name, sent in form.items():
        if name not in KEYS or not differs(form, before, name):
            continue
        value = _normalize_newlines(sent)
        if value.strip():
            given[name] = [] if name in ROUTES and value == "[]" else value
        elif name in before:
            cleared.append(name)
    return given, cleared + form.get("unset", "").replace(",", " ").split()


def _as_text(name: str, value: Any) -> str:
    if name in IN_THE_ENTRYS_ZONE:
        texts = ", ".join(value) if isinstance(value, list) else value
        # Without the offset, which another date might not share.
        return re.sub(r"T(\d\d:\d\d)(?::00|(:\d\d))[+-][\d:]+", r" \1\2", texts)
    if isinstance(value, list):
        if name == "args":
            return shlex.join(value)
        return ", ".join(value) or "[]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _normalize_newlines(text: str) -> str:
    """Browsers send every line break as CRLF."""
    return re.sub("\r\n?", "\n", text)
