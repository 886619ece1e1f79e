"""What an import says of each job, and how to stop the scheduler that the jobs came from."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from mur_sched.model.importing.formats import Format

JobState = Literal["proposed", "accepted", "known", "ended", "refused"]

HOW_TO_STOP: dict[Format, str] = {
    "crontab": "Run `crontab -e`, and put `#` before each line that you accepted here.",
    "openclaw": "Run `openclaw cron disable ID` for each job that you accepted here.",
    "hermes": "Run `hermes cron pause ID` for each job that you accepted here.",
    "claude-code": "In that project, ask Claude Code to delete each scheduled task that you accepted here.",
    "icalendar": "Turn off these alarms in your calendar program, unless you want both.",
}


class ImportedJob(Struct, kw_only=True):
    where: str  # its line or its id in the file
    title: str
    state: JobState
    id: str | None = None  # of its proposal or its entry
    schedule: str = ""
    next: datetime | None = None
    paused: bool = False
    reason: str = ""  # why it was refused, or what became of it when it was imported before
    notes: list[str] = []  # what is left behind, or works differently here


class ImportReport(Struct, kw_only=True):
    agent: str
    format: Format
    zone: str  # of the jobs that name none
    jobs: list[ImportedJob]
    notes: list[str] = []
    how_to_stop: str

    def with_state(self, *states: JobState) -> list[ImportedJob]:
        return [job for job in self.jobs if job.state in states]
