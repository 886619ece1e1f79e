"""`heartbeat_url`."""

import pytest

from tests.support.standins import channels

serve = channels.serve


@pytest.fixture
def monitor(world, agent, serve):
    monitor = serve()
    world.write("config.yaml", f"heartbeat_url: {monitor.url}/ping/made-up-check\n")
    return monitor


def test_it_is_requested_once_a_minute(world, monitor):
    for _ in range(5):
        world.tick(30)

    assert monitor.visited == ["/ping/made-up-check"] * 3


def test_it_is_not_requested_while_the_home_cannot_be_written(world, monitor):
    (world.path / "heartbeat").mkdir()

    world.tick()

    assert monitor.visited == []


def test_it_is_not_requested_while_a_profile_cannot_be_read(world, agent, monitor):
    agent.write_profile("lifecycle: [")

    world.tick()

    assert monitor.visited == []


def test_failure_is_logged_once_without_the_address(world, monitor):
    monitor.status_of_visits = 500

    world.tick()
    world.tick("1m")

    (event,) = [event for event in world.events if "heartbeat" in (event.text or "")]
    assert "made-up-check" not in event.text
