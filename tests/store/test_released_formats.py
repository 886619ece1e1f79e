"""A home that a released version stored opens whole. Add a folder for each new format version, and never change one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mur_sched.actions.owner.outbox import failed_deliveries
from mur_sched.errors import SchedError
from mur_sched.store.database import MIGRATIONS
from tests.support.harness import Handle, at, contents

RELEASED = Path(__file__).parents[1] / "released"


def restore(world, version):
    folder = shutil.copytree(RELEASED / version, world.path / "agents" / "mur", copy_function=shutil.copyfile)
    with closing(sqlite3.connect(folder / "state.db")) as database:
        database.executescript((folder / "state.sql").read_text())
    return Handle(world, "mur")


def test_the_present_format_has_a_sample():
    assert (RELEASED / str(len(MIGRATIONS))).is_dir()


def test_version_1_is_read_whole(world, clock):
    clock.move_to("2026-09-01T10:00:30+00:00")
    agent = restore(world, "1")

    assert {entry.id: entry.state for entry in agent.entries()} == {
        "pills": "done",
        "hourly": "active",
        "slow": "done",
        "timer": "cancelled",
        "held": "paused",
    }
    assert [(each.id, each.state) for each in agent.proposals()] == [("376230c95874", "waiting")]
    assert agent.outcomes("hourly") == ["ok", "ok"]
    assert agent.entry("hourly").watermark == at("2026-09-01T10:00+00:00")
    assert [item.read for item in agent.inbox() if item.text == "記得吃藥 💊"] == [True]
    assert [each.reason for each in agent.decisions() if each.decision == "declined"] == ["not now"]
    assert "edited by hand" not in [each.decision for each in agent.decisions()]


def test_version_1_carries_on_where_it_stopped(world, clock):
    sent = []

    async def phone(message):
        sent.append(message.text)

    async def runner(request):
        return request.message

    world.use_runner(runner)
    world.host["channels"] = {"phone": phone}
    agent = restore(world, "1")

    world.tick("2026-09-01T11:00+00:00")

    assert sent == ["記得吃藥 💊"]
    assert agent.outcomes("hourly") == ["ok", "ok", "ok"]
    assert (agent.outcomes("slow"), agent.outcomes("pills")) == (["interrupted"], ["ok"])
    assert agent.entry("timer").state == "cancelled"


def test_version_1_is_read_from_a_read_only_folder_and_left_as_it_is(world, clock):
    clock.move_to("2026-09-01T10:00:30+00:00")
    agent = restore(world, "1")
    folder = agent.folder.path
    before = contents(folder)
    for path in (*before, folder):
        path.chmod(path.stat().st_mode & 0o555)

    try:
        states = {entry.id: entry.state for entry in agent.side.entries()}
        outcomes = [run.outcome for run in agent.side.runs("hourly")]
    finally:
        folder.chmod(0o700)

    assert (states["pills"], states["hourly"], states["slow"], states["held"]) == ("done", "active", "done", "paused")
    assert outcomes == ["ok", "ok"]
    assert contents(folder) == before


def test_migration_from_version_1_revives_nothing_and_raises_no_alarm(world, clock):
    clock.move_to("2026-09-01T10:00:30+00:00")
    agent = restore(world, "1")
    notices = agent.notices()

    agent.add(id="new", every="1d", kind="reminder", message="the first write migrates")

    with closing(sqlite3.connect(agent.folder.database.path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)
    assert [agent.entry(each).state for each in ("pills", "slow", "timer")] == ["done", "done", "cancelled"]
    assert agent.entry("hourly").next == at("2026-09-01T11:00+00:00")
    assert agent.notices() == notices


def test_delivery_that_was_discarded_under_version_1_is_not_reported_as_failed(world):
    agent = restore(world, "1")
    with closing(sqlite3.connect(agent.folder.database.path)) as database, database:
        discarded = "json_set(body, '$.state', 'failed', '$.error', 'The owner discarded it.')"
        assert database.execute(f"UPDATE outbox SET state = 'failed', body = {discarded}").rowcount

    with agent.folder.database.read() as queries:
        assert queries.unsent("failed") and failed_deliveries(queries) == []


def test_version_2_is_read_whole(world, clock):
    clock.move_to("2026-09-01T11:00:30+00:00")
    agent = restore(world, "2")

    assert {entry.id: entry.state for entry in agent.entries()} == {
        "pills": "done",
        "hourly": "active",
        "slow": "done",
        "timer": "cancelled",
        "held": "paused",
        "644439c40ab2": "active",
    }
    assert {each.id: each.state for each in agent.proposals()} == {"376230c95874": "waiting", "65a4c1e662f5": "waiting"}
    assert agent.outcomes("hourly") == ["ok", "ok", "ok"]
    assert "edited by hand" not in [each.decision for each in agent.decisions()]


def test_version_2_still_knows_what_was_removed_and_what_a_change_was_made_against(world, clock):
    clock.move_to("2026-09-01T11:00:30+00:00")
    agent = restore(world, "2")

    agent.restore("bins")
    agent.accept("65a4c1e662f5")

    assert agent.entry("bins").fields["message"] == "bins out"
    changed = agent.entry("hourly").fields
    assert (changed["every"], changed["message"]) == ("1h30m", "stand and stretch")


def test_database_from_a_newer_release_is_refused_and_left_alone(agent):
    agent.add(every="1h", message="x")
    with closing(sqlite3.connect(agent.folder.database.path)) as database:
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = agent.folder.database.path.read_bytes()

    with pytest.raises(SchedError, match="newer"):
        agent.add(every="2h", message="y")

    assert agent.folder.database.path.read_bytes() == before
