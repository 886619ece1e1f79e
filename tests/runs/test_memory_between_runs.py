"""The watermark, `dedup` and `alert`, and that a test moves none of them."""

import pytest

from tests.support.harness import at
from tests.support.runners import Replies


def test_watermark_is_the_start_of_the_last_successful_run(world, agent, tmp_path):
    flag = tmp_path / "fail"
    agent.add(every="1m", exec=f"test ! -e {flag} && echo $MUR_WATERMARK")

    world.tick("1m")
    flag.touch()
    world.tick("1m")
    flag.unlink()
    world.tick("1m")

    assert agent.results() == ["2026-09-01T08:00:00+00:00", "2026-09-01T08:01:00+00:00"]


def test_dedup_holds_back_the_same_output_until_silence_or_its_window_ends(world, agent):
    Replies(world, "disk 91%", "disk  91%\n", "disk 92%", "NOTHING", "disk 92%")
    agent.add(every="10m", dedup="25m", message="check")

    for _ in range(8):
        world.tick("10m")

    assert agent.outcomes() == ["ok", "duplicate", "ok", "silent", "ok", "duplicate", "duplicate", "ok"]


def test_alert_speaks_at_the_start_once_a_window_and_at_the_end(world, agent):
    Replies(world, "91%", "92%", "93%", "94%", "NOTHING")
    agent.add(every="10m", alert="30m", message="disk")

    for _ in range(6):
        world.tick("10m")

    assert [text[:9] for text in agent.results()] == ["91%", "94%", "All clear"]


def test_a_test_firing_moves_no_memory_and_reset_clears_it(world, agent):
    agent.add(every="1h", dedup="1d", exec="echo x >> $MUR_STATE/seen; wc -l < $MUR_STATE/seen")
    world.tick("1m")

    assert agent.fire(0, test=True).output.strip() == "1"
    assert (agent.entry(0).dedup_state, agent.entry(0).watermark) == (None, at("2026-09-01T08:00+00:00"))
    assert [agent.fire(0).output.strip() for _ in range(2)] == ["1", "2"]
    assert agent.update(0, reset=True).dedup_state is None
    assert agent.fire(0).output.strip() == "1"


@pytest.mark.parametrize("window", ["dedup", "alert"])
def test_window_as_long_as_the_interval_has_always_passed(world, agent, window):
    agent.add(cron="0 * * * *", message="disk is full", **{window: "1h"})

    for moment in ["09:00:01", "10:00:00"]:
        world.tick(f"2026-09-01T{moment}+00:00")

    assert agent.outcomes() == ["ok", "ok"]


def test_entry_s_own_dedup_wins_over_a_default_alert(world, agent):
    Replies(world, "one", "two")
    agent.configure("scheduler: {defaults: {alert: 1d}}")
    agent.add(every="1m", dedup="1d", message="news?")

    for span in ("1m", "1m"):
        world.tick(span)

    assert agent.results() == ["one", "two"]


def test_firing_a_test_leaves_the_real_conversation_alone(world, agent):
    seen = []

    async def runner(request):
        seen.append(request.conversation)

    world.use_runner(runner)
    agent.add(every="1h", kind="turn", conversation="main", message="go")

    agent.fire(0, test=True)
    agent.fire(0)

    assert seen == ["fresh", "main"]
