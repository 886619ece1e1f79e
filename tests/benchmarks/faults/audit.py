"""The promises, checked from outside: against plain arithmetic, another YAML loader, and what scripts really did."""

import sqlite3
from collections import Counter
from contextlib import closing, suppress
from datetime import datetime

import psutil
from ruamel.yaml import YAML


def written_entries(owner):
    """By id. Raises if the profile does not parse, or has an id twice."""
    entries = YAML(typ="safe").load(owner.folder.profile_path.read_text())["lifecycle"]["schedule"]
    by_id = {str(entry["id"]): entry for entry in entries}
    assert len(by_id) == len(entries), "an entry is in the profile twice"
    return by_id


def slots_of(run):
    first = int(run.due.timestamp())
    return range(first, int(run.last_due.timestamp()) + 1 if run.last_due else first + 1)


def audit_slots(owner, until):
    """Each entry is due every second. Each of its slots up to `until` has exactly one outcome."""
    runs, outcomes = owner.runs(), Counter()
    assert not [run.id for run in runs if run.outcome is None], "a run has no outcome"
    for entry_id, entry in written_entries(owner).items():
        since = int(datetime.fromisoformat(str(entry["since"])).timestamp())
        recorded = Counter(slot for run in runs if run.entry == entry_id for slot in slots_of(run))
        last = min(max([int(until), *recorded]), since + entry.get("max_runs", 10**9))
        expected = Counter(range(since + 1, last + 1))
        assert recorded == expected, f"{entry_id}: lacking {expected - recorded}, extra {recorded - expected}"
    for run in runs:
        outcomes[str(run.outcome)] += run.slots
    return outcomes


def audit_effects(owner, effects):
    """Each script and turn appends its run's id to `effects`. None did so twice, or without a record."""
    done = Counter(effects.read_text().split() if effects.exists() else ())
    runs = {run.id: run for run in owner.runs()}
    reminders = {key for key, entry in written_entries(owner).items() if entry["kind"] == "reminder"}
    assert done.keys() <= runs.keys(), f"ran with no record: {done.keys() - runs.keys()}"
    for run in runs.values():
        allowed = {"ok": [1], "interrupted": [0, 1], "missed": [0], "skipped": [0]}.get(run.outcome, [])
        allowed = [0] if run.entry in reminders else allowed
        assert done[run.id] in allowed, f"{run.id} is {run.outcome}, and ran {done[run.id]} times. {run.error}"
    return done.total()


def audit_inbox(owner):
    results = Counter(item.entry for item in owner.inbox() if item.type == "result")
    assert results == Counter(run.entry for run in owner.runs() if run.outcome == "ok"), "results differ from runs"
    with closing(sqlite3.connect(owner.folder.database.path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def audit_deliveries(owner, hook):
    """Each result reached the webhook, always under one key. Returns how many were sent, and how many again."""
    sent = [each for each in hook.requests if each.body["type"] == "result"]
    keyed = {(each.body["run"], each.headers["Idempotency-Key"]) for each in sent}
    succeeded = [run for run in owner.runs() if run.outcome == "ok"]
    assert sorted(run for run, _ in keyed) == sorted(run.id for run in succeeded), "the webhook got other results"
    assert all({each.state for each in run.deliveries} == {"sent"} for run in succeeded), "a delivery is unrecorded"
    return len(keyed), len(sent) - len(keyed)


def children_of(home):
    """The live processes that runs in this home started."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            env = process.environ()
            if "MUR_RUN" in env and env.get("MUR_SCHED_HOME") == str(home):
                found.append(process)
    return found
