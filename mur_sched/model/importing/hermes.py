"""Hermes's `cron/jobs.json`."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from msgspec import Struct

from mur_sched.model.cron import DAY_FIELD, WEEKDAY_FIELD
from mur_sched.model.field_types import Values
from mur_sched.model.importing import cron_dialects
from mur_sched.model.importing.json_jobs import instant_of_iso, note_silent_reply, read_each, typed, unread_keys
from mur_sched.model.importing.source import Source, SourceJob
from mur_sched.model.times import MINUTE, is_duration, iso, parse_duration

_BOOKKEEPING = (
    *("id", "schedule_display", "paused_at", "paused_reason", "last_status", "last_error", "last_delivery_error"),
    *("origin", "provider_snapshot", "model_snapshot", "run_claim", "fire_claim", "skill"),
    *("failure_streak", "last_delivery_unverified", "pending_slot", "monitor_state"),
)
_SCRIPT_TIMEOUT = "1h"
_TIMES_BY_WORD = {"once": 1, "forever": 0}
_RUN_TIMES = ("next_run_at", "last_run_at")
_CRON_LINE = r"@|[\d*]\S*(\s+\S+){4}"


class _Job(Struct):
    schedule: dict[str, Any] | str
    name: str = ""
    prompt: str = ""
    skills: list[str] | str = []
    script: str = ""
    no_agent: bool = False
    workdir: str = ""
    repeat: dict[str, Any] | int = {}
    enabled: bool = True
    state: str = ""
    deliver: list[str] | str = ""
    created_at: str = ""
    next_run_at: str = ""
    last_run_at: str = ""


class _Schedule(Struct):
    kind: str = ""
    expr: str = ""
    minutes: int = 0
    run_at: str = ""


class _Repeat(Struct):
    times: int = 0
    completed: int = 0


def is_job(item: object) -> bool:
    return isinstance(item, dict) and "schedule" in item and not item.keys().isdisjoint(("prompt", "script", "skills"))


def home_of(path: PurePath | None) -> PurePath:
    """The folder with Hermes's settings and scripts. Each of its profiles has one."""
    return path.parent.parent if path and path.parent.name == "cron" else PurePath("~/.hermes")


def read(items: list[Any], source: Source) -> Iterator[SourceJob]:
    return read_each(items, source, _read_job)


def _read_job(job: SourceJob, item: dict[str, Any], source: Source) -> None:
    theirs = typed(_tidied(item, source.zone), _Job)
    repeat = _Repeat(theirs.repeat) if isinstance(theirs.repeat, int) else typed(theirs.repeat, _Repeat)
    if theirs.state == "completed" or 0 < repeat.times <= repeat.completed:
        job.has_ended = True
        return
    if item.get("monitor_script") or item.get("monitor_url"):
        raise ValueError("It runs only when what it monitors has changed. Write that as a gate, and add the entry.")
    job.fields = _trigger(job, theirs, source) | _work(job, theirs, source)
    job.fields |= {"tz": source.zone, "name": theirs.name or None}
    if repeat.times > 0 and "at" not in job.fields:
        job.fields["max_runs"] = repeat.times - repeat.completed
    if not theirs.enabled or theirs.state == "paused":
        job.fields["enabled"] = False

    targets = theirs.deliver.split(",") if isinstance(theirs.deliver, str) else theirs.deliver
    services = [target.partition(":")[0].strip() for target in targets if target]
    if services == ["local"]:
        job.fields["deliver"] = []
    elif services:
        job.notes.append(f"Its results went to {', '.join(services)}. Here they go to the agent's channels.")
    skills = theirs.skills or item.get("skill")
    if skills:
        names = ", ".join(skills) if isinstance(skills, list) else skills
        job.notes.append(f"Hermes loaded skills for it, which the runner must now have: {names}.")
    job.note_left_behind(unread_keys(item, _Job, _BOOKKEEPING))


def _tidied(item: dict[str, Any], zone: str) -> dict[str, Any]:
    """For a file that was edited by hand. Hermes too drops the time of a run that it cannot read."""
    tidied = item | dict.fromkeys(_RUN_TIMES)
    for name in _RUN_TIMES:
        with suppress(ValueError):
            instant_of_iso(str(item.get(name)), zone)
            tidied[name] = item[name]
    if isinstance(item.get("repeat"), str):
        tidied["repeat"] = _TIMES_BY_WORD.get(item["repeat"].strip().lower(), item["repeat"])
    return tidied


def _trigger(job: SourceJob, theirs: _Job, source: Source) -> Values:
    zone = source.zone
    if isinstance(theirs.schedule, str):
        job.notes.append("Its schedule is plain text, which Hermes 0.19 discards, so it may not have been running.")
        schedule = _schedule_in_words(theirs.schedule, theirs, zone)
        if schedule is None:
            return {"every": theirs.schedule}
    else:
        schedule = typed(theirs.schedule, _Schedule)
    if schedule.kind == "cron":
        return _cron(job, theirs, schedule.expr, source)
    if schedule.kind == "once":
        return {"at": iso(instant_of_iso(schedule.run_at, zone), zone)}
    if schedule.kind != "interval" or schedule.minutes <= 0:
        raise ValueError(
            "Its schedule is none of `cron`, `once`, and `interval` with its `minutes`. "
            "Hermes 0.19 cannot repeat it either."
        )

    interval = schedule.minutes * MINUTE
    counts_from = theirs.last_run_at or theirs.created_at
    starts = None
    if theirs.next_run_at:
        starts = iso(instant_of_iso(theirs.next_run_at, zone), zone)
    elif counts_from:
        starts = iso(instant_of_iso(counts_from, zone) + interval, zone)
    return {"every": f"{interval}s", "starts": starts}


def _schedule_in_words(text: str, theirs: _Job, zone: str) -> _Schedule | None:
    """As `hermes cron create` takes it. None for a phrase such as `weekdays at 9am`, which means the same here."""
    text = text.strip()
    length = text.lower().removeprefix("every ")
    if is_duration(length):  # a bare length repeats too
        minutes, seconds = divmod(parse_duration(length), MINUTE)
        return _Schedule("interval", minutes=0 if seconds else minutes)
    if re.match(_CRON_LINE, text):
        return _Schedule("cron", expr=text)
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return _Schedule("once", run_at=text)
    if not text.lower().startswith("in "):
        return None
    delay = parse_duration(text.lower().removeprefix("in "))
    if not (theirs.next_run_at or theirs.created_at):
        raise ValueError("It fires once, some time after it was made, and the file does not say when that was.")
    return _Schedule("once", run_at=theirs.next_run_at or iso(instant_of_iso(theirs.created_at, zone) + delay, zone))


def _cron(job: SourceJob, theirs: _Job, expression: str, source: Source) -> Values:
    """As the croniter library reads it: seconds come last, and a full range is `*` if the other field has a `*`."""
    written = expression.split()
    if len(written) == 6:
        interval = cron_dialects.read_seconds(job, written.pop(), written, source.now, source.zone)
        if interval:
            return interval
    fields = cron_dialects.five_fields(" ".join(written))
    day, weekday = fields[DAY_FIELD], fields[WEEKDAY_FIELD]
    if "*" in weekday and cron_dialects.covers_every_day(DAY_FIELD, day):
        fields[DAY_FIELD] = "*"
    if "*" in day and cron_dialects.covers_every_day(WEEKDAY_FIELD, weekday):
        fields[WEEKDAY_FIELD] = "*"
    if theirs.next_run_at:
        cron_dialects.check_zone(job, fields, source.zone, instant_of_iso(theirs.next_run_at, source.zone))
    return cron_dialects.on_day_or_weekday(fields)


def _work(job: SourceJob, theirs: _Job, source: Source) -> Values:
    command = _script_command(job, theirs.script, source) if theirs.script else None
    if theirs.no_agent:
        if command is None:
            raise ValueError("It has `no_agent`, and no `script`.")
        return {"kind": "script", "exec": command, "timeout": _SCRIPT_TIMEOUT}
    if not theirs.prompt.strip():
        raise ValueError("It has no `prompt`.")
    note_silent_reply(job, theirs.prompt)
    return {"kind": "turn", "message": theirs.prompt, "exec": command, "workdir": theirs.workdir or None}


def _script_command(job: SourceJob, script: str, source: Source) -> str:
    """The script stays where it is. Hermes runs it in its own folder, and chooses the program by its suffix."""
    path = PurePath(script) if script.startswith("~/") else home_of(source.path) / "scripts" / script
    job.title = job.title or script
    job.files.append(str(path))
    folder = str(path.parent)
    quoted_folder = f"~/{shlex.quote(folder[2:])}" if folder.startswith("~/") else shlex.quote(folder)
    program = "bash" if path.suffix.lower() in (".sh", ".bash") else "python3"
    if program == "python3":
        job.notes.append("Its script runs under `python3`, without the packages of Hermes's own Python.")
    return f"cd {quoted_folder} && {program} {shlex.quote(f'./{path.name}')}"
