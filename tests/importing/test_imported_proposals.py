"""Imported jobs are the owner's proposals: they come once, in any number, and no agent can pass for the owner."""

import json
import shutil

import pytest

from mur_sched.errors import SchedError
from tests.importing.support import accepted, calendar, event, firings, states
from tests.support.harness import contents, put

CRONTAB = "0 9 * * * echo one\n"


def hermes(schedule, **more):
    return json.dumps({"jobs": [{"id": "a", "name": "Brief", "prompt": "Brief me", "schedule": schedule} | more]})


def test_nothing_fires_until_it_is_accepted_and_then_the_entry_is_the_owners(world, agent):
    (job,) = agent.import_content(CRONTAB).jobs
    world.tick("1h")
    assert agent.runs() == []

    (entry,) = agent.accept(job.id)

    assert (entry.fields["added_by"], agent.proposals()) == ("owner", [])


@pytest.mark.parametrize("answer", ["wait", "accept", "decline", "correct", "remove"])
def test_importing_again_adds_nothing_whatever_the_answer_was(world, agent, tmp_path, answer):
    (job,) = agent.import_file(put(tmp_path / "crontab", CRONTAB)).jobs
    if answer in ("accept", "remove"):
        agent.accept(job.id)
    if answer == "remove":
        agent.remove(job.id)
    if answer == "decline":
        agent.decline(job.id)
    if answer == "correct":
        agent.supersede(job.id, {"cron": "0 10 * * *"}, accept=True)
    before = [each.id for each in (*agent.entries(), *agent.proposals())]
    world.tick("100d")

    again = [agent.import_file(tmp_path / "crontab"), agent.import_content(f"# a copy\n{CRONTAB}")]

    assert [states(report) for report in again] == [["known"], ["known"]]
    assert [each.id for each in (*agent.entries(), *agent.proposals())] == before


@pytest.mark.parametrize("again", [False, True])
def test_job_that_is_written_twice_is_accepted_once_and_not_called_declined(agent, again):
    agent.import_content(CRONTAB * 2)

    first, second = accepted(agent, CRONTAB * 2, again=again).jobs

    assert second.reason == "It is the same as line 1, and fires once."
    assert [entry.id for entry in agent.entries()] == [first.id]


def test_accept_grants_those_that_wait_and_again_brings_back_a_declined_one(agent):
    both = CRONTAB + "0 10 * * * echo two"
    agent.decline(agent.import_content(both).jobs[0].id)

    assert states(accepted(agent, both)) == ["known", "accepted"]
    assert states(accepted(agent, both, again=True)) == ["accepted", "known"]
    assert (len(agent.entries()), agent.proposals()) == (2, [])


def test_job_that_has_only_run_or_been_switched_off_in_its_source_is_the_same_job(agent):
    accepted(agent, hermes("every 2h", next_run_at="2026-09-01T09:00Z", repeat={"times": 9, "completed": 0}))

    later = hermes("every 2h", next_run_at="2026-09-01T11:01Z", repeat={"times": 9, "completed": 1}, enabled=False)

    assert states(accepted(agent, later)) == ["known"]


def test_job_that_was_edited_in_its_source_changes_its_entry(agent):
    (first,) = accepted(agent, hermes("0 9 * * *")).jobs

    for hour in (10, 11):
        (change,) = agent.import_content(hermes(f"0 {hour} * * *", enabled=False)).jobs
    assert ([each.id for each in agent.proposals()], firings(agent, 1)) == ([change.id], ["2026-09-01T09:00"])
    agent.accept(change.id)

    assert [(each.id, each.fields["name"]) for each in agent.entries()] == [(first.id, "Brief")]
    assert firings(agent, 1) == ["2026-09-01T11:00"]
    assert states(accepted(agent, hermes("0 11 * * *"))) == ["known"]


def test_two_jobs_with_one_name_both_come_in(agent):
    accepted(agent, hermes("0 9 * * *"))
    accepted(agent, hermes("0 10 * * *", id="b"))

    assert [each.fields["name"] for each in agent.entries()] == ["Brief", "Brief (2)"]


def test_many_jobs_send_no_notice_and_leave_the_agent_its_own_limits(world, agent):
    agent.configure("scheduler: {limits: {max_entries: 1, max_pending: 1, min_interval: 1h}}")
    lines = "".join(f"*/5 * {day % 28 + 1} 12 * echo {day}\n" for day in range(222))

    agent.import_content(lines)
    world.tick()
    assert ([each.state for each in agent.proposals()], agent.notices()) == (["waiting"] * 222, [])

    own = agent.propose(cron="0 9 * * *", message="Stretch")
    assert own.id in [each.id for each in agent.proposals()]
    accepted(agent, lines)
    agent.accept(own.id)
    assert len(agent.entries()) == 223


def test_imports_that_lapse_on_one_day_give_one_notice(world, agent):
    agent.import_content(calendar(*(event(f"DTSTART:20260901T1{hour}0000Z", uid=hour) for hour in range(5))))

    world.tick("2026-09-01T20:00Z")

    assert ([each.state for each in agent.proposals()], len(agent.notices())) == (["lapsed"] * 5, 1)


def test_file_among_the_imports_that_the_owner_did_not_import_has_no_powers(agent):
    agent.import_content(CRONTAB)
    (path,) = agent.folder.imports_path.iterdir()

    path.write_text(path.read_text().replace("echo one", "echo two"))

    (forged,) = agent.proposals()
    assert (forged.state, "has not allowed" in forged.problems[0]) == ("invalid", True)


def test_agent_cannot_bring_back_a_declined_import_as_the_owners(agent):
    (job,) = agent.import_content(CRONTAB).jobs
    text = next(agent.folder.imports_path.iterdir()).read_text()
    agent.decline(job.id)

    put(agent.folder.proposals_path / f"{job.id}.yaml", text)

    assert [each.state for each in agent.proposals()] == ["invalid"]


def test_copy_in_the_agents_folder_does_not_take_an_imports_place(agent):
    agent.import_content(CRONTAB)
    (path,) = agent.folder.imports_path.iterdir()
    shutil.copy(path, agent.folder.proposals_path)

    assert len(agent.proposals()) == 1
    assert (path.exists(), list(agent.folder.proposals_path.iterdir())) == (True, [])


def test_import_whose_file_was_never_written_is_proposed_again(agent):
    agent.import_content(CRONTAB)
    shutil.rmtree(agent.folder.imports_path)

    assert states(agent.import_content(CRONTAB)) == ["proposed"]


@pytest.mark.parametrize(
    "content", ["", "Dear diary,\n1 2 3", '{"name": "x"}', '{"jobs": [', b"\x89PNG\0\xff", "[" * 9999]
)
def test_unknown_format_names_the_known_ones_and_changes_nothing(world, agent, content):
    before = contents(world.path)

    with pytest.raises(SchedError, match=r"crontab, OpenClaw's and Hermes's .* Claude Code's .* iCalendar"):
        agent.import_content(content)

    assert contents(world.path) == before


def test_endless_file_is_refused_at_the_limit(agent):
    with pytest.raises(SchedError, match="limit of 10 MB"):
        agent.import_file("/dev/zero")
