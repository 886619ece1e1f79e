"""An entry's fields as a form, and back. Only what the user changed is sent on; the model reads the values."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

import msgspec

from mur_sched.errors import SchedError
from mur_sched.model.field_values import IN_THE_ENTRYS_ZONE
from mur_sched.model.fields import FIELDS, IDLE, PROVENANCE, ROUTES, SHORTHANDS, Group

KEYS = FIELDS | SHORTHANDS
TRIGGERS = {
    "cron": ("Cron", "0 9 * * 1-5"),
    "every": ("Every", "weekday at 8:30"),
    "rrule": ("Rule", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;BYHOUR=19"),
    "at": ("At", "tomorrow 10:00"),
    "in": ("In", "20m"),
    "after_secs": ("Idle", "1h"),
}
_ALWAYS_SHOWN = (*TRIGGERS, "message", "kind", "tz", "name")
_NOT_IN_THE_FORM = (*PROVENANCE, "enabled", "asked_for")


def _fields_in(*groups: Group) -> tuple[str, ...]:
    shown_elsewhere = (*_ALWAYS_SHOWN, *_NOT_IN_THE_FORM, *IDLE)
    return tuple(name for name, field in KEYS.items() if field.group in groups and name not in shown_elsewhere)


# The parts of the form that start folded.
GROUPS = {
    Group.CALENDAR: _fields_in(Group.CALENDAR),
    Group.END: _fields_in(Group.END),
    "Scripts and runners": _fields_in(Group.WHAT),
    Group.WHERE: _fields_in(Group.WHERE),
    "For an idle trigger": tuple(name for name in IDLE if name not in TRIGGERS),
    Group.RUNS: _fields_in(Group.WHEN, Group.RUNS, Group.OTHER),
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


def changes(form: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """The fields to set, and those to unset. An edit made elsewhere to any other field survives."""
    try:
        before = msgspec.json.decode(form.get("was", "{}"), type=dict[str, str])
    except msgspec.DecodeError:
        raise SchedError("This form is damaged.", "Reload the page.") from None
    given: dict[str, Any] = {}
    cleared = []
    for name, sent in form.items():
        is_other_trigger = name in TRIGGERS and name != form.get("trigger", name)
        value = _normalize_newlines(sent)
        if name not in KEYS or is_other_trigger or value == _normalize_newlines(before.get(name, "")):
            continue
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
