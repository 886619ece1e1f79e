"""Views as a model is told them: short, without empty keys, and without the errors of channels, which name hosts."""

from collections.abc import Collection
from typing import Any

from mur_sched.actions.views import EntryDetail, EntryView, Firing, ProposalView, RunView, plain
from mur_sched.model.records import AuditEvent
from mur_sched.model.text import truncate
from mur_sched.model.times import iso
from mur_sched.model.usage import NO_USAGE

Data = dict[str, Any]

EXCERPT = 2000  # characters of each text in a list
_LISTED_MESSAGE = 300


def compact(view: object, *left_out: str) -> Data:
    data = plain(view)
    return {key: value for key, value in data.items() if key not in ("agent", *left_out) and _is_set(key, value)}


def _is_set(key: str, value: object) -> bool:
    if key in ("late", "last", "running", "alerting", "waits_for_permission"):
        return bool(value)
    return value not in (None, "", [])


def entry(view: EntryView, requests: Collection[tuple[str, str]]) -> Data:
    data = compact(view, "index", "summary", "cursor", "dedup_state", "last_run", "action", "asked_in")
    if not isinstance(view, EntryDetail):
        data |= {key: truncate(data[key], _LISTED_MESSAGE) for key in ("message", "asked_for", "exec") if key in data}
    elif view.last_run:
        data["last_run"] = run(view.last_run)
    request = next((each for each in ("cancel", "pause") if (view.id, each) in requests), None)
    return data | ({"requested": request} if request and view.state.is_live else {})


def proposal(view: ProposalView, requests: Collection[tuple[str, str]] = ()) -> Data:
    data: Data = {"mismatches": view.mismatches} | compact(view, "digest", "summary", "trigger")
    data |= {key: truncate(data[key], EXCERPT) for key in ("message", "asked_for") if key in data}
    return data | ({"requested": "withdraw"} if (view.id, "withdraw") in requests else {})


def run(view: RunView, limit: int = EXCERPT) -> Data:
    data = compact(view, "deliveries", "is_reminder", *(["slots"] if view.slots == 1 else []))
    if view.usage == NO_USAGE:
        del data["usage"]
    if view.is_reminder:
        data.setdefault("answer", None)
    data |= {key: truncate(data[key], limit) for key in ("output", "error") if key in data}
    return data | {"deliveries": [{"channel": each.channel, "state": each.state} for each in view.deliveries]}


def firing(view: Firing) -> Data:
    return compact(view, "zone") | {"weekday": f"{view.at:%A}", "message": truncate(view.message, _LISTED_MESSAGE)}


def decision(record: AuditEvent, zone: str) -> Data:
    return compact(record, "request", "rule", "via") | {"at": iso(int(record.at), zone)}
