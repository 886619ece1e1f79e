import os
import platform
import sqlite3
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import (
    aged,
    answer_kills,
    calendars,
    commands,
    features,
    hermes,
    isolation,
    limits,
    output,
    punctuality,
    watchers,
    workers,
)

BENCHMARKS = {
    "burst": punctuality.burst,
    "alone": punctuality.alone,
    "armed": punctuality.armed,
    "idle": punctuality.idle,
    "downtime": punctuality.downtime,
    "scale": punctuality.scale,
    "isolation": isolation.isolation,
    "aged": aged.aged,
    "commands": commands.commands,
    "features": features.features,
    "calendars": calendars.calendars,
    "answers": answer_kills.tap_delays,
    "watchers": watchers.watchers,
    "output": output.output,
    "hermes": hermes.hermes,
    "limits": limits.limits,
    "workers": lambda _: workers.main(),
}


def main(names):
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    print(f"{platform.machine()}, {os.cpu_count()} cores, {versions}")
    for name in names or BENCHMARKS:
        print(f"\n## {name}", flush=True)
        # In the checkout, because /tmp is often held in memory, where a commit costs nothing.
        with tempfile.TemporaryDirectory(prefix=".bench-", dir=Path(__file__).parents[2]) as scratch:
            BENCHMARKS[name](Path(scratch))


main(sys.argv[1:])
