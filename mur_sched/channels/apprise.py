"""Every service that Apprise knows, by its URL."""

import re
import sys
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import Any

import apprise
from msgspec.structs import replace

from mur_sched.channels.apprise_errors import capture_apprise_log
from mur_sched.channels.base import TIMEOUT, Channel, Message, Part
from mur_sched.channels.fan_out import FanOut
from mur_sched.channels.markdown import discord_parts, plain_text
from mur_sched.channels.splitting import split, utf8_size, utf16_size
from mur_sched.errors import SchedError
from mur_sched.model.config import Address
from mur_sched.model.text import one_line

_URL_HELP = "See https://appriseit.com/services/ for each service's form."
_LOOPBACK = r"localhost|127(\.\d+){3}|\[?::1\]?"
_RECIPIENTS = {"E-Mail": "targets", "WhatsApp": "targets", "ntfy": "topics", "Slack": "channels"}
# After a redirect the POST becomes a GET, whose success would pass for a delivery. Apprise's icons are on GitHub.
_ASSET = apprise.AppriseAsset(app_id="mur-sched", app_desc="mur-sched", http_redirects=False, image_url_mask="")
_plugin_import_lock = Lock()  # Apprise imports its plugins on first use


def plugin_for(url: str) -> Any:
    """Apprise's reading of an address. Its own words for a bad one can quote the secret, so they are not passed on."""
    plugin: Any = None
    # Each service parses its own URL, and may raise anything.
    with _plugin_import_lock, capture_apprise_log(), suppress(Exception):
        plugin = apprise.Apprise.instantiate(url, asset=_ASSET)
    if plugin is None:
        remedy = "For a webhook of your own, the key is `webhook`, not `url`." if url.startswith("http") else _URL_HELP
        raise SchedError("The address is malformed, or is of no service that Apprise can use here.", remedy)
    if not _has_option(url, "rto"):
        plugin.socket_read_timeout = TIMEOUT
    if not _has_option(url, "cto"):
        plugin.socket_connect_timeout = TIMEOUT
    if plugin.service_name == "E-Mail" and _would_expose_password(plugin) and not _has_option(url, "mode"):
        plugin.secure_mode = "ssl" if plugin.port == 465 else "starttls"
    return plugin


class AppriseSender(Channel):
    def __init__(self, address: Address) -> None:
        self._url = address.url
        plugin = plugin_for(address.url)
        self._name = str(plugin.service_name)
        self._recipients = list(_recipients_of(plugin))
        if self._name == "ntfy":
            require_ntfy_topic(plugin, address.url)
        if self._name in ("E-Mail", "WhatsApp") and not self._recipients:
            raise SchedError("The address names nobody to send to.", _URL_HELP)
        self._fan_out = FanOut(len(self._recipients) or 1)

    def parts(self, message: Message) -> list[Part]:
        plugin = plugin_for(self._url)  # one for each message: it holds state, and all agents share this channel
        has_title = plugin.title_maxlen > 0 and not plugin.overflow_amalgamate_title
        limit = plugin.body_maxlen - plugin.overflow_buffer if plugin.body_maxlen > 0 else sys.maxsize
        text = message.shown_text()
        if self._name == "Discord":  # it reads Markdown and mentions in every message, and in its title too
            texts = discord_parts(text, is_markdown=message.is_markdown, heading=message.heading, limit=limit)
            message = replace(message, heading="")
        else:
            text = plain_text(text) if message.is_markdown else text
            headed = f"{message.heading}\n{text}" if message.heading and not has_title else text
            texts = split(headed, limit, utf8_size if plugin.maxlen_in_bytes else utf16_size)
        title = message.title if has_title else ""
        if self._name == "E-Mail":
            title += ": " + one_line(text.strip().partition("\n")[0], 70)
        sends = [partial(self._send, plugin, title, each, message.type) for each in texts]
        return self._fan_out.parts(message.key, sends)

    def _send(self, plugin: Any, title: str, body: str, kind: str, recipient: int) -> None:
        if len(self._recipients) > 1:
            _recipients_of(plugin)[:] = [self._recipients[recipient]]
        notify_type = apprise.NotifyType.WARNING if kind == "notice" else apprise.NotifyType.INFO
        with capture_apprise_log() as captured:
            if not plugin.notify(body=body, title=title, notify_type=notify_type, body_format="text", overflow="split"):
                raise captured.as_error(self._name, self._url)


def require_ntfy_topic(plugin: Any, url: str) -> None:
    if not plugin.topics or _mistakes_host_for_topic(plugin, url):
        raise SchedError("This ntfy address has no topic.", "Write ntfy://HOST/TOPIC.")


def _recipients_of(plugin: Any) -> list[object]:
    """The plugin's own list of its recipients, for the services whose list we know."""
    name = _RECIPIENTS.get(str(plugin.service_name))
    return getattr(plugin, name) if name else []


def _has_option(url: str, name: str) -> bool:
    return bool(re.search(f"[?&]{name}=", url, re.IGNORECASE))


def _would_expose_password(mail: Any) -> bool:
    """With `mailto://`, Apprise logs in without TLS."""
    return bool(mail.password) and mail.secure_mode == "insecure" and not re.fullmatch(_LOOPBACK, mail.smtp_host)


def _mistakes_host_for_topic(ntfy: Any, url: str) -> bool:
    """Apprise reads `ntfy://HOST` as a topic on the public server, which anyone may read."""
    return ntfy.mode == "cloud" and bool(re.match(r"\w+://(?!ntfy\.sh/)(localhost\b|[^/?]*[.:])", url))
