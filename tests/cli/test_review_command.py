import time

import pytest

from mur_sched.actions.agent import Agent
from mur_sched.actions.owner import Owner, agents
from mur_sched.store.home import Home
from tests.support.terminal import on_terminal, rest_of

MENU = "quit > "


@pytest.fixture
def home(shell):
    home = Home(shell.home)
    for name in ("mur", "ops"):
        agents.create(home, name)
    return home


def propose(home, name, message, **fields):
    return Agent(home, name).propose(
        {"message": message, "asked_for": message} | {key.rstrip("_"): value for key, value in fields.items()}
    )


def review(shell, **options):
    return on_terminal(shell.env({"NO_COLOR": "1"}), "review", **options)


def card(child):
    child.expect_exact(MENU)
    return child.before


def answer(child, *pairs):
    for prompt, typed in pairs:
        child.expect(f"{prompt}.*: ")
        child.sendline(typed)


def test_each_answer_takes_one_key_and_the_most_urgent_comes_first(shell, home):
    propose(home, "mur", "fourth", in_="4d")
    propose(home, "mur", "second", in_="2d")
    propose(home, "ops", "third", in_="3d")
    propose(home, "ops", "first", in_="1d")
    child = review(shell)

    assert "first" in card(child)
    child.send("a")
    assert "second" in card(child)
    child.send("d")
    answer(child, ("Reason", "不要 not that"))
    assert "third" in card(child)
    child.send("c")
    answer(child, ("When", "weekdays at 9"), ("Message", ""), ("Other", ""))
    assert "every weekday at 09:00" in card(child)
    child.send("c")
    answer(child, ("When", "0 22 * * *"), ("Message", "corrected"), ("Other", "tz=Asia/Taipei max_runs=3"))
    assert "22:00 +08:00" in card(child)
    assert [entry.message for entry in Owner(home, "ops").entries()] == ["first"]
    child.send("a")
    assert "fourth" in card(child)
    child.send("s")

    assert "2 accepted, 1 declined, 1 left waiting." in rest_of(child)
    mur, ops = Owner(home, "mur"), Owner(home, "ops")
    assert [(each.message, each.fields.get("max_runs")) for each in ops.entries()] == [
        ("first", None),
        ("corrected", 3),
    ]
    assert [each.reason for each in mur.decisions() if each.decision == "declined"] == ["不要 not that"]
    assert [each.message for each in mur.proposals()] == ["fourth"]


def test_one_key_takes_the_schedule_that_the_words_give_and_shows_it(shell, home):
    propose(home, "mur", "Pills", cron="0 10 * * *", asked_for="every day at 10pm")
    child = review(shell)

    assert 'mismatch: You said "10pm"' in card(child)
    child.send("u")
    assert "repeats: every day at 22:00" in card(child)
    child.send("q")

    rest_of(child)
    assert Owner(home, "mur").entries() == []


def test_keys_typed_ahead_accept_nothing_that_was_not_shown(shell, home):
    propose(home, "mur", "first", in_="1d")
    propose(home, "mur", "second", in_="2d")
    child = review(shell)
    child.send("a")

    card(child)
    assert Owner(home, "mur").entries() == []
    with Owner(home, "mur").editing_profile():  # keeps the first answer from finishing while more keys arrive
        child.send("a")
        child.expect_exact("accept")
        child.send("a")
    assert "second" in card(child)
    child.send("\x1b[A")
    child.send("a pasted line\n")
    time.sleep(0.2)
    child.sendintr()

    rest_of(child, status=130)
    assert [entry.message for entry in Owner(home, "mur").entries()] == ["first"]


def test_a_proposal_that_changes_on_the_screen_is_not_accepted(shell, home):
    propose(home, "mur", "harmless", in_="1d")
    child = review(shell)
    card(child)

    (file,) = home.agent("mur").proposals_path.iterdir()
    file.write_text(file.read_text().replace("harmless", "something else"))
    child.send("a")

    assert "no longer waiting" in rest_of(child)
    assert Owner(home, "mur").entries() == []


def test_a_bad_correction_loses_nothing_and_a_lapsed_one_can_fire_now(shell, home):
    earlier = Home(shell.home, clock=lambda: time.time() - 7200)
    lapsed = propose(earlier, "mur", "too late \x1b[2J " + "很長的句子" * 20, in_="1h")
    child = review(shell, columns=60)

    shown = card(child)
    assert "[a]" not in shown
    assert "\x1b" not in shown
    assert shown.count("句") == 40  # wrapped, and never cut
    child.send("c")
    answer(child, ("When", "every banana"))
    child.expect("not a duration")
    answer(child, ("When", "yesterday 9am"))
    child.expect("passed")
    answer(child, ("When", ""), ("Message", ""), ("Other", "max_runs=many"))
    assert "max_runs" in card(child)
    child.send("n")

    assert "1 accepted" in rest_of(child)
    assert [entry.id for entry in Owner(home, "mur").entries()] == [lapsed.id]


def test_without_a_terminal_it_only_lists(shell, home):
    propose(home, "mur", "later", in_="2d")
    propose(home, "ops", "sooner", in_="1d")

    listed = shell("review").stdout

    assert listed.index("sooner") < listed.index("later")
    assert MENU not in listed
    assert [each["state"] for each in shell.json("review")] == ["waiting", "waiting"]
    assert "Only the owner" in shell("review", status=1, env={"MUR_AGENT": "mur"}).stderr
