"""The types that a value can have in a file or a request.

Files are read with every scalar left as text, and the type of its key decides what it means. So `no`, `0123` and
`22:00` mean the same quoted or not, and flags, tool calls and files all share one parser.
"""

import re
import shlex
import sys
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from pathlib import PurePath
from typing import Any

from msgspec import Struct

from mur_sched.errors import FieldsError, itemised, suggestion
from mur_sched.model.cron import parse_cron
from mur_sched.model.destinations import Destination, labels, parse_destination, parse_name
from mur_sched.model.text import MAX_MESSAGE, one_line, quoted
from mur_sched.model.times import format_duration, parse_duration, parse_zone

Raw = Mapping[str, Any]
Values = dict[str, Any]

# What other schedulers call our keys. By spelling alone, `timezone` would be taken for `timeout`.
_SYNONYMS = {
    "timezone": "tz",
    "tz": "timezone",
    "schedule": "cron",
    "interval": "every",
    "prompt": "message",
    "text": "message",
    "command": "exec",
    "expires": "not_after",
    "until": "not_after",
}
_MOST_HINTS = 5  # finding one is slow, and an untrusted file can have many unknown keys
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class FieldType(Struct, frozen=True):
    """How to read a value (raising ValueError with the cause), describe it in JSON Schema, and write it back."""

    read: Callable[[Any], Any]
    schema: dict[str, Any]
    write: Callable[[Any], Any] | None = None
    placeholder: str = "TEXT"  # what stands for a value in help
    is_list: bool = False


class Field(Struct, frozen=True):
    type: FieldType
    description: str


def to_raw(value: object) -> Any:
    """A Python value as it would come back from a file: containers, text and None."""
    match value:
        case None | str():
            return value
        case bool():
            return str(value).lower()
        case Mapping():
            return {str(key): to_raw(item) for key, item in value.items()}
        case list() | tuple():
            return [to_raw(item) for item in value]
        case date():
            return value.isoformat()
        case timedelta():
            return f"{value.total_seconds():f}s"
        case float() if value.is_integer():
            return str(int(value))
    return str(value)


def read_keys(raw: Raw, keys: Mapping[str, Field]) -> tuple[Values, dict[str, str]]:
    """The values that could be read, and a problem for each key that could not. A null is as good as absent."""
    values: Values = {}
    problems: dict[str, str] = {}
    for name, value in raw.items():
        if name not in keys:
            meant = _SYNONYMS[name] if _SYNONYMS.get(name) in keys else name
            hint = suggestion(meant, keys) if len(problems) < _MOST_HINTS else ""
            problems[one_line(name, 80)] = f"This key is unknown.{hint}"
        elif value is not None:
            try:
                values[sys.intern(name)] = keys[name].type.read(value)
            except ValueError as error:
                problems[name] = str(error)
    return values, problems


def read_request(request: Raw, keys: Mapping[str, Field]) -> Values:
    """The values of what a caller passed, or a refusal with all of its problems."""
    values, problems = read_keys(to_raw(request), keys)
    if problems:
        raise FieldsError(problems)
    return values


def scalar(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("This takes one value, not a list or a mapping. Put text that has `: ` or `[` in quotes.")
    if "\0" in value or (not value.isascii() and re.search("[\ud800-\udfff]", value)):
        raise ValueError("This holds bytes that are not text. Check its encoding.")
    return value


def text(limit: int = MAX_MESSAGE) -> FieldType:
    def read(value: object) -> str:
        words = scalar(value)
        if len(words) > limit:
            raise ValueError(f"This has {len(words):,} characters, past the limit of {limit:,}.")
        if not words.strip():
            raise ValueError("This is empty. Give it some text, or leave it out.")
        return words

    return FieldType(read, {"type": ["string", "number", "boolean"], "maxLength": limit})


def number(least: int) -> FieldType:
    def read(value: object) -> int:
        typed = scalar(value).strip()
        if not re.fullmatch(r"\+?\d{1,12}(\.0+)?", typed) or float(typed) < least:
            raise ValueError(f"{quoted(value)} is not a whole number of {least} or more.")
        return int(float(typed))

    return FieldType(read, {"type": "integer", "minimum": least}, placeholder="N")


def duration(least: int = 1, *, write: Callable[[int], object] = format_duration) -> FieldType:
    def read(value: object) -> int:
        seconds = parse_duration(scalar(value))
        if seconds < least:
            raise ValueError(f"{quoted(value)} is too short. The least is {format_duration(least)}.")
        return seconds

    return FieldType(read, {"type": ["string", "integer"], "examples": ["30s", "5m", "1h30m", "2d"]}, write, "DURATION")


def one_of(*words: str) -> FieldType:
    def read(value: object) -> str:
        word = scalar(value).strip().lower()
        if word not in words:
            raise ValueError(f"{quoted(value)} is not one of {', '.join(words)}.")
        return sys.intern(word)

    return FieldType(read, {"enum": list(words)}, placeholder="|".join(words))


def list_of(read: Callable[[Any], Any], item_schema: dict[str, Any]) -> FieldType:
    """A list, where a lone item may stand for a list of one."""
    return FieldType(
        lambda value: tuple(map(read, value if isinstance(value, list) else [value])),
        {"anyOf": [{"type": "array", "items": item_schema}, item_schema]},
        list,
    )


def mapping(value: object) -> Raw:
    if not isinstance(value, dict):
        raise ValueError("This takes a mapping of keys to values.")
    return value


def mapping_of(item_type: FieldType) -> FieldType:
    def read(value: object) -> Values:
        raw = mapping(value)
        return _strictly(raw, dict.fromkeys(raw, Field(item_type, "")))

    return FieldType(read, {"type": "object", "additionalProperties": item_type.schema})


def record(build: Callable[..., Any], keys: Mapping[str, Field], *required: str) -> FieldType:
    """A mapping with known keys, handed to `build` as keyword arguments."""

    def read(value: object) -> Any:
        values = _strictly(mapping(value), keys)
        missing = [name for name in required if name not in values]
        if missing:
            raise ValueError(f"This needs `{missing[0]}`.")
        return build(**values)

    return FieldType(read, schema_of(keys) | ({"required": list(required)} if required else {}))


def _strictly(raw: Raw, keys: Mapping[str, Field]) -> Values:
    values, problems = read_keys(raw, keys)
    if problems:
        raise ValueError(" ".join(itemised(problems)))
    return values


def schema_of(keys: Mapping[str, Field]) -> dict[str, Any]:
    properties = {name: key.type.schema | {"description": key.description} for name, key in keys.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _boolean(value: object) -> bool:
    word = scalar(value).strip().lower()
    if word not in _TRUTH:
        raise ValueError(f"{quoted(value)} is neither true nor false.")
    return _TRUTH[word]


def _cron(value: object) -> str:
    expression = " ".join(scalar(value).split())
    parse_cron(expression)
    return expression


def _argv(value: object) -> tuple[str, ...]:
    return tuple(map(scalar, value) if isinstance(value, list) else shlex.split(scalar(value)))


def _script(value: object) -> str:
    name = text(1000).read(value).strip()
    path = PurePath(name)
    if path.is_absolute() or name.startswith("~") or ".." in path.parts:
        raise ValueError(f"{quoted(value)} leaves the scripts folder. Name a file inside it, such as check.sh.")
    return str(name)


def _destinations(value: object) -> tuple[Destination, ...]:
    if isinstance(value, str):
        value = [name.strip() for name in value.split(",") if name.strip()]
    return tuple(map(parse_destination, value if isinstance(value, list) else [value]))


BOOLEAN = FieldType(_boolean, {"type": "boolean"})
NAME = FieldType(lambda value: parse_name(scalar(value)), {"type": ["string", "number"]})
ZONE = FieldType(
    lambda value: parse_zone(scalar(value)), {"type": "string", "examples": ["Asia/Taipei"]}, placeholder="ZONE"
)
CRON = FieldType(_cron, {"type": "string", "examples": ["0 9 * * 1-5"]}, placeholder="CRON")
# It stays text until the entry's zone is known: see `read_fields`.
TIME = FieldType(scalar, {"type": "string", "examples": ["2027-03-04T10:00:00+08:00"]}, placeholder="TIME")
ARGV = FieldType(
    _argv,
    {"type": ["array", "string"], "items": {"type": ["string", "number", "boolean"]}},
    list,
    placeholder="ARGS",
    is_list=True,
)
SCRIPT = FieldType(_script, {"type": "string"}, placeholder="FILE")
DESTINATIONS = FieldType(
    _destinations,
    {"type": ["array", "string"], "items": {"type": ["string", "object"]}},
    lambda destinations: list(labels(destinations) or ()),
    placeholder="CHANNEL",
    is_list=True,
)
