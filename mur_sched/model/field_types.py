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
from mur_sched.model import english
from mur_sched.model.cron import parse_cron
from mur_sched.model.destinations import Destination, labels, parse_destination, parse_name
from mur_sched.model.rules import parse_rule, tidy_rule
from mur_sched.model.text import MAX_MESSAGE, one_line, quoted
from mur_sched.model.times import (
    DAY,
    MINUTE,
    WholeDays,
    format_duration,
    format_interval,
    parse_duration,
    parse_interval,
    parse_zone,
    require_clear_duration,
    require_clear_zone,
)
from mur_sched.model.times_of_day import format_time_of_day, format_window, normalised, parse_times_of_day, parse_window
from mur_sched.model.working_days import parse_country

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
    "not_before": "starts",
    "start": "starts",
    "start_at": "starts",
    "start_date": "starts",
    "from": "starts",
    "after": "starts",
    "dtstart": "starts",
    "exdate": "skip",
    "except": "skip",
}
LOCAL = "local"  # as an entry's zone
MOST_EXCEPTIONS = 120  # in `skip`, and in `also`
_MOST_HINTS = 5  # finding one is slow, and an untrusted file can have many unknown keys
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class FieldType(Struct, frozen=True):
    """How to read a value (raising ValueError with the cause), describe it in JSON Schema, and write it back."""

    read: Callable[[Any], Any]
    schema: dict[str, Any]
    write: Callable[[Any], Any] | None = None
    placeholder: str = "TEXT"  # what stands for a value in help
    is_list: bool = False
    # Raises ValueError for text that could be misread. That is refused when typed, but a profile that has it loads.
    require_clear: Callable[[str], None] | None = None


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
            hint = _hint(name, keys) if len(problems) < _MOST_HINTS else ""
            problems[one_line(name, 80)] = f"This key is unknown.{hint}"
        elif value is not None:
            try:
                values[sys.intern(name)] = keys[name].type.read(value)
            except ValueError as error:
                problems[name] = str(error)
    return values, problems


def _hint(name: str, keys: Mapping[str, Field]) -> str:
    """Where it is known what a key means, no other is suggested for its spelling: that could be its opposite."""
    if name in _SYNONYMS:
        return suggestion(_SYNONYMS[name], keys, cutoff=1)
    opposites = {"before": "after", "min": "max", "first": "last", "disabled": "enabled", "start": "end"}
    unfit = [opposite for word, opposite in opposites.items() if word in name]
    return suggestion(name, [key for key in keys if not any(word in key for word in unfit)])


def unclear_values(raw: Raw, keys: Mapping[str, Field]) -> dict[str, str]:
    """By key, why a value that can be read might not mean what was meant."""
    problems = {}
    for name, value in raw.items():
        require_clear = keys[name].type.require_clear if name in keys else None
        if require_clear and isinstance(value, str):
            try:
                require_clear(value)
            except ValueError as error:
                problems[name] = str(error)
    return problems


def read_typed_keys(raw: Raw, keys: Mapping[str, Field]) -> tuple[Values, dict[str, str]]:
    """The same as `read_keys`, for what has just been typed."""
    values, problems = read_keys(raw, keys)
    return values, problems | unclear_values(raw, keys)


def read_request(request: Raw, keys: Mapping[str, Field]) -> Values:
    """The values of what a caller passed, or a refusal with all of its problems."""
    values, problems = read_typed_keys(to_raw(request), keys)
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

    schema = {"type": ["string", "integer"], "examples": ["30s", "5m", "1h30m", "2d"]}
    return FieldType(read, schema, write, "DURATION", require_clear=require_clear_duration)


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
    properties = {
        name: key.type.schema | ({"description": key.description} if key.description else {})
        for name, key in keys.items()
    }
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


def _interval(value: object) -> int | WholeDays:
    interval = parse_interval(scalar(value))
    if interval == 0:
        raise ValueError(f"{quoted(value)} is too short. The least is 1s.")
    return interval


def _rule(value: object) -> str:
    parse_rule(scalar(value))
    return tidy_rule(scalar(value))


def _zone_or_local(value: object) -> str:
    return LOCAL if scalar(value).strip().lower() == LOCAL else parse_zone(scalar(value))


def _items(value: object, separator: str, most: int) -> list[str]:
    """Those of a list, or of text that has them in a row."""
    texts = map(scalar, value if isinstance(value, list) else [value])
    items = [item.strip() for text in texts for item in re.split(separator, text) if item.strip()]
    if len(items) > most:
        raise ValueError(f"This has {len(items):,} items, past the limit of {most:,}.")
    return items


def _times_of_day(value: object) -> tuple[int, ...]:
    times = parse_times_of_day(_items(value, ",| and ", DAY // MINUTE))
    if not times:
        raise ValueError("This is empty. Give times such as 08:00 and 20:30, or leave it out.")
    return times


def _weekday_names(value: object) -> tuple[int, ...]:
    from mur_sched.model.phrases import grammar

    words = normalised(", ".join(_items(value, ",", 7)))
    if not re.fullmatch(grammar.WEEKDAY_LIST, words):
        raise ValueError(f"{quoted(words)} is not a list of days. Write it like mon-fri or sat, sun.")
    return tuple(sorted(grammar.weekdays(words)))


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
_ZONE_SCHEMA = {"type": "string", "examples": ["Asia/Taipei"]}
_TEXT_LIST = {"type": ["array", "string"], "items": {"type": "string"}}
ZONE = FieldType(
    lambda value: parse_zone(scalar(value)), _ZONE_SCHEMA, placeholder="ZONE", require_clear=require_clear_zone
)
ZONE_OR_LOCAL = FieldType(_zone_or_local, _ZONE_SCHEMA, placeholder="ZONE", require_clear=require_clear_zone)
INTERVAL = FieldType(
    _interval,
    {"type": ["string", "integer"], "examples": ["90m", "2d", "weekday at 8:30", "other tuesday 7pm"]},
    format_interval,
    "PHRASE",
    require_clear=require_clear_duration,
)
RULE = FieldType(
    _rule, {"type": "string", "examples": ["FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;BYHOUR=19"]}, placeholder="RULE"
)
WINDOW = FieldType(
    lambda value: parse_window(scalar(value)), {"type": "string", "examples": ["09:00-17:00"]}, format_window, "WINDOW"
)
TIMES_OF_DAY = FieldType(
    _times_of_day, _TEXT_LIST, lambda times: list(map(format_time_of_day, times)), "HH:MM", is_list=True
)
WEEKDAY_NAMES = FieldType(
    _weekday_names, _TEXT_LIST, lambda days: [english.WEEKDAY_NAMES[day][:3] for day in days], "DAY", is_list=True
)
COUNTRY = FieldType(
    lambda value: parse_country(text(100).read(value)), {"type": "string", "examples": ["TW", "DE-BY"]}, None, "COUNTRY"
)
CRON = FieldType(_cron, {"type": "string", "examples": ["0 9 * * 1-5"]}, placeholder="CRON")
# These stay text until the entry's zone is known: see `read_fields`. A comma inside a date separates nothing.
TIME_LIST = FieldType(
    lambda value: _items(value, r",(?= *\d{4}-)", MOST_EXCEPTIONS), _TEXT_LIST, placeholder="TIME", is_list=True
)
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
