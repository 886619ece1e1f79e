"""One attempt at a run, as plain data that can travel to another machine and back."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.entry import Reminder, Work
from mur_sched.model.masking import Masker
from mur_sched.model.records import Cause, Origin, Outcome
from mur_sched.model.text import encodable, without_terminal_codes
from mur_sched.model.usage import NO_USAGE, Usage


class LastResult(Struct, frozen=True):
    """What a repeating turn last delivered."""

    at: float
    text: str


class Job(Struct, frozen=True, omit_defaults=True):
    run: str
    agent: str
    entry: str
    cause: Cause
    work: Work
    due: int
    zone: str
    timeout: int
    watermark: float
    started: float = 0  # what the watermark becomes if this run succeeds
    attempt: int = 1
    late: int = 0
    number: int = 0
    total: int | None = None
    is_last: bool = False
    is_bounded: bool = False
    session: str | None = None  # the runner's own id for the conversation to continue
    reply_to: str | None = None
    sender: str | None = None
    replies_to: Origin | None = None
    last_result: LastResult | None = None
    allow: tuple[str, ...] = ()  # the requests that need no asking


class Artifact(Struct, frozen=True):
    """What a turn left in the agent's folder on a worker."""

    kind: Literal["proposal", "signal"]
    name: str
    version: int
    content: bytes


class Result(Struct, frozen=True, omit_defaults=True):
    output: str = ""
    error: str = ""
    failure: Outcome | None = None
    gate_error: str = ""
    gate_done: bool = False
    is_gate_only: bool = False  # the gate had no news, so the agent was not run
    usage: Usage = NO_USAGE
    session: str | None = None
    warning: str = ""  # something that the owner should hear of although the run went through
    files: tuple[Artifact, ...] = ()

    def masked(self, mask: Masker, work: Work) -> "Result":
        """A reminder's output is the owner's own text, and all else comes from a program."""

        def cleaned(printed: str) -> str:
            return mask.output(without_terminal_codes(encodable(printed)))

        return replace(
            self,
            output=mask.known(self.output) if isinstance(work, Reminder) else cleaned(self.output),
            error=cleaned(self.error),
            gate_error=cleaned(self.gate_error),
            warning=cleaned(self.warning),
        )


STOPPED = Result(error="The owner stopped it.", failure=Outcome.STOPPED)
