"""Where a result or a notice goes, besides the inbox."""

import re
from typing import Literal

from msgspec import Struct

from mur_sched.commands import Command
from mur_sched.model.text import digest, quoted

AGENT_PREFIX = "agent:"
HOSTED_PREFIX = "python:"  # the embedding program's callback for every result, or every notice
NAME = r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}"

_ADDRESS_KEYS = {"agent": "name", "webhook": "url", "slack": "webhook_url_env"}


class Destination(Struct, frozen=True):
    """A channel or an agent by name, a webhook by its URL, or Slack by the variable that holds its URL."""

    kind: Literal["channel", "agent", "webhook", "slack"]
    address: str

    @property
    def label(self) -> str:
        """What stands for it in history and output. An address written inline is a secret, so it never does."""
        if self.kind == "channel":
            return self.address
        return f"{self.kind}:{digest(self.address)[:8] if self.kind == 'webhook' else self.address}"

    @property
    def stored(self) -> object:
        """As a profile spells it."""
        return self.address if self.kind == "channel" else {"target": self.kind, _ADDRESS_KEYS[self.kind]: self.address}


def parse_name(text: str) -> str:
    """The name of an agent, a channel or a runner, or an entry's id."""
    if not re.fullmatch(NAME, text.strip()):
        shown = "An address" if "://" in text else quoted(text)
        raise ValueError(f"{shown} is not a name. Use 1 to 64 letters, digits, `_` or `-`, not starting with `-`.")
    return text.strip()


def parse_destination(value: object) -> Destination:
    if isinstance(value, str):
        if value.startswith(AGENT_PREFIX) and "://" not in value:
            return Destination("agent", parse_name(value.removeprefix(AGENT_PREFIX)))
        return Destination("channel", parse_name(value))
    if not isinstance(value, dict):
        raise ValueError("Each item is a channel's name, or a mapping such as {target: agent, name: NAME}.")
    target = value.get("target")
    if target not in ("agent", "webhook", "slack"):
        raise ValueError(
            f"The target {quoted(target)} is unsupported. Use agent, webhook or slack, "
            f"or name a channel made with `{Command.ADD_CHANNEL.step()}`."
        )
    address = value.get(_ADDRESS_KEYS[target])
    if not isinstance(address, str):
        raise ValueError(f"The target `{target}` needs `{_ADDRESS_KEYS[target]}`.")
    if target != "webhook":
        return Destination(target, parse_name(address))
    if not re.fullmatch(r"(https?://[^\s/]|\$\{)\S*", address.strip()):
        raise ValueError("A webhook's `url` starts with http:// or https:// and has no spaces.")
    return Destination(target, address.strip())


def labels(destinations: tuple[Destination, ...] | None) -> tuple[str, ...] | None:
    return None if destinations is None else tuple(dict.fromkeys(each.label for each in destinations))
