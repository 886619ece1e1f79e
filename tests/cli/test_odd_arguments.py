"""Arguments that the system or the database cannot take get an answer, not a traceback."""

from pathlib import Path

import pytest

from mur_sched.actions.owner.mur_import import import_agents
from mur_sched.errors import SchedError
from mur_sched.store.home import Home

NOBODY = "~nobody-at-all/x"


def test_folder_of_a_user_who_does_not_exist_is_not_found(world):
    assert Home(NOBODY).names() == []
    with pytest.raises(SchedError, match="holds no agents"):
        import_agents(world.home, Path(NOBODY))
    with pytest.raises(SchedError, match="was not found"):
        world.create("mur", template=NOBODY)


def test_history_takes_any_limit_and_any_reference(agent):
    agent.fire(agent.add(every="1h", message="hi").id)

    assert [len(read(limit=10**20)) for read in (agent.runs, agent.inbox, agent.decisions)] == [1, 1, 1]
    with pytest.raises(SchedError, match="was not found"):
        agent.runs("\udcff")


def test_once_does_not_override_a_number_of_runs(agent):
    with pytest.raises(SchedError, match="takes no other end"):
        agent.add(every="1h", once=True, max_runs=4, message="hi")
