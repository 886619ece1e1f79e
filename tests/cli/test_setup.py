import json
import shlex
import socket

import pytest

from mur_sched.actions.owner import Owner
from mur_sched.actions.owner.setup_runs import TEST_REMINDER
from mur_sched.store.home import Home
from tests.support.terminal import on_terminal, rest_of

ANSWERING = """echo '{"type": "result", "result": "NOTHING"}'"""


@pytest.fixture
def desktop(account):
    """The file in which a stand-in desktop keeps what it was asked to show."""
    shown = account.bin / "shown"
    for name in ("notify-send", "osascript"):
        account.program(name, f'echo "$@" >> {shlex.quote(str(shown))}')
    return shown


def states(steps):
    return {step["step"]: step["state"] for step in steps}


def settings_of(account):
    kept = (".yaml", ".json", ".env")
    return {path: path.read_bytes() for path in account.user.rglob("*") if path.suffix in kept}


def test_a_newcomer_is_taken_to_a_reminder_that_arrives_and_a_second_time_changes_nothing(account, desktop):
    account.program("claude", ANSWERING)
    child = on_terminal(account.env(), "setup")
    for question, typed in [
        ("name for your agent", "no spaces"),
        ("is not a name.*name for your agent", "helper"),
        (r"Which client \(claude, none\)", ""),
        ("Which channel", ""),
        ("Grant that", "y"),
        ("in the background", ""),
        ("plain detached process.*Did you see the test reminder", ""),
    ]:
        child.expect(f"{question}.*: ")
        child.sendline(typed)

    said = rest_of(child)

    assert "reached desktop and the inbox" in said
    assert desktop.read_text().count(TEST_REMINDER) == 1
    owner = Owner(Home(account.home), "helper")
    assert (owner.profile().settings.runner, owner.entries()) == ("claude", [])
    assert [rule.kind for rule in owner.profile().settings.auto_accept] == ["reminder"]
    assert "helper" in json.loads((account.user / ".claude.json").read_text())["mcpServers"]["mur-sched"]["args"]

    before, holder = settings_of(account), owner.folder.lock_info()
    again = states(account.json("setup", "--yes"))
    assert again == dict.fromkeys(("agent", "client", "channel", "grant", "service"), "kept") | {
        "import": "skipped",
        "test": "done",
        "turn": "done",
    }
    assert (settings_of(account), owner.folder.lock_info().pid) == (before, holder.pid)


def test_with_no_terminal_it_changes_nothing_outside_the_home_and_says_what_is_missing(account):
    account.program("claude", ANSWERING)

    said = account("setup").stdout

    assert "the desktop cannot be reached" in said
    assert "nothing fires until a runtime is alive" in said
    assert "reached the inbox only" in said
    assert list(account.user.iterdir()) == [account.home]
    owner = Owner(Home(account.home), "mur")
    assert [item.text for item in owner.inbox()] == [TEST_REMINDER]
    assert not owner.profile().settings.auto_accept
    assert not owner.home.config().channels


def test_where_no_desktop_answers_another_channel_is_offered(account):
    child = on_terminal(account.env(), "setup", "mur", "--no-grant", "--no-service", "--no-test")
    for question, typed in [("Which channel", ""), ("Which other", "o"), ("Address", "json://127.0.0.1:1/s3cr3t")]:
        child.expect(f"{question}.*: ")
        child.sendline(typed)

    assert "s3cr3t" not in rest_of(child)
    assert Home(account.home).config().default_channels == ("main",)


def test_a_step_that_fails_is_reported_and_the_rest_are_done(account):
    account.program("systemctl", 'case "$2" in start) echo "Unit is masked." >&2; exit 1;; esac')

    steps = account.json("setup", "--yes", "--channel", "desktop", "--grant", "--tz", "Asia/Taipei", status=1)

    assert [step["state"] for step in steps] == [
        "done",
        "skipped",
        "failed",
        "done",
        "skipped",
        "failed",
        "done",
        "skipped",
    ]
    assert "Unit is masked." in steps[5]["text"]


def test_an_address_is_added_once_and_a_test_that_does_not_arrive_is_a_failure(account):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        command = ["setup", "--channel", f"http://127.0.0.1:{closed.getsockname()[1]}/hook/s3cr3t-s3cr3t"]

        first = account.json(*command, status=1)
        second = account.json(*command, "--no-test")

    assert (states(first)["channel"], states(first)["test"], states(second)["channel"]) == ("done", "failed", "kept")
    assert list(Home(account.home).config().channels) == ["main"]
    assert "s3cr3t" not in str(first + second)


@pytest.mark.parametrize("flags", [("--client", "cluade"), ("--tz", "Mars/Olympus"), ("bad name",)])
def test_a_bad_answer_makes_nothing(account, flags):
    account("setup", *flags, status=1)

    assert Home(account.home).names() == []


def test_turn_that_works_in_the_shell_is_proved_under_the_service(account):
    account.service_manager("systemctl")
    account.program(
        "claude", f'[ "$ANTHROPIC_API_KEY $CLAUDE_CONFIG_DIR" = "made-up-key {account.user}/c" ] && {ANSWERING}'
    )
    shell = {"ANTHROPIC_API_KEY": "made-up-key", "CLAUDE_CONFIG_DIR": f"{account.user}/c", "HTTPS_PROXY": "http://p:1"}

    steps = account.json("setup", "--yes", "--channel", "none", env=shell)

    assert steps[-1]["text"] == "the agent answered under the runtime"
    (unit,) = (account.user / ".config/systemd/user").glob("*.service")
    assert "HTTPS_PROXY=http://p:1" in unit.read_text() and "made-up-key" not in unit.read_text()
    assert (account.home / "secrets.env").read_text() == "ANTHROPIC_API_KEY='made-up-key'\n"


def test_turn_that_does_not_work_is_reported_with_the_programs_words(account):
    account.program("claude", "echo 'Not logged in' >&2; exit 1")

    turn = account.json("setup", "--yes", "--no-service", status=1)[-1]

    assert turn["state"] == "failed" and "Not logged in" in turn["text"]


def test_reminder_that_was_sent_but_not_seen_is_a_failure(account, desktop):
    child = on_terminal(account.env(), "setup", "mur", "--channel", "desktop", "--no-grant", "--no-service")
    child.expect("Did you see")
    child.sendline("n")

    assert "Do Not Disturb" in " ".join(rest_of(child, status=1).split())
