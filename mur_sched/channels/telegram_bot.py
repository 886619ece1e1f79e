"""One call of Telegram's Bot API. Apprise reads the address, but has no buttons and does not see `retry_after`."""

from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from mur_sched.channels.apprise import plugin_for
from mur_sched.channels.base import ListenerConflictError, SendError, is_refusal
from mur_sched.channels.http import check_url, stream_post
from mur_sched.commands import Command
from mur_sched.model.config import Address

PAGE = 100  # the most updates that one call returns


class _RetryAdvice(Struct, frozen=True):
    retry_after: float = 0
    migrate_to_chat_id: int | None = None


class _BotResponse(Struct):
    ok: bool = False
    result: Any = None
    description: str = "That is no answer of the Bot API"
    parameters: _RetryAdvice = _RetryAdvice()


class Bot:
    def __init__(self, address: Address) -> None:
        self.plugin = plugin_for(address.url)
        server = f"{address.api_url.rstrip('/')}/bot" if address.api_url else self.plugin.notify_url
        self.url: str = server + self.plugin.bot_token
        self.id: str = self.plugin.bot_token.partition(":")[0]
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
            turn_off = Command.UPDATE_CHANNEL.step("NAME", "--no-buttons")
            raise ListenerConflictError(
                cause,
                f"Your answers on Telegram may not arrive: another program reads this bot. {cause}\n"
                f"Give mur-sched a bot of its own, or run `{turn_off}`.",
            )
        if answer.parameters.migrate_to_chat_id:
            cause += f". Change the channel's chat id to {answer.parameters.migrate_to_chat_id}"
        raise SendError(cause, permanent=is_refusal(response.status_code), retry_after=answer.parameters.retry_after)

    def updates(self, wait: int, confirmed: int | None = None) -> list[dict[str, Any]]:
        """Telegram forgets those up to `confirmed`."""
        offset = None if confirmed is None else confirmed + 1
        updates: list[dict[str, Any]] = self.call(
            "getUpdates", timeout=wait, offset=offset, limit=PAGE, allowed_updates=["message", "callback_query"]
        )
        return updates

    def reference(self, chat: int | str, message: int) -> str:
        """Names one message among those of all bots."""
        return f"telegram {self.id} {chat} {message}"

    def key(self, update: int) -> str:
        """Names one update among those of all bots."""
        return f"telegram-{self.id}-{update}"


def chat_and_message(reference: str) -> tuple[int | str, int]:
    *_, chat, message = reference.split()
    return chat if chat.startswith("@") else int(chat), int(message)
