"""OpenClaw's `cron/jobs.json`, and what `openclaw cron list --all --json` prints."""

import shlex
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from mur_sched.model.field_types import Values
from mur_sched.model.importing import cron_dialects
from mur_sched.model.importing.json_jobs import (
    instant_of_iso,
    instant_of_ms,
    note_silent_reply,
    read_each,
    typed,
    unread_keys,
)
from mur_sched.model.importing.secrets import assignments
from mur_sched.model.importing.source import Source, SourceJob
from mur_sched.model.text import quoted
from mur_sched.model.times import MINUTE, iso, parse_zone

_BOOKKEEPING = ("id", "jobId", "updatedAtMs", "wakeMode", "deleteAfterRun", "status")
_DEFAULT_STAGGER = 5 * MINUTE  # at most, for a job that names none


class _Job(Struct, rename="camel"):
    schedule: dict[str, Any]
    payload: dict[str, Any]
    name: str = ""
    enabled: bool = True
    created_at_ms: float | None = None
    session_target: str = ""
    delivery: dict[str, Any] = {}
    state: dict[str, Any] = {}
    trigger: Any = None


class _Schedule(Struct, rename="camel"):
    kind: str
    expr: str = ""
    tz: str = ""
    stagger_ms: float = 0
    at: str = ""
    at_ms: float | None = None
    every_ms: int = 0
    anchor_ms: float | None = None


class _State(Struct, rename="camel"):
    next_run_at_ms: float | None = None


class _Payload(Struct, rename="camel"):
    kind: str
    message: str = ""
    text: str = ""
    timeout_seconds: int = 0
    argv: list[str] = []
    cwd: str = ""
    env: dict[str, str] = {}
    input: str = ""


def is_job(item: object) -> bool:
    return isinstance(item, dict) and not item.keys().isdisjoint(("payload", "sessionTarget", "createdAtMs"))


def read(items: list[Any], source: Source) -> Iterator[SourceJob]:
    return read_each(items, source, _read_job)


def _read_job(job: SourceJob, item: dict[str, Any], source: Source) -> None:
    theirs = typed(item, _Job)
    if theirs.trigger:
        raise ValueError("It fires only when its `trigger` script says so. Write that as a gate, and add the entry.")
    job.fields = _trigger(job, theirs, source) | _work(job, theirs, source) | _delivery(job, theirs.delivery)
    job.fields |= {"name": theirs.name or None, "enabled": None if theirs.enabled else False}
    job.note_left_behind(
        unread_keys(item, _Job, _BOOKKEEPING)
        + unread_keys(theirs.schedule, _Schedule)
        + unread_keys(theirs.payload, _Payload)
    )


def _trigger(job: SourceJob, theirs: _Job, source: Source) -> Values:
    schedule = typed(theirs.schedule, _Schedule)
    zone = parse_zone(schedule.tz) if schedule.tz.strip() else source.zone
    if schedule.kind == "cron":
        stagger = instant_of_ms(schedule.stagger_ms)
        return _cron(job, theirs, schedule, zone, source.now) | {"tz": zone, "stagger": stagger or None}
    if schedule.kind == "at":
        at_ms = float(schedule.at) if schedule.at.isdecimal() else schedule.at_ms
        instant = instant_of_iso(schedule.at, "UTC") if at_ms is None else instant_of_ms(at_ms)
        return {"at": iso(instant, zone), "tz": zone}
    if schedule.kind != "every":
        raise ValueError(f"A schedule of the kind {quoted(schedule.kind)} has no equivalent here.")
    if schedule.every_ms <= 0 or schedule.every_ms % 1000:
        raise ValueError(f"`everyMs` is {schedule.every_ms}, and an interval here is a whole number of seconds.")
    anchor_ms = theirs.created_at_ms if schedule.anchor_ms is None else schedule.anchor_ms
    starts = None if anchor_ms is None else iso(instant_of_ms(anchor_ms), zone)
    return {"every": f"{schedule.every_ms // 1000}s", "starts": starts, "tz": zone}


def _cron(job: SourceJob, theirs: _Job, schedule: _Schedule, zone: str, now: float) -> Values:
    """As the croner library reads it: seconds come first, and a `+` before the weekday means that both must match."""
    written = schedule.expr.split()
    if len(written) == 7 and written[-1] == "*":  # the year
        written.pop()
    if len(written) == 6:
        interval = cron_dialects.read_seconds(job, written.pop(0), written, now, zone)
        if interval:
            return interval
    needs_both = bool(written) and written[-1].startswith("+")
    fields = cron_dialects.five_fields(" ".join(written).replace(" +", " "))
    next_run_ms = typed(theirs.state, _State).next_run_at_ms
    if next_run_ms and not schedule.tz:
        leeway = max(schedule.stagger_ms / 1000, _DEFAULT_STAGGER)
        cron_dialects.check_zone(job, fields, zone, instant_of_ms(next_run_ms), leeway)
    return cron_dialects.on_day_and_weekday(fields) if needs_both else cron_dialects.on_day_or_weekday(fields)


def _work(job: SourceJob, theirs: _Job, source: Source) -> Values:
    payload = typed(theirs.payload, _Payload)
    timeout = {"timeout": payload.timeout_seconds or None}
    if payload.kind == "command":
        return {"kind": "script", "exec": _command(job, payload, source), "workdir": payload.cwd or "~"} | timeout
    if payload.kind not in ("agentTurn", "systemEvent"):
        raise ValueError(f"A payload of the kind {quoted(payload.kind)} runs only inside OpenClaw.")

    message = payload.message or payload.text
    job.title = job.title or message
    note_silent_reply(job, message)
    if payload.kind == "systemEvent" and not source.has_runner:
        job.notes.append("This agent has no runner, so the text is sent as a reminder.")
        return {"kind": "reminder", "message": message}
    conversation = None
    if payload.kind == "systemEvent" or theirs.session_target in ("main", "current"):
        conversation = "main"
    elif theirs.session_target.startswith("session:"):
        conversation = theirs.session_target.removeprefix("session:")
    return {"kind": "turn", "message": message, "conversation": conversation} | timeout


def _command(job: SourceJob, payload: _Payload, source: Source) -> str:
    if not payload.argv:
        raise ValueError("Its command has no `argv`.")
    words, job.secrets = assignments(payload.env, source.secret_names)
    piped = ["printf %s", shlex.quote(payload.input), "|"] if payload.input else []
    return " ".join([*piped, *words, shlex.join(payload.argv)])


def _delivery(job: SourceJob, delivery: dict[str, Any]) -> Values:
    if delivery.get("mode") == "none":
        return {"deliver": []}
    went_to = "a webhook" if delivery.get("mode") == "webhook" else delivery.get("channel")
    if went_to:
        job.notes.append(f"Its results went to {went_to}. Here they go to the agent's channels.")
    return {}
