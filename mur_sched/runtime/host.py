"""What the program around a runtime supplies."""

from collections.abc import Mapping

from msgspec import Struct

from mur_sched.delivery.messages import HostedChannel
from mur_sched.execution.workplace import HostedRunner
from mur_sched.runtime.events import Listener


class Host(Struct, frozen=True, kw_only=True):
    runner: HostedRunner | None = None
    channels: Mapping[str, HostedChannel] = {}
    listeners: dict[str, str] = {}  # the one of `channels` that gets every `result`, or every `notice`
    on_events: Listener | None = None
    wants_proposals: bool = False
