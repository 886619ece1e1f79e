"""`agent import` keeps what an entry meant to mur, or names it."""

import pytest

from mur_sched.actions.owner.mur_import import import_agents
from tests.importing.support import firings
from tests.support.harness import Handle, put


def imported(world, tmp_path, profile):
    put(tmp_path / "mur/agents/old/profile.yaml", profile)
    (result,) = import_agents(world.home, tmp_path / "mur")
    return Handle(world, "old"), "\n".join(result.todo)


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 9 1-7 * MON", ["2026-09-07T09:00", "2026-10-05T09:00", "2026-11-02T09:00"]),
        ("30 9 13 * FRI", ["2026-11-13T09:30", "2027-08-13T09:30", "2028-10-13T09:30"]),
        ("0 9 1-3 JAN,OCT MON-FRI", ["2026-10-01T09:00", "2026-10-02T09:00", "2027-01-01T09:00"]),
        ("0 9 1-31 * SUN", ["2026-09-06T09:00", "2026-09-13T09:00", "2026-09-20T09:00"]),
    ],
)
def test_day_and_weekday_must_both_match_as_in_mur(world, tmp_path, cron, expected):
    agent, todo = imported(world, tmp_path, f"# mine\nlifecycle:\n  schedule:\n  - cron: {cron}\n    message: Hi\n")

    assert firings(agent) == expected
    assert "Rewrote entry 0" in todo
    assert agent.profile_path.read_text().startswith("# mine\n")


def test_waiting_proposal_keeps_its_meaning_too(world, tmp_path):
    put(tmp_path / "mur/agents/old/schedule-proposals/a.yaml", "cron: 0 9 8-14 * TUE\nmessage: Hi\n")

    agent, _ = imported(world, tmp_path, "name: old")

    assert [each.date().isoformat() for each in agent.proposals()[0].next[:2]] == ["2026-09-08", "2026-10-13"]


def test_entry_that_nothing_here_can_express_comes_in_paused(world, tmp_path):
    agent, todo = imported(world, tmp_path, "lifecycle: {schedule: [{cron: 0 9 L * FRI, message: Hi}]}")

    assert (agent.entries()[0].state, "Mend entry 0" in todo) == ("paused", True)


def test_webhook_keys_that_would_have_no_effect_are_named_without_their_values(world, tmp_path):
    hooks = "[{target: webhook, url: 'https://a.example', method: POST}, {target: webhook, url: 'https://b.example', "
    _, todo = imported(world, tmp_path, f"notifications:\n  on_error: {hooks}method: PUT, auth: hunter2}}]")

    assert "`notifications.on_error[1]`: `method` and `auth`" in todo
    assert "on_error[0]" not in todo
    assert "hunter2" not in todo
