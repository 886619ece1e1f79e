"""Kill the runtime, `accept` and `add` at random moments, then fill the disk and lock the home, and audit it all."""

import argparse
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.benchmarks.faults import storage
from tests.benchmarks.faults.kills import Bout

ROUNDS_IN_A_HOME = 20  # which keeps each entry's history within what is kept


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.faults", description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1, help="It fixes the delays. The machine's timing still varies.")
    options = parser.parse_args()
    os.environ["no_proxy"] = "127.0.0.1"
    began, tally, folder = time.monotonic(), Counter(), Path(tempfile.mkdtemp(prefix="mur-sched-faults-"))
    failures = 0
    for first in range(0, options.rounds, ROUNDS_IN_A_HOME):
        rounds = min(ROUNDS_IN_A_HOME, options.rounds - first)
        try:
            tally += Bout(folder / str(first), f"{options.seed} {first}").play(rounds)
            print(f"rounds {first + 1} to {first + rounds}: ok", flush=True)
        except Exception:
            failures += 1
            print(f"rounds {first + 1} to {first + rounds}: FAILED\n{traceback.format_exc()}", flush=True)
    for name in storage.SCENARIOS:
        if reason := storage.why_unavailable():
            print(f"{name}: skipped, since {reason}")
            continue
        done = storage.confined(name, folder / name)
        failures += bool(done.returncode)
        print(f"{name}: " + (f"FAILED\n{done.stderr}" if done.returncode else f"ok {done.stdout.strip()}"), flush=True)
    for what, count in sorted(tally.items()):
        print(f"{count:8,}  {what}")
    print(f"{failures} failures in {time.monotonic() - began:.0f} s, with seed {options.seed}")
    if failures:
        sys.exit(f"The homes are kept in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
