"""What a channel is given, and how it says no."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Literal

from msgspec import Struct


class Message(Struct, frozen=True):
    """A result or a notice. It arrives at least once, and a repeat has the same `key`."""

    key: str
    agent: str
    type: Literal["result", "notice"]
    text: str
    at: datetime
    entry: str | None = None
    run: str | None = None
    reply_to: str | None = None
    proposal: str | None = None  # the one that a notice asks the owner to review
    late: int = 0  # seconds


HostedChannel = Callable[[Message], Awaitable[None]]


class SendError(Exception):
    """The message did not arrive. `permanent` means that trying again cannot help."""

    def __init__(self, cause: str, *, permanent: bool = False, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.permanent = permanent
        self.retry_after = retry_after
