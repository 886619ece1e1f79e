"""What has not reached a channel: sending it again, or letting it go."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.actions.owner.base import require_owner
from mur_sched.model.records import Delivery
from mur_sched.runs.context import HomeConfig
from mur_sched.store.home import Home
from mur_sched.store.queries import Queries


class Backlog(Struct):
    agent: str
    channel: str
    count: int
    runtime_alive: bool


def resend(home: Home, channel: str | None = None, agent: str | None = None) -> list[Backlog]:
    """Queue failed deliveries again under their old keys, and have waiting ones tried now. No run is repeated."""

    def requeue(queries: Queries, delivery: Delivery) -> None:
        queries.add_delivery(replace(delivery, state="pending", attempts=0, queued=home.now(), error=""))

    return _change_unsent(home, channel, agent, requeue, must_exist=True)


def discard(
    home: Home, channel: str | None = None, agent: str | None = None, *, must_exist: bool = True
) -> list[Backlog]:
    """Stop sending, and stop reporting, what has not arrived. The inbox keeps the text."""

    def give_up(queries: Queries, delivery: Delivery) -> None:
        queries.save_delivery(replace(delivery, state="failed", error="The owner discarded it.", is_discarded=True))

    return _change_unsent(home, channel, agent, give_up, must_exist=must_exist)


def failed_deliveries(queries: Queries, channel: str | None = None) -> list[Delivery]:
    return [each for each in queries.unsent("failed", channel) if not each.is_discarded]


def _change_unsent(
    home: Home, channel: str | None, agent: str | None, edit: Callable[[Queries, Delivery], None], *, must_exist: bool
) -> list[Backlog]:
    require_owner()
    backlogs = []
    for folder in map(home.agent, [agent] if agent else home.names()):
        with folder.database.write() as queries:
            unsent = sorted(
                queries.unsent("pending", channel) + failed_deliveries(queries, channel), key=lambda each: each.item
            )
            for delivery in unsent:
                edit(queries, delivery)
        counts = Counter(delivery.channel for delivery in unsent)
        if counts:
            folder.wake_runtime()
            backlogs += [Backlog(folder.name, *each, folder.runtime_is_alive()) for each in counts.items()]
    if channel and must_exist and not backlogs and ":" not in channel:
        HomeConfig(home).channel(channel)  # a misspelt name must not pass for an empty queue
    return backlogs
