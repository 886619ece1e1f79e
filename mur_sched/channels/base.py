"""What a channel is, what it is given, and how it says no."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from mur_sched.model.times import MINUTE, format_duration

TIMEOUT = 10.0  # for a service to connect, and again to answer
CHOICES = {"correct": "Use my words", "accept": "Accept", "decline": "Decline"}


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
    approval_token: str | None = None  # stands for the proposal as it now waits, if `text` shows all of it
    offers_correction: bool = False

    @property
    def title(self) -> str:
        """For services that have a place for one, apart from the text."""
        title = f"{self.agent}: notice" if self.type == "notice" else self.agent
        return f"{title} ({self.lateness})" if self.late else title

    @property
    def lateness(self) -> str:
        seconds = self.late if self.late < MINUTE else self.late // MINUTE * MINUTE
        return f"{format_duration(seconds)} late"

    @property
    def choices(self) -> dict[str, str]:
        """What the owner may answer to it: a label for each verb."""
        if not self.approval_token:
            return {}
        return {verb: label for verb, label in CHOICES.items() if verb != "correct" or self.offers_correction}


HostedChannel = Callable[[Message], Awaitable[None]]
Part = Callable[[], None]  # one blocking request, which raises SendError if it fails


class Channel(ABC):
    """Making one contacts nobody. It raises SchedError, without quoting the address, if that is malformed."""

    @abstractmethod
    def parts(self, message: Message) -> list[Part]:
        """The requests that send it. The same message always has the same parts, so a retry can skip some."""


class Choice(Struct, frozen=True):
    """Someone's answer to a message's choices. Only `user` is vouched for by the service: the rest can be forged."""

    user: str
    verb: str
    approval_token: str


class ChoiceListener(ABC):
    """Hears the answers that come through one account of a service. Each method blocks."""

    pause: float = 0  # how long to wait before asking again

    @abstractmethod
    def receive(self) -> Sequence[Choice]:
        """Wait a while for new answers, and give each once. Raises SendError."""

    @abstractmethod
    def reply(self, choice: Choice, text: str, *, succeeded: bool, remove_choices: bool) -> None:
        """Tell whoever answered what came of it. With `remove_choices`, the message offers them no longer."""


class InteractiveChannel(Channel):
    """A channel that offers a message's choices, and hears the answers."""

    owner: str | None  # the user whose answers count. Without one, no choices are offered.

    @property
    @abstractmethod
    def account(self) -> str:
        """Equal for channels that have to share one listener. It may be a secret."""

    @abstractmethod
    def listener(self) -> ChoiceListener: ...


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


class ListenerConflictError(SendError):
    """Another program takes this account's answers. `advice` tells the owner what to do about that."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.advice = advice


def is_refusal(status: int) -> bool:
    """Whether an HTTP status says that the same request will never be taken."""
    return 300 <= status < 500 and status not in (408, 409, 423, 425, 429)
