"""All that a person may do."""

from mur_sched.actions.owner.answers import AnswerActions
from mur_sched.actions.owner.entries import EntryActions
from mur_sched.actions.owner.imports import ImportActions
from mur_sched.actions.owner.pauses import PauseActions
from mur_sched.actions.owner.runs import RunActions
from mur_sched.actions.reader import Reader, acting_agent
from mur_sched.store.home import Home


class Owner(EntryActions, PauseActions, AnswerActions, RunActions, ImportActions):
    """One agent, in its owner's hands. Making one is refused under `MUR_AGENT`."""


def reader(home: Home, name: str) -> Reader:
    """The owner's view where this is the owner, and else the agent's view of its own records."""
    return Reader(home, name) if acting_agent() else Owner(home, name)
