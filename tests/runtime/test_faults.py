"""A few rounds of each real fault. `make faults` is the long run."""

import os

import pytest

from tests.benchmarks.faults import storage
from tests.benchmarks.faults.kills import Bout


def test_kills_at_random_moments_lose_nothing_and_repeat_nothing(tmp_path):
    tally = Bout(tmp_path, seed=1).play(2)

    assert tally["rounds"] == 2 and tally["side effects"] > 0


@pytest.mark.parametrize("scenario", storage.SCENARIOS)
def test_storage_fault_is_told_clearly_and_loses_nothing(scenario, tmp_path):
    if reason := storage.why_unavailable():
        pytest.skip(reason)

    done = storage.confined(scenario, tmp_path)

    assert done.returncode == 0, done.stderr


def accept_without_its_commit(agent, proposal):
    """What a kill just after the profile's write leaves."""
    agent.reconcile_files()
    folder = agent.folder
    paths = [folder.database.path, folder.path / "last-commit", *folder.proposals_path.iterdir()]
    before = {path: (path.read_bytes(), path.stat()) for path in paths}
    agent.accept(proposal)
    for path, (content, status) in before.items():
        path.write_bytes(content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_accept_that_was_killed_before_its_commit_cannot_be_granted_twice(world, agent):
    accept_without_its_commit(agent, agent.propose(every="1h", max_runs=1, message="stretch").id)

    world.tick("1h")

    assert agent.results() == ["stretch"]
    assert agent.proposals() == []
    assert [each.decision for each in agent.decisions()] == ["proposed", "accepted"]


def test_ended_entry_starts_afresh_even_if_its_accept_was_killed(world, agent):
    agent.accept(agent.propose(every="1h", max_runs=1, message="stretch").id)
    world.tick("1h")
    world.tick("1m")
    accept_without_its_commit(agent, agent.propose(every="1h", max_runs=1, message="stretch").id)

    world.tick("1h")

    assert agent.results() == ["stretch", "stretch"]


def test_draft_of_a_killed_writer_is_swept_by_a_later_edit(agent):
    old, fresh, others = (
        agent.folder.path / name for name in (".profile.yaml.0123abcd.tmp", ".profile.yaml.4567abcd.tmp", ".notes.tmp")
    )
    for path in (old, fresh, others):
        path.touch()
    for path in (old, others):
        os.utime(path, (0, 0))

    agent.add(every="1h", message="water")

    assert [path.exists() for path in (old, fresh, others)] == [False, True, True]
