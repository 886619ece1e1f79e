"""Our own JSON webhook, and Slack's incoming webhook."""

import re
from functools import partial

from mur_sched.channels.base import Channel, Message, Part
from mur_sched.channels.http import check_url, post_json
from mur_sched.channels.markdown import slack_parts
from mur_sched.errors import SchedError
from mur_sched.model.config import Address

_WEBHOOK_KEYS = ("key", "agent", "type", "text", "at", "entry", "run", "reply_to", "proposal", "late")


class Webhook(Channel):
    def __init__(self, address: Address) -> None:
        check_url(address.url)
        if address.token is not None and not re.fullmatch("[!-~]+", address.token):
            raise SchedError("The token is empty, or has spaces or characters that a header cannot carry.")
        self._url = address.url
        self._headers = {"Authorization": f"Bearer {address.token}"} if address.token else {}

    def parts(self, message: Message) -> list[Part]:
        body = {name: getattr(message, name) for name in _WEBHOOK_KEYS}
        return [partial(post_json, self._url, body, self._headers | {"Idempotency-Key": message.key})]


class SlackWebhook(Channel):
    def __init__(self, address: Address) -> None:
        check_url(address.url)
        self._url = address.url

    def parts(self, message: Message) -> list[Part]:
        texts = slack_parts(message.shown_text(), is_markdown=message.is_markdown, heading=message.heading)
        return [partial(post_json, self._url, {"text": text, "mrkdwn": message.is_markdown}, {}) for text in texts]
