"""One attempt at a run, as plain data that can travel to another machine and back."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.entry import Reminder, Work
from mur_sched.model.masking import Masker
from mur_sched.model.records import Cause, Origin, Outcome
from mur_sched.model.text import encodable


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
    session: str | None = None
    warning: str = ""  # something that the owner should hear of although the run went through
    files: tuple[Artifact, ...] = ()

    def masked(self, mask: Masker, work: Work) -> "Result":
        """A reminder's output is the owner's own text, and all else comes from a program."""
        mask_output = mask.known if isinstance(work, Reminder) else mask.output
        return replace(
            self,
            output=mask_output(self.output),
            error=mask.output(encodable(self.error)),
            gate_error=mask.output(encodable(self.gate_error)),
            warning=mask.output(encodable(self.warning)),
        )


STOPPED = Result(error="The owner stopped it.", failure=Outcome.STOPPED)
