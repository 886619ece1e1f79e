"""Runs that are claimed, and wait for room."""

import asyncio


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
