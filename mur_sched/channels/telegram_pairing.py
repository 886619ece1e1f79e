"""Making a Telegram channel from a bot's token."""

import os
import time
from typing import Any

from mur_sched.channels.base import SendError
from mur_sched.channels.telegram_bot import Bot
from mur_sched.errors import SchedError
from mur_sched.model.config import Address
from mur_sched.model.field_types import Values

_TIMEOUT = 300


class TelegramPairing:
    """Finds the owner's chat by a code that they send, so that no stranger who writes to the bot passes for them."""

    def __init__(self, token: str, api_url: str | None = None) -> None:
        self._url = f"tgram://{token.strip()}"
        self.code = os.urandom(5).hex()
        try:
            self._bot = Bot(Address("url", self._url, api_url=api_url))
            name = self._bot.call("getMe")["username"]
        except SendError as error:
            raise SchedError(f"{str(error).rstrip('.')}.", "Check the token and the network.") from None
        except SchedError:
            raise SchedError("That is not a bot's token.", "It looks like 123456789:AAE…, from @BotFather.") from None
        self.link = f"https://t.me/{name}?start={self.code}"
        self.command = f"/start@{name} {self.code}"  # in a group, a bot hears only the commands that name it

    def fields_without_listening(self, chat: str) -> Values:
        """For a bot that another program reads. Even one look at its updates would cut that program off."""
        return {"url": f"{self._url}/{chat.strip()}", "buttons": False}

    def fields(self) -> Values:
        """The channel, once the code has come. Only for a bot that no other program reads."""
        deadline = time.monotonic() + _TIMEOUT
        confirmed = None
        while time.monotonic() < deadline:
            updates = self._updates(20, confirmed)
            confirmed = max((update["update_id"] for update in updates), default=None)
            for update in updates:
                message = update.get("message", {})
                if self.code in message.get("text", ""):
                    self._updates(0, update["update_id"])  # so that the runtime does not answer the code
                    return self._fields_of(message)
        raise SchedError("The code did not reach the bot in five minutes.", "Run the command again.")

    def _updates(self, wait: int, confirmed: int | None) -> list[dict[str, Any]]:
        try:
            return self._bot.updates(wait, confirmed)
        except SendError as error:
            remedy = "Use a bot that no other program reads, and stop the runtime if it has this one already."
            raise SchedError(f"{str(error).rstrip('.')}.", remedy) from None

    def _fields_of(self, message: dict[str, Any]) -> Values:
        if "sender_chat" in message:
            raise SchedError(
                "The code was sent anonymously, as the group or a channel, so no tap would be known as yours.",
                "Turn off “Remain anonymous” for yourself in that group, or use a private chat. Then try again.",
            )
        chat, user = message["chat"]["id"], message["from"]["id"]
        topic = f":{message['message_thread_id']}" if message.get("is_topic_message") else ""
        return {"url": f"{self._url}/{chat}{topic}", "owner_id": user if user != chat else None, "buttons": True}
