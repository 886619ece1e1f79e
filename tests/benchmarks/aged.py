"""A year-old home against a new one. It has 200,000 results, and 1,000 runs for each of its 50 entries."""

import shutil
import time
from itertools import count
from statistics import median

import psutil

from mur_sched.model.records import AuditEvent, InboxItem
from mur_sched.model.usage import DailyTally, Tally, Usage
from mur_sched.store.home import Home
from tests.benchmarks.homes import add_history, command, ms, report, timed, write_agent
from tests.benchmarks.punctuality import answer, serving

IDS = [f"entry{number}" for number in range(50)]
SECONDS = 15


def build(path, *, is_old):
    write_agent(path, "mur", [{"id": each, "cron": "0 9 * * *", "message": f"Stretch {each}"} for each in IDS])
    answer(path, "list")
    if not is_old:
        return
    now = time.time()
    with Home(path).agent("mur").database.write() as queries:
        for number in range(150_000):
            queries.add_item(InboxItem("result", now - 80 * 86400 + number, f"old result {number}", IDS[number % 50]))
        queries.mark_read(range(1, 150_001))
        for number in range(5000):
            queries.add_event(AuditEvent(now - 86400 * (2 + number / 20), "done", IDS[number % 50], "owner", "Stretch"))
        for day in range(365):
            date = time.strftime("%Y-%m-%d", time.gmtime(now - day * 86400))
            for entry in IDS[:3]:
                queries.add_tally(DailyTally(date, entry, "", Tally(1, 1, Usage(0.1, 1000, 100))))
    add_history(path, "mur", IDS, 1000)


def cpu_for_each_run(path):
    """Of a copy, in which each entry fires once a second. What starting costs, pruning included, is left out."""
    copy = shutil.copytree(path, path.with_name("running"))
    write_agent(copy, "mur", [{"id": each, "every": "1s", "message": f"Stretch {each}"} for each in IDS])
    with serving(copy) as runtime:
        process = psutil.Process(runtime.process.pid)
        runtime.lines(len(IDS) * 12)
        before = sum(process.cpu_times()[:2])
        runs = len(runtime.lines(len(IDS) * SECONDS))
        used = sum(process.cpu_times()[:2]) - before
    shutil.rmtree(copy)
    return used / runs


def aged(scratch):
    homes = scratch / "new", scratch / "old"
    for path in homes:
        build(path, is_old=path.name == "old")
    rounds = [[cpu_for_each_run(path) for path in homes] for _ in range(3)]
    new, old = (median(side) for side in zip(*rounds, strict=True))
    report(f"CPU for each run (new: {new * 1000:.2f} ms)", f"{old * 1000:.2f} ms", old / new, 1.2)

    minutes = count()

    def asking():
        number = next(minutes)
        return "remind", "--cron", f"{number % 60} {number // 60} * * 1", "--message", "Plan", "--asked-for", "plan"

    for path in homes:
        answer(path, "fire", IDS[0])
    for what, words in {
        "no command": lambda _: (),
        "list": lambda _: ("list",),
        "show": lambda _: ("show", IDS[0]),
        "next": lambda _: ("next",),
        "runs": lambda _: ("runs",),
        "runs of one entry": lambda _: ("runs", IDS[0]),
        "inbox": lambda _: ("inbox",),
        "done": lambda _: ("done",),
        "usage": lambda _: ("usage",),
        "status": lambda _: ("status",),
        "remind": lambda _: asking(),
        "accept": lambda path: ("accept", answer(path, *asking())["id"]),
    }.items():
        rounds = [[timed(command(path, *words(path)), check=what != "status") for path in homes] for _ in range(9)]
        new, old = (median(side) for side in zip(*rounds, strict=True))
        report(f"{what} (new: {ms(new)})", ms(old), old / new, 1.2)
