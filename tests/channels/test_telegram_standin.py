"""The stand-in behaves as Telegram does, or the tests that rely on it would prove nothing."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from tests.support.standins.channels import BOT_TOKEN, OWNER
from tests.support.standins.telegram import GROUP, Telegram

KEYBOARD = {"inline_keyboard": [[{"text": "Yes", "callback_data": "y"}], [{"text": "No", "callback_data": "n"}]]}


@pytest.fixture
def telegram():
    with closing(Telegram()) as telegram:
        telegram.clock = lambda: 0
        telegram.throttle_seconds = 0
        yield telegram


def call(telegram, method, **parameters):
    return httpx.post(f"{telegram.url}/bot{BOT_TOKEN}/{method}", json=parameters, timeout=30).json()


def send_card(telegram):
    call(telegram, "sendMessage", chat_id=OWNER, text="Push it?", reply_markup=KEYBOARD)
    return telegram.taken[-1]


def polled_ids(telegram, **parameters):
    return [update["update_id"] for update in call(telegram, "getUpdates", **parameters)["result"]]


def test_the_older_of_two_waiting_polls_gets_the_conflict(telegram):
    with ThreadPoolExecutor() as pool:
        older = pool.submit(call, telegram, "getUpdates", timeout=20, allowed_updates=["message"])
        while telegram.allowed_updates != {"message"}:
            assert not older.done()
        newer = pool.submit(polled_ids, telegram, timeout=20)

        assert older.result(10)["error_code"] == 409
        telegram.write("hello")
        assert newer.result(10) == [1]


def test_a_bot_with_a_webhook_cannot_be_polled(telegram):
    telegram.has_webhook = True

    assert call(telegram, "getUpdates")["error_code"] == 409


def test_an_update_sent_to_a_client_that_has_gone_is_sent_again(telegram):
    with pytest.raises(httpx.ReadTimeout):
        httpx.post(f"{telegram.url}/bot{BOT_TOKEN}/getUpdates", json={"timeout": 20}, timeout=0.2)
    telegram.write("hello")

    assert polled_ids(telegram) == [1]
    assert polled_ids(telegram, offset=2) == []
    assert polled_ids(telegram) == []


@pytest.mark.parametrize(("seconds", "kept"), [(149, [1, 2]), (151, [2]), (86_399, [2]), (86_401, [])])
def test_a_tap_is_kept_for_150_seconds_and_a_message_for_a_day(telegram, seconds, kept):
    telegram.tap(send_card(telegram), "No")
    telegram.write("hello")
    telegram.clock = lambda: seconds

    assert polled_ids(telegram) == kept


def test_a_kind_of_update_that_an_earlier_poll_left_out_is_lost(telegram):
    polled_ids(telegram, allowed_updates=["message"])
    telegram.tap(send_card(telegram), "Yes")

    assert polled_ids(telegram, allowed_updates=[]) == []


def test_an_old_tap_cannot_be_answered(telegram):
    telegram.tap(send_card(telegram), "Yes")
    telegram.clock = lambda: 60

    assert "too old" in call(telegram, "answerCallbackQuery", callback_query_id="1")["description"]


def test_messages_over_the_rate_limit_are_told_how_long_to_wait(telegram):
    telegram.messages_per_second = 1
    send_card(telegram)

    refused = call(telegram, "sendMessage", chat_id=OWNER, text="again")
    assert (refused["error_code"], refused["parameters"]) == (429, {"retry_after": 1})

    telegram.clock = lambda: 1
    assert call(telegram, "sendMessage", chat_id=OWNER, text="again")["ok"]


def test_an_edit_drops_the_buttons_and_must_change_something(telegram):
    card = send_card(telegram)
    edit = {"chat_id": OWNER, "message_id": card["message_id"], "text": "Pushed."}

    assert call(telegram, "editMessageText", **edit)["ok"]
    assert "not modified" in call(telegram, "editMessageText", **edit)["description"]
    assert (telegram.texts, telegram.with_buttons, telegram.edits) == (["Pushed."], [], [edit])


def test_a_message_in_a_topic_looks_like_a_reply_to_its_creation(telegram):
    message = telegram.write("hello", topic=42, anonymous=True)

    assert message["reply_to_message"]["message_id"] == message["message_thread_id"] == 42
    assert "forum_topic_created" in message["reply_to_message"]
    assert message["sender_chat"]["id"] == GROUP
