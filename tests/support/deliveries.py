"""What the tests of delivery share."""


def remind(agent, message="Stretch", **fields):
    entry = agent.add(in_="1m", message=message, **fields)
    agent.world.tick("1m")
    return entry


def states(agent):
    return {each.channel: each.state for each in agent.runs()[0].deliveries}
