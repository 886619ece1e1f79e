"""Home-wide settings: channels, and the secrets that they refer to."""

import re
from collections.abc import Mapping

from msgspec import Struct

from mur_sched.model import values as form
from mur_sched.model.errors import SchedError
from mur_sched.model.temporal import TEMPORAL, Temporal
from mur_sched.model.values import Key

_REFERENCE = r"\$\{([A-Za-z_]\w*)\}"
_TEXT = form.text(4000)


class Channel(Struct, frozen=True):
    """An Apprise URL, or our own JSON webhook."""

    url: str | None = None
    webhook: str | None = None
    token_env: str | None = None
    token_file: str | None = None

    @property
    def variables(self) -> list[str]:
        return references(self.url or self.webhook or "") + ([self.token_env] if self.token_env else [])


class Config(Struct, frozen=True):
    default_channels: tuple[str, ...] = ()
    channels: dict[str, Channel] = {}
    max_parallel: int = 32
    public_url: str | None = None
    temporal: Temporal | None = None

    @property
    def variables(self) -> set[str]:
        """The names of the variables that hold this home's own secrets, which no child process inherits."""
        return {name for channel in self.channels.values() for name in channel.variables} | set(
            self.temporal.variables if self.temporal else ()
        )


def _channel(**values: str) -> Channel:
    if ("url" in values) == ("webhook" in values):
        raise ValueError("A channel needs either `url` or `webhook`.")
    return Channel(**values)


CHANNEL = {
    "url": Key(_TEXT, "Any Apprise URL. `${NAME}` comes from the environment, then from secrets.env."),
    "webhook": Key(_TEXT, "A URL that gets JSON by POST."),
    "token_env": Key(form.NAME, "The variable that holds the webhook's bearer token."),
    "token_file": Key(_TEXT, "The file that holds the webhook's bearer token."),
}
CONFIG = {
    "default_channels": Key(form.list_of(form.NAME.read, {"type": "string"}), "Where results go by default."),
    "channels": Key(form.mapping_of(form.record(_channel, CHANNEL)), "Destinations outside the inbox, by name."),
    "max_parallel": Key(form.number(1), "How many turns and scripts a runtime runs at once."),
    "public_url": Key(_TEXT, "Where `mur-sched serve` is reached from outside. Notices link to it."),
    "temporal": Key(TEMPORAL, "The Temporal server, for agents with a `task_queue`."),
}


def references(text: str) -> list[str]:
    return re.findall(_REFERENCE, text)


def filled(text: str, variables: Mapping[str, str]) -> str:
    """`text` with each `${NAME}` replaced."""
    if missing := [name for name in references(text) if name not in variables]:
        raise SchedError(f"${{{missing[0]}}} is not set.", "Set it in the environment or in secrets.env.")
    return re.sub(_REFERENCE, lambda match: variables[match[1]], text)
