"""How one, two and four workers clear a burst of turns that mostly wait: `python -m tests.benchmarks.workers`."""

import argparse
import math
import os
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from tests.support.cluster import Cluster, Server, what_is_missing

ROOM = 32  # each worker's default `max_parallel`


def clear_burst(folder, workers, turns, wait):
    """Seconds from the turns' due time until the runtime has recorded the last of them, on a new server."""
    with ExitStack() as stack:
        server = Server(folder / "temporal")
        stack.callback(server.kill)
        server.start()
        cluster = Cluster(folder, server.address, "bench", runner=("sh", "-c", f"sleep {wait}; echo done"))
        stack.callback(cluster.close)
        for number in range(workers):
            cluster.worker(f"worker-{number}")
        due = int(time.time()) + 5
        at = datetime.fromtimestamp(due, UTC).isoformat()
        cluster.write_profile("runtime", [{"id": f"e{n}", "at": at, "message": "wait"} for n in range(turns)])
        runtime = cluster.shell.runtime()
        runs = [runtime.next_event("run", timeout=120) for _ in range(turns)]
        elapsed = time.time() - due
    assert len({run["id"] for run in runs}) == turns and {run["outcome"] for run in runs} == {"ok"}
    return elapsed


def main(turns=128, wait=10.0):
    if missing := what_is_missing():
        print(f"Skipped: {missing}")
        return
    print(f"{turns} turns of {wait:g} s, {ROOM} at once on a worker, {os.cpu_count()} cores")
    print("workers  seconds  ideal  turns/s  against one  load")
    seconds = {}
    for workers in (1, 2, 4):
        with tempfile.TemporaryDirectory() as folder:
            seconds[workers] = taken = clear_burst(Path(folder), workers, turns, wait)
        ideal = math.ceil(turns / (ROOM * workers)) * wait
        ratio, load = seconds[1] / taken, os.getloadavg()[0]
        print(f"{workers:7}  {taken:7.1f}  {ideal:5.0f}  {turns / taken:7.1f}  {ratio:10.2f}x  {load:4.1f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=128)
    parser.add_argument("--wait", type=float, default=10.0, help="seconds that each turn waits")
    main(**vars(parser.parse_args()))
