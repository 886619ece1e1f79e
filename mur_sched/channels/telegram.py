"""Telegram by its Bot API. Apprise reads the address, but has no buttons and does not see `retry_after`."""

from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

import msgspec
from msgspec import Struct

from mur_sched.channels.apprise import plugin_for
from mur_sched.channels.base import (
    CHOICES,
    Choice,
    ChoiceListener,
    InteractiveChannel,
    ListenerConflictError,
    Message,
    Part,
    SendError,
    is_refusal,
)
from mur_sched.channels.fan_out import FanOut
from mur_sched.channels.http import check_url, stream_post
from mur_sched.channels.splitting import split
from mur_sched.errors import SchedError
from mur_sched.model.config import Address

PAGE = 100  # the most updates that one call returns
_LONG_POLL = 25
_SHORT_POLL = 2.0  # while another program's update lies unconfirmed, Telegram answers at once
_LONGEST_MESSAGE = 4096
_LONGEST_POPUP = 200
_PREFIX = "mur"  # of our buttons' data


class _RetryAdvice(Struct, frozen=True):
    retry_after: float = 0
    migrate_to_chat_id: int | None = None


class _BotResponse(Struct):
    ok: bool = False
    result: Any = None
    description: str = "That is no answer of the Bot API"
    parameters: _RetryAdvice = _RetryAdvice()


class CallbackQuery(Choice, frozen=True):
    """A press of one of our buttons."""

    id: str
    chat: int | None
    message: int | None


class Bot:
    def __init__(self, address: Address) -> None:
        self.plugin = plugin_for(address.url)
        server = f"{address.api_url.rstrip('/')}/bot" if address.api_url else self.plugin.notify_url
        self.url: str = server + self.plugin.bot_token
        check_url(self.url)

    def call(self, method: str, **parameters: Any) -> Any:
        given = {name: value for name, value in parameters.items() if value is not None}
        with stream_post(f"{self.url}/{method}", given, {}, wait=given.get("timeout", 0)) as response:
            response.read()
        answer = _BotResponse()
        with suppress(ValueError, msgspec.ValidationError):
            answer = msgspec.convert(response.json(), _BotResponse)
        if answer.ok:
            return answer.result

        cause = f"Telegram answered {response.status_code}: {answer.description}"
        if response.status_code == 409:  # a bot's updates have one reader at a time
            raise ListenerConflictError(
                cause,
                f"The Accept and Decline buttons may not work: another program reads this Telegram bot. {cause}\n"
                "Give mur-sched a bot of its own, or set `buttons: false` on the channel.",
            )
        if answer.parameters.migrate_to_chat_id:
            cause += f". Change the channel's chat id to {answer.parameters.migrate_to_chat_id}"
        raise SendError(cause, permanent=is_refusal(response.status_code), retry_after=answer.parameters.retry_after)

    def updates(self, wait: int, confirmed: int | None = None) -> list[dict[str, Any]]:
        """Telegram forgets those up to `confirmed`. Setting `allowed_updates` would bind other readers too."""
        offset = None if confirmed is None else confirmed + 1
        updates: list[dict[str, Any]] = self.call("getUpdates", timeout=wait, offset=offset, limit=PAGE)
        return updates


class Telegram(InteractiveChannel):
    def __init__(self, address: Address) -> None:
        self._bot = Bot(address)
        self._chats: list[tuple[int | str, int | None]] = self._bot.plugin.targets
        if not self._chats:  # Apprise would send to whoever has written to the bot
            raise SchedError("This Telegram address names no chat.", "Write tgram://TOKEN/CHAT_ID.")
        self._recipients = FanOut(len(self._chats))
        owner_id = address.owner_id or self._only_person()
        self.owner = str(owner_id) if owner_id and address.buttons else None

    @property
    def account(self) -> str:
        return self._bot.url

    def listener(self) -> "CallbackPoller":
        return CallbackPoller(self._bot)

    def parts(self, message: Message) -> list[Part]:
        text = f"{message.text}\n({message.lateness})" if message.late else message.text
        texts = split(text, _LONGEST_MESSAGE)
        keyboard = _keyboard(message) if self.owner and message.choices else None
        sends = [
            partial(self._send, part, keyboard if number == len(texts) else None)
            for number, part in enumerate(texts, 1)
        ]
        return self._recipients.parts(message.key, sends)

    def _only_person(self) -> int | None:
        people = [chat for chat, _ in self._chats if isinstance(chat, int) and chat > 0]  # groups are negative
        return people[0] if len(people) == 1 else None

    def _send(self, text: str, keyboard: object, recipient: int) -> None:
        chat, topic = self._chats[recipient]
        self._bot.call(
            "sendMessage",
            chat_id=chat,
            message_thread_id=topic,
            text=text,  # with no `parse_mode`, it stays text
            reply_markup=keyboard,
            disable_notification=self._bot.plugin.silent,
            link_preview_options={"is_disabled": not self._bot.plugin.preview},
        )


class CallbackPoller(ChoiceListener):
    """It confirms only our own updates, since Telegram then forgets them for every program."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._seen: set[int] = set()
        self._confirmed: int | None = None

    def receive(self) -> list[CallbackQuery]:
        updates = self._bot.updates(_LONG_POLL, self._confirmed)
        queries = {update["update_id"]: _callback_in(update) for update in updates}
        # A full page has no other reader, and would hide every later press.
        is_full = len(queries) >= PAGE
        to_confirm = list(queries) if is_full else list(takewhile(queries.get, queries))
        self._confirmed = max(to_confirm, default=None)
        self.pause = _SHORT_POLL if len(to_confirm) < len(queries) else 0

        new = [query for update_id, query in queries.items() if query and update_id not in self._seen]
        self._seen = set(queries)
        return new

    def reply(self, choice: Choice, text: str, *, succeeded: bool, remove_choices: bool) -> None:
        """Telegram may refuse any of these as too late, which is no reason to leave out the others."""
        assert isinstance(choice, CallbackQuery)
        call = self._bot.call
        with suppress(SendError):
            popup = split(text, _LONGEST_POPUP)[0]
            call("answerCallbackQuery", callback_query_id=choice.id, text=popup, show_alert=not succeeded)
        if remove_choices and choice.chat:
            with suppress(SendError):
                no_buttons: dict[str, object] = {"inline_keyboard": []}
                call("editMessageReplyMarkup", chat_id=choice.chat, message_id=choice.message, reply_markup=no_buttons)
        if succeeded and choice.chat:
            with suppress(SendError):
                call("sendMessage", chat_id=choice.chat, text=text, reply_parameters={"message_id": choice.message})


def _keyboard(message: Message) -> object:
    """A button's data has at most 64 bytes."""
    buttons = [
        {"text": label, "callback_data": f"{_PREFIX}:{verb}:{message.proposal}:{message.approval_token}"}
        for verb, label in message.choices.items()
    ]
    return {"inline_keyboard": [buttons]}


def _callback_in(update: dict[str, Any]) -> CallbackQuery | None:
    match update:
        case {"callback_query": {"id": query_id, "from": {"id": user}, "data": str(data)} as query}:
            match data.split(":"):
                case [prefix, verb, _, token] if prefix == _PREFIX and verb in CHOICES:
                    message = query.get("message", {})
                    chat = message.get("chat", {}).get("id")
                    return CallbackQuery(str(user), verb, token, query_id, chat, message.get("message_id"))
    return None
