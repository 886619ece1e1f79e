"""Retries, notices of failure, and suspension."""

import asyncio

import pytest

from tests.support.runners import Replies


@pytest.mark.parametrize("error", [SystemExit(3), RuntimeError("model is down"), asyncio.CancelledError()])
def test_runner_that_raises_fails_only_its_run_and_the_message_still_arrives(world, agent, error):
    Replies(world, error, "fine")
    agent.add(every="1m", message="take your pills")

    world.tick("1m")
    world.tick("1m")

    assert agent.outcomes() == ["failed", "ok"]
    assert "take your pills" in agent.notices()[0]


def test_two_retries_outlast_a_minute_of_overload_under_one_run(world, agent):
    Replies(world, RuntimeError("overloaded"), RuntimeError("overloaded"), "here it is")
    agent.add(cron="0 9 * * *", retries=2, message="digest")

    attempts = []
    for moment in ["09:00:00", "09:00:04", "09:00:05", "09:01:00", "09:01:05"]:
        world.tick(f"2026-09-01T{moment}+00:00")
        attempts.append(agent.runs()[0].attempts)

    assert attempts == [1, 1, 2, 2, 3]
    assert (agent.outcomes(), agent.notices()) == (["ok"], [])


def test_entry_that_fails_all_day_gives_one_notice_and_one_on_recovery(world, agent):
    Replies(world, *[RuntimeError(f"request req_{n}x failed after {n} ms") for n in range(46)], "back")
    agent.add(every="30m", message="check")

    for _ in range(47):
        world.tick("30m")

    failure, recovery = agent.notices()
    assert "failed" in failure
    assert "recovered, after 46 failures" in recovery


def test_failures_in_a_row_suspend_until_resumed(world, agent):
    agent.add(every="1m", exec="exit 3", max_failures=2)

    for _ in range(3):
        world.tick("1m")

    assert (agent.outcomes(), agent.entry(0).state) == (["failed", "failed"], "suspended")
    assert "mur-sched resume mur" in agent.notices()[-1]
    assert agent.resume(0)[0].state == "active"


def test_firing_by_hand_does_not_cost_the_last_slot_its_retry(world, agent):
    Replies(world, RuntimeError("overloaded"), "by hand", "by the slot")
    entry = agent.add(in_="1m", retries=1, retry_delay="1m", message="digest")
    world.tick("1m")

    agent.fire(entry.id)
    world.tick("1m")

    assert (agent.results(), agent.entry(entry.id).state) == (["by hand", "by the slot"], "done")


def test_daily_turn_that_keeps_failing_brings_its_message_every_day(world, agent):
    Replies(world, RuntimeError("down"))
    agent.add(cron="0 9 * * *", tz="Australia/Sydney", message="take the pill")

    # Each fails a little sooner than the last, and the clocks go forward on the 4th.
    for moment in ["02T09:00:02+10:00", "03T09:00:01+10:00", "04T09:00:00+11:00"]:
        world.tick(f"2026-10-{moment}")

    assert ["take the pill" in notice for notice in agent.notices() if "failed" in notice] == [True] * 3


@pytest.mark.parametrize("until", [None, "2026-09-05"])
@pytest.mark.parametrize("paused", ["digest", None], ids=["entry", "agent"])
def test_retry_does_not_start_during_a_pause(world, agent, paused, until):
    runner = Replies(world, RuntimeError("overloaded"), "here it is")
    agent.add(id="digest", cron="0 9 * * *", retries=1, retry_delay="1m", message="digest")
    world.tick("1h")

    agent.pause(paused, until=until)
    world.tick("1m")

    assert (agent.outcomes(), len(runner.requests)) == (["skipped"], 1)
