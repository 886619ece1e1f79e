"""Whichever way a slot is given up or an entry ends, there is a record, and the owner hears of it."""

import sqlite3
from contextlib import closing

import pytest

from mur_sched.actions.owner.health import health
from mur_sched.actions.owner.standing_grants import set_standing_grants
from mur_sched.errors import SchedError
from mur_sched.files import version_of
from tests.support.harness import at

PILL = "Take the blue pill with a full glass of water, and not within two hours of the white one"


def edit_by_hand(agent, old, new):
    text = agent.profile_path.read_text()
    assert old in text
    agent.profile_path.write_text(text.replace(old, new))


def told_of(agent, text):
    return [notice for notice in agent.notices() if text in notice]


def test_one_off_that_falls_due_in_a_pause_is_told_before_it_is_pruned(world, agent):
    set_standing_grants(agent.owner, on=["reminders"])
    entry = agent.propose(in_="10m", message=PILL).id
    world.tick()
    agent.pause()
    world.tick()

    world.tick("10m")

    assert len(told_of(agent, PILL)) == 1 and "paused" in told_of(agent, PILL)[0]
    assert (agent.entries(), agent.outcomes(entry), agent.results()) == ([], ["skipped"], [])


@pytest.mark.parametrize(
    "trigger", [{"in": "10m"}, {"cron": "10 8 * * *", "once": True}, {"every": "5m", "for": "10m"}]
)
@pytest.mark.parametrize("then", ["resume", "prune"])
def test_end_in_a_pause_is_told_with_no_runtime_too(agent, clock, trigger, then):
    agent.add(message=PILL, **trigger)
    agent.pause()
    clock.advance("1h")

    getattr(agent, then)()

    assert len(told_of(agent, PILL)) == 1


CHANGES = {
    "pause": lambda agent: agent.pause("pill"),
    "pause the agent": lambda agent: agent.pause(),
    "remove": lambda agent: agent.remove("pill"),
    "retime": lambda agent: agent.update("pill", cron="0 23 * * *"),
    "pause by hand": lambda agent: edit_by_hand(agent, "    name: pill", "    name: pill\n      enabled: false"),
    "remove by hand": lambda agent: agent.write_profile("name: mur"),
    "pause by the agent": lambda agent: agent.side.pause("pill"),
    "cancel by the agent": lambda agent: agent.side.cancel("pill"),
    "replace": lambda agent: agent.accept(agent.propose(replaces="pill", cron="0 23 * * *").id),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("trigger", "slots"), [({"in": "1h"}, 1), ({"every": "1h"}, 3)])
def test_slots_that_were_due_at_a_change_get_a_record_and_a_notice(world, agent, clock, change, trigger, slots):
    (entry,) = agent.accept(agent.propose(name="pill", message=PILL, **trigger).id)
    clock.advance("3h10m")

    CHANGES[change](agent)
    world.tick()
    world.tick("10s")

    assert [(run.outcome, run.due, run.slots) for run in agent.runs(entry.id)] == [
        ("skipped", at("2026-09-01T09:00Z"), slots)
    ]
    assert [notice for notice in told_of(agent, PILL) if "did not fire" in notice] != []
    assert agent.results() == []


def test_trigger_changed_by_hand_records_what_was_due_under_the_old_one(world, agent, clock):
    agent.add(cron="0 9 * * *", message=PILL)
    clock.move_to("2026-09-01T09:30Z")

    edit_by_hand(agent, "0 9 * * *", "0 21 * * *")
    world.tick()

    assert [(run.outcome, run.due) for run in agent.runs()] == [("skipped", at("2026-09-01T09:00Z"))]


def test_rewording_an_overdue_reminder_does_not_give_it_up(world, agent, clock):
    agent.add(in_="1m", message="Tea")
    clock.advance("5m")

    agent.update(0, message="Green tea")
    world.tick()

    assert (agent.results(), agent.notices()) == (["Green tea"], [])


def test_one_off_that_vanishes_from_the_profile_is_told_and_can_be_restored(world, agent):
    entry = agent.add(in_="1h", message=PILL)
    world.tick()
    agent.write_profile("name: mur")
    world.tick()
    assert agent.notices() == []  # the file may be half saved

    world.tick("10s")
    assert f"mur-sched restore mur {entry.id}" in told_of(agent, PILL)[0]
    agent.restore(entry.id)
    world.tick("1h")
    assert agent.results() == [PILL]


def test_slot_that_comes_while_the_file_is_half_saved_still_fires(world, agent):
    agent.add(in_="1m", message="Tea")
    world.tick()
    whole = agent.profile_path.read_text()

    agent.write_profile("name: mur")
    world.tick("1m")
    agent.write_profile(whole)
    world.tick("1s")

    assert (agent.results(), agent.notices()) == (["Tea"], [])


def test_every_answer_says_that_the_agent_is_paused(world, agent):
    agent.add(in_="1m", message="Tea")
    world.tick("1m")
    agent.pause()

    receipt = agent.propose(in_="1h", message="Call")
    card = agent.notices()[-1]
    (accepted,) = agent.accept(receipt.id)

    for said in (receipt.note, receipt.warnings[0], card, accepted.warnings[0], agent.snooze().warnings[0]):
        assert "is paused" in said


def test_missed_evening_is_told_although_the_morning_runs(world, agent):
    agent.add(cron="0 8,20 * * *", message=PILL)
    agent.add(every="5m", message="poll")

    world.tick("2026-09-03T08:00:01Z")

    (notice,) = agent.notices()
    assert "missed 3 times" in notice and PILL in notice
    assert sorted(agent.results()) == [PILL, "poll"]


def test_entry_that_fires_often_is_told_as_missed_once_a_day_at_most(world, agent):
    agent.add(every="10m", message="poll")

    for nap in ["38m", "30m", "30m"]:  # each ends too late for the newest slot
        world.tick(nap)

    assert (agent.outcomes(), len(agent.notices())) == (["missed"] * 3, 1)


EDITS = {
    "pause and resume": lambda agent: (agent.pause(0), agent.resume(0)),
    "pause and resume the agent": lambda agent: (agent.pause(), agent.resume()),
    "reword": lambda agent: agent.update(0, message="other"),
    "rezone": lambda agent: agent.update(0, tz="Asia/Tokyo"),
    "remove and restore": lambda agent: agent.restore(agent.remove(0).id),
    "reword by proposal": lambda agent: agent.accept(agent.propose(replaces="0", message="other").id),
}


@pytest.mark.parametrize("edit", EDITS)
def test_rhythm_and_count_survive(world, agent, clock, edit):
    clock.move_to("2026-09-06T18:00Z")
    agent.add(every="1w", max_runs=3, message="bins")
    world.tick("1w")
    world.tick("2026-09-15T11:11Z")

    EDITS[edit](agent)

    assert [each.at for each in agent.forecast()] == [at("2026-09-20T18:00Z"), at("2026-09-27T18:00Z")]


@pytest.mark.parametrize("edit", [*EDITS.values(), lambda agent: agent.update(0, cron="30 9 * * *")])
def test_start_in_the_future_survives(agent, edit):
    agent.write_profile("lifecycle: {schedule: [{cron: 0 9 * * *, since: 2026-12-01, message: advent}]}")

    edit(agent)

    assert agent.entry(0).next.date().isoformat() in ("2026-12-01", "2026-12-02")


def test_pause_that_a_reader_holds_up_never_touches_the_profile(world, agent, monkeypatch):
    agent.add(every="5s", message="tick")
    before = version_of(agent.profile_path)
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **options: connect(path, **options | {"timeout": 0.05}))

    with closing(connect(agent.folder.database.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM entries").fetchall()
        with pytest.raises(SchedError, match="holding"):
            agent.pause(0)

    assert version_of(agent.profile_path) == before

    assert agent.entry(0).state == "active"


@pytest.mark.parametrize("paused", ["the entry", "the agent"])
def test_half_saved_file_does_not_wake_a_paused_entry(world, agent, paused):
    agent.add(every="1s", message="do not")
    agent.pause(0 if paused == "the entry" else None)
    world.tick()
    whole = agent.profile_path.read_text()

    agent.profile_path.write_text(whole[: whole.rindex("\n", 0, -1) + 1])
    for _ in range(4):
        world.tick("1s")
    agent.profile_path.write_text(whole)
    world.tick()
    world.tick("1m")
    assert agent.runs() == []

    edit_by_hand(agent, "enabled: false", "")
    world.tick()
    world.tick("6s")
    assert agent.results() == ["do not"]


def test_file_that_is_still_being_written_is_not_read(world, agent):
    agent.add(every="1m", message="do not")
    agent.pause(0)
    world.tick()
    whole = agent.profile_path.read_text()

    with agent.profile_path.open("w") as file:
        file.write(whole[: whole.index("enabled")])
        file.flush()
        world.step("1m")
        world.step("1m")
        file.write(whole[whole.index("enabled") :])
    world.tick()

    assert agent.runs() == []


def test_removed_entry_comes_back_whole_with_its_history(world, agent, clock):
    entry = agent.add(name="pill", every="1h", message=PILL, deliver=[], max_runs=5)
    world.tick("1h")
    agent.remove("pill")
    world.tick("89d")

    restored = agent.restore("pill")
    world.tick()

    assert (restored.id, restored.fields, restored.runs) == (entry.id, entry.fields, 1)
    assert agent.outcomes("pill") == ["ok"]
    with pytest.raises(SchedError, match="is in the profile"):
        agent.restore("pill")
    agent.remove("pill")
    world.tick("91d")
    with pytest.raises(SchedError, match="last 90 days"):
        agent.restore("pill")


def test_restore_brings_back_an_idle_trigger_and_an_invalid_entry_and_refuses_a_taken_name(agent):
    agent.write_profile("""
        lifecycle:
          schedule: [{name: odd, cron: 0 9 * * *, mesage: typo}]
          idle_triggers: [{name: idle, after_secs: 60, message: hi}]""")
    agent.remove("odd")
    agent.remove("idle")
    agent.add(name="idle", every="1h", message="took its name")

    assert agent.restore("odd").state == "invalid" and "mesage: typo" in agent.profile_path.read_text()
    with pytest.raises(SchedError, match="Another entry is named"):
        agent.restore("idle")
    agent.update("idle", name="other")
    assert agent.restore("idle").trigger.startswith("after 1m without activity")


def test_remove_prints_a_command_that_works(shell):
    shell("agent", "create", "mur")
    shell("schedule", "add", "mur", "0 9 * * *", "Pills")

    command = shell("schedule", "remove", "mur", "0").stdout.partition(": mur-sched ")[2].split()

    assert "Pills" in shell(*command).stdout
    assert [entry["message"] for entry in shell.json("schedule", "list", "mur")] == ["Pills"]


def test_id_of_a_few_digits_is_refused_but_still_loads(world, agent):
    with pytest.raises(SchedError, match="reads as an index"):
        agent.add(id="0", every="1h", message="x")

    agent.write_profile("lifecycle: {schedule: [{id: 7, every: 1h, message: x}]}")

    assert agent.update("7", message="y").state == "active"
    assert "reads as an index" in agent.entries()[0].warnings[0]
    assert any("reads as an index" in finding.problem for finding in health(world.home, "mur").findings)
