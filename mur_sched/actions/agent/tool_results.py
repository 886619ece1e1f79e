"""Views as a model is told them: short, without empty keys, and without the errors of channels, which name hosts."""

from collections.abc import Collection
from typing import Any

from mur_sched.actions.views import EntryDetail, EntryView, Firing, ProposalView, Receipt, RunView, plain
from mur_sched.model.fields import TIMED
from mur_sched.model.records import AuditEvent
from mur_sched.model.text import one_line, truncate
from mur_sched.model.times import iso
from mur_sched.model.usage import NO_USAGE

Data = dict[str, Any]

EXCERPT = 2000  # characters of each text in a list
_LISTED_MESSAGE = 300
_MESSAGE_IN_FORECAST = 50
_RECEIPT_KEYS = (
    *("now", "id", "state", *TIMED, "next", "adjustment", "changes", "suggestion", "warnings", "problems"),
    *("runtime_alive", "standing_grant", "note"),
)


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


def receipt(view: Receipt) -> Data:
    """Without the rest of what the model has just sent."""
    whole = compact(view)
    data: Data = {"mismatches": view.mismatches, "schedule": view.trigger}
    return data | {key: whole[key] for key in _RECEIPT_KEYS if key in whole}


def run(view: RunView, limit: int = EXCERPT) -> Data:
    data = compact(view, "deliveries", "is_reminder", *(["slots"] if view.slots == 1 else []))
    if view.usage == NO_USAGE:
        del data["usage"]
    if view.is_reminder:
        data.setdefault("answer", None)
    data |= {key: truncate(data[key], limit) for key in ("output", "error") if key in data}
    return data | {"deliveries": [{"channel": each.channel, "state": each.state} for each in view.deliveries]}


def firing(view: Firing) -> Data:
    message = one_line(view.message[:400], _MESSAGE_IN_FORECAST)
    return compact(view, "zone", "kind") | {"weekday": f"{view.at:%A}", "message": message}


def decision(record: AuditEvent, zone: str) -> Data:
    return compact(record, "request", "rule", "via") | {"at": iso(int(record.at), zone)}
