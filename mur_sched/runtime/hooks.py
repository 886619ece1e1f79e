"""What the program around a runtime supplies, and the events that it is told of, each after it is committed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from mur_sched.actions.views import ProposalView
from mur_sched.channels.base import HostedChannel
from mur_sched.execution.context import HostedRunner
from mur_sched.model.records import Run


class Event(Struct, gc=False):
    event: Literal["ready", "loaded", "run", "retry", "proposal", "delivery", "error", "stopped"]
    agent: str | None = None
    text: str = ""
    run: Run | None = None
    zone: str = "UTC"  # of the run's entry
    proposal: ProposalView | None = None


class RuntimeHooks(Struct, frozen=True, kw_only=True):
    runner: HostedRunner | None = None
    channels: Mapping[str, HostedChannel] = {}
    listeners: dict[str, str] = {}  # the one of `channels` that gets every `result`, or every `notice`
    on_events: Callable[[Sequence[Event]], None] | None = None
    wants_proposals: bool = False
