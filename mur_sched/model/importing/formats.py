"""Telling a file's format by its content."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

from mur_sched.errors import SchedError
from mur_sched.model.importing import claude_code, crontab, hermes, openclaw
from mur_sched.model.importing.source import Source, SourceJob

Format = Literal["crontab", "openclaw", "hermes", "claude-code", "icalendar"]
JobReader = Callable[[Source], Iterator[SourceJob]]

FORMAT_NAMES: dict[Format, str] = {
    "crontab": "a crontab",
    "openclaw": "OpenClaw",
    "hermes": "Hermes",
    "claude-code": "Claude Code",
    "icalendar": "a calendar",
}
_KNOWN = (
    "The known formats are a crontab, OpenClaw's and Hermes's jobs.json, Claude Code's scheduled_tasks.json, "
    "and iCalendar (.ics), each as UTF-8 text."
)


def detect_format(content: bytes) -> tuple[Format, JobReader]:
    """Bytes that are not UTF-8 stay in the text as surrogates, so that they spoil only the job that has them."""
    text = re.sub("\r\n?", "\n", content.decode("utf-8-sig", errors="surrogateescape"))
    if not text.strip():
        raise SchedError("The file is empty.", _KNOWN)
    if re.match(r"\s*BEGIN:VCALENDAR", text, re.IGNORECASE):
        from mur_sched.model.importing import ical

        return "icalendar", partial(ical.read, text)
    if re.match(r"\s*[{\[]", text):
        return _json_format(text)
    if crontab.is_crontab(text):
        return "crontab", partial(crontab.read, text)
    raise SchedError("The file is in no known format.", _KNOWN)


def _json_format(text: str) -> tuple[Format, JobReader]:
    try:
        document = json.loads(text, strict=False)  # Hermes takes a raw line break inside a string
    except (ValueError, RecursionError) as error:
        raise SchedError(f"The file starts like JSON, and cannot be read as that: {error}.", _KNOWN) from None
    tasks: Any = document.get("tasks") if isinstance(document, dict) else None
    if isinstance(tasks, list) and (not tasks or any(map(claude_code.is_job, tasks))):
        return "claude-code", partial(claude_code.read, tasks)
    jobs: Any = document.get("jobs") if isinstance(document, dict) else document
    if isinstance(jobs, list):
        if any(map(openclaw.is_job, jobs)) or (not jobs and "version" in document):
            return "openclaw", partial(openclaw.read, jobs)
        if any(map(hermes.is_job, jobs)) or not jobs:
            return "hermes", partial(hermes.read, jobs)
    raise SchedError("The file is JSON, but in no known format.", _KNOWN)
