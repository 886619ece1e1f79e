"""A turn: its prompt, its reply, and the words NOTHING and DONE."""

import pytest

from tests.support.runners import Replies


def test_command_runner_reads_the_prompt_and_its_stdout_is_the_reply(world):
    agent = world.create("echo", command="cat", tz="Asia/Taipei")
    agent.add(every="1h", max_runs=2, message="$(touch pwned); `id`")

    world.tick("61m")

    (reply,) = agent.results()
    assert reply.endswith("\n\n$(touch pwned); `id`")
    for part in ["scheduled message", "Tue 2026-09-01 17:01 +08:00", "Asia/Taipei", "1m late", "run 1 of 2", "NOTHING"]:
        assert part in reply


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [(" nothing. ", "silent"), ("", "silent"), ("**NOTHING**\n", "silent"), ("Nothing is broken", "ok")],
)
def test_only_a_whole_reply_of_nothing_is_silence(world, agent, reply, outcome):
    Replies(world, reply)
    agent.add(every="1m", message="check")

    world.tick("1m")

    assert agent.outcomes() == [outcome]
    assert bool(agent.results()) == (outcome == "ok")


def test_done_delivers_the_rest_and_ends_only_a_bounded_entry(world, agent):
    Replies(world, "CI is green\nDONE")
    agent.add(every="2m", for_="30m", message="poll CI")
    agent.add(every="2m", message="forever")

    world.tick("2m")

    assert agent.results() == ["CI is green"] * 2
    assert [entry.state for entry in agent.entries()] == ["done", "active"]


def test_poll_that_stays_silent_is_told_of_its_last_run_and_gives_a_notice(world, agent):
    runner = Replies(world, "NOTHING")
    agent.add(every="2m", for_="5m", message="poll CI")

    world.tick("2m")
    world.tick("2m")

    assert ["the last run" in request.prompt for request in runner.requests] == [False, True]
    assert ["nothing to report" in notice for notice in agent.notices()] == [True]


@pytest.mark.parametrize(
    "work",
    [{"message": "poll"}, {"exec": "echo '{\"done\": true}'"}, {"message": "m", "exec": "echo '{\"done\": true}'"}],
)
def test_entry_that_says_only_done_gives_a_notice(world, agent, work):
    Replies(world, "DONE")
    agent.add(every="1m", max_runs=5, **work)

    for span in ("1m", "1m"):
        world.tick(span)

    (notice,) = agent.notices()
    assert "has ended after 1 run, with nothing to report" in notice


def test_status_finds_a_runner_that_is_on_the_shell_s_path_but_not_the_runtime_s(shell, tmp_path):
    shell("agent", "create", "mur", "--command", "cat")
    shell("schedule", "add", "mur", "--every", "1h", "--message", "hi")

    shell.runtime(env={"PATH": str(tmp_path)})

    assert "`cat` is not on the runtime's PATH" in shell("status", status=1).stdout


def test_reply_that_utf_8_cannot_hold_is_still_recorded(world, agent):
    Replies(world, "half \ud83d an emoji", RuntimeError("no file \udcff"))
    agent.add(every="1m", message="check")

    world.tick("1m")
    world.tick("1m")

    assert (agent.results(), agent.outcomes()) == (["half ? an emoji"], ["ok", "failed"])
