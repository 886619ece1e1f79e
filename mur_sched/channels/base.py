"""What a channel is given, and how it says no."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from mur_sched.model.times import MINUTE, format_duration

TIMEOUT = 10.0  # for a service to connect, and again to answer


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
    seal: str | None = None  # stands for the proposal as it now waits, if `text` shows all of it

    @property
    def title(self) -> str:
        """For services that have a place for one, apart from the text."""
        title = f"{self.agent}: notice" if self.type == "notice" else self.agent
        return f"{title} ({self.lateness})" if self.late else title

    @property
    def lateness(self) -> str:
        return f"{format_duration(self.late if self.late < MINUTE else self.late - self.late % MINUTE)} late"


HostedChannel = Callable[[Message], Awaitable[None]]
Part = Callable[[], None]  # one blocking request, which raises SendError if it fails
Sender = Callable[[Message], list[Part]]  # the same message always has the same parts, so a retry can skip some


class SendError(Exception):
    """The message did not arrive. `permanent` means that trying again cannot help."""

    def __init__(self, cause: str, *, permanent: bool = False, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.permanent = permanent
        self.retry_after = retry_after


class NoAnswerError(SendError):
    """The channel hangs, so every further try would cost as long a wait."""

    def __init__(self) -> None:
        super().__init__("It did not answer in time.")


class NoConnectionError(SendError):
    """The service was not reached, so any other message would have fared the same."""


def is_refusal(status: int) -> bool:
    """Whether an HTTP status says that the same request will never be taken."""
    return 300 <= status < 500 and status not in (408, 409, 423, 425, 429)
