"""Making a channel's address from what a person knows: a bot's token, or a mailbox."""

import os
import time
from contextlib import suppress
from itertools import chain, count
from urllib.parse import quote, urlencode

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.channels.base import SendError
from mur_sched.model.config import DESKTOP_URL, Address
from mur_sched.model.errors import SchedError
from mur_sched.model.field_types import Values
from mur_sched.runs.claim import message_entry, request_run
from mur_sched.runs.context import HomeConfig
from mur_sched.store.home import Home

_TIMEOUT = 300


class TelegramPairing:
    """Finds the owner's chat by a code that they send, so that no stranger who writes to the bot passes for them."""

    def __init__(self, token: str, api_url: str | None = None) -> None:
        from mur_sched.channels.telegram import Bot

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
        from mur_sched.channels.telegram import PAGE

        remedy = "Use a bot that no other program reads, or give the whole URL."
        deadline = time.monotonic() + _TIMEOUT
        while time.monotonic() < deadline:
            try:
                messages = [update.get("message", {}) for update in self._bot.updates(20)]
            except SendError as error:
                raise SchedError(f"{str(error).rstrip('.')}.", remedy) from None
            for message in messages:
                if self.code in message.get("text", ""):
                    chat, user = message["chat"]["id"], message["from"]["id"]
                    return {"url": f"{self._url}/{chat}", "owner_id": user if user != chat else None}
            if len(messages) >= PAGE:
                raise SchedError(f"The bot has {PAGE} unread messages or more, which hide the code.", remedy)
            time.sleep(1 if messages else 0)
        raise SchedError("The code did not reach the bot in five minutes.", "Run the command again.")


def email_fields(*, to: str, server: str, port: int, user: str, password: str) -> Values:
    """A password only ever travels under TLS: from the start on port 465, and after STARTTLS elsewhere."""
    options = {"smtp": server, "from": user if "@" in user else to, "to": to}
    if user:
        options |= {"user": user, "pass": password, "mode": "ssl" if port == 465 else "starttls"}
    return {"url": f"{'mailtos' if user else 'mailto'}://{server}:{port}?{urlencode(options, quote_via=quote)}"}


def fields_for(address: str) -> Values:
    """A web address is our own webhook, unless Apprise knows it, as it does Slack's and Discord's."""
    if address.strip().lower().startswith(("http://", "https://")):
        from mur_sched.channels.apprise import plugin_for

        try:
            plugin_for(address.strip())
        except SchedError:
            return {"webhook": address}
    return {"url": DESKTOP_URL if address == "desktop" else address}


TEXT = "This is your test reminder. mur-sched is set up."


def request_test_reminder(owner: OwnerBase) -> str:
    """Insert its run, and return the id. It is delivered as any other is, and leaves the profile alone."""
    with owner.transaction() as transaction:
        entry = message_entry({"kind": "reminder", "message": TEXT}, transaction.profile.settings, transaction.now)
        run = request_run(transaction, entry, "test")
    owner.folder.wake_runtime()
    return run.id


def channel_with(home: Home, fields: Values) -> str | None:
    """The channel that has this address already."""
    secrets, typed = HomeConfig(home), (fields.get("url") or fields["webhook"]).strip()
    for name, channel in secrets.config.channels.items():
        with suppress(SchedError):
            if typed in (channel.url, channel.webhook) or typed == secrets.address(channel).url:
                return name
    return None


def unused_name(home: Home, wanted: str) -> str:
    """For a new channel: this name, else the same with a number."""
    taken = home.config().channels
    return next(name for name in chain([wanted], (f"{wanted}-{number}" for number in count(2))) if name not in taken)
