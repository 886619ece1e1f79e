"""The places in a profile that name another agent."""

from collections.abc import Iterator
from typing import Any

from mur_sched.model.destinations import AGENT_PREFIX
from mur_sched.model.fields import ROUTES

_LISTS_OF_DESTINATIONS = (*ROUTES, "on_task_complete")

Place = tuple[Any, Any]  # a mapping or a list, and a key of it


def places_naming(agent: str, value: object, under: str = "") -> Iterator[Place]:
    """In a profile's data: each `sends_to`, each destination, and each power that allows one of those."""
    if isinstance(value, dict) and value.get("target") == "agent":
        yield from [(value, "name")] if value.get("name") == agent else []
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            field = key if isinstance(key, str) else under
            is_destination = field in _LISTS_OF_DESTINATIONS and item == AGENT_PREFIX + agent
            if is_destination or (field == "sends_to" and item == agent):
                yield value, key
            else:
                yield from places_naming(agent, item, field)


def rename_references(document: object, old: str, new: str) -> None:
    for container, key in list(places_naming(old, document)):
        container[key] = AGENT_PREFIX + new if container[key].startswith(AGENT_PREFIX) else new
