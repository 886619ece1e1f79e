"""A delivery's record: what is to be sent, how a try went, and what the owner is told of it."""

from msgspec import Struct

from mur_sched.channels.base import Message, SendError
from mur_sched.model.destinations import AGENT_PREFIX
from mur_sched.model.entry import Routing
from mur_sched.model.records import Delivery, InboxItem, ProposalRecord
from mur_sched.model.text import digest, one_line
from mur_sched.model.times import DAY, HOUR, to_datetime
from mur_sched.runs.context import AgentContext
from mur_sched.runs.transaction import Transaction
from mur_sched.store.queries import Queries

GIVE_UP_AFTER = DAY
LEAST_ATTEMPTS = 20  # so that a laptop which slept through that day still makes a fair effort
LONGEST_HOLD = 6 * HOUR


class UnusableError(SendError):
    """The channel is missing or set up wrongly. The message waits for the owner to mend that."""


class PendingDelivery(Struct):
    """A delivery on its way. `error` is from its latest try."""

    place: int
    delivery: Delivery
    item: InboxItem
    message: Message
    error: SendError | None = None


def approval_token(agent: str, record: ProposalRecord) -> str:
    """Stands for one asking of one content by one agent."""
    return digest([agent, record.digest, record.first_seen])[:32]


def pending_deliveries(
    context: AgentContext, queries: Queries, channel: str, after: int, limit: int
) -> list[PendingDelivery]:
    found = []
    for place, delivery in queries.queue(channel, after, limit):
        if item := queries.item(delivery.item):
            found.append(PendingDelivery(place, delivery, item, _message(context, queries, delivery, item)))
    return found


def held_until(queries: Queries, channel: str) -> float:
    """Until when the service has asked to be left alone."""
    return float(queries.note(f"hold {channel}", 0))


def record_send_attempt(transaction: Transaction, pending: PendingDelivery) -> None:
    delivery, error = pending.delivery, pending.error
    if error is None:
        delivery.state, delivery.error = "sent", ""
        if not delivery.channel.startswith(AGENT_PREFIX):  # another agent's turn is not the owner's reading
            transaction.queries.mark_delivered(delivery.item)
        _notify_recovery(transaction, delivery.channel)
    else:
        delivery.error = one_line(transaction.context.mask.output(str(error)), 300)
        if error.retry_after:
            transaction.queries.save_note(
                f"hold {delivery.channel}", transaction.now + min(error.retry_after, LONGEST_HOLD)
            )
        if error.permanent or (
            transaction.now - delivery.queued > GIVE_UP_AFTER and delivery.attempts >= LEAST_ATTEMPTS
        ):
            delivery.state = "failed"
        if not delivery.best_effort and (delivery.state == "failed" or isinstance(error, UnusableError)):
            _notify_failure(transaction, delivery, pending.item)
    transaction.queries.save_delivery(delivery)


def _message(context: AgentContext, queries: Queries, delivery: Delivery, item: InboxItem) -> Message:
    agent, seal = context.folder.name, None
    if (
        item.proposal
        and not item.is_abridged
        and (record := queries.proposal_records([item.proposal]).get(item.proposal))
    ):
        seal = approval_token(agent, record)
    return Message(
        key=delivery.key,
        agent=agent,
        type=item.type,
        text=item.text,
        at=to_datetime(item.at, context.profile.settings.zone),
        entry=item.entry,
        run=item.run,
        reply_to=item.reply_to,
        proposal=item.proposal,
        late=item.late,
        seal=seal,
    )


def _notify_failure(transaction: Transaction, delivery: Delivery, item: InboxItem) -> None:
    """Once a day for each channel. Word of a lost notice stays in the inbox, so that this cannot loop."""
    channel, context = delivery.channel, transaction.context
    told = transaction.queries.note(f"down {channel}") or {}
    kind = f"{item.type} {delivery.state}"
    if abs(transaction.now - told.get(kind, 0)) < DAY or channel == context.listeners.get("notice"):
        return
    transaction.queries.save_note(f"down {channel}", told | {kind: transaction.now})
    entry = transaction.profile.entries.get(item.entry or "")
    everywhere = context.for_notices(entry.routing if entry else Routing())
    status = "was given up" if delivery.state == "failed" else "is waiting"
    transaction.notify(
        f"Delivery of a {item.type} to {channel} {status}: {delivery.error}\n"
        f"Its text is item {item.id} of `mur-sched inbox {transaction.agent}`. `mur-sched status` counts any others.\n"
        f"Once that is mended, run `mur-sched channel resend {channel}`.",
        entry,
        avoid=everywhere if item.type == "notice" else [channel],
    )


def _notify_recovery(transaction: Transaction, channel: str) -> None:
    if transaction.queries.note(f"down {channel}"):
        transaction.queries.save_note(f"down {channel}", None)
        transaction.notify(f"Delivery to {channel} works again.", avoid=[channel])
