"""Just past each limit comes a refusal that names it, and the runtime goes on serving other agents."""

import pytest

from mur_sched.errors import SchedError

ENTRY = "  - {every: 1h, message: x}\n"
BOMB = "a0: &a0 [xxxxxxxx]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
PAST_THE_EDGE = {
    "8 MB": lambda: "#" * (8 << 20) + "\n",
    "10,000": lambda: "lifecycle:\n  schedule:\n" + ENTRY * 10_001,
    "50 deep": lambda: "a: " + "[" * 50 + "]" * 50,
    "aliases expand": lambda: BOMB,
}


@pytest.mark.parametrize("limit", PAST_THE_EDGE)
def test_profile_past_a_limit(world, agent, limit):
    other = world.create("other")
    other.add(every="1m", message="unharmed")
    agent.write_profile(PAST_THE_EDGE[limit]())

    with pytest.raises(SchedError, match=limit):
        agent.entries()
    world.tick("1m")

    assert other.results() == ["unharmed"]
    assert limit in agent.notices()[0]


def test_nesting_at_the_limit_is_read(agent):
    agent.write_profile("a: " + "[" * 49 + "]" * 49)

    assert agent.entries() == []


def test_message_of_16000_characters_and_no_more(agent):
    agent.accept(agent.propose(every="1h", message="💊" * 16_000).id)

    with pytest.raises(SchedError, match="16,000"):
        agent.add(every="1h", message="x" * 16_001)


def test_forecast_of_100000_rows_and_no_more(agent):
    agent.add(every="1s", max_runs=100_001, message="tick")

    with pytest.raises(SchedError, match="100,000"):
        agent.forecast(until="9999-01-01")
    with pytest.raises(SchedError, match="100,000"):
        agent.forecast(10**9)
    assert len(agent.forecast(100_000)) == 100_000


def test_removed_entries_and_read_items_are_kept_for_90_days_and_unread_ones_for_good(world, agent):
    entry = agent.add(every="1m", message="ping")
    world.tick("1m")
    world.tick("1m")
    agent.mark_read([agent.inbox()[0].id])
    agent.remove(0)

    world.tick("89d")
    assert (len(agent.runs(entry.id)), len(agent.inbox())) == (2, 2)
    world.tick("2d")

    assert (agent.runs(entry.id), [item.read for item in agent.inbox()]) == ([], [False])
