"""NAME left out, verbs at the top level, and the bare command."""

import pytest

from tests.support.tool_calls import Model


def test_every_form_of_a_command_does_the_same(run, agent):
    run("add", "every day at 9", "One", "--name", "one")
    run("add", "mur", "every day at 9", "Two")
    run("schedule", "add", "--in", "9d", "Three")
    run("agent", "schedule", "add", "mur", "0 9 * * *", "--message", "Four")
    run("skip", "one")
    run("pause", "1")
    run("accept", agent.propose(cron="0 9 * * *", message="Five").id)
    run("agent", "grant", "reminders")

    entries = agent.entries()
    assert [entry.message for entry in entries] == ["One", "Two", "Three", "Four", "Five"]
    assert (bool(entries[0].exceptions), entries[1].state) == (True, "paused")
    assert agent.profile().settings.auto_accept


@pytest.mark.parametrize(
    ("when", "field"),
    [
        ("tomorrow 10:00", "at"),
        ("2027-03-04 10:00", "at"),
        ("2099-03-04 9am", "at"),
        ("in 20 minutes", "at"),
        ("weekday at 8:30", "cron"),
        ("Mondays at 9", "cron"),
        ("weekends at 9", "cron"),
        ("0 9 * * 1-5", "cron"),
        ("@daily", "cron"),
    ],
)
def test_when_is_taken_in_any_form(run, agent, when, field):
    assert "Added" in run("add", when, "Call")
    assert field in agent.entries()[0].fields


def test_time_of_day_alone_does_not_end_a_repeating_entry(run, agent):
    run("add", "last Friday of each month at 4pm", "Gym", "--name", "gym")

    assert "This entry repeats" in run("update", "gym", "--at", "7pm")
    assert "at" not in agent.entries()[0].fields
    assert "Updated" in run("update", "gym", "--at", "tomorrow 7pm")


@pytest.mark.parametrize(
    ("when", "typed", "offered", "result"),
    [
        ("every weekday at 8", "half past nine", "every weekday at half past nine", "every weekday at 09:30"),
        ("every other friday 7pm", "at 8pm", "every other Friday at 8pm", "every other Friday at 20:00"),
        ("every monday at 8 and 20", "7pm", "every Monday at 08:00 and 20:00", "every Monday at 08:00 and 20:00"),
    ],
)
def test_phrase_offered_for_a_time_of_day_keeps_the_days(run, when, typed, offered, result):
    run("add", when, "Gym", "--name", "gym")

    assert f"such as `{offered}`" in run("update", "gym", "--at", typed)
    assert result in run("update", "gym", "--every", offered)


def test_next_takes_an_entry_and_previews_in_the_only_agents_zone(run):
    run("agent", "update", "--tz", "Asia/Tokyo")
    run("add", "every day at 9", "Put the bins out", "--name", "bins")
    run("add", "every day at 9", "Stretch")

    assert "bins out" in run("next", "bins") and "Stretch" not in run("next", "bins")
    assert "Asia/Tokyo" in run("next", "--every", "day at 9")


def test_add_says_when_a_plain_message_will_go_to_the_model(run):
    run("agent", "update", "--command", "cat")

    assert "--kind reminder" in run("add", "in 1h", "Stretch")
    assert "--kind reminder" not in run("add", "in 1h", "Sum up", "--kind", "turn")


@pytest.mark.parametrize(
    "words",
    [
        ("add", "nur", "0 9 * * *", "Hi"),
        ("add", "nur", "--in", "5m", "--message", "Hi"),
        ("add", "nur", "--in", "5m", "Hi"),
        ("remove", "nur", "0"),
        ("done", "nur", "3"),
        ("prune", "nur"),
        ("agent", "shell", "nur", "--", "true"),
    ],
)
def test_misspelt_agent_is_not_taken_for_another_argument(run, words):
    assert "Agent `nur` was not found" in run(*words)


def test_with_several_agents_it_has_to_be_named(run, world):
    world.create("other")

    assert "Name the agent: mur, other." in run("pause")
    assert "Name the agent: mur, other." in run("add", "every day at 9", "Pills")
    assert "Agent `0` was not found" in run("resume", "0")


@pytest.mark.parametrize(
    ("words", "meant"),
    [(["remov"], None), (["restart"], None), (["delete"], None), (["schedule", "done"], "done"), (["lsit"], "list")],
)
def test_suggestion_takes_nothing_away(run, words, meant):
    said = run(*words)

    assert "No such command" in said and not any(word in said for word in ("remove`", "decline`", "prune`"))
    assert meant is None or f"`mur-sched {meant}`" in said


def test_bare_command_shows_what_waits_and_what_is_next(shell):
    assert "Start here" in shell(status=2).stdout
    shell("agent", "create", "mur")
    shell("add", "--in", "2h", "Stretch")
    shell("fire", "0")
    shell("remind", "--cron", "0 10 * * *", "--message", "Pills", "--asked-for", "every day at 10pm")

    shown = shell().stdout

    for section in (
        "no runtime is alive",
        "Waiting for your answer  (mur-sched review)\n  every day at 10:00  →  Pills  (not what you said)",
        "Not marked done  (mur-sched done)\n  1  Stretch",
        "Next  (mur-sched next)",
    ):
        assert section in shown


def test_help_has_the_common_flags_first(run):
    text = run("add", "--help")

    assert text.index("--every") < text.index("--nag") < text.index("--clone-from") < text.index("--rrule")


@pytest.mark.parametrize(
    ("since", "until", "days"),
    [("last tuesday", "last tuesday", [1]), ("yesterday", None, [8, 7]), ("2d", None, [8, 7]), (None, "wed", [2, 1])],
)
def test_runs_looks_back(world, agent, since, until, days):
    agent.add(cron="0 9 * * *", message="Pill")
    for day in range(1, 9):
        world.tick(f"2026-09-0{day}T09:00Z")
    world.tick("1h")

    assert [run.due.day for run in agent.runs(since=since, until=until)] == days
    assert len(Model(agent)("runs", since=since, until=until)["runs"]) == len(days)


def test_long_history_is_printed_whole_page_by_page(world, agent, shell):
    agent.add(every="1m", message="Tick")
    for _ in range(30):
        world.tick("1m")

    assert [run["id"] for run in shell.json("runs")] == [run.id for run in agent.runs()] and len(agent.runs()) == 30
    assert len(shell.json("runs", "--limit", 9)) == 9
