"""Homes to measure, with expressions, zones and messages varied so that no cache flatters a figure."""

import random
import subprocess
import time
from statistics import median
from zoneinfo import available_timezones

from mur_sched.model.records import InboxItem, Outcome, Run, slot_run_id
from mur_sched.model.times import iso, local
from mur_sched.store.home import Home
from mur_sched.store.yaml.emit import block
from tests.support.harness import COMMAND

ZONES = sorted(zone for zone in available_timezones() if zone.startswith(("America/", "Asia/", "Europe/")))
WORDS = ["check", "the build", "water plants", "記得吃藥", "💊", "renew", "licence", "notes", "backup", "disk", "inbox"]


def varied_entry(rng, due, number):
    """An entry whose next slot is `due`, a whole minute: 70% cron, 20% every, 10% at."""
    zone = rng.choice(ZONES)
    wall = local(due, zone)
    message = f"{' '.join(rng.choices(WORDS, k=rng.randint(3, 12)))} #{number}"
    entry = {"id": f"{rng.getrandbits(48):012x}", "kind": "reminder", "message": message, "tz": zone}
    since, dice = due - 600, rng.random()
    if dice < 0.7:
        hours = sorted({wall.hour, *rng.sample(range(24), rng.randint(0, 3))})
        weekdays = sorted({wall.isoweekday() % 7, *rng.sample(range(7), rng.randint(0, 4))})
        days = rng.choice(["* * *", f"* * {','.join(map(str, weekdays))}", f"{wall.day} * *"])
        entry["cron"] = f"{wall.minute} {','.join(map(str, hours))} {days}"
    elif dice < 0.9:
        entry["every"] = rng.randint(600, 86400)
        since = due - entry["every"]
    else:
        entry["at"] = iso(due, zone)
    return entry | {"since": iso(since, zone)}


def write_agent(path, name, entries, **scheduler):
    folder = path / "agents" / name
    folder.mkdir(parents=True, exist_ok=True)
    limits = {"max_entries": 100_000, "max_pending": 100_000}
    profile = {"name": name, "scheduler": {"limits": limits, **scheduler}, "lifecycle": {"schedule": entries}}
    (folder / "profile.yaml").write_text(block(profile))


def populate(path, agents, each, due=None, seed=0):
    rng, due = random.Random(seed), due or next_minute(500)
    for agent in range(agents):
        write_agent(path, f"agent{agent}", [varied_entry(rng, due, agent * each + n) for n in range(each)])


def add_history(path, name, ids, runs_each):
    """Past runs with their inbox items, interleaved as a runtime leaves them."""
    began = int(time.time()) - 86400 - runs_each * 3600
    with Home(path).agent(name).database.write() as queries:
        for due in range(began, began + runs_each * 3600, 3600):
            for entry in ids:
                run = Run(slot_run_id(name, entry, due), entry, "slot", due, "finished", outcome=Outcome.OK)
                run.started, run.finished, run.output = due, due, f"past result {entry} {due}"
                queries.add_run(run)
                queries.add_item(InboxItem("result", due, run.output, entry, run.id))
        known = queries.progress(list(ids))
        for progress in known.values():
            progress.run_count += runs_each
        queries.save_progress(known)


def next_minute(at_least):
    return (int(time.time() + at_least) // 60 + 1) * 60


def command(path, *arguments):
    return [COMMAND, "--home", str(path), *map(str, arguments)]


def timed(action, repeats=1, *, check=True):
    """The median of the seconds that a callable or an argv takes."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action() if callable(action) else subprocess.run(action, capture_output=True, check=check)
        times.append(time.perf_counter() - began)
    return median(times)


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def report(what, figure, ratio=None, target=None):
    evaluation = "" if target is None else f"target {target}: {'met' if ratio <= target else 'MISSED'}"
    print(f"{what:<66}{figure:>12}  {'' if ratio is None else f'{ratio:.3g}x':>8}  {evaluation}".rstrip(), flush=True)


def ms(seconds):
    return f"{seconds * 1000:,.{1 if seconds < 0.02 else 0}f} ms"


def mb(size):
    return f"{size >> 20} MB"
