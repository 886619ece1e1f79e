"""Telegram by its Bot API. Apprise reads the address, but has no buttons and does not see `retry_after`."""

from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

import msgspec
from msgspec import Struct

from mur_sched.channels.apprise import plugin_for
from mur_sched.channels.base import Message, Part, SendError, is_refusal
from mur_sched.channels.fan_out import FanOut
from mur_sched.channels.http import check_url, stream_post
from mur_sched.channels.splitting import split
from mur_sched.model.config import Address
from mur_sched.model.errors import SchedError

PAGE = 100  # the most updates that one call returns
_LONG_POLL = 25
_LIMIT = 4096
_VERBS = {"accept": "Accept", "decline": "Decline"}
_PREFIX = "mur"


class ConflictError(SendError):
    """A bot's updates have one reader at a time, and another program is polling or has set a webhook."""


class _RetryAdvice(Struct, frozen=True):
    retry_after: float = 0
    migrate_to_chat_id: int | None = None


class _BotResponse(Struct):
    ok: bool = False
    result: Any = None
    description: str = "That is no answer of the Bot API"
    parameters: _RetryAdvice = _RetryAdvice()


class CallbackQuery(Struct, frozen=True):
    """A press of one of our buttons. Only `user` is vouched for: a client can send any data."""

    query: str
    user: int
    verb: str
    proposal: str
    seal: str
    chat: int | None
    message: int | None


def _callback_in(update: dict[str, Any]) -> CallbackQuery | None:
    match update:
        case {"callback_query": {"id": query, "from": {"id": user}, "data": str(data)} as pressed}:
            match data.split(":"):
                case [prefix, verb, proposal, seal] if prefix == _PREFIX and verb in _VERBS:
                    under = pressed.get("message", {})
                    return CallbackQuery(
                        query, user, verb, proposal, seal, under.get("chat", {}).get("id"), under.get("message_id")
                    )
    return None


class Bot:
    def __init__(self, address: Address) -> None:
        self.plugin = plugin_for(address.url)
        server = f"{address.api_url.rstrip('/')}/bot" if address.api_url else self.plugin.notify_url
        self.url = server + self.plugin.bot_token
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
        if response.status_code == 409:
            raise ConflictError(cause)
        if moved := answer.parameters.migrate_to_chat_id:
            cause += f". Change the channel's chat id to {moved}"
        raise SendError(cause, permanent=is_refusal(response.status_code), retry_after=answer.parameters.retry_after)

    def updates(self, wait: int, confirmed: int | None = None) -> list[dict[str, Any]]:
        """Telegram forgets those up to `confirmed`. No `allowed_updates` is set: it would outlast us."""
        offset = None if confirmed is None else confirmed + 1
        updates: list[dict[str, Any]] = self.call("getUpdates", timeout=wait, offset=offset, limit=PAGE)
        return updates

    def answer(self, tap: CallbackQuery, text: str, *, is_done: bool, is_spent: bool) -> None:
        """Answer the tap, take spent buttons away, and leave a decision in the chat. Each may come too late."""
        with suppress(SendError):
            self.call(
                "answerCallbackQuery", callback_query_id=tap.query, text=split(text, 200)[0], show_alert=not is_done
            )
        with suppress(SendError):
            if is_spent and tap.chat:
                no_buttons: dict[str, object] = {"inline_keyboard": []}
                self.call("editMessageReplyMarkup", chat_id=tap.chat, message_id=tap.message, reply_markup=no_buttons)
        with suppress(SendError):
            if is_done and tap.chat:
                self.call("sendMessage", chat_id=tap.chat, text=text, reply_parameters={"message_id": tap.message})


class Telegram(Bot):
    """`owner` is the user whose taps count, if this channel has buttons."""

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._chats: list[tuple[int | str, int | None]] = self.plugin.targets
        if not self._chats:  # Apprise would send to whoever has written to the bot
            raise SchedError("This Telegram address names no chat.", "Write tgram://TOKEN/CHAT_ID.")
        self._recipients = FanOut(len(self._chats))
        people = [chat for chat, _ in self._chats if isinstance(chat, int) and chat > 0]  # groups are negative
        self.owner = (address.owner_id or (people[0] if len(people) == 1 else None)) if address.buttons else None

    def __call__(self, message: Message) -> list[Part]:
        parts = split(message.text + (f"\n({message.lateness})" if message.late else ""), _LIMIT)
        buttons = _buttons(message) if self.owner and message.seal else None
        sends = [partial(self._send, part, buttons if n == len(parts) else None) for n, part in enumerate(parts, 1)]
        return self._recipients.parts(message.key, sends)

    def _send(self, text: str, buttons: object, recipient: int) -> None:
        chat, topic = self._chats[recipient]
        self.call(
            "sendMessage",
            chat_id=chat,
            message_thread_id=topic,
            text=text,  # with no `parse_mode`, it stays text
            reply_markup=buttons,
            disable_notification=self.plugin.silent,
            link_preview_options={"is_disabled": not self.plugin.preview},
        )


class CallbackPoller:
    """Hands out each tap once. It confirms only our own, since Telegram then forgets them for every program."""

    def __init__(self, bot: Bot) -> None:
        self.is_behind_others = False
        self._bot = bot
        self._seen: set[int] = set()
        self._confirmed: int | None = None

    def taps(self) -> list[CallbackQuery]:
        found = {update["update_id"]: _callback_in(update) for update in self._bot.updates(_LONG_POLL, self._confirmed)}
        # A full page has no other reader, and would hide every later tap.
        spent = list(found if len(found) >= PAGE else takewhile(found.get, found))
        self._confirmed, self.is_behind_others = max(spent, default=None), len(spent) < len(found)
        new = [tap for number, tap in found.items() if tap and number not in self._seen]
        self._seen = set(found)
        return new


def _buttons(message: Message) -> object:
    """A button's data has at most 64 bytes."""
    row = [
        {"text": label, "callback_data": f"{_PREFIX}:{verb}:{message.proposal}:{message.seal}"}
        for verb, label in _VERBS.items()
    ]
    return {"inline_keyboard": [row]}
