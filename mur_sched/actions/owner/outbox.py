"""What has not reached a channel: sending it again, or letting it go."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.actions.owner.session import require_owner
from mur_sched.model.records import Delivery
from mur_sched.runs.context import Secrets
from mur_sched.store.home import Home
from mur_sched.store.ledger import Ledger

DISCARDED = "The owner discarded it."


class Backlog(Struct):
    agent: str
    channel: str
    count: int
    runtime_alive: bool


def resend(home: Home, channel: str | None = None, agent: str | None = None) -> list[Backlog]:
    """Queue failed deliveries again under their old keys, and have waiting ones tried now. No run is repeated."""

    def requeue(ledger: Ledger, delivery: Delivery) -> None:
        ledger.add_delivery(replace(delivery, state="pending", attempts=0, queued=home.now(), error=""))

    return _change_unsent(home, channel, agent, requeue, must_exist=True)


def discard(
    home: Home, channel: str | None = None, agent: str | None = None, *, must_exist: bool = True
) -> list[Backlog]:
    """Stop sending, and stop reporting, what has not arrived. The inbox keeps the text."""

    def give_up(ledger: Ledger, delivery: Delivery) -> None:
        ledger.save_delivery(replace(delivery, state="failed", error=DISCARDED))

    return _change_unsent(home, channel, agent, give_up, must_exist=must_exist)


def given_up(ledger: Ledger, channel: str | None = None) -> list[Delivery]:
    return [each for each in ledger.unsent("failed", channel) if each.error != DISCARDED]


def _change_unsent(
    home: Home, channel: str | None, agent: str | None, change: Callable[[Ledger, Delivery], None], *, must_exist: bool
) -> list[Backlog]:
    require_owner()
    backlogs = []
    for folder in map(home.agent, [agent] if agent else home.names()):
        with folder.database.write() as ledger:
            unsent = sorted(ledger.unsent("pending", channel) + given_up(ledger, channel), key=lambda each: each.item)
            for delivery in unsent:
                change(ledger, delivery)
        if counts := Counter(delivery.channel for delivery in unsent):
            folder.nudge()
            backlogs += [Backlog(folder.name, *each, folder.runtime_is_alive()) for each in counts.items()]
    if channel and must_exist and not backlogs and ":" not in channel:
        Secrets(home).channel(channel)  # a misspelt name must not pass for an empty queue
    return backlogs
