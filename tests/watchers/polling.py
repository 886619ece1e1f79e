"""Running a watcher's `poll` in this process, which is quicker than a script where a test needs many runs."""

from datetime import datetime
from importlib import import_module

from mur_sched.watchers.arguments import read_arguments
from mur_sched.watchers.main import run_once


def news(run):
    assert run.outcome in ("ok", "silent"), run.error
    return [line[2:] for line in run.output.splitlines() if line.startswith("- ")]


class Watcher:
    """As the script of an entry that was added at `since`, and whose results all reach the owner."""

    def __init__(self, folder, monkeypatch, name, *args, since="2026-09-01T08:00:00+00:00", zone="UTC"):
        self.name, self.args, self.folder = name, list(map(str, args)), folder
        self.watermark, self.now, self.zone = since, since, zone
        self._monkeypatch = monkeypatch

    def lines(self, now=None):
        """Run it at that time, or a minute after the last."""
        last = datetime.fromisoformat(self.now)
        self.now = now or datetime.fromtimestamp(last.timestamp() + 60, last.tzinfo).isoformat()
        run = {"STATE": self.folder, "WATERMARK": self.watermark, "STARTED": self.now, "ZONE": self.zone}
        for name, value in run.items():
            self._monkeypatch.setenv(f"MUR_{name}", str(value))
        poll = import_module(f"mur_sched.watchers.{self.name}").poll
        lines = run_once(self.name, poll, read_arguments(self.name, self.args))
        self.watermark = self.now
        return lines

    def __call__(self, now=None):
        return [line[2:] for line in self.lines(now) if line.startswith("- ")]


def event(title, start, *lines, uid=None):
    """`start` is what follows DTSTART, from its colon or semicolon."""
    own = [f"UID:{uid or title}", "DTSTAMP:20260101T000000Z", f"SUMMARY:{title}", f"DTSTART{start}"]
    return "\n".join(["BEGIN:VEVENT", *own, *lines, "END:VEVENT\n"])


def calendar(*parts):
    return f"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:tests\n{''.join(parts)}END:VCALENDAR\n"
