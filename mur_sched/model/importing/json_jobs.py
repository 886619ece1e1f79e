"""What the readers of the JSON formats share."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from mur_sched.model.importing.source import Source, SourceJob, reading
from mur_sched.model.text import one_line
from mur_sched.model.times import END_OF_TIME, instant_of

T = TypeVar("T", bound=msgspec.Struct)

_SILENT_REPLIES = r"HEARTBEAT_OK|NO_REPLY|\[SILENT\]"


def read_each(
    items: list[Any], source: Source, read_one: Callable[[SourceJob, dict[str, Any], Source], None]
) -> Iterator[SourceJob]:
    for number, item in enumerate(items, 1):
        job = SourceJob(f"job number {number}")
        with reading(job):
            if not isinstance(item, dict):
                raise ValueError("It is not a JSON object.")
            own_id = str(item.get("id") or item.get("jobId") or "")
            job.title = str(item.get("name") or item.get("prompt") or "")
            job.key = own_id or job.title
            if own_id:
                job.where, job.has_own_id = f"job {one_line(own_id, 80)}", True
            read_one(job, item, source)
        yield job


def typed(item: dict[str, Any], kind: type[T]) -> T:
    """A null counts as absent."""
    try:
        return msgspec.convert({key: value for key, value in item.items() if value is not None}, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"{error}.") from None


def unread_keys(item: dict[str, Any], kind: type[msgspec.Struct], ignored: Collection[str] = ()) -> list[str]:
    """Those that say something, and that neither `kind` reads nor are `ignored`."""
    known = {*kind.__struct_encode_fields__, *ignored}
    return [key for key, value in item.items() if key not in known and value not in (None, "", [], {}, False)]


def instant_of_iso(text: str, zone: str) -> int:
    return instant_of(datetime.fromisoformat(text.strip()), zone)


def instant_of_ms(milliseconds: float) -> int:
    if not 0 <= milliseconds / 1000 < END_OF_TIME:
        raise ValueError(f"{milliseconds} is not a time in milliseconds.")
    return int(milliseconds // 1000)


def note_silent_reply(job: SourceJob, prompt: str) -> None:
    found = re.search(_SILENT_REPLIES, prompt)
    if found:
        job.notes.append(f"Its message asks for the reply {found[0]}, which is delivered here. NOTHING is not.")
