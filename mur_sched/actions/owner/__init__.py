"""All that a person may do."""

from mur_sched.actions.owner.decisions import Decisions
from mur_sched.actions.owner.entries import Entries
from mur_sched.actions.owner.running import Running
from mur_sched.actions.reading import Reader, acting_agent
from mur_sched.store.home import Home


class Owner(Entries, Decisions, Running):
    """One agent, in its owner's hands. Making one is refused under `MUR_AGENT`."""


def reader(home: Home, name: str) -> Reader:
    """The owner's view where this is the owner, and else the agent's view of its own records."""
    return Reader(home, name) if acting_agent() else Owner(home, name)
