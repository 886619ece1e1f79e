"""Claude Code's `.claude/scheduled_tasks.json`."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from mur_sched.model.cron import DAY_FIELD, WEEKDAY_FIELD
from mur_sched.model.importing import cron_dialects
from mur_sched.model.importing.json_jobs import instant_of_ms, read_each, typed, unread_keys
from mur_sched.model.importing.source import Source, SourceJob
from mur_sched.model.times import iso
from mur_sched.model.triggers.calendars import Cron

_BOOKKEEPING = ("id", "lastFiredAt", "durable", "createdBySessionId", "createdByPid", "createdByProcStart")


class _Task(Struct, rename="camel"):
    cron: str
    prompt: str
    created_at: float | None = None
    recurring: bool = False
    permanent: bool = False
    enabled: bool = True


def is_job(item: object) -> bool:
    return isinstance(item, dict) and "cron" in item and "prompt" in item


def read(items: list[Any], source: Source) -> Iterator[SourceJob]:
    return read_each(items, source, _read_task)


def _read_task(job: SourceJob, item: dict[str, Any], source: Source) -> None:
    task = typed(item, _Task)
    fields = cron_dialects.five_fields(task.cron)
    for index in (DAY_FIELD, WEEKDAY_FIELD):  # there, any field that covers every day is the same as `*`
        if cron_dialects.covers_every_day(index, fields[index]):
            fields[index] = "*"
    trigger = cron_dialects.on_day_or_weekday(fields)
    if not task.recurring:
        made = int(source.now) if task.created_at is None else instant_of_ms(task.created_at)
        slot = Cron(source.zone, trigger["cron"]).nth(1, made, made)
        trigger = {"at": slot and iso(slot, source.zone)}
    elif not task.permanent:
        job.notes.append("Claude Code ends a repeating task by itself. Here it repeats until you remove it.")

    job.fields = trigger | {"tz": source.zone, "kind": "turn", "message": task.prompt}
    if source.path and source.path.parent.name == ".claude":
        job.fields["workdir"] = str(source.path.parent.parent)
    if not task.enabled:
        job.fields["enabled"] = False
    job.note_left_behind(unread_keys(item, _Task, _BOOKKEEPING))
