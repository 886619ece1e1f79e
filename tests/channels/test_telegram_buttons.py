"""Deciding proposals from Telegram."""

import asyncio

import pytest

from tests.support.harness import wait_for
from tests.support.standins import channels
from tests.support.standins.channels import OWNER, Telegram, configure

serve = channels.serve

STRANGER, GROUP = 666, -100123


@pytest.fixture
def telegram(world, serve):
    configure(world.path, phone=(telegram := serve(Telegram)).channel())
    return telegram


def until(world, condition):
    return wait_for(lambda: world.call(asyncio.sleep(0.02)) or condition())


def ask(agent, telegram, message="Stretch", **fields):
    agent.propose(**{"cron": "0 9 * * *", "message": message, "asked_for": "remind me at nine", **fields})
    agent.world.tick()
    return telegram.taken[-1]


def tap(world, telegram, message, label, user=OWNER):
    before = len(telegram.answers)
    telegram.tap(message, label, user)
    return until(world, lambda: telegram.answers[before:])[0]


def test_owners_tap_grants_and_the_entry_fires(world, telegram):
    agent = world.create("a" * 64)
    notice = ask(agent, telegram)
    assert "remind me at nine" in notice["text"]

    answer = tap(world, telegram, notice, "Accept")

    assert answer.startswith(f"Accepted {agent.entries()[0].id}. It fires on Tue 2026-09-01 09:00")
    until(world, lambda: answer in telegram.texts and not telegram.updates)
    assert telegram.stripped == [notice["message_id"]]
    world.tick("1h")
    assert telegram.texts[-1] == "Stretch"


def test_owners_tap_declines(world, agent, telegram):
    tap(world, telegram, ask(agent, telegram), "Decline")

    assert (agent.proposals(), agent.entries(), agent.decisions()[-1].decision) == ([], [], "declined")


def test_correction_by_the_owners_words_comes_as_a_new_card(world, agent, telegram):
    notice = ask(agent, telegram, asked_for="every day at 9pm")
    assert notice["text"].startswith('You said "9pm"')

    tap(world, telegram, notice, "Use my words")
    world.tick()
    corrected = telegram.with_buttons[1]

    assert "every day at 21:00" in corrected["text"] and agent.entries() == []
    tap(world, telegram, corrected, "Accept")
    assert agent.entries()[0].trigger == "every day at 21:00"


def test_card_and_answer_say_that_the_agent_is_paused(world, agent, telegram):
    agent.pause()
    notice = ask(agent, telegram)

    answer = tap(world, telegram, notice, "Accept")

    assert "is paused" in notice["text"]
    assert "is paused" in answer and "It fires on" not in answer


def test_strangers_tap_does_nothing(world, agent, telegram):
    configure(world.path, phone=telegram.channel(GROUP, f"owner_id: {OWNER}"))
    notice = ask(agent, telegram)

    for label in ("Accept", "Decline"):
        assert tap(world, telegram, notice, label, STRANGER) == "Only the owner can decide this."

    assert (agent.entries(), len(agent.proposals()), telegram.stripped) == ([], 1, [])
    assert tap(world, telegram, notice, "Accept").startswith("Accepted")


@pytest.mark.parametrize("since", ["superseded", "edited", "lapsed", "declined and asked again"])
def test_stale_tap_grants_nothing(world, agent, telegram, since):
    notice = ask(agent, telegram, once=True)
    until(world, lambda: telegram.polls)
    if since == "superseded":
        ask(agent, telegram, "Something else")
    elif since == "edited":
        (path,) = agent.folder.proposals_path.iterdir()
        path.write_text(path.read_text().replace("Stretch", "Something else"))
    elif since == "lapsed":
        world.tick("2d")
    else:
        agent.decline(agent.proposals()[0].id)
        world.tick("1m")
        ask(agent, telegram, once=True)

    assert "no longer waiting" in tap(world, telegram, notice, "Accept")
    assert agent.entries() == []


def test_tap_made_while_no_runtime_was_alive_is_honoured(world, agent, telegram):
    notice = ask(agent, telegram)
    world.stop()
    telegram.tap(notice, "Accept")

    world.tick()

    until(world, agent.entries)


def test_buttons_follow_the_last_part_of_a_long_proposal(world, agent, telegram):
    ask(agent, telegram, "word " * 1000)

    assert len(telegram.taken) > 1
    assert telegram.with_buttons == telegram.taken[-1:]


@pytest.mark.parametrize("message", ["x" * 16_000, "fetch it with 8f3-made-up-token"], ids=["cut", "masked"])
def test_notice_that_does_not_show_everything_has_no_buttons(world, agent, telegram, message):
    with world.home.secrets_path.open("a") as secrets:
        secrets.write("\nSHOP_TOKEN=8f3-made-up-token\n")
    ask(agent, telegram, message)

    assert not any("schedule accept" in sent["text"] for sent in telegram.taken)
    assert telegram.taken and not telegram.with_buttons


@pytest.mark.parametrize(("chat", "more"), [(GROUP, ""), (OWNER, "buttons: false")])
def test_no_buttons_and_no_polling_without_an_owner_or_when_turned_off(world, agent, telegram, chat, more):
    configure(world.path, phone=telegram.channel(chat, more))

    ask(agent, telegram)
    world.step()

    assert (len(telegram.taken), telegram.with_buttons, telegram.polls) == (1, [], [])


def test_bot_is_not_polled_while_nothing_waits(world, agent, telegram):
    agent.add(in_="1m", message="Stretch")
    world.tick("1m")
    world.step()

    assert (telegram.texts, telegram.polls) == (["Stretch"], [])


def test_another_programs_updates_are_left_for_it(world, agent, telegram):
    telegram.write("meant for the chat bot")

    tap(world, telegram, ask(agent, telegram), "Accept")
    polls = len(telegram.polls)
    until(world, lambda: len(telegram.polls) > polls)

    assert telegram.updates[0]["message"]["text"] == "meant for the chat bot"
    assert len(telegram.answers) == 1


def test_rival_reader_is_yielded_to_and_told_of_once(world, agent, telegram):
    telegram.has_rival = True
    ask(agent, telegram)

    until(world, lambda: any("another program reads this Telegram bot" in text for text in telegram.texts))
    world.step()

    assert (len(telegram.polls), len(agent.notices())) == (1, 2)
