"""Desktop notifications by the system's own command, so that no bindings need building."""

import html
import subprocess
import sys
from functools import partial

from mur_sched.channels.base import TIMEOUT, Channel, Message, NoAnswerError, Part, SendError
from mur_sched.channels.markdown import plain_text
from mur_sched.model.text import escape_hidden, truncate

_LIMIT = 1000  # a bubble shows little, and the inbox has it all
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


class Desktop(Channel):
    def parts(self, message: Message) -> list[Part]:
        shown = message.shown_text()
        if not shown:
            return []
        text = truncate(escape_hidden(plain_text(shown) if message.is_markdown else shown), _LIMIT)
        if sys.platform == "darwin":
            command = ["osascript", "-e", _APPLESCRIPT, "--", message.title, text]
        else:
            # The server reads markup in a body, and notify-send reads backslash escapes.
            body = html.escape(text, quote=False).replace("\\", "\\\\")
            command = ["notify-send", "--app-name=mur-sched", "--", message.title, body]
        return [partial(_show, command)]


def _show(command: list[str]) -> None:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=TIMEOUT)
    except FileNotFoundError:
        raise SendError(f"`{command[0]}` is not on the PATH. On Debian and Ubuntu, install libnotify-bin.") from None
    except subprocess.TimeoutExpired:
        raise NoAnswerError from None
    if done.returncode:
        raise SendError(f"No desktop took the notification: {done.stderr.strip() or f'exit {done.returncode}'}")
