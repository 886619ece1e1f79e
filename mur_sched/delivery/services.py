"""Every service that Apprise knows, by its URL."""

import logging
import re
import smtplib
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from threading import Lock
from typing import Any

import apprise
from msgspec import Struct

from mur_sched.delivery.messages import TIMEOUT, Message, NoAnswerError, Part, SendError, is_refusal
from mur_sched.delivery.splitting import split, utf8_size, utf16_size
from mur_sched.model.config import Address
from mur_sched.model.errors import SchedError
from mur_sched.model.masking import Masker, pieces_of
from mur_sched.model.text import one_line

_FORMS = "See https://appriseit.com/services/ for each service's form."
_DISCORD_MARKUP = r"(https?://[^\s<>\[\]]+)|[\\*_~`|<>\[\]#]"
_loading = Lock()  # Apprise imports its plugins on first use


class _Complaint(Struct):
    words: str = ""
    error: BaseException | None = None


_heard: ContextVar[_Complaint | None] = ContextVar("heard", default=None)


def _overhear(record: logging.LogRecord) -> bool:
    """Apprise gives its reasons only to its log, with parts of the address. Ours are taken out of it."""
    if (heard := _heard.get()) is None:
        return record.levelno >= (_level_before or logging.root.level)
    if record.levelno >= logging.WARNING:
        heard.words = heard.words or record.getMessage()
    if isinstance(error := sys.exception(), OSError):
        heard.error = error
    return False


_log = logging.getLogger("apprise")
_level_before = _log.level
_log.addFilter(_overhear)
_log.setLevel(logging.DEBUG)  # an SMTP server's answer is logged no higher


@contextmanager
def _overhearing() -> Iterator[_Complaint]:
    before = _heard.set(heard := _Complaint())
    try:
        yield heard
    finally:
        _heard.reset(before)


def plugin_for(url: str) -> Any:
    """Apprise's reading of an address. Its own words for a bad one can quote the secret, so they are not passed on."""
    plugin = None
    with _loading, _overhearing(), suppress(ValueError):
        plugin = apprise.Apprise.instantiate(url)
    if plugin is None:
        raise SchedError("The address is malformed, or is of no service that Apprise can use here.", _FORMS)
    return plugin


class Service:
    def __init__(self, address: Address) -> None:
        self._address = address
        plugin = plugin_for(address.url)
        if address.service == "ntfy" and (not plugin.topics or _mistakes_host_for_topic(plugin, address.url)):
            raise SchedError("This ntfy address has no topic.", "Write ntfy://HOST/TOPIC.")
        if address.service in ("email", "whatsapp") and not plugin.targets:
            raise SchedError("The address names nobody to send to.", _FORMS)

    def __call__(self, message: Message) -> list[Part]:
        plugin = plugin_for(self._address.url)  # one for each message: it holds state, and lanes share this sender
        if "rto=" not in self._address.url:
            plugin.socket_read_timeout = TIMEOUT
        is_discord = plugin.service_name == "Discord"
        title = "" if plugin.title_maxlen <= 0 or plugin.overflow_amalgamate_title else message.title
        if self._address.service == "email":
            title += ": " + one_line(message.text.strip().partition("\n")[0], 70)
        written = _for_discord if is_discord else str
        size = utf8_size if plugin.maxlen_in_bytes else utf16_size
        limit = plugin.body_maxlen - plugin.overflow_buffer if plugin.body_maxlen > 0 else sys.maxsize
        parts = split(message.text, limit, lambda text: size(written(text)))
        return [partial(self._send, plugin, title, written(part), message.type) for part in parts]

    def _send(self, plugin: Any, title: str, body: str, kind: str) -> None:
        tone = apprise.NotifyType.WARNING if kind == "notice" else apprise.NotifyType.INFO
        with _overhearing() as heard:
            if not plugin.notify(body=body, title=title, notify_type=tone, body_format="text", overflow="split"):
                raise self._failure(heard)

    def _failure(self, heard: _Complaint) -> SendError:
        words, error = heard.words or "The service did not take it.", heard.error
        if error and "timed out" in str(error):
            return NoAnswerError()
        status = re.search(r"error=(\d{3})", words)  # ntfy adds two digits of its own
        permanent = is_refusal(int(status[1])) if status else _is_smtp_refusal(error)
        while error and error.__context__:
            error = error.__context__
        cause = f"{words.rstrip('.')}: {error}" if error else words
        return SendError(Masker(pieces_of(self._address.url))(cause), permanent=permanent)


def _mistakes_host_for_topic(ntfy: Any, url: str) -> bool:
    """Apprise reads `ntfy://HOST` as a topic on the public server, which anyone may read."""
    return ntfy.mode == "cloud" and bool(re.match(r"\w+://(?!ntfy\.sh/)(localhost\b|[^/?]*[.:])", url))


def _is_smtp_refusal(error: BaseException | None) -> bool:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return all(code >= 500 for code, _ in error.recipients.values())
    return isinstance(error, smtplib.SMTPResponseException) and error.smtp_code >= 500


def _for_discord(text: str) -> str:
    """Discord reads Markdown and mentions in every message."""
    escaped = re.sub(_DISCORD_MARKUP, lambda match: match[1] or "\\" + match[0], text)
    return re.sub("@(?=everyone|here)", "@\u200b", escaped)
