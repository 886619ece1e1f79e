"""Home-wide settings: channels, and the secrets that they refer to."""

import re
from collections.abc import Collection, Mapping
from typing import Any, Literal

from msgspec import Struct

from mur_sched.commands import Command, Remedy
from mur_sched.errors import NotFoundError, SchedError, choices, suggestion
from mur_sched.model import field_types
from mur_sched.model.field_types import Field
from mur_sched.model.temporal import TEMPORAL, TemporalConfig
from mur_sched.model.text import quoted

_REFERENCE = r"\$\{([A-Za-z_]\w*)\}"
_TEXT = field_types.text(4000)
_SERVICES = {"tgram": "telegram", "mailto": "email", "mailtos": "email", "ntfys": "ntfy", "jsons": "json"}
_HOSTS = {"hooks.slack.com": "slack", "discord.com": "discord", "discordapp.com": "discord", "ntfy.sh": "ntfy"}

DESKTOP_URL = "desktop://"
TWO_WAY_SERVICES = ("telegram", "ntfy")


class NoChannelError(NotFoundError):
    def __init__(self, name: str, known: Collection[str]) -> None:
        super().__init__(
            f"There is no channel {quoted(name)}.{suggestion(name, known)} Channels: {choices(known)}.",
            Remedy("Make one with {}.", Command.ADD_CHANNEL.step()),
        )


class ChannelConfig(Struct, frozen=True):
    """An Apprise URL, or our own JSON webhook."""

    url: str | None = None
    webhook: str | None = None
    token_env: str | None = None
    token_file: str | None = None
    owner_id: int | None = None
    buttons: bool | None = None  # None where the owner has not said
    api_url: str | None = None

    @property
    def variables(self) -> list[str]:
        return variables_in(self.url or self.webhook or "") + ([self.token_env] if self.token_env else [])


class Address(Struct, frozen=True):
    """A destination with its secrets filled in. It is never stored or shown."""

    kind: Literal["url", "webhook", "slack"]
    url: str
    token: str | None = None
    owner_id: int | None = None
    buttons: bool = False
    api_url: str | None = None

    @property
    def service(self) -> str:
        """The name of its service, which is safe to show."""
        host = re.match(r"https?://([^/?]*)", self.url.lower())
        known = _HOSTS.get(host[1]) if host else None
        if self.kind != "url":
            return "slack" if known == "slack" else self.kind
        if known:
            return known
        scheme = re.match(r"([A-Za-z0-9]{1,20})://", self.url)
        if not scheme:
            return "unknown"
        name = scheme[1].lower()
        return _SERVICES.get(name, name)


class Config(Struct, frozen=True):
    default_channels: tuple[str, ...] = ()
    channels: dict[str, ChannelConfig] = {}
    max_parallel: int = 32
    public_url: str | None = None
    heartbeat_url: str | None = None
    temporal: TemporalConfig | None = None

    @property
    def variables(self) -> set[str]:
        """The names of the variables that hold this home's own secrets, which no child process inherits."""
        names = {name for channel in self.channels.values() for name in channel.variables}
        names.update(variables_in(self.heartbeat_url or ""))
        if self.temporal:
            names.update(self.temporal.variables)
        return names


def _channel(**values: Any) -> ChannelConfig:
    if ("url" in values) == ("webhook" in values):
        raise ValueError("A channel needs either `url` or `webhook`.")
    if len(values.keys() & {"url", "token_env", "token_file"}) > 1:
        raise ValueError("A `webhook` takes one of `token_env` and `token_file`. A `url` holds its own token.")
    return ChannelConfig(**values)


def _variable(value: object) -> str:
    match = re.fullmatch(rf"{_REFERENCE}|([A-Za-z_]\w*)", field_types.scalar(value).strip())
    if not match:
        raise ValueError("This takes the name of a variable, such as OPS_TOKEN, not the token itself.")
    return match[1] or match[2]


CHANNEL = {
    "url": Field(_TEXT, "Any Apprise URL, or desktop://. `${NAME}` comes from the environment, then from secrets.env."),
    "webhook": Field(_TEXT, "A URL that gets JSON by POST."),
    "token_env": Field(
        field_types.FieldType(_variable, {"type": "string"}), "The variable that holds the webhook's bearer token."
    ),
    "token_file": Field(_TEXT, "The file that holds the webhook's bearer token."),
    "owner_id": Field(field_types.number(1), "The Telegram user whose taps count. Default: that of a private chat."),
    "buttons": Field(
        field_types.BOOLEAN,
        "Listen for your answers, on Telegram or ntfy. No other program may read that Telegram bot. Default: false.",
    ),
    "api_url": Field(_TEXT, "A Telegram Bot API server of your own."),
}
CHANNEL_TYPE = field_types.record(_channel, CHANNEL)
CONFIG = {
    "default_channels": Field(
        field_types.list_of(field_types.NAME.read, {"type": "string"}), "Where results go by default."
    ),
    "channels": Field(field_types.mapping_of(CHANNEL_TYPE), "Destinations outside the inbox, by name."),
    "max_parallel": Field(field_types.number(1), "How many turns and scripts a runtime runs at once."),
    "public_url": Field(_TEXT, "Where the web page is reached from outside. Notices link to it."),
    "heartbeat_url": Field(_TEXT, "Requested once a minute while the runtime is healthy. It may hold `${NAME}`."),
    "temporal": Field(TEMPORAL, "The Temporal server, for agents with a `task_queue`."),
}
CONFIG_TYPE = field_types.record(Config, CONFIG)


def variables_in(text: str) -> list[str]:
    return re.findall(_REFERENCE, text)


def expand_variables(text: str, variables: Mapping[str, str]) -> str:
    """`text` with each `${NAME}` replaced."""
    missing = [name for name in variables_in(text) if name not in variables]
    if missing:
        raise SchedError(f"${{{missing[0]}}} is not set.", "Set it in the environment or in secrets.env.")
    return re.sub(_REFERENCE, lambda match: variables[match[1]], text)
