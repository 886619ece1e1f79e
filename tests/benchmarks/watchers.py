"""What one check of a calendar of 5,000 events costs, as a whole process, from a file and from a server."""

import os
import random
import re
import subprocess
import time
from datetime import UTC, datetime, timedelta
from itertools import count
from statistics import median

from mur_sched.execution.commands import own_module
from mur_sched.model.times import iso
from tests.benchmarks.homes import WORDS, ms, report
from tests.support.standins.site import Site
from tests.watchers.polling import calendar, event

EVENTS = 5_000
REPEATS = 5
RULES = ("FREQ=WEEKLY", "FREQ=WEEKLY;INTERVAL=2", "FREQ=MONTHLY", "FREQ=YEARLY", "FREQ=DAILY;COUNT=10")


def meetings(days_back, days_ahead):
    """With attendees and notes, as a work calendar has them. One in twenty repeats."""
    rng = random.Random(0)
    events = []
    for number in range(EVENTS):
        start = datetime.now(UTC) + timedelta(hours=rng.randrange(-24 * days_back, 24 * days_ahead))
        times = [f";TZID=Europe/Berlin:{each:%Y%m%dT%H}0000" for each in (start, start + timedelta(hours=1))]
        lines = [f"DTEND{times[1]}", f"DESCRIPTION:{' '.join(rng.choices(WORDS, k=30))}", "STATUS:CONFIRMED"]
        lines += [f"ATTENDEE;CN=Person {n};PARTSTAT=ACCEPTED:mailto:{n}@example.com" for n in range(3)]
        lines += [f"RRULE:{rng.choice(RULES)}"] if number % 20 == 0 else []
        events.append(event(f"Meeting {number}", times[0], *lines))
    return calendar(*events).replace("\n", "\r\n")


def check(source, state):
    state.mkdir(exist_ok=True)
    now = iso(time.time(), "UTC")
    run = {"MUR_STATE": str(state), "MUR_STARTED": now, "MUR_WATERMARK": now, "MUR_ZONE": "Europe/Berlin"}
    argv = own_module("mur_sched.watchers.calendar", str(source), "--before", "30m")
    began = time.perf_counter()
    printed = subprocess.check_output(argv, env=os.environ | run | {"no_proxy": "*"}, text=True)
    assert "cannot be read" not in printed, printed
    return time.perf_counter() - began


def report_checks(name, source, publish, text, scratch):
    numbers = count()
    soon = f":{datetime.now(UTC) + timedelta(days=1):%Y%m%dT%H%M%SZ}"
    changes = {
        "unchanged": lambda: text,
        "a new DTSTAMP on every event": lambda: re.sub(r"(?<=DTSTAMP:)\d{4}", str(2030 + next(numbers)), text),
        "one event added": lambda: text.replace("END:VCAL", event(f"New {next(numbers)}", soon) + "END:VCAL"),
    }
    publish(text)
    first = median(check(source, scratch / f"{name} {number}") for number in range(REPEATS))
    report(f"{name}: the first check", ms(first), first, 1)
    for change, changed_text in changes.items():
        times = []
        for _ in range(REPEATS):
            publish(changed_text())
            times.append(check(source, scratch / f"{name} 0"))
        report(f"{name}: {change}", ms(median(times)), median(times), 1)


def watchers(scratch):
    file = scratch / "work.ics"
    five_years = meetings(4 * 365, 365)
    print(f"{EVENTS:,} events, {len(five_years.encode()) / 2**20:.1f} MB. The ratio is to one second.")
    report_checks("five years, file", file, file.write_text, five_years, scratch)
    site = Site()
    try:
        address = f"{site.url}/work.ics"
        report_checks(
            "five years, server", address, lambda text: site.pages.update({"/work.ics": text}), five_years, scratch
        )
    finally:
        site.close()
    report_checks("all within a month, file", file, file.write_text, meetings(0, 30), scratch)
