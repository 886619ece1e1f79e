"""An owner with a phone, beside a World whose runtime listens."""

import asyncio

from tests.support.harness import wait_for


def until(world, condition):
    """Let the runtime's loop go on until the condition holds. The clock stays."""
    return wait_for(lambda: world.step() or world.call(asyncio.sleep(0.01)) or condition())


def ask(agent, message="Stretch", **fields):
    receipt = agent.propose(**{"cron": "0 9 * * *", "message": message, "asked_for": "remind me at nine", **fields})
    agent.world.tick()
    return receipt


def remind(agent, message="Take the pill", **fields):
    """Returns the number of the item."""
    agent.add(**{"in_": "1m", "kind": "reminder", "message": message, **fields})
    agent.world.tick("1m")
    return agent.inbox()[-1].id
