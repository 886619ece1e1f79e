"""An entry's fields as a form, and back. Only what the visitor changed is sent on; the model reads the values."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

import msgspec

from mur_sched.model.entry_input import SHORTHANDS
from mur_sched.model.errors import SchedError
from mur_sched.model.fields import FIELDS, IDLE, INSTANTS, PROVENANCE, ROUTES

KEYS = FIELDS | SHORTHANDS
TRIGGERS = {
    "cron": ("Cron", "0 9 * * 1-5"),
    "every": ("Every", "30m"),
    "at": ("At", "tomorrow 10:00"),
    "in": ("In", "20m"),
    "after_secs": ("Idle", "1h"),
}
_GROUPS = {
    "What ends it": ("once", "for", "not_after", "max_runs", "cancel_on"),
    "Scripts and runners": ("exec", "script", "args", "workdir", "message_file", "runner", "conversation"),
    "Where it goes": ("deliver", "on_error", "best_effort", "sends_to", "reply_to"),
    "For an idle trigger": IDLE[1:],
}
_PLACED = {*TRIGGERS, *PROVENANCE, "message", "kind", "name", "tz", "enabled", "asked_for"}.union(*_GROUPS.values())
GROUPS = _GROUPS | {"How it runs": tuple(name for name in KEYS if name not in _PLACED)}


def to_form(fields: Mapping[str, Any]) -> dict[str, str]:
    """Each field as a person would type it."""
    return {name: _typed(name, value) for name, value in fields.items() if name in KEYS}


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
    changed = {
        name: _lines(value)
        for name, value in form.items()
        if name in KEYS and _lines(value) != _lines(before.get(name, ""))
        if name not in TRIGGERS or name == form.get("trigger", name)
    }
    given = {
        name: [] if name in ROUTES and value == "[]" else value for name, value in changed.items() if value.strip()
    }
    cleared = [name for name in changed if name not in given and name in before]
    return given, cleared + form.get("unset", "").replace(",", " ").split()


def _typed(name: str, value: Any) -> str:
    if name in INSTANTS:
        return str(value)[:19].replace("T", " ").removesuffix(":00")  # no offset, which another date might not share
    if isinstance(value, list):
        return shlex.join(value) if name == "args" else ", ".join(value) or "[]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _lines(text: str) -> str:
    """Browsers send every line break as CRLF."""
    return re.sub("\r\n?", "\n", text)
