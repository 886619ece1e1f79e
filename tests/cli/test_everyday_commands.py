"""What the everyday commands accept, and whether what they say is so."""

import sys

import pytest
from typer.testing import CliRunner

from mur_sched.actions.owner.channels import add_desktop
from mur_sched.cli.render.records import run_card
from mur_sched.cli.root import app
from mur_sched.errors import FieldsError
from mur_sched.runs.claim import request_run
from tests.support.harness import at, put


@pytest.mark.parametrize("entry", [None, "pills"])
def test_pause_for_a_length_of_time_ends_by_itself(world, agent, entry):
    agent.add(cron="0 9 * * *", message="Pills", name="pills")

    assert agent.pause(entry, span="2w")[0].next == at("2026-09-15T09:00Z")
    world.tick("2026-09-15T09:00Z")
    assert agent.outcomes() == ["ok"]


def test_pause_takes_a_length_or_an_end(run):
    assert "Paused mur until" in run("pause", "--for", "2w")
    assert "not both" in run("pause", "--for", "2w", "--until", "tomorrow")
    assert "--for" in run("pause", "--until", "2w")


def states(agent):
    return {entry.message: entry.state for entry in agent.entries()}


def test_several_entries_are_paused_and_resumed_together_or_not_at_all(run, agent):
    for name in ("bins", "rent", "pills"):
        run("add", "every day at 9", name, "--name", name)

    assert "Did you mean `rent`" in run("pause", "bins", "rnet")
    assert set(states(agent).values()) == {"active"}
    run("pause", "bins", "rent", "bins")
    assert states(agent) == {"bins": "paused", "rent": "paused", "pills": "active"}
    said = run("resume", "mur", "rent", "bins", "pills")
    assert (said.count("Resumed"), said.count("Not paused")) == (2, 1)
    assert set(states(agent).values()) == {"active"}


def test_pause_of_all_but_one_prints_the_command_that_takes_it_back(run, agent):
    for name in ("bins", "rent", "gym", "pills"):
        run("add", "every day at 9", name, "--name", name)
    run("pause", "gym")

    said = run("pause", "--for", "10d", "--except", "pills")
    assert states(agent) == {"bins": "paused", "rent": "paused", "gym": "paused", "pills": "active"}
    assert "paused_until" not in agent.entry("gym").fields  # its own pause has no end

    run(*said.split("To resume these: mur-sched ")[1].split())
    assert states(agent) == {"bins": "active", "rent": "active", "gym": "paused", "pills": "active"}


def test_pause_of_all_but_one_is_refused_where_that_one_would_not_fire(run, agent):
    for name in ("bins", "pills", "drops"):
        run("add", "every day at 9", name, "--name", name)

    assert "its own --except" in run("pause", "--except", "pills", "drops")
    assert "Did you mean `pills`" in run("pause", "--except", "pils")
    assert set(states(agent).values()) == {"active"}
    run("pause")
    assert "All of mur is paused" in run("pause", "--except", "pills")


def test_pause_of_all_but_one_lets_a_snooze_come_back(world, agent):
    agent.add(cron="0 9 * * *", message="Pills", name="pills")
    agent.add(cron="30 9 * * *", message="Bins")
    world.tick("2026-09-01T09:00Z")
    agent.answer(agent.inbox()[0].id, "snooze 1h")

    agent.pause_all_except(["pills"], span="2d")
    world.tick("2026-09-01T10:00Z")

    assert [item.text for item in agent.inbox()] == ["Pills", "Pills"]


def test_schedule_given_as_an_argument_is_not_refused_under_a_flag(run):
    assert run("add", "tomorow 9am", "Call").startswith("WHEN: ")
    assert run("add", "--at", "tomorow 9am", "Call").startswith("at: ")
    assert "each time of day must be named" in run("add", "three times a day", "Pills")


def test_program_named_from_the_present_folder_gets_a_warning(run, tmp_path):
    warning = "does not run in the folder that you are in"

    assert warning in run("add", "every day at 9", "--exec", "./check.sh")
    assert warning not in run("add", "every day at 9", "--exec", "./check.sh", "--workdir", str(tmp_path))


def test_resume_says_when_nothing_was_paused(run, agent):
    run("add", "every day at 9", "Pills", "--name", "pills")
    assert run("resume", "pills").startswith("Not paused, so nothing was changed")

    run("pause", "pills")
    said = run("resume")
    assert (
        said.startswith("mur is not paused")
        and "Pills" in said
        and f"mur-sched resume mur {agent.entry('pills').id}" in said
    )

    assert run("resume", "pills").startswith("Resumed")
    run("pause")
    assert run("resume").startswith("Resumed mur.")
    assert [each.decision for each in agent.decisions()] == ["added", "paused", "resumed", "paused", "resumed"]


def test_bare_restore_lists_what_can_be_restored(run, agent):
    assert "nothing to restore" in run("restore")
    run("add", "every day at 9", "Pills", "--id", "first")
    run("remove", "first")

    assert "Pills" in run("restore") and '"id": "first"' in run("restore", "mur", "--json")
    assert agent.entries() == []
    assert "Restored" in run("restore", "first")
    assert "nothing to restore" in run("restore")


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("echo printed; exit 3", "printed\n      The command exited with status 3.\n"),
        ("echo printed; echo why >&2; exit 3", "printed\n      The command exited with status 3: why\n"),
        ("seq 3000; echo printed; exit 3", "3000\n      printed\n      The command exited with status 3.\n"),
    ],
)
def test_failed_run_shows_its_output_once(agent, command, ending):
    run = agent.fire(agent.add(every="1h", exec=command).id, test=True)

    shown = "".join(f"{line}\n" for line in run_card(run))

    assert shown.count("printed") == 1 and shown.endswith(ending)


@pytest.mark.parametrize("words", [("create", "other"), ("update",)])
def test_unknown_runner_points_to_the_flag_for_any_command(run, words):
    assert "`--command`" in run("agent", *words, "--runner", "ollama")


def test_variable_that_a_watcher_cannot_use_is_warned_of_when_added(world, agent):
    def warnings(script, *args):
        return " ".join(agent.add(every="5m", script=script, args=args).warnings)

    assert "${WORK} is not set" in warnings("watch:calendar", "${WORK}", "--before", "30m")
    assert "${KEY} is passed to the watcher as it is written" in warnings("watch:feed", "http://127.0.0.1/?k=${KEY}")
    world.write("secrets.env", "WORK=http://127.0.0.1/work.ics\n")
    assert "not set" not in warnings("watch:calendar", "${WORK}", "--before", "30m")


def test_agent_is_named_on_each_line_only_where_there_are_several(run, world):
    run("add", "every day at 9", "Pills")
    run("remind", "every day at 10", "Stretch")
    marks = {"list": "AGENT", "proposals": "[mur]", "review": "[mur]", "inbox": "  mur 1  "}

    assert not any(mark in run(command) for command, mark in marks.items())
    world.create("other")
    assert all(mark in run(command) for command, mark in marks.items())
    assert not any(mark in run(command, "mur") for command, mark in marks.items())


def test_nag_of_seconds_is_refused_when_typed_and_still_loads(agent):
    with pytest.raises(FieldsError, match="1m or more"):
        agent.add(every="1h", message="Pills", nag="1s")
    with pytest.raises(FieldsError, match="1m or more"):
        agent.supersede(agent.propose(every="1h", message="Pills").id, {"nag": "59s"})

    agent.write_profile("lifecycle: {schedule: [{every: 1h, message: Pills, nag: 1s}]}")
    (entry,) = agent.entries()
    assert entry.state == "active" and "1m or more" in entry.warnings[0]
    assert agent.update(0, message="Tablets").state == "active"


def test_add_says_how_to_name_a_script_that_has_no_name(run):
    assert "--name NAME" in run("add", "--every", "1h", "--exec", "df")
    assert "--name NAME" not in run("add", "--every", "1h", "--exec", "df", "--name", "disk")


@pytest.mark.parametrize("words", [("list",), ("agent", "hook", "other"), ("agent", "rename", "mur", "new")])
def test_error_of_a_command_that_goes_on_shows_no_secret(world, agent, words):
    world.write("secrets.env", "TOKEN=Zq7x41xKpSecret99\n")
    world.create("other").write_profile("mur: *Zq7x41xKpSecret99")
    event = '{"hook_event_name": "UserPromptSubmit"}'

    said = CliRunner().invoke(app, ["--home", str(world.path), *words], input=event).output

    assert "names no anchor" in " ".join(said.split()) and "41xKp" not in said


@pytest.mark.parametrize("words", [(), ("list",), ("proposals",), ("next",)])
def test_only_agent_that_cannot_be_read_is_not_reported_as_empty(run, agent, words):
    agent.write_profile("a: [")

    assert run(*words).startswith(str(agent.profile_path))


def test_next_finds_an_entry_whose_name_is_near_the_agents(run):
    run("add", "every day at 9", "Call her", "--name", "mum")

    assert "Call her" in run("next", "mum")
    assert "Agent `nur` was not found" in run("next", "nur")


def test_time_of_day_alone_does_not_turn_a_repeating_proposal_into_a_one_off(agent):
    daily = agent.propose(cron="0 10 * * *", message="Pills").id
    with pytest.raises(FieldsError, match="day at 22:00"):
        agent.supersede(daily, {"at": "22:00"}, accept=True)
    assert agent.supersede(daily, {"at": "tomorrow 22:00"}).next == [at("2026-09-02T22:00Z")]

    once = agent.propose(cron="0 10 * * *", once=True, message="Tea").id
    assert agent.supersede(once, {"at": "22:00"}).next == [at("2026-09-01T22:00Z")]


def test_history_that_is_cut_short_says_so(run, agent):
    entry = agent.add(every="1h", message="Pills")
    with agent.transaction() as transaction:
        for number in range(51):
            request_run(transaction, transaction.profile.entries[entry.id], "hand")
            transaction.log_event("updated", entry.id, "owner", f"change {number}")

    for command in ("runs", "log"):
        lines = run(command).splitlines()
        assert len(lines) == 52 and lines[-1].startswith("These are the last 50")
        assert "These are" not in run(command, "--limit", "60")
    assert "change 50" in run("log")


def test_channel_chosen_in_setup_becomes_a_default_beside_one_that_exists(world, agent, monkeypatch, tmp_path):
    world.write("config.yaml", "channels: {ops: {webhook: 'http://127.0.0.1:9/'}}")
    put(tmp_path / "bin" / ("osascript" if sys.platform == "darwin" else "notify-send"), "#!/bin/sh\n").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    assert add_desktop(world.home) == add_desktop(world.home)
    assert list(world.home.config().default_channels) == ["desktop"]


def test_next_takes_a_length_of_time_and_a_name_of_several_words(run):
    run("add", "every day at 9", "Pills", "--name", "my pills", "--tz", "UTC")
    run("add", "every day at 0:00", "Backup", "--tz", "UTC")

    assert "7 firings" in run("next", "my pills", "--for", "1w")
    assert "14 firings" in run("next", "--from", "2099-03-01", "--for", "7d")
    assert "2 firings" in run("next", "--from", "9990-01-01", "--for", "36000d", "--count", "1")
    assert "not both" in run("next", "--for", "1w", "--until", "tomorrow")
    assert "To preview a schedule" in run("next", "every day at 9")


def test_repeats_with_no_channel_to_go_to_get_a_warning(run, world):
    assert "Repeats go only to channels" in run("add", "in 1h", "Bread", "--nag", "5m")
    world.write("config.yaml", "channels: {phone: {url: 'json://127.0.0.1:9'}}")
    assert "Repeats go only to channels" not in run("add", "in 1h", "Tea", "--nag", "5m")


def test_reminder_is_answered_by_its_entrys_name(run, world, agent):
    for name in ("pills", "bins", "tea"):
        agent.add(cron="0 9 * * *", message=name, name=name)
    assert "no result of `pills`" in run("done", "pills")
    world.tick("2026-09-01T09:00Z")

    run("snooze", "bins", "--for", "1h")
    run("done", "pills")
    assert {item.text: item.answer for item in agent.inbox()} == {"pills": "done", "bins": "snoozed", "tea": None}
    assert "Did you mean `tea`" in run("done", "tae")

    run("done", "mur", "bins")
    assert [item.answer for item in agent.inbox() if item.text == "bins"] == ["done"]


def test_entrys_name_finds_its_snooze_that_has_come_back(run, world, agent):
    agent.add(cron="0 9 * * *", message="Pills", name="pills")
    world.tick("2026-09-01T09:00Z")
    agent.snooze(span="tomorrow 10:00")
    world.tick("2026-09-02T09:00Z")
    run("done", "pills")
    world.tick("2026-09-02T10:00Z")

    run("done", "pills")

    assert [item.answer for item in agent.inbox()] == ["done"] * 3


def test_entrys_name_finds_a_scripts_result_after_the_entry_has_gone(world, agent):
    agent.add(cron="0 9 * * *", exec="echo full", name="disk")
    world.tick("2026-09-01T09:00Z")
    agent.remove("disk")

    assert agent.owner.snooze("disk").message == "full"
