"""For `setup` and `channel add`: a channel's fields from what a person typed, and a test reminder."""

import re
from contextlib import suppress
from itertools import chain, count
from urllib.parse import quote, urlencode

from msgspec.structs import replace

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.errors import SchedError
from mur_sched.model.config import DESKTOP_URL
from mur_sched.model.entry import Routing
from mur_sched.model.field_types import Values
from mur_sched.model.text import quoted
from mur_sched.model.times import MINUTE
from mur_sched.runs.claim import message_entry, request_run
from mur_sched.runs.context import HomeConfig
from mur_sched.store.home import Home


def email_fields(*, to: str, server: str, port: int, user: str, password: str) -> Values:
    """A password only ever travels under TLS: from the start on port 465, and after STARTTLS elsewhere."""
    options = {"smtp": server, "from": user if "@" in user else to, "to": to}
    if user:
        options |= {"user": user, "pass": password, "mode": "ssl" if port == 465 else "starttls"}
    return {"url": f"{'mailtos' if user else 'mailto'}://{server}:{port}?{urlencode(options, quote_via=quote)}"}


def ntfy_fields(server: str, topic: str, token: str = "") -> Values:
    address = re.fullmatch(r"(?:(https?)://)?([^/\s@?#]+)/?", server, re.IGNORECASE)
    if not address:
        raise SchedError(f"{quoted(server)} is no server's address.", "Write it like https://ntfy.example.com.")
    scheme = "ntfy" if (address[1] or "").lower() == "http" else "ntfys"
    options = {"mode": "private"} | ({"auth": "token", "token": token} if token else {})
    return {"url": f"{scheme}://{address[2]}/{topic}?{urlencode(options)}", "buttons": True}


def fields_for(address: str) -> Values:
    """A web address is our own webhook, unless Apprise knows it, as it does Slack's and Discord's."""
    if address.strip().lower().startswith(("http://", "https://")):
        from mur_sched.channels.apprise import plugin_for

        try:
            plugin_for(address.strip())
        except SchedError:
            return {"webhook": address}
    return {"url": DESKTOP_URL if address == "desktop" else address}


_TEST_TURN = "This is a test of your set-up. Use no tool, and reply with only NOTHING."
TEXT = "This is your test reminder. mur-sched is set up."


def request_test_reminder(owner: OwnerBase) -> str:
    """Insert its run, and return the id. It is delivered as any other is, and leaves the profile alone."""
    with owner.transaction() as transaction:
        entry = message_entry({"kind": "reminder", "message": TEXT}, transaction.profile.settings, transaction.now)
        run = request_run(transaction, entry, "test")
    owner.folder.wake_runtime()
    return run.id


def request_test_turn(owner: OwnerBase) -> str:
    """It leaves nothing in any conversation, and delivers nothing."""
    with owner.transaction() as transaction:
        values = {"kind": "turn", "message": _TEST_TURN, "timeout": 2 * MINUTE, "conversation": "fresh"}
        entry = message_entry(values, transaction.profile.settings, transaction.now)
        run = request_run(transaction, replace(entry, routing=Routing(deliver=(), on_error=())), "test")
    owner.folder.wake_runtime()
    return run.id


def channel_with(home: Home, fields: Values) -> str | None:
    """The channel that has this address already."""
    home_config = HomeConfig(home)
    typed = (fields.get("url") or fields["webhook"]).strip()
    for name, channel in home_config.config.channels.items():
        with suppress(SchedError):
            if typed in (channel.url, channel.webhook) or typed == home_config.address(channel).url:
                return name
    return None


def unused_name(home: Home, wanted: str) -> str:
    """For a new channel: this name, else the same with a number."""
    taken = home.config().channels
    return next(name for name in chain([wanted], (f"{wanted}-{number}" for number in count(2))) if name not in taken)
