"""A database that is lost, older than it should be, or damaged, and a clock that steps."""

import logging
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from mur_sched.actions.owner.health import health
from mur_sched.errors import NotFoundError
from tests.support.harness import Handle, at


def run_sql(agent, statement):
    with closing(sqlite3.connect(agent.folder.database.path)) as database, database:
        database.execute(statement)


def wrong(world):
    return [finding.problem for finding in health(world.home, "mur").findings if finding.wrong]


@pytest.mark.parametrize("is_live", [True, False], ids=["live runtime", "restart"])
@pytest.mark.parametrize("loss", ["moved aside", "older copy"])
def test_nothing_runs_again_after_a_loss_and_what_may_have_ended_waits(world, agent, tmp_path, is_live, loss):
    agent.add(name="once", in_="10s", message="once")
    agent.add(name="grid", every="6s", message="grid")
    agent.add(name="later", in_="1m", message="later")
    agent.accept(agent.propose(name="asked", every="1m", message="asked").id)
    database = agent.folder.database.path
    older = shutil.copy(database, tmp_path)
    world.tick("6s")
    world.tick("6s")
    agent.side.cancel("asked")
    world.tick()
    if not is_live:
        world.stop()

    database.unlink() if loss == "moved aside" else shutil.copy(older, database)
    for _ in range(8):
        world.tick("6s")

    assert [text for text in agent.results() if text != "grid"] == ["later"]
    assert [run.due.second for run in reversed(agent.runs("grid"))] == [18, 24, 30, 36, 42, 48, 54, 0]
    (notice,) = [text for text in agent.notices() if "was lost" in text]
    assert "asked" in notice and "once" in notice
    assert [problem for problem in wrong(world) if "asked" in problem] != []

    agent.resume("asked")
    world.tick("1m")
    assert "asked" in agent.results() and wrong(world) == []


def test_idle_runtime_notices_a_loss_and_resuming_the_agent_ends_every_wait(world, agent):
    agent.add(in_="1d", message="timer", cancel_on="build")
    world.tick()

    agent.folder.database.path.unlink()
    world.tick("10s")

    assert "was lost" in agent.side.inbox()[0].text
    assert [entry.state for entry in agent.resume()] == ["active"]


def test_older_copy_repeats_no_run_that_it_shows_as_queued(world, agent, tmp_path):
    agent.add(every="1h", message="by hand")
    run_id = agent.request_firing(0)
    older = shutil.copy(agent.folder.database.path, tmp_path)
    world.tick()
    world.stop()

    shutil.copy(older, agent.folder.database.path)
    world.tick()

    assert (agent.run(run_id).outcome, agent.results()) == ("interrupted", [])


def test_result_of_a_run_in_flight_survives_the_loss(world, agent, tmp_path):
    agent.add(in_="1m", exec=f"until test -e {tmp_path}/go; do sleep 0.05; done; echo finished")
    world.step("1m")

    agent.folder.database.path.unlink()
    (tmp_path / "go").touch()
    world.tick()

    assert agent.results() == ["finished"]


def test_copy_of_the_whole_folder_is_no_loss(world, agent):
    agent.add(in_="1h", message="timer", cancel_on="build")
    world.tick()

    shutil.copytree(agent.folder.path, agent.folder.path.with_name("copy"))
    world.tick("1h")

    assert [item.text for item in Handle(world, "copy").inbox()] == ["timer"]


@pytest.mark.parametrize("junk", ["'{\"half'", "x'fffe00'", "'[1]'"])
def test_damaged_rows_are_named_and_the_others_still_work(shell, world, agent, junk):
    world.clock.now = time.time()
    for name in ("hurt", "whole"):
        agent.fire(agent.add(id=name, every="1h", message=f"{name} text").id)
    world.stop()
    with closing(sqlite3.connect(shell.home / "agents/mur/state.db")) as database, database:
        database.execute(f"UPDATE entries SET facts = {junk} WHERE id = 'hurt'")
        for table in ("runs", "inbox", "decisions"):
            database.execute(f"UPDATE {table} SET body = {junk} WHERE rowid = 1")

    for command in (["schedule", "list"], ["inbox"], ["schedule", "runs"], ["schedule", "log"]):
        printed = shell(*command, "mur").stdout
        assert "damaged" in printed and "whole text" in printed
    assert "damaged" in shell("status", status=1).stdout
    shell("snooze", "mur")
    assert shell.json("schedule", "resume", "mur", "hurt")[0]["state"] == "active"


def test_damaged_record_of_a_finished_one_off_does_not_run_it_again(world, agent):
    agent.add(in_="1m", message="once")
    agent.add(every="1m", message="other")
    world.tick("1m")
    world.stop()

    run_sql(agent, "UPDATE entries SET facts = 'junk' WHERE facts LIKE '%done%'")
    world.tick("1m")

    assert agent.results().count("once") == 1 and agent.results().count("other") == 2


def test_bug_is_logged_with_its_traceback(world, agent, caplog):
    agent.add(every="1m", message="x")
    run_sql(agent, "CREATE TRIGGER bug BEFORE INSERT ON runs BEGIN SELECT raise(ABORT, 'unforeseen'); END")

    with caplog.at_level(logging.ERROR, "mur_sched"):
        world.step("1m")

    assert "Traceback" in caplog.text and "unforeseen" in caplog.text


def test_readable_log_stamps_no_run_before_its_slot(shell):
    shell("agent", "create", "mur")
    shell("schedule", "add", "mur", "--every", "1s", "--message", "tick")
    log = shell.spawn("run").stdout

    stamps = [line[:19] for line in (log.readline() for _ in range(4)) if "tick" in line]

    dues = sorted(run["due"][:19].replace("T", " ") for run in shell.json("schedule", "runs", "mur") if run["output"])
    assert stamps and all(stamp >= due for stamp, due in zip(stamps, dues, strict=False))


@pytest.mark.parametrize("restarts", [False, True])
def test_retry_waits_no_longer_after_the_clock_goes_back(world, agent, clock, tmp_path, restarts):
    agent.add(every="1h", retries=1, exec=f"test -e {tmp_path}/tried && echo through || ! touch {tmp_path}/tried")
    world.tick("1h")
    if restarts:
        world.stop()

    clock.advance(-3 * 86400)
    world.tick()
    world.tick("5s")

    assert agent.results() == ["through"]


def test_entry_that_a_step_has_silenced_is_reported_until_it_is_resumed(world, agent, clock):
    agent.add(every="1h", message="hourly")
    agent.add(cron="0 9 * * *", message="daily")
    world.tick("8h")

    clock.advance(-8 * 3600)
    world.tick()
    world.tick("10m")

    (notice,) = [text for text in agent.notices() if "will be silent" in text]
    assert "hourly" in notice and "daily" not in notice
    assert ["hourly" in problem and "silent until" in problem for problem in wrong(world)] == [True]
    agent.resume()
    assert (agent.entry(0).next, wrong(world)) == (at("2026-09-01T09:00Z"), [])


def test_entry_added_while_the_clock_was_ahead_is_reported_too(world, agent, clock):
    agent.add(every="1h", message="hourly")
    world.tick()

    clock.advance(-3 * 86400)
    world.tick()

    assert "set back" in agent.notices()[0]
    assert agent.resume(0)[0].next == at("2026-08-29T09:00Z")


def test_idle_trigger_is_not_held_back_by_activity_from_the_future(world, agent, clock):
    agent.add(after_secs=600, message="idle")
    agent.side.touch()
    clock.advance("8h")
    agent.side.touch()
    world.tick()

    clock.advance(-8 * 3600)
    world.tick()
    world.tick("10m")

    assert agent.results() == ["idle"]


def test_what_fired_while_the_clock_was_ahead_is_named(world, agent):
    agent.add(name="daily", cron="0 15 * * *", message="Daily")
    agent.add(name="once", in_="3h", message="Once")
    world.tick("8h")

    world.tick("2026-09-01T08:00:30Z")
    world.stop()
    world.tick("1m")

    (notice,) = agent.notices()
    assert "will not fire again" in notice and "daily" in notice and "once" in notice


def test_ordinary_pause_and_resume_releases_nothing_that_waits_after_a_loss(world, agent):
    agent.add(name="timer", in_="1h", message="Slow build", cancel_on="build")
    agent.folder.database.path.unlink()

    agent.pause()
    agent.resume()
    assert agent.entry("timer").state == "paused"

    agent.resume()
    assert agent.entry("timer").state == "active"


def test_restore_after_a_loss_names_the_loss(agent):
    agent.add(name="bins", every="1w", message="Bins")
    agent.remove("bins")
    agent.folder.database.path.unlink()
    agent.entries()

    with pytest.raises(NotFoundError, match=r"state\.db was lost"):
        agent.restore("bins")


def test_loss_of_a_database_that_kept_no_last_commit_is_noticed(world, agent):
    agent.add(in_="10s", message="Once")
    world.tick("10s")
    world.stop()
    agent.folder.database.path.unlink()
    (agent.folder.path / "last-commit").unlink()

    world.tick("1m")

    assert agent.results() == [] and "was lost" in agent.notices()[0]


def test_repeats_wait_for_a_profile_that_cannot_be_read_at_the_start(world, agent):
    sent = []

    async def phone(message):
        sent.append(message.text)

    world.host["channels"], world.home.hosted_channels = {"phone": phone}, ["phone"]
    agent.add(in_="1m", message="Pill", nag="10m", deliver="phone")
    world.tick("1m")
    world.stop()
    profile = agent.profile_path.read_text()

    agent.write_profile("[")
    world.tick("10m")
    agent.write_profile(profile)
    world.tick("1m")

    assert sent == ["Pill", "Pill"]


def test_retry_that_meets_an_unreadable_profile_at_the_start_is_not_said_to_be_paused(world, agent):
    agent.add(in_="1m", exec="exit 3", retries=1, retry_delay="10m")
    world.tick("1m")
    world.stop()

    agent.write_profile("[")
    world.tick("10m")

    assert any("could no longer be read" in notice for notice in agent.notices())
