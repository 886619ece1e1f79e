"""How late a reminder is while something goes wrong beside it, and what a run costs in a home with a long past."""

import sqlite3
import time
from contextlib import ExitStack, closing, contextmanager

from tests.benchmarks.homes import command, ms, report, timed, write_agent
from tests.benchmarks.punctuality import answer, serving
from tests.support.harness import at, put

TICK = {"id": "tick", "every": "1s", "message": "tick"}
SECONDS = 10
MOST_DELAY = 0.2


@contextmanager
def held_databases(home):
    with ExitStack() as stack:
        for name in ("one", "two"):
            database = sqlite3.connect(home / "agents" / name / "state.db", isolation_level=None)
            stack.enter_context(closing(database)).execute("BEGIN EXCLUSIVE")
            put(home / "agents" / name / "schedule-proposals" / "new.yaml", "every: 1h\nmessage: new")
        yield


@contextmanager
def scripts_that_ignore_sigterm(home):
    script = {"every": "1s", "exec": "trap '' TERM; while :; do sleep 1; done", "timeout": "1s"}
    write_agent(home, "one", [TICK, *({"id": f"script{number}", **script} for number in range(32))])
    yield


@contextmanager
def large_invalid_proposals(home):
    for number in range(200):
        text = "".join(f"key{number}x{each}: value\n" for each in range(6000))
        put(home / "agents/one/schedule-proposals" / f"{number}.yaml", text)
    yield


@contextmanager
def many_proposals(home):
    for number in range(5000):
        put(home / "agents/one/schedule-proposals" / f"{number}.yaml", f"every: 1h\nmessage: flood {number}")
    yield


TROUBLES = {
    "two agents' databases are held": held_databases,
    "32 scripts ignore SIGTERM": scripts_that_ignore_sigterm,
    "200 invalid proposals of 120 KB": large_invalid_proposals,
    "5,000 proposal files": many_proposals,
}


def lateness(home, name):
    """Seconds from each slot of the agent's reminder to the transaction that records it. Every slot must have run."""
    runs = answer(home, "schedule", "runs", name, "tick", "--limit", 100)
    assert {run["outcome"] for run in runs} == {"ok"}
    return [(at(run["finished"]) - at(run["due"])).total_seconds() for run in runs]


def isolation(scratch):
    for number, (what, trouble) in enumerate(TROUBLES.items()):
        home = scratch / str(number)
        for name in ("one", "two", "other"):
            write_agent(home, name, [TICK], limits={})
        with serving(home):
            time.sleep(1)
            with trouble(home):
                time.sleep(SECONDS)
        latest = max(lateness(home, "other"))
        report(f"{what}: another agent's latest reminder", ms(latest), latest / MOST_DELAY, 1)
        if trouble in (large_invalid_proposals, many_proposals):
            report("  the same agent's latest reminder", ms(max(lateness(home, "one"))))
            with trouble(home):
                report("  `pause`, with as many again", ms(timed(command(home, "schedule", "pause", "one"))))
