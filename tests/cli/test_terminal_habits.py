import os
import shutil
from pathlib import Path

import pexpect
import pytest

from mur_sched.actions.agent import Agent
from mur_sched.actions.owner import Owner, agents
from mur_sched.store.home import Home
from tests.support.harness import COMMAND
from tests.support.terminal import on_terminal, rest_of


@pytest.fixture
def proposal(shell):
    home = Home(shell.home)
    agents.create(home, "murmur")
    Owner(home, "murmur").add({"every": "1h", "message": "hi", "name": "stretch", "id": "one"})
    Owner(home, "murmur").add({"every": "1h", "message": "hi", "name": "s $(date); x", "id": "two"})
    return Agent(home, "murmur").propose({"in": "1h", "message": "later", "asked_for": "later"})


def offered(shell, line, **env):
    words = {"COMP_WORDS": f"mur-sched {line}", "COMP_CWORD": str(len(line.split(" ")))}
    return shell(env={"_MUR_SCHED_COMPLETE": "complete_bash", **words, **env}).stdout.split()


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_tab_completes_agents_entries_and_proposals_in_bash(shell, proposal):
    env = shell.env({"PS1": "ready> ", "PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"})
    bash = on_terminal(env, "--norc", command="bash", columns=200)
    bash.sendline('eval "$(mur-sched --show-completion)"; echo loaded$?')
    bash.expect_exact("loaded0")

    bash.sendline("mur-sched sched\tpause m\ts\t")
    bash.expect_exact("Paused")
    bash.sendline("mur-sched schedule decline murmur \t")
    bash.expect_exact("Declined")
    bash.close()

    assert Owner(Home(shell.home), "murmur").entry("stretch").state == "paused"


def test_only_plain_words_are_offered(shell, proposal):
    assert offered(shell, "schedule show murmur ") == ["stretch", "one", "two"]
    assert offered(shell, "schedule add murmur --clone-from s") == ["stretch"]
    assert offered(shell, "show ") == ["murmur", "stretch", "one", "two"]


def test_completion_follows_the_home_flag_and_is_quiet_about_a_broken_profile(shell, proposal, tmp_path):
    elsewhere = {"MUR_SCHED_HOME": str(tmp_path / "none")}
    assert offered(shell, f"--home {shell.home} schedule accept murmur ", **elsewhere) == [proposal.id]
    Home(shell.home).agent("murmur").profile_path.write_text("a: [")
    assert offered(shell, "schedule show murmur ") == []


def test_help_and_usage_errors_are_plain_in_a_pipe_and_keep_their_stars(shell):
    forced = {"FORCE_COLOR": "1", "GITHUB_ACTIONS": "true"}
    helped = shell("schedule", "add", "--help", env=forced).stdout
    refused = shell("schedule", "add", "--corn", status=2, env=forced).stderr

    assert '  mur-sched add "0 7 * * 1-5" "Sum up my calendar" --kind turn\n' in helped
    assert "--cron" in refused
    assert not set(helped + refused) & set("\x1b│╭")


@pytest.mark.parametrize("arguments", [("schedule", "next", "--help"), ("schedule", "next", "--every", "1h")])
def test_a_terminal_gets_colour_unless_no_color_is_set(shell, arguments):
    assert "\x1b[" in rest_of(on_terminal(shell.env({"NO_COLOR": ""}), *arguments))
    assert "\x1b" not in rest_of(on_terminal(shell.env({"NO_COLOR": "1"}), *arguments))


@pytest.mark.parametrize(
    "typed",
    [("remind", "murmur", "--in", "1h", "2 pills"), ("schedule", "add", "murmur", "--cron", "0 9 * * *", "2 pills")],
)
def test_a_lone_argument_beside_a_trigger_is_the_message(shell, proposal, typed):
    assert shell.json(*typed)["message"] == "2 pills"


def test_a_lone_argument_that_looks_like_a_cron_is_not_taken_for_a_message(shell, proposal):
    assert "given twice" in shell("schedule", "add", "murmur", "--cron", "@daily", "0 9 * * *", status=2).stderr
    assert "cron has five" in shell("schedule", "add", "murmur", "0 9 * *", "--exec", "true", status=1).stderr


@pytest.mark.parametrize("typed", [("add", "slow", "in 1h", "Tea"), (), ("usage",), ("review",), ("agent", "list")])
def test_slow_command_says_that_it_is_working_and_then_erases_that(shell, typed):
    shell("agent", "create", "slow")
    with Home(shell.home).agent("slow").database.write(exclusive=True):
        child = on_terminal(shell.env({"NO_COLOR": ""}), *typed)
        child.expect("Working…")

    rest = rest_of(child)
    assert rest.startswith("\r\x1b[K") and "Working…" not in rest


def test_slow_command_prints_only_json_when_that_is_asked_for(shell):
    shell("agent", "create", "slow")
    with Home(shell.home).agent("slow").database.write(exclusive=True):
        child = on_terminal(shell.env({"NO_COLOR": ""}), "add", "slow", "in 1h", "Tea", "--json")
        assert child.expect(["Working…", pexpect.TIMEOUT], timeout=2) == 1

    assert rest_of(child).startswith("{")
