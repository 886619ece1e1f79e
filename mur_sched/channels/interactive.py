"""Channels that offer a question's choices, and hear the answers."""

import hmac
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from mur_sched.channels.base import Channel, Message
from mur_sched.model.questions import agent_code


class Incoming(Struct, frozen=True):
    """What someone sent. Only `user` is vouched for by the service: the rest can be forged."""

    key: str  # the same if the service hands it over again
    user: str | None = None  # None where the service does not say
    reference: str | None = None  # of the message that it answers


class Tap(Incoming, frozen=True, kw_only=True):
    verb: str
    agent_code: str
    item: int
    secret: str


class TextMessage(Incoming, frozen=True, kw_only=True):
    text: str
    at: float | None = None  # when it was sent


class Listener(ABC):
    """Hears what comes through one account of a service. Each method blocks."""

    keeps_taps_for: float  # a tap that is not fetched in this time is lost

    @abstractmethod
    def receive(self, *, wait: bool) -> Sequence[Incoming]:
        """What is new. The next call tells the service that this has been dealt with. Raises SendError."""

    @abstractmethod
    def respond(self, incoming: Incoming, text: str, *, is_refusal: bool) -> None:
        """Tell whoever sent it what came of it, as far as that can be done."""


class InteractiveChannel(Channel):
    def __init__(self, address_url: str) -> None:
        self._key = address_url.encode()

    @property
    @abstractmethod
    def account(self) -> str:
        """Equal for channels that have to share one listener. It may be a secret."""

    @abstractmethod
    def listener(self) -> Listener: ...

    @abstractmethod
    def is_owner(self, user: str | None) -> bool: ...

    def may_grant(self) -> bool:
        """Whether only the owner can have sent an answer. It may ask the service, and raise SendError."""
        return True

    def button_secret(self, asking: str, verb: str) -> str:
        """It is made from the channel's address, which no agent can read, and so need not be stored."""
        return hmac.new(self._key, f"{asking} {verb}".encode(), "sha256").hexdigest()[:20]

    def button_data(self, message: Message, verb: str) -> str:
        """Within Telegram's 64 bytes."""
        return f"mur:{verb}:{agent_code(message.agent)}:{message.item}:{self.button_secret(message.asking, verb)}"


def tap_fields(data: str) -> dict[str, Any] | None:
    """The inverse of `button_data`. None for anything else."""
    match = re.fullmatch(r"mur:([a-z0-9 ]{1,20}):([0-9a-f]{6}):([0-9]{1,15}):([0-9a-f]{20})", data)
    return {"verb": match[1], "agent_code": match[2], "item": int(match[3]), "secret": match[4]} if match else None
