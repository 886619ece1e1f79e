"""From an address to what sends to it. Apprise and httpx are large, so each loads only when it is needed."""

from functools import lru_cache

from mur_sched.channels.base import Sender
from mur_sched.model.config import Address


@lru_cache(maxsize=256)
def sender_for(address: Address) -> Sender:
    """Contacts nobody. Raises SchedError, without quoting the address, if it is malformed."""
    if address.kind != "url":
        from mur_sched.channels.webhooks import SlackWebhook, Webhook

        # Slack would take our own webhook's `text` too, and read its markup.
        return SlackWebhook(address) if address.service == "slack" else Webhook(address)
    if address.service == "desktop":
        from mur_sched.channels.desktop import desktop

        return desktop
    if address.service == "telegram":
        from mur_sched.channels.telegram import Telegram

        return Telegram(address)
    from mur_sched.channels.apprise import AppriseSender

    return AppriseSender(address)
