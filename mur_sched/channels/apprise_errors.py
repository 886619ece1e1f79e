"""Why a send by Apprise failed. It reports that only in its log, so the log is captured and the address masked."""

import errno
import logging
import re
import smtplib
import socket
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct

from mur_sched.channels.base import NoAnswerError, NoConnectionError, SendError, is_refusal
from mur_sched.model.masking import Masker, pieces_of

# WhatsApp's own codes stand where the HTTP status would: a bad token, permission, parameter or recipient.
_WHATSAPP_REFUSALS = {0, 10, 33, 100, 190, 131008, 131009, 131026, 131030, 131031, 131047, 132000, 132001}
# To a bot, Slack refuses with HTTP 200 and a word.
_SLACK_REFUSALS = (
    "invalid_auth|account_inactive|token_revoked|missing_scope|channel_not_found|not_in_channel|is_archived"
)


class CapturedError(Struct):
    message: str = ""
    response: str = ""
    error: BaseException | None = None

    def as_error(self, service: str, url: str) -> SendError:
        if self.error and "timed out" in str(self.error):
            return NoAnswerError()
        message = self.message or "The service did not take it."
        refusal = re.search(_SLACK_REFUSALS, self.response) if service == "Slack" else None
        reason = ""
        if refusal:
            reason = refusal[0]
        elif self.error:
            reason = _reason(self.error)
        cause = f"{message.rstrip('.')}: {reason}" if reason else message
        kind = NoConnectionError if self.error and _is_connection_failure(_root_cause(self.error)) else SendError
        return kind(Masker(pieces_of(url)).output(cause), permanent=bool(refusal) or self._is_permanent(service))

    def _is_permanent(self, service: str) -> bool:
        code = re.search(r"error=(\d+)\.?$", self.message)
        if code:
            if service == "WhatsApp":
                return int(code[1]) in _WHATSAPP_REFUSALS
            http_status = code[1][:3]  # ntfy adds two digits of its own
            return is_refusal(int(http_status))
        answers = _smtp_answers(self.error)
        if answers:
            return all(status >= 500 for status, _ in answers)
        return self.message.startswith("SMTP recipient")  # only a copy was refused, and a retry would repeat the mail


def _smtp_answers(error: BaseException | None) -> list[tuple[int, bytes | str]]:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return list(error.recipients.values())
    return [(error.smtp_code, error.smtp_error)] if isinstance(error, smtplib.SMTPResponseException) else []


def _reason(error: BaseException) -> str:
    for status, text in _smtp_answers(error):
        return f"{status} {text.decode(errors='replace') if isinstance(text, bytes) else text}"
    return str(_root_cause(error))


def _root_cause(error: BaseException) -> BaseException:
    return _root_cause(error.__context__) if error.__context__ else error


def _is_connection_failure(error: BaseException) -> bool:
    is_bad_host = isinstance(error, socket.gaierror | ssl.SSLCertVerificationError)
    return is_bad_host or getattr(error, "errno", None) in (
        errno.ECONNREFUSED,
        errno.EHOSTUNREACH,
        errno.ENETUNREACH,
    )


_captured: ContextVar[CapturedError | None] = ContextVar("captured", default=None)


@contextmanager
def capture_apprise_log() -> Iterator[CapturedError]:
    captured = CapturedError()
    before = _captured.set(captured)
    try:
        yield captured
    finally:
        _captured.reset(before)


def _capture(record: logging.LogRecord) -> bool:
    captured = _captured.get()
    if captured is None:
        return record.levelno >= (_level_before or logging.root.level)
    if record.levelno >= logging.WARNING and "error=" not in captured.message:
        message = record.getMessage()
        if "error=" in message or not captured.message:  # the first warning is kept, unless a later one has a code
            captured.message = message
    elif str(record.msg).startswith("Response Details"):
        captured.response = record.getMessage()
    error = sys.exception()
    if isinstance(error, OSError):
        captured.error = error
    return False


_log = logging.getLogger("apprise")
_level_before = _log.level
_log.addFilter(_capture)
_log.setLevel(logging.DEBUG)  # an SMTP server's answer is logged no higher
# Beneath Apprise, urllib3 logs each path, which for Slack and Discord is the secret.
for _name in ("urllib3.connectionpool", "urllib3.connection"):
    logging.getLogger(_name).addFilter(lambda _: _captured.get() is None)
