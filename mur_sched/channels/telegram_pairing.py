"""Making a Telegram channel from a bot's token."""

import os
import time

from mur_sched.channels.base import SendError
from mur_sched.channels.telegram import PAGE, Bot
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

    def fields(self) -> Values:
        """The channel, once the code has come. No update is confirmed, so another reader of the bot loses none."""

        remedy = "Use a bot that no other program reads, or give the whole URL."
        deadline = time.monotonic() + _TIMEOUT
        while time.monotonic() < deadline:
            try:
                messages = [update.get("message", {}) for update in self._bot.updates(20)]
            except SendError as error:
                raise SchedError(f"{str(error).rstrip('.')}.", remedy) from None
            for message in messages:
                if self.code in message.get("text", ""):
                    chat = message["chat"]["id"]
                    user = message["from"]["id"]
                    return {"url": f"{self._url}/{chat}", "owner_id": user if user != chat else None}
            if len(messages) >= PAGE:
                raise SchedError(f"The bot has {PAGE} unread messages or more, which hide the code.", remedy)
            time.sleep(1 if messages else 0)
        raise SchedError("The code did not reach the bot in five minutes.", "Run the command again.")
