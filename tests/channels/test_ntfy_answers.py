"""Answering from ntfy, against the real server."""

import httpx
import pytest

from mur_sched.channels.ntfy_topics import random_topic
from tests.support import ntfy_server
from tests.support.phones import ask, remind, until
from tests.support.standins.channels import configure
from tests.support.terminal import on_terminal

ntfy = ntfy_server.ntfy

LOGIN = ("owner", "made-up-password")


def use(world, server, topic, login=""):
    configure(world.path, phone=f'{{url: "ntfy://{login}{server.host}/{topic}", buttons: true}}')
    return topic


def labels(message):
    return [action["label"] for action in message.get("actions", [])]


def test_tap_grants_and_the_card_is_replaced(world, agent, ntfy):
    server = ntfy()
    topic = use(world, server, random_topic())
    ask(agent)
    (card,) = server.messages(topic)

    server.tap(card, "Accept")
    until(world, lambda: len(server.messages(topic)) == 2)

    edited = server.messages(topic)[1]
    assert len(agent.entries()) == 1 and "mur-sched" not in card["message"]
    assert (edited["sequence_id"], labels(edited)) == (card["sequence_id"], [])
    assert edited["message"].endswith("Accepted. It fires on Tue 1 Sep at 09:00.")


def test_topic_that_can_be_guessed_has_no_accept(world, agent, ntfy):
    server = ntfy()
    topic = use(world, server, "mur-" + "a" * 30)

    ask(agent)
    remind(agent)

    card, reminder = server.messages(topic)
    assert labels(card) == ["Decline"] and "mur-sched accept" in card["message"]
    assert labels(reminder) == ["Done", "Snooze 10 min", "Snooze 1 hour"]


@pytest.mark.parametrize("anyone_may_post", [False, True])
def test_topic_with_a_login_has_accept(world, agent, ntfy, anyone_may_post):
    server = ntfy(default_access="deny-all")
    server.add_user(*LOGIN, "alerts*", "read-write")
    if anyone_may_post:
        server.allow_anyone("alerts-*", "write-only")
    topic = use(world, server, "alerts", "{}:{}@".format(*LOGIN))
    ask(agent)
    (card,) = server.messages(topic, LOGIN)

    server.tap(card, "Accept")

    assert until(world, agent.entries)
    assert ("headers" in card["actions"][0]) != anyone_may_post


def test_second_tap_and_forged_secret_do_nothing(world, agent, ntfy):
    server = ntfy()
    topic = use(world, server, random_topic())
    snoozed, forged, last = (remind(agent, text) for text in ("snoozed", "forged", "last"))
    cards = server.messages(topic)
    button = cards[1]["actions"][0]

    server.tap(cards[0], "Snooze 10 min")
    server.tap(cards[0], "Snooze 1 hour")
    for body in (button["body"][:-20] + "0" * 20, cards[2]["actions"][0]["body"].replace(f":{last}:", f":{forged}:")):
        httpx.post(button["url"], content=body, trust_env=False)
    server.tap(cards[2], "Done")
    until(world, lambda: agent.item(last).answer)

    assert (agent.item(snoozed).outcome, agent.item(forged).answer) == ("Snoozed until Tue 1 Sep at 08:13.", None)


def test_tap_waits_for_the_runtime_and_counts_once_through_restarts(world, agent, ntfy):
    server = ntfy()
    topic = use(world, server, random_topic())
    item = remind(agent)
    world.stop()
    server.tap(server.messages(topic)[0], "Snooze 1 hour")

    for _ in range(2):
        world.tick("10m")
        world.stop()

    assert agent.item(item).outcome == "Snoozed until Tue 1 Sep at 09:11."
    assert [each.decision for each in agent.decisions()].count("snoozed") == 1


def test_listening_goes_on_after_the_server_restarts(world, agent, ntfy):
    server = ntfy()
    topic = use(world, server, random_topic())
    item = remind(agent)

    server.restart()
    server.tap(server.messages(topic)[0], "Done")

    assert until(world, lambda: agent.item(item).answer) == "done"


def test_long_text_in_any_script_arrives_whole(world, agent, ntfy):
    server = ntfy()
    topic = use(world, server, random_topic())
    text = '藥é"\\<' * 1500

    remind(agent, text)

    assert "".join(each["message"] for each in server.messages(topic)) == text


def test_guide_makes_a_random_topic_with_buttons(shell, ntfy):
    server = ntfy()
    with on_terminal(shell.env(), "channel", "add", "phone", "ntfy") as terminal:
        for question, answer in {"ntfy server": server.url, "Access token": ""}.items():
            terminal.expect(question)
            terminal.sendline(answer)
        terminal.expect(r"mur-[0-9a-f]{30}")
        topic = terminal.after
        terminal.expect("subscribed")
        terminal.sendline("")
        terminal.expect("A test was sent")

    assert len(server.messages(topic)) == 1 and shell.json("channel", "list")[0]["buttons"]
    assert topic not in (shell.home / "config.yaml").read_text()
