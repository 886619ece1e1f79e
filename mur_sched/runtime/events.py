"""What a runtime reports, each after it is committed."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from mur_sched.actions.views import ProposalView
from mur_sched.model.records import Run


class Event(Struct, gc=False):
    event: Literal["ready", "loaded", "run", "retry", "proposal", "delivery", "error", "stopped"]
    agent: str | None = None
    text: str = ""
    run: Run | None = None
    zone: str = "UTC"  # of the run's entry
    proposal: ProposalView | None = None


Listener = Callable[[Sequence[Event]], None]
