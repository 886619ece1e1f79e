"""ntfy with buttons. A button posts its secret to a second topic, which the runtime listens to."""

import base64
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from mur_sched.channels.apprise import plugin_for, require_ntfy_topic
from mur_sched.channels.base import Message, Part, SendError
from mur_sched.channels.http import check_url, post_json, require_success, stream
from mur_sched.channels.interactive import Incoming, InteractiveChannel, Listener, Tap, tap_fields
from mur_sched.channels.markdown import ntfy_parts
from mur_sched.channels.ntfy_topics import is_random
from mur_sched.errors import SchedError
from mur_sched.model.config import Address
from mur_sched.model.questions import GRANTING_VERBS
from mur_sched.model.text import digest, one_line
from mur_sched.model.times import HOUR, MINUTE

_LONGEST_MESSAGE = 2500  # bytes. The server takes 4,096, and the push services as much with the buttons included.
_MOST_BUTTONS = 3
_SILENT = 1
_PRIORITIES = {"min": 1, "low": 2, "high": 4, "max": 5}
_BETWEEN_KEEPALIVES = 80  # seconds; the server's default is 45
_ACCESS_KNOWN_FOR = MINUTE
_FORBIDDEN = (401, 403)


class Ntfy(InteractiveChannel):
    def __init__(self, address: Address) -> None:
        super().__init__(address.url)
        plugin = plugin_for(address.url)
        require_ntfy_topic(plugin, address.url)
        if len(plugin.topics) > 1:
            raise SchedError("With buttons, an ntfy channel has one topic.", "Make a channel for each.")
        self._server = _server_of(plugin)
        check_url(self._server)
        self._login = _login_of(plugin)
        self._priority = _PRIORITIES.get(plugin.priority)
        self._topic = str(plugin.topics[0])
        self._answers_url = f"{self._server}/{self._topic[:51]}-{self.button_secret('', 'answers')[:12]}"
        self._access: dict[str, tuple[float, bool]] = {}

    @property
    def account(self) -> str:
        return self._answers_url

    def listener(self) -> "Subscription":
        return Subscription(self, self._answers_url, self._login)

    def is_owner(self, user: str | None) -> bool:
        """A tap carries no identity, and so its secret is all that counts."""
        return True

    def may_grant(self) -> bool:
        return is_random(self._topic) or not self._is_open_to_anyone("GET", f"{self._server}/{self._topic}/auth")

    def parts(self, message: Message) -> list[Part]:
        if message.card == "":
            return []
        choices = {
            verb: label for verb, label in message.choices.items() if verb not in GRANTING_VERBS or self.may_grant()
        }
        shown = message.shown_text(has_buttons=bool(choices) and choices == message.choices)
        if choices != message.choices:
            shown += "\nIt cannot be granted here, since anyone who guesses this topic's name could do so."
        *earlier, last = ntfy_parts(shown, is_markdown=message.is_markdown, limit=_LONGEST_MESSAGE) or [""]
        if message.outcome:
            last += f"\n\n{one_line(message.outcome, 250)}"
        buttons = [self._button(message, *choice) for choice in list(choices.items())[:_MOST_BUTTONS]]
        if message.edits is not None:
            return [partial(self._publish, message, last, buttons, each.split()[-1]) for each in message.edits]
        return [
            partial(
                self._publish, message, text, [] if index < len(earlier) else buttons, digest([message.key, index])[:24]
            )
            for index, text in enumerate([*earlier, last])
        ]

    def publish_text(self, text: str) -> None:
        post_json(self._server, {"topic": self._topic, "title": "mur-sched", "message": text}, self._login)

    def _publish(self, message: Message, text: str, buttons: list[object], sequence_id: str) -> list[str]:
        """A later message with the same sequence id takes this one's place on the phone."""
        body = {
            "topic": self._topic,
            "sequence_id": sequence_id,
            "title": message.title,
            "message": text,
            "markdown": message.is_markdown,
            "actions": buttons,
            "priority": self._priority if message.edits is None else _SILENT,
        }
        post_json(self._server, {name: value for name, value in body.items() if value}, self._login)
        return [f"ntfy {sequence_id}"]

    def _button(self, message: Message, verb: str, label: str) -> object:
        # Whoever can read the topic can read its buttons, so they carry the login only if the server insists.
        needs_login = self._login and not self._is_open_to_anyone("POST", self._answers_url)
        button = {"action": "http", "label": label, "url": self._answers_url, "body": self.button_data(message, verb)}
        return button | {"clear": True} | ({"headers": self._login} if needs_login else {})

    def _is_open_to_anyone(self, method: str, url: str) -> bool:
        asked_at, is_open = self._access.get(url, (None, False))
        if asked_at is None or time.monotonic() - asked_at > _ACCESS_KNOWN_FOR:
            with stream(method, url, {"Cache": "no", "Firebase": "no"}) as response:
                is_open = response.status_code not in _FORBIDDEN
                if is_open:
                    require_success(response)
            self._access[url] = time.monotonic(), is_open
        return is_open


class Subscription(Listener):
    """It starts with all that the server has kept, since an answer that comes a second time does nothing."""

    keeps_taps_for = 12 * HOUR

    def __init__(self, channel: Ntfy, url: str, login: dict[str, str]) -> None:
        self._channel = channel
        self._url = url
        self._login = login
        self._since = "all"
        self._events: Iterator[dict[str, Any]] | None = None

    def receive(self, *, wait: bool) -> list[Incoming]:
        """With `wait`, up to the next event, which may be only a sign of life."""
        if not wait:
            return self._taps(list(self._read("poll=1&")))
        events, self._events = self._events or self._read(""), None
        event = next(events, None)
        if event is None:
            raise SendError("The ntfy server closed the connection.")
        self._events = events
        return self._taps([event])

    def respond(self, incoming: Incoming, text: str, *, is_refusal: bool) -> None:
        """An answer that counts shows on its card."""
        if is_refusal:
            with suppress(SendError):
                self._channel.publish_text(text)

    def _read(self, option: str) -> Iterator[dict[str, Any]]:
        url = f"{self._url}/json?{option}since={self._since}"
        with stream("GET", url, self._login, wait=_BETWEEN_KEEPALIVES) as response:
            require_success(response)
            for line in response.iter_lines():
                try:
                    yield dict(json.loads(line))
                except (ValueError, TypeError):
                    raise SendError("That is no answer of an ntfy server.") from None

    def _taps(self, events: list[dict[str, Any]]) -> list[Incoming]:
        taps: list[Incoming] = []
        for event in events:
            fields = tap_fields(str(event.get("message"))) if event.get("event") == "message" else None
            if fields:
                self._since = event["id"]
                taps.append(Tap(f"ntfy-{event['id']}", **fields))
        return taps


def _server_of(plugin: Any) -> str:
    if plugin.mode == "cloud":
        return str(plugin.cloud_notify_url)
    return f"{'https' if plugin.secure else 'http'}://{plugin.host}" + (f":{plugin.port}" if plugin.port else "")


def _login_of(plugin: Any) -> dict[str, str]:
    if plugin.auth == "token" and plugin.token:
        return {"Authorization": f"Bearer {plugin.token}"}
    if plugin.user:
        pair = f"{plugin.user}:{plugin.password or ''}"
        return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    return {}
