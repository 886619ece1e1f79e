"""One piece of work for Hermes's scheduler. Its own Python runs this, with a scratch HOME. It prints JSON."""

import json
import sys
import threading
import time
from pathlib import Path
from statistics import median

from cron import jobs, scheduler


def fill(count):
    """Through its own function, and then by copies, since each call rewrites the whole file."""
    job = jobs.create_job("Water the plants", "0 9 * * *", deliver="local")
    copies = [
        job | {"id": f"{number:012x}", "name": f"job {number}", "prompt": f"Water the plants {number}"}
        for number in range(count)
    ]
    jobs.save_jobs(copies)


def timed(action):
    times = []
    for _ in range(15):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return median(times)


def api(count):
    fill(count)
    return {
        "list": timed(jobs.list_jobs),
        "add": timed(lambda: jobs.create_job("One more", "30 9 * * *", deliver="local")),
    }


def scripts(count):
    """It ticks once a minute, so the tick is called at the slot, and that wait is left out."""
    folder = Path.home() / ".hermes/scripts"
    folder.mkdir(parents=True, exist_ok=True)
    starts = Path.home() / "starts"
    (folder / "start.sh").write_text(f"echo $EPOCHREALTIME >> {starts}\n")
    for _ in range(count):
        jobs.create_job(None, "every 1h", script="start.sh", no_agent=True, deliver="local")
    due = time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(time.time() - 1))
    jobs.save_jobs([job | {"next_run_at": due} for job in jobs.load_jobs()])

    began = time.time()
    ticking = threading.Thread(target=scheduler.tick, daemon=True)
    ticking.start()
    while not starts.exists() or starts.read_text().count("\n") < count:
        assert time.time() < began + 120, "the scripts did not all start"
        time.sleep(0.05)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    resident = int(status["VmRSS"].split()[0]) << 10
    return {"last_start": max(map(float, starts.read_text().split())) - began, "resident": resident}


if __name__ == "__main__":
    print(json.dumps({"api": api, "scripts": scripts}[sys.argv[1]](int(sys.argv[2]))))
