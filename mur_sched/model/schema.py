"""The JSON Schema of a profile, from the same tables that read one."""

from typing import Any

from mur_sched.model.field_types import DESTINATIONS, schema_of
from mur_sched.model.fields import FIELDS, IDLE, TIMED
from mur_sched.model.settings import SCHEDULER

Schema = dict[str, Any]


def profile_schema() -> Schema:
    """Keys that are not ours are allowed, except under `scheduler` and in an entry."""
    routes = {
        "on_task_complete": "Where results go besides the inbox. Default: `default_channels` in config.yaml.",
        "on_error": "Where notices go. Default: where results go.",
    }
    lists = {
        "schedule": _entries("Entries that fire at set times.", TIMED, IDLE),
        "idle_triggers": _entries("Entries that fire after a time without activity.", ("after_secs",), TIMED),
    }
    profile = _open_object(
        {
            "name": {"description": "The agent's name. The name of its folder is the one that counts."},
            "scheduler": schema_of(SCHEDULER) | {"description": "The agent's settings."},
            "notifications": _open_object(
                {name: DESTINATIONS.schema | {"description": description} for name, description in routes.items()}
            ),
            "lifecycle": _open_object(lists),
        }
    )
    entry = schema_of(FIELDS) | {"description": "One entry."}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A mur-sched profile",
        **_with_nulls(profile),
        "definitions": {"entry": _with_nulls(entry)},
    }


def _open_object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


def _entries(description: str, triggers: tuple[str, ...], forbidden: tuple[str, ...]) -> Schema:
    rules = {
        "oneOf": [{"required": [name], "not": {"properties": {name: {"type": "null"}}}} for name in triggers],
        "properties": {name: {"type": "null"} for name in forbidden},
    }
    return {"type": "array", "description": description, "items": {"allOf": [{"$ref": "#/definitions/entry"}, rules]}}


def _with_nulls(schema: Any) -> Any:
    """In a profile, a key that is null is as good as absent."""
    if isinstance(schema, list):
        return [_with_nulls(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {keyword: _with_nulls(value) for keyword, value in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        required = schema.get("required", ())
        schema["properties"] = {
            name: each if name in required else _or_null(each) for name, each in schema["properties"].items()
        }
    return schema


def _or_null(schema: Schema) -> Schema:
    if "type" in schema:
        types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
        return schema | {"type": [*types, "null"]}
    if "enum" in schema:
        return schema | {"enum": [*schema["enum"], None]}
    if "anyOf" in schema:
        return schema | {"anyOf": [*schema["anyOf"], {"type": "null"}]}
    return schema
