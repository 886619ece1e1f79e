"""Runs that are claimed, and wait for room."""

import asyncio

from tests.support.runners import Held


def test_a_waiting_run_whose_entry_is_removed_is_skipped_and_the_runtime_goes_on(world):
    release = asyncio.Event()

    async def runner(request):
        await release.wait()
        return "done"

    world.use_runner(runner)
    agent = world.create("mur")
    world.write("config.yaml", "max_parallel: 1")
    agent.add(id="first", in_="1m", message="one")
    agent.add(id="second", in_="61s", message="two")
    world.step("1m")
    world.step("1s")

    agent.remove("second")
    world.step()
    release.set()
    world.tick()

    assert (agent.outcomes("first"), agent.outcomes("second")) == (["ok"], ["skipped"])


def test_long_run_is_skipped_over_and_delays_nobody(world, agent):
    runner = Held(world)
    agent.add(id="slow", every="1m", message="slow")
    agent.add(id="water", every="1m", kind="reminder", message="water")
    world.step("1m")

    world.step("1m")
    assert agent.outcomes("water") == ["ok", "ok"]
    assert agent.outcomes("slow") == [None, "skipped"]
    runner.release.set()
    world.tick()

    assert agent.outcomes("slow") == ["ok", "skipped"]


def test_turns_that_share_a_conversation_run_one_after_the_other(world, agent):
    runner = Held(world)
    for name, conversation in [("a", "main"), ("b", "main"), ("c", "fresh")]:
        agent.add(id=name, in_="1m", conversation=conversation, message=name)

    world.step("1m")
    assert runner.started == ["a", "c"]
    runner.release.set()
    world.tick()

    assert runner.started == ["a", "c", "b"]


def test_queued_run_is_not_late_and_is_checked_again_before_it_starts(world, agent):
    runner = Held(world)
    world.write("config.yaml", "max_parallel: 1")
    for name in "abc":
        agent.add(id=name, every="1h", late_limit="1m", message=name)
    world.step("1h")

    agent.pause("b")
    world.step("10m")
    runner.release.set()
    world.tick()

    assert [agent.outcomes(name) for name in "abc"] == [["ok"], ["skipped"], ["ok"]]
    assert not agent.runs("c")[0].late


def test_run_that_was_claimed_but_not_started_runs_after_a_restart(world, agent):
    runner = Held(world)
    world.write("config.yaml", "max_parallel: 1")
    for name, late_limit in [("a", "1h"), ("b", "1h"), ("c", "1m")]:
        agent.add(id=name, in_="1m", late_limit=late_limit, message=name)
    world.step("1m")
    world.stop()

    runner.release.set()
    world.tick("5m")

    assert [agent.outcomes(name) for name in "abc"] == [["interrupted"], ["ok"], ["missed"]]


def test_retry_waits_for_a_firing_by_hand_of_the_same_entry(world, agent):
    attempts, release = [], asyncio.Event()

    async def runner(request):
        attempts.append(request.run)
        if len(attempts) == 1:
            raise RuntimeError("overloaded")
        await release.wait()
        return "done"

    world.use_runner(runner)
    agent.add(id="digest", every="1h", retries=1, retry_delay="1m", message="digest")
    world.tick("1h")
    agent.request_firing("digest")
    world.step()

    world.step("1m")
    assert [(run.cause, run.phase) for run in agent.runs()] == [("hand", "started"), ("slot", "claimed")]
    release.set()
    world.tick()

    assert agent.outcomes() == ["ok", "ok"]
