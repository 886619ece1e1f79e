"""Hearing taps and messages from a Telegram bot that no other program reads."""

from contextlib import suppress
from typing import Any

from mur_sched.channels.base import SendError
from mur_sched.channels.interactive import Incoming, Listener, Tap, TextMessage, tap_fields
from mur_sched.channels.splitting import split
from mur_sched.channels.telegram_bot import Bot

_LONG_POLL = 25
_LONGEST_POPUP = 200
# It matches no question, so whoever tapped is told that the button is out of date.
_UNKNOWN_BUTTON = {"verb": "", "agent_code": "", "item": 0, "secret": ""}


class CallbackQuery(Tap, frozen=True, kw_only=True):
    id: str
    chat: int | None
    message: int | None


class ChatMessage(TextMessage, frozen=True, kw_only=True):
    chat: int
    message: int | None


class UpdatePoller(Listener):
    keeps_taps_for = 150  # a typed message is kept for a day

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._confirmed: int | None = None

    def receive(self, *, wait: bool) -> list[Incoming]:
        updates = self._bot.updates(_LONG_POLL if wait else 0, self._confirmed)
        # After a quiet week, Telegram numbers updates afresh, so an old offset is not kept.
        self._confirmed = max((update["update_id"] for update in updates), default=None)
        return [incoming for incoming in map(self._incoming, updates) if incoming]

    def respond(self, incoming: Incoming, text: str, *, is_refusal: bool) -> None:
        assert isinstance(incoming, CallbackQuery | ChatMessage)
        if isinstance(incoming, CallbackQuery):
            with suppress(SendError):
                popup = split(text, _LONGEST_POPUP)[0]
                self._bot.call("answerCallbackQuery", callback_query_id=incoming.id, text=popup, show_alert=is_refusal)
                return
            if not is_refusal:
                return  # it is too late for a pop-up, but the card will show the answer
        if incoming.chat:
            in_reply = {"message_id": incoming.message, "allow_sending_without_reply": True}
            with suppress(SendError):
                self._bot.call(
                    "sendMessage",
                    chat_id=incoming.chat,
                    text=text,
                    reply_parameters=in_reply if incoming.message else None,
                )

    def _incoming(self, update: dict[str, Any]) -> Incoming | None:
        key = self._bot.key(update["update_id"])
        match update:
            case {"callback_query": {"id": query_id, "from": {"id": user}} as query}:
                under = query.get("message", {})
                chat, message = under.get("chat", {}).get("id"), under.get("message_id")
                fields: dict[str, Any] = tap_fields(str(query.get("data"))) or _UNKNOWN_BUTTON
                return CallbackQuery(key, str(user), id=query_id, chat=chat, message=message, **fields)
            case {"message": {"from": {"id": user}, "chat": {"id": chat}} as sent} if _is_meant_for(self._bot, sent):
                replied_to = sent.get("reply_to_message", {}).get("message_id")
                reference = self._bot.reference(chat, replied_to) if replied_to else None
                text, at, message = sent.get("text", ""), sent.get("date"), sent.get("message_id")
                return ChatMessage(key, str(user), reference, text=text, at=at, chat=chat, message=message)
        return None


def _is_meant_for(bot: Bot, message: dict[str, Any]) -> bool:
    """In a group, the owner also talks to other people."""
    # Telegram reports a new member, a pin or a new topic as a message from whoever did that.
    if any(name.startswith(("new_chat_", "left_chat_", "pinned_", "forum_topic_", "migrate_")) for name in message):
        return False
    replied_to = message.get("reply_to_message", {})
    # In a topic, a message that replies to nothing is shown as a reply to the topic's start.
    replies_to_the_bot = str(replied_to.get("from", {}).get("id")) == bot.id and "forum_topic_created" not in replied_to
    return bool(replies_to_the_bot or message["chat"]["id"] == message["from"]["id"])
