"""One agent cannot hold up another, and an agent cannot hold up its owner. The benchmarks give the times."""

import os
import sqlite3
from contextlib import ExitStack, closing

import pytest

from mur_sched.actions.owner import Owner, agents
from mur_sched.actions.owner.health import health
from mur_sched.errors import SchedError
from mur_sched.store.home import Home
from mur_sched.store.signals import Signal, write_signal
from tests.support.harness import put, wait_for


def drop(agent, count, text):
    for number in range(count):
        put(agent.folder.proposals_path / f"{number}.yaml", text(number))


@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN; SELECT * FROM entries"])
def test_held_databases_do_not_keep_another_agent_waiting(shell, lock):
    held = [f"held{number}" for number in range(4)]
    home = Home(shell.home)
    for name in (*held, "free"):
        agents.create(home, name)
        Owner(home, name).add({"every": "1s", "message": "tick"})
    runtime = shell.runtime()

    with ExitStack() as stack:
        for name in held:
            path = shell.home / "agents" / name / "state.db"
            cursor = stack.enter_context(closing(sqlite3.connect(path, isolation_level=None))).cursor()
            for statement in lock.split(";"):
                cursor.execute(statement).fetchall()
            write_signal(home.agent(name), Signal("touch", home.now()))  # so that each needs a reload
        Owner(home, "free").add({"id": "new", "in": "1s", "message": "meanwhile"})

        while (event := runtime.next_event("run", timeout=20))["entry"] != "new":
            pass

    assert event["outcome"] == "ok"


def test_runs_that_are_being_ended_do_not_keep_another_agent_waiting(world, agent, tmp_path):
    other = world.create("other")
    other.add(in_="2m", message="Tea")
    for number in range(12):
        agent.add(in_="1m", exec=f"trap '' TERM; touch {tmp_path}/started{number}; while :; do sleep 1; done")
    wait_for(lambda: world.step("2026-09-01T08:01Z") or len(list(tmp_path.glob("started*"))) == 12)

    for number in range(12):
        agent.request_stop(number)
    world.step()
    other.update(0, message="Green tea")
    wait_for(lambda: world.step("2026-09-01T08:02Z") or other.results())

    assert other.results() == ["Green tea"]
    world.tick()
    assert agent.outcomes() == ["stopped"] * 12


def test_flood_of_files_gives_one_notice_and_the_rest_come_up_as_room_is_made(world, agent):
    drop(agent, 600, lambda number: f"every: 1h\nmessage: flood {number}")

    world.tick()
    world.tick("1m")

    assert len(agent.proposals()) == 20
    assert ["580 more proposal files" in notice for notice in agent.notices()] == [False] * 20 + [True]
    assert any("max_pending" in finding.problem for finding in health(world.home, "mur").findings)
    with pytest.raises(SchedError, match="max_pending"):
        agent.propose(every="1h", message="one more")
    corrected = agent.supersede(agent.proposals()[0].id, {"every": "2h"})
    agent.accept(corrected.id)
    assert len(agent.proposals()) == 20


@pytest.mark.parametrize(
    "text",
    [
        lambda number: "".join(f"key{number}x{each}: value\n" for each in range(6000)),
        lambda number: f"{{at: 22:00, message: {number}{'x' * 120_000}}}",
        lambda number: f"at: 2020-01-01T10:00\nmessage: long past {number}",
    ],
    ids=["many keys", "slow YAML", "lapsed"],
)
def test_files_that_cannot_be_granted_are_set_aside_and_keep_no_real_one_out(world, agent, text):
    drop(agent, 260, text)

    world.tick()
    agent.propose(every="1h", message="real")

    assert [each.state for each in agent.proposals()].count("waiting") == 1
    assert len(agent.proposals()) == 21 and len(agent.notices()) <= 22
    assert len(os.listdir(agent.folder.proposals_path)) == 261  # none was deleted


def test_each_file_is_parsed_once_by_a_process(agent):
    agent.propose(every="1h", message="x")
    agent.proposals()
    (first,) = agent.folder.parsed_proposals[1].values()

    agent.propose(every="2h", message="y")
    agent.proposals()

    assert any(proposal is first for proposal in agent.folder.parsed_proposals[1].values())
