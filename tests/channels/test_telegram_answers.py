"""Answering from Telegram: taps, answers in words, and replies that give the agent a turn."""

import re
from copy import deepcopy

import pytest

from mur_sched.channels.telegram_bot import Bot
from mur_sched.model.config import Address
from tests.support.phones import ask, remind, until
from tests.support.standins import channels
from tests.support.standins.channels import BOT_TOKEN, OWNER, configure
from tests.support.standins.telegram import ANONYMOUS_ADMIN, BOT, GROUP, Telegram

serve = channels.serve

STRANGER = 666


@pytest.fixture
def telegram(world, serve):
    telegram = serve(Telegram)
    telegram.clock, telegram.throttle_seconds = world.clock, 0
    configure(world.path, phone=telegram.channel(more="buttons: true"))
    return telegram


def last_card(telegram):
    """As it reads now. A phone that has not yet heard of an edit still has these buttons."""
    return deepcopy(telegram.with_buttons[-1])


def tap(world, telegram, message, label, user=OWNER):
    """Returns the pop-up."""
    before = len(telegram.answers)
    telegram.tap(message, label, user)
    popup = until(world, lambda: telegram.answers[before:])[0]
    world.tick()
    return popup


def write(world, telegram, text, **options):
    """Returns the bot's response."""
    before = len(telegram.taken)
    telegram.write(text, **options)
    response = until(world, lambda: telegram.taken[before:])[0]
    world.tick()
    return response


def test_card_reads_as_a_person_would_write_it(world, agent, telegram):
    ask(agent, nag="10m")

    assert telegram.texts == [
        "You said: “remind me at nine”\n\n"
        "mur asks to send you this reminder:\n"
        "“Stretch”\n"
        "Every day at 09:00; until you remove it.\n"
        "Next: Tue 1 Sep at 09:00, in 60 minutes.\n"
        "It is sent again every 10m until you answer."
    ]


def test_card_has_no_hash_cron_or_command_even_with_warnings(world, agent, telegram):
    agent.add(cron="0 9 * * *", message="Stretch")
    agent.pause()

    ask(agent, cron="0 9 * * 1-5", kind="reminder")

    assert "is paused" in last_card(telegram)["text"]
    assert not re.search(r"[0-9a-f]{12}|\* \*|mur-sched ", last_card(telegram)["text"])


def test_tap_grants_and_the_card_is_edited_in_place(world, telegram):
    agent = world.create("a" * 64)
    ask(agent)

    popup = tap(world, telegram, last_card(telegram), "Accept")

    assert popup == "Accepted. It fires on Tue 1 Sep at 09:00."
    assert len(telegram.taken) == 1 and telegram.texts[0].endswith(popup) and not telegram.with_buttons
    assert (agent.decisions()[-1].decision, agent.decisions()[-1].via) == ("accepted", "phone")
    world.tick("1h")
    assert telegram.texts[-1] == "Stretch"


def test_tap_declines(world, agent, telegram):
    ask(agent)

    tap(world, telegram, last_card(telegram), "Decline")

    assert (agent.proposals(), agent.entries(), agent.decisions()[-1].decision) == ([], [], "declined")


def test_answer_given_elsewhere_shows_on_the_card(world, agent, telegram):
    proposal = ask(agent)
    card = last_card(telegram)

    agent.decline(proposal.id)
    world.tick()

    assert telegram.texts[0].endswith("Declined.") and not telegram.with_buttons
    assert "answered already" in tap(world, telegram, card, "Accept")
    assert agent.entries() == []


def test_correction_by_the_owners_words_comes_as_a_new_card(world, agent, telegram):
    ask(agent, asked_for="every day at 9pm")
    assert telegram.texts[0].startswith('You said "9pm"')

    tap(world, telegram, last_card(telegram), "Use my words")

    assert "Every day at 21:00" in last_card(telegram)["text"] and agent.entries() == []
    tap(world, telegram, last_card(telegram), "Accept")
    assert agent.entries()[0].trigger == "every day at 21:00"


def test_parts_of_one_request_are_one_card(world, agent, telegram):
    words = "pills at 8 and bins on Friday at 19:00"
    agent.propose(cron="0 8 * * *", message="Pills", asked_for=words, part="pills")
    agent.propose(cron="0 19 * * 5", message="Bins", asked_for=words, part="bins")
    world.tick()
    world.tick(5)

    (card,) = telegram.texts
    assert card.count(words) == 1 and "“Pills”" in card and "“Bins”" in card
    tap(world, telegram, last_card(telegram), "Accept all")
    assert len(agent.entries()) == 2


def test_strangers_tap_and_words_do_nothing(world, agent, telegram):
    configure(world.path, phone=telegram.channel(GROUP, f"owner_id: {OWNER}, buttons: true"))
    ask(agent)
    card = last_card(telegram)

    telegram.write("yes", STRANGER, reply_to=card)
    for label in ("Accept", "Decline"):
        assert tap(world, telegram, card, label, STRANGER) == "Only the owner can answer this."

    assert (agent.entries(), len(agent.proposals()), len(telegram.taken), telegram.edits) == ([], 1, 1, [])
    assert tap(world, telegram, card, "Accept").startswith("Accepted")


def test_forged_button_does_nothing(world, agent, telegram):
    ask(agent)
    card = last_card(telegram)
    decline = card["reply_markup"]["inline_keyboard"][0][1]["callback_data"]

    for data in (decline.replace("decline", "accept"), decline[:-20] + "0" * 20, "accept"):
        telegram.tap_data(card, data)
    until(world, lambda: len(telegram.answers) == 3)

    assert set(telegram.answers) == {"This button is out of date, so nothing was done."}
    assert len(agent.proposals()) == 1


@pytest.mark.parametrize("since", ["superseded", "edited", "lapsed", "declined and asked again"])
def test_old_card_grants_nothing(world, agent, telegram, since):
    ask(agent, once=True)
    card = last_card(telegram)
    if since == "superseded":
        ask(agent, "Something else")
    elif since == "edited":
        (path,) = agent.folder.proposals_path.iterdir()
        path.write_text(path.read_text().replace("Stretch", "Something else"))
    elif since == "lapsed":
        world.tick("2d")
    else:
        agent.decline(agent.proposals()[0].id)
        world.tick("1m")
        ask(agent, once=True)

    assert "answered already" in tap(world, telegram, card, "Accept")
    assert agent.entries() == []


@pytest.mark.parametrize("message", ["x" * 16_000, "fetch it with 8f3-made-up-token"], ids=["cut", "masked"])
def test_card_that_does_not_show_everything_cannot_be_accepted(world, agent, telegram, message):
    with world.home.secrets_path.open("a") as secrets:
        secrets.write("\nSHOP_TOKEN=8f3-made-up-token\n")
    ask(agent, message)

    assert telegram.taken and not telegram.with_buttons
    write(world, telegram, "yes", reply_to=telegram.taken[-1])
    assert agent.entries() == []


def test_buttons_follow_the_last_part_of_a_long_proposal(world, agent, telegram):
    ask(agent, "word " * 1000)

    assert len(telegram.taken) > 1
    assert telegram.with_buttons == telegram.taken[-1:]


def test_done_stops_the_repeats_and_shows_on_each_of_them(world, agent, telegram):
    item = remind(agent, nag="10m")
    world.tick("10m")
    first = deepcopy(telegram.taken[0])

    assert tap(world, telegram, first, "Done") == "Done on Tue 1 Sep at 08:11."
    world.tick("10m")

    assert telegram.texts == ["Take the pill\n\nDone on Tue 1 Sep at 08:11."] * 2
    assert (agent.item(item).answer, agent.item(item).answered_via) == ("done", "phone")


def test_second_tap_on_snooze_moves_nothing(world, agent, telegram):
    remind(agent)
    card = last_card(telegram)

    assert tap(world, telegram, card, "Snooze 10 min") == "Snoozed until Tue 1 Sep at 08:11."
    assert "answered already" in tap(world, telegram, card, "Snooze 1 hour")
    world.tick("10m")

    assert last_card(telegram)["text"] == "Take the pill"
    assert tap(world, telegram, last_card(telegram), "Done").startswith("Done")


@pytest.mark.parametrize(
    ("words", "answer"),
    [("Done", "done"), (" done! ", "done"), ("吃了", "done"), ("I took it, thanks", "done"), ("snooze 1h", "snoozed")],
)
def test_reminder_is_answered_in_words_without_a_model(world, agent, telegram, words, answer):
    item = remind(agent)

    write(world, telegram, words, reply_to=telegram.taken[0])

    assert (agent.item(item).answer, len(agent.runs())) == (answer, 1)


@pytest.mark.parametrize(("words", "decision"), [("yes", "accepted"), ("No.", "declined")])
def test_proposal_is_answered_in_words(world, agent, telegram, words, decision):
    ask(agent)

    write(world, telegram, words, reply_to=telegram.taken[0])

    assert agent.decisions()[-1].decision == decision


@pytest.mark.parametrize(
    ("words", "time"),
    [
        *[("snooze 30", "08:31"), ("snooze thirty", "08:31"), ("snooze for thirty minutes", "08:31")],
        *[("snooze until 5pm", "17:00"), ("snooze until 9", "09:00"), ("snooze till quarter to ten", "09:45")],
        ("done", "08:01"),
    ],
)
def test_typed_answer_counts_from_when_it_was_typed(world, agent, telegram, words, time):
    item = remind(agent)
    world.stop()
    telegram.write(words, reply_to=telegram.taken[0])

    world.tick("20m")

    assert agent.item(item).outcome.endswith(f"Tue 1 Sep at {time}.")


@pytest.mark.parametrize("words", ["not done", "I haven't taken it", "done?", "ok"])
def test_reply_that_is_no_answer_says_that_the_reminder_is_still_open(world, agent, telegram, words):
    item = remind(agent)

    assert "not marked done" in write(world, telegram, words, reply_to=telegram.taken[0])["text"]
    assert agent.item(item).answer is None


def test_snooze_that_cannot_be_read_says_why(world, agent, telegram):
    item = remind(agent)

    assert "a bit" in write(world, telegram, "snooze a bit", reply_to=telegram.taken[0])["text"]
    assert agent.item(item).answer is None


@pytest.mark.parametrize("text", ["hello?", "done", None], ids=["words", "no reply", "photo"])
def test_any_other_message_gets_help(world, agent, telegram, text):
    item = remind(agent)

    assert write(world, telegram, text)["text"].startswith("Use Reply")
    assert agent.item(item).answer is None


def test_owners_talk_with_others_in_a_group_is_left_alone(world, agent, telegram):
    configure(world.path, phone=telegram.channel(GROUP, f"owner_id: {OWNER}, buttons: true"))
    remind(agent)

    telegram.write("who wants lunch?", chat=GROUP)
    tap(world, telegram, last_card(telegram), "Done")

    assert len(telegram.taken) == 1


@pytest.mark.parametrize(
    "replied_to",
    [{"from": ANONYMOUS_ADMIN, "text": "Lunch?"}, {"from": BOT, "forum_topic_created": {"name": "Lunch"}}],
    ids=["another bot's message", "the start of a topic"],
)
def test_reply_in_a_group_to_what_the_bot_did_not_say_is_left_alone(world, agent, telegram, replied_to):
    configure(world.path, phone=telegram.channel(GROUP, f"owner_id: {OWNER}, buttons: true"))
    remind(agent)

    telegram.write("yes", chat=GROUP, reply_to_message={"message_id": 900} | replied_to)
    tap(world, telegram, last_card(telegram), "Done")

    assert len(telegram.taken) == 1


def test_reply_to_a_result_gives_a_turn_whose_answer_comes_to_that_chat(world, serve, telegram):
    configure(world.path, "phone, hook", phone=telegram.channel(more="buttons: true"), hook=(hook := serve()))
    agent = world.create("echo", command="cat")
    remind(agent, "Shall I push?", kind="turn", name="release")
    assert telegram.texts[0].startswith("release\n")

    answer = write(world, telegram, "yes", reply_to=telegram.taken[0])

    assert "Shall I push?" in answer["text"] and answer["text"].endswith("yes")
    assert ([run.cause for run in agent.runs()], len(hook.taken)) == (["reply", "slot"], 1)


def test_markdown_is_formatting_but_no_mention_or_hidden_link(world, serve, telegram):
    configure(world.path, "phone, hook", phone=telegram.channel(), hook=(hook := serve()))
    markdown = "**Late**, @alice: [bank](https://evil.example/x)"
    agent = world.create("echo", command=f"echo '{markdown}'")

    remind(agent, "news?", kind="turn", name="digest")

    assert telegram.texts == ["digest\nLate, @alice: bank (https://evil.example/x)"]
    assert [each["type"] for each in telegram.taken[0]["entities"]] == ["bold", "bold", "code"]
    assert hook.texts == [markdown]


def test_tap_made_just_before_the_runtime_starts_is_honoured(world, agent, telegram):
    ask(agent)
    world.stop()
    telegram.tap(last_card(telegram), "Accept")

    world.tick("2m")

    assert agent.entries()


def test_after_sleep_a_lost_tap_is_told_of_and_a_typed_answer_counts(world, agent, telegram):
    tapped, typed = remind(agent, "first"), remind(agent, "second")
    world.stop()
    telegram.tap(telegram.taken[0], "Done")
    telegram.write("done", reply_to=telegram.taken[1])

    world.tick("3h")
    until(world, lambda: "tap again" in telegram.texts[0])

    assert (agent.item(tapped).answer, agent.item(typed).answer) == (None, "done")
    assert tap(world, telegram, telegram.taken[0], "Done").startswith("Done")


def test_bot_is_never_polled_unless_the_owner_has_turned_buttons_on(world, agent, telegram):
    configure(world.path, phone=telegram.channel())

    ask(agent)
    remind(agent)

    assert (len(telegram.taken), telegram.with_buttons, telegram.polls) == (2, [], [])
    assert "To accept: mur-sched" in telegram.texts[0]


def test_other_reader_of_the_bot_is_yielded_to_and_told_of_once(world, agent, telegram):
    world.tick()
    until(world, lambda: len(telegram.polls) > 1)
    other_program = Bot(Address("url", f"tgram://{BOT_TOKEN}/1", api_url=telegram.url))

    until(world, lambda: other_program.updates(1) or agent.notices())
    polls = len(telegram.polls)
    world.tick()

    (notice,) = agent.notices()
    assert "another program reads this bot" in notice and len(telegram.polls) == polls


def test_edits_wait_for_the_rate_limit(world, agent, telegram):
    telegram.messages_per_second = 1
    item = remind(agent)

    agent.done(item)
    world.tick()
    assert telegram.with_buttons
    world.tick(5)

    assert not telegram.with_buttons


@pytest.mark.parametrize("message", ["x" * 16_000, "fetch it with 8f3-made-up-token"], ids=["cut", "masked"])
def test_card_that_does_not_show_everything_can_be_declined(world, agent, telegram, message):
    world.write("secrets.env", "SHOP_TOKEN=8f3-made-up-token\n")
    ask(agent, message)

    response = write(world, telegram, "no", reply_to=telegram.taken[-1])

    assert (response["text"], agent.proposals(), agent.decisions()[-1].decision) == ("Declined.", [], "declined")


def test_answer_that_cannot_be_applied_is_refused_and_the_next_still_counts(world, agent, telegram):
    other = world.create("other")
    remind(agent, "first")
    item = remind(other, "second")
    world.stop()
    agent.write_profile("[")
    for message in telegram.taken[:2]:
        telegram.write("done", reply_to=message)

    world.tick()

    assert other.item(item).answer == "done"
    assert sum(text.startswith("That could not be applied") for text in telegram.texts) == 1


def test_damaged_database_keeps_no_other_agent_from_being_answered(world, agent, telegram):
    other = world.create("other")
    item = remind(other)
    world.stop()
    agent.folder.database.path.write_bytes(b"damaged" * 1000)
    telegram.write("done", reply_to=telegram.taken[0])

    world.tick()

    assert other.item(item).answer == "done"


def test_edit_with_nothing_to_edit_does_not_say_that_a_blocked_bot_works_again(world, agent, telegram):
    telegram.interfere = lambda request: "sendMessage" in request.path and channels.refusal(403, "bot was blocked")
    remind(agent)

    agent.done()
    world.tick()

    assert ["was given up" in notice for notice in agent.notices()] == [True]
