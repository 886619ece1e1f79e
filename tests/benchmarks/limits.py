"""Each limit just past its edge, under a cap of 512 MB and 20 s, while a runtime serves another agent."""

import resource
import subprocess
import time

from tests.benchmarks.homes import command, ms, report, write_agent
from tests.benchmarks.punctuality import answer, serving
from tests.store.test_limits import PAST_THE_EDGE
from tests.support.harness import at


def limits(scratch):
    def capped(what, limit, *arguments):
        began = time.perf_counter()
        done = subprocess.run(
            command(scratch, *arguments),
            capture_output=True,
            text=True,
            timeout=20,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20)),
        )
        named = "names the limit" if limit in done.stdout + done.stderr else "DOES NOT NAME THE LIMIT"
        report(f"{what}: {named}", ms(time.perf_counter() - began))

    write_agent(scratch, "other", [{"every": "1s", "message": "tick"}])
    write_agent(scratch, "edge", [])
    write_agent(scratch, "large", [{"at": "2100-01-01T00:00Z", "exec": "yes | head -c 1048577"}])
    with serving(scratch, "other", "edge"):
        for limit, text in PAST_THE_EDGE.items():
            (scratch / "agents/edge/profile.yaml").write_text(text())
            capped(f"a profile past `{limit}`", limit, "schedule", "list", "edge")
            time.sleep(1)
        write_agent(scratch, "edge", [{"cron": "* * * * *", "message": "tick", "since": "2100-01-01"}])
        (scratch / "agents/edge/schedule-proposals").mkdir(exist_ok=True)
        (scratch / "agents/edge/schedule-proposals/large.yaml").write_text("#" * (128 << 10) + "\n")
        capped("a proposal file past 128 KB", "128 KB", "schedule", "proposals", "edge")
        capped("a message past 16,000 characters", "16,000", "remind", "edge", "--in", "1h", "--message", "x" * 16_001)
        capped("a forecast past 100,000 rows", "100,000", "schedule", "next", "edge", 100_001)
        capped("a child's output past 1 MB", "1 MB", "schedule", "fire", "large", 0, "--json")
    runs = answer(scratch, "schedule", "runs", "other")
    latest = max((at(run["finished"]) - at(run["due"])).total_seconds() for run in runs)
    ran = sum(run["outcome"] == "ok" for run in runs)
    report(f"meanwhile another agent ran {ran} of {len(runs)} slots: the latest by", ms(latest))
