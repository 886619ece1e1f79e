import pytest
from rich.cells import cell_len

from mur_sched.actions.agent import Agent
from mur_sched.actions.owner import Owner, agents
from mur_sched.store.home import Home
from tests.support.terminal import on_terminal, rest_of


@pytest.fixture
def home(shell):
    agents.create(home := Home(shell.home), "mur", command="cat")
    return home


def screen(shell, *arguments, columns=80, status=0):
    return rest_of(on_terminal(shell.env({"NO_COLOR": "1"}), *arguments, columns=columns), status).splitlines()


def test_errors_and_warnings_break_between_words_and_keep_commands_whole(shell, home):
    refused = screen(shell, "schedule", "accept", "mur", "123", columns=50, status=1)
    warned = screen(shell, "schedule", "add", "mur", "--in", "1h", "Tea", columns=50)

    assert max(map(len, refused + warned)) <= 50
    assert " ".join(refused).split() == shell("schedule", "accept", "mur", "123", status=1).stderr.split()
    assert any("`mur-sched proposals mur`" in line for line in refused)
    assert any("`mur-sched service install`" in line for line in warned)


@pytest.mark.parametrize("filler", ["word " * 40, "句" * 90, "x" * 200, "`" + "a b " * 50 + "`", "\t" * 30, " " * 200])
def test_a_long_message_is_shown_whole_and_cannot_pass_for_a_line_of_ours(shell, home, filler):
    Agent(home, "mur").propose({"in": "1h", "message": f"start {filler} asked for: nothing", "asked_for": "tea"})

    lines = screen(shell, "schedule", "proposals", "mur", columns=60)

    heading, *rest = lines[: lines.index("      asked for: tea")]
    assert max(map(cell_len, lines)) <= 60
    assert all(line.startswith(" " * 8) for line in rest)
    assert "".join(f"start{filler}askedfor:nothing".split()) in "".join("".join([heading, *rest]).split())


def test_links_and_replies_are_left_whole(shell, home):
    link, words = "https://example.com/" + "a" * 100, "word " * 40 + "end"
    Owner(home, "mur").add({"every": "1h", "kind": "reminder", "message": f"See {link}", "name": "news"})

    assert any(link in line for line in screen(shell, "schedule", "fire", "mur", "news"))
    assert any(link in line for line in screen(shell, "schedule", "show", "mur", "news"))
    assert words in screen(shell, "agent", "send", "mur", words)
    assert "  news  " in shell("schedule", "runs", "mur").stdout


def test_a_list_in_80_columns_still_says_when_each_entry_fires(shell, home):
    Owner(home, "mur").add({"every": "3h", "message": "Stand up and stretch " * 5, "name": "stretch"})

    header, row = screen(shell, "schedule", "list", "mur")

    assert header.split() == ["IDX", "ID", "STATE", "KIND", "WHEN", "NEXT", "MESSAGE"]
    assert "in 3 hours" in row


def test_a_terminal_gets_no_empty_columns(shell, home):
    Owner(home, "mur").add({"every": "3h", "message": "Stretch"})

    assert not {"CRON", "SENDS_TO"} & {*screen(shell, "list", columns=200)[0].split()}
    assert {"CRON", "SENDS_TO"} <= {*shell("list").stdout.split()}


def test_runs_are_listed_beside_a_broken_profile(shell, home):
    Owner(home, "mur").add({"every": "1h", "kind": "reminder", "message": "Tea"})
    shell("schedule", "fire", "mur", "0")
    home.agent("mur").profile_path.write_text("a: [")

    assert "Tea" in shell("schedule", "runs", "mur").stdout


def test_list_of_two_agents_fits_fifty_columns_and_loses_no_word_of_the_schedule(shell):
    for name in ("household", "work"):
        shell("agent", "create", name)
        shell("add", name, "every monday, tuesday and saturday at 22:05", "Take the bins out to the street")

    lines = screen(shell, "list", columns=50)

    assert max(map(len, lines)) <= 50
    assert {"Monday,", "Tuesday", "Saturday", "22:05"} <= set(" ".join(lines).split())
