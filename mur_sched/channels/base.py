"""What a channel is, what it is given, and how it says no."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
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
    item: int = 0  # its number in the inbox
    # The rest is for channels that a person reads.
    choices: dict[str, str] = {}  # what the owner may answer to it: a label for each verb
    asking: str = ""  # stands for its question as that now waits
    card: str | None = None  # shown in place of `text`. Empty if a later message has it all.
    how_to_answer: str = ""  # shown under the card, where there are no buttons
    heading: str = ""  # the entry that a turn's or a script's result is from
    is_markdown: bool = False
    outcome: str = ""  # what has become of its question
    edits: tuple[str, ...] | None = None  # it is no new message, but replaces those with these references

    def shown_text(self, *, has_buttons: bool = False) -> str:
        """Empty where there is nothing to send."""
        if self.card is None:
            return self.text
        needs_instruction = self.card and self.how_to_answer and not (has_buttons or self.outcome)
        return f"{self.card}\n\n{self.how_to_answer}" if needs_instruction else self.card

    @property
    def title(self) -> str:
        """For services that have a place for one, apart from the text."""
        subject = "notice" if self.type == "notice" and self.card is None else self.heading
        title = f"{self.agent}: {subject}" if subject else self.agent
        return f"{title} ({self.lateness})" if self.late else title

    @property
    def lateness(self) -> str:
        seconds = self.late if self.late < MINUTE else self.late // MINUTE * MINUTE
        return f"{format_duration(seconds)} late"


HostedChannel = Callable[[Message], Awaitable[None]]
# One blocking request, which raises SendError if it fails. It may return references to the messages that it made.
Part = Callable[[], Sequence[str] | None]


class Channel(ABC):
    """Making one contacts nobody. It raises SchedError, without quoting the address, if that is malformed."""

    @abstractmethod
    def parts(self, message: Message) -> list[Part]:
        """The requests that send it. The same message always has the same parts, so a retry can skip some."""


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
