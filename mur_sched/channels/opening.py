"""From an address to its channel. Apprise and httpx are large, so each loads only when it is needed."""

from functools import lru_cache

from mur_sched.channels.base import Channel
from mur_sched.model.config import Address


@lru_cache(maxsize=256)
def open_channel(address: Address) -> Channel:
    """Contacts nobody. Raises SchedError, without quoting the address, if it is malformed."""
    if address.kind != "url":
        from mur_sched.channels.webhooks import SlackWebhook, Webhook

        # Slack would take our own webhook's `text` too, and read its markup.
        return SlackWebhook(address) if address.service == "slack" else Webhook(address)
    if address.service == "desktop":
        from mur_sched.channels.desktop import Desktop

        return Desktop()
    if address.service == "telegram":
        from mur_sched.channels.telegram import Telegram

        return Telegram(address)
    if address.service == "ntfy" and address.buttons:
        from mur_sched.channels.ntfy import Ntfy

        return Ntfy(address)
    from mur_sched.channels.apprise import AppriseSender

    return AppriseSender(address)
