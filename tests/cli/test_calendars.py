"""Ordinary requests, through the installed command."""

import subprocess
import sys
from datetime import datetime

from icalendar import Calendar


def test_month_of_ordinary_life(shell):
    def coming(count=2):
        return [each["at"][:16] for each in shell.json("schedule", "next", "mur", "--count", count)]

    shell("agent", "create", "mur", "--tz", "Europe/Berlin", "--holidays", "DE-BY")
    starts = ["--starts", "2099-01-01", "--workdays", "only", "--tz", "local"]
    added = shell("schedule", "add", "mur", "every weekday at 8:30", "Stand-up", *starts).stdout
    assert "every weekday at 08:30, on working days only, starting 1 January 2099  →  Stand-up" in added
    assert coming(3) == ["2099-01-02T08:30", "2099-01-05T08:30", "2099-01-07T08:30"]

    assert "Skip Stand-up on Fri 2 Jan 2099" in shell("schedule", "skip", "mur", 0).stdout
    shell("schedule", "move", "mur", 0, "--from", "7 Jan 2099", "--to", "10:30")
    assert coming() == ["2099-01-05T08:30", "2099-01-07T10:30"]
    assert "The nearest are" in shell("schedule", "skip", "mur", 0, 6, "Jan", 2099, status=1).stderr
    assert "until the end of Mon 5 Jan 2099" in shell("schedule", "pause", "mur", "--until", "2099-01-05").stdout
    assert "Moved to Asia/Tokyo time" in shell("agent", "update", "mur", "--tz", "Asia/Tokyo").stdout

    events = Calendar.from_ical(shell("schedule", "next", "mur", "--count", 1, "--ics").stdout).walk("VEVENT")
    assert [event["dtstart"].dt for event in events] == [datetime.fromisoformat("2099-01-07T10:30+09:00")]


def test_preview_takes_every_field_of_a_calendar(shell):
    flags = ["--every", "90m", "--between", "9-17", "--workdays", "only", "--holidays", "TW", "--tz", "Asia/Taipei"]
    exceptions = ["--skip", "2027-01-04T10:30", "--also", "2027-01-02T12:00"]

    firings = shell.json("schedule", "next", 3, *flags, *exceptions, "--from", "2027-01-01")

    assert [each["at"][:16] for each in firings] == ["2027-01-02T12:00", "2027-01-04T09:00", "2027-01-04T12:00"]


def test_holidays_is_imported_only_for_a_profile_that_names_a_country(shell):
    def imports_holidays():
        command = [sys.executable, "-X", "importtime", "-m", "mur_sched", "schedule", "list", "mur"]
        return (
            " holidays\n" in subprocess.run(command, env=shell.env(), capture_output=True, text=True, check=True).stderr
        )

    shell("agent", "create", "mur")
    shell("schedule", "add", "mur", "every workday at 9", "Stand-up")
    assert not imports_holidays()
    shell("agent", "update", "mur", "--holidays", "TW")
    assert imports_holidays()
