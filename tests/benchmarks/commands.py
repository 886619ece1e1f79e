"""Everyday commands, against the time that Python takes to import the libraries that they stand on."""

import os
import subprocess
import sys
from contextlib import suppress
from itertools import count
from statistics import median

from tests.benchmarks.homes import command, ms, populate, report, timed
from tests.benchmarks.punctuality import answer

BASELINE = [sys.executable, "-c", "import typer, rich.table, ruamel.yaml, croniter"]


def on_a_terminal(argv):
    """What runs the command with a terminal for its output, where rich draws it."""

    def run():
        screen, terminal = os.openpty()
        with subprocess.Popen(argv, stdout=terminal, env=os.environ | {"COLUMNS": "100", "TERM": "xterm"}) as process:
            os.close(terminal)
            with suppress(OSError):  # Linux ends a terminal's output with an error
                while os.read(screen, 1 << 16):
                    pass
        os.close(screen)
        assert process.returncode == 0

    return run


def commands(scratch):
    small, large, minutes = scratch / "small", scratch / "large", count()
    populate(small, 1, 20)
    populate(large, 1, 1000)

    def asking():
        return "remind", "agent0", "--cron", f"{next(minutes)} 9 * * 1-5", "--message", "Plan", "--asked-for", "plan"

    def fired():
        answer(small, "fire", "daily")
        return answer(small, "inbox", "--limit", 1)[0]["id"]

    answer(small, "add", "every day at 9:00", "Stretch", "--name", "daily")
    for what, prepare, target in [
        ("20 entries: list", lambda: command(small, "schedule", "list", "agent0"), 1.5),
        ("20 entries: list, terminal", lambda: on_a_terminal(command(small, "schedule", "list", "agent0")), 1.5),
        ("20 entries: next", lambda: command(small, "schedule", "next", "agent0"), 1.5),
        ("20 entries: remind", lambda: command(small, *asking()), 1.5),
        ("20 entries: proposals", lambda: command(small, "schedule", "proposals", "agent0"), 1.5),
        (
            "20 entries: accept",
            lambda: command(small, "schedule", "accept", "agent0", answer(small, *asking())["id"]),
            1.5,
        ),
        ("20 entries: no command", lambda: command(small), 1.5),
        ("20 entries: add a phrase", lambda: command(small, "add", "every other tuesday 7pm", "Bins"), 1.5),
        ("20 entries: skip", lambda: command(small, "skip", "daily"), 1.5),
        ("20 entries: done", lambda: command(small, "done", fired()), 1.5),
        ("20 entries: snooze", lambda: command(small, "snooze", fired()), 1.5),
        ("20 entries: usage", lambda: command(small, "usage"), 1.5),
        ("20 entries: permission list", lambda: command(small, "permission", "list"), 1.5),
        ("1,000 entries: list --json", lambda: command(large, "schedule", "list", "agent0", "--json"), 3),
        ("1,000 entries: list", lambda: command(large, "schedule", "list", "agent0"), 5),
        ("1,000 entries: list, terminal", lambda: on_a_terminal(command(large, "schedule", "list", "agent0")), 5),
        ("1,000 entries: next --json", lambda: command(large, "schedule", "next", "agent0", "--json"), 5),
    ]:
        pairs = [(timed(prepare()), timed(BASELINE)) for _ in range(15)]  # in turns, so that noise hits both
        ours, baseline = (median(side) for side in zip(*pairs, strict=True))
        report(f"{what} (baseline {ms(baseline)})", ms(ours), ours / baseline, target)
