"""For `setup` and `channel add`: a channel's fields from what a person typed, and a name for it."""

import re
from contextlib import suppress
from itertools import chain, count
from urllib.parse import quote, urlencode

from mur_sched.errors import SchedError
from mur_sched.model.config import DESKTOP_URL
from mur_sched.model.field_types import Values
from mur_sched.model.text import quoted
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
