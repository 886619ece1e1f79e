"""A delivery's record: what is to be sent, how a try went, and what the owner is told of it."""

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.channels.base import Message, SendError
from mur_sched.commands import Command, Remedy
from mur_sched.model.destinations import AGENT_PREFIX
from mur_sched.model.entry import Routing
from mur_sched.model.questions import asking_of
from mur_sched.model.records import Delivery, InboxItem
from mur_sched.model.text import one_line
from mur_sched.model.times import DAY, HOUR, to_datetime
from mur_sched.runs.context import AgentContext
from mur_sched.runs.questions import question_of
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
    references: list[tuple[str, bool]] = []  # of the messages just sent, and whether each ends the text

    @property
    def is_needless(self) -> bool:
        """A repeat of a reminder that has been answered since."""
        return self.delivery.purpose == "repeat" and not self.message.choices


def pending_deliveries(
    context: AgentContext, queries: Queries, channel: str, after: int, limit: int
) -> list[PendingDelivery]:
    found = []
    for place, delivery in queries.queue(channel, after, limit):
        item = queries.item(delivery.item)
        if item:
            found.append(PendingDelivery(place, delivery, item, _message(context, queries, delivery, item)))
    return found


def held_until(queries: Queries, channel: str) -> float:
    """Until when the service has asked to be left alone."""
    return float(queries.note(f"hold {channel}", 0))


def record_send_attempt(transaction: Transaction, pending: PendingDelivery) -> None:
    if pending.error is None:
        _record_success(transaction, pending)
    else:
        _record_failure(transaction, pending, pending.error)
    save_progress_of(transaction.queries, pending)


def save_progress_of(queries: Queries, pending: PendingDelivery) -> None:
    queries.save_delivery(pending.delivery)
    for reference, is_last_part in pending.references:
        queries.save_sent_message(reference, pending.item.id, pending.delivery.channel, is_last_part=is_last_part)


def _record_success(transaction: Transaction, pending: PendingDelivery) -> None:
    delivery = pending.delivery
    delivery.state = "sent"
    delivery.error = ""
    # Another agent's turn is not the owner's reading.
    if delivery.purpose != "edit" and not delivery.channel.startswith(AGENT_PREFIX):
        transaction.queries.mark_delivered(delivery.item)
    may_have_sent_nothing = delivery.purpose == "edit" or pending.is_needless or pending.message.card == ""
    if not may_have_sent_nothing:
        _notify_recovery(transaction, delivery.channel)


def _record_failure(transaction: Transaction, pending: PendingDelivery, error: SendError) -> None:
    delivery = pending.delivery
    delivery.error = one_line(transaction.context.mask.output(str(error)), 300)
    if error.retry_after:
        held = transaction.now + min(error.retry_after, LONGEST_HOLD)
        transaction.queries.save_note(f"hold {delivery.channel}", held)
    has_tried_enough = transaction.now - delivery.queued > GIVE_UP_AFTER and delivery.attempts >= LEAST_ATTEMPTS
    if error.permanent or has_tried_enough:
        delivery.state = "failed"
    needs_the_owner = delivery.state == "failed" or isinstance(error, UnusableError)
    if needs_the_owner and not delivery.best_effort:
        _notify_failure(transaction, delivery, pending.item)


def _message(context: AgentContext, queries: Queries, delivery: Delivery, item: InboxItem) -> Message:
    """As the item stands now, which for an edit or a retry may be after its question was answered."""
    agent = context.folder.name
    message = Message(
        key=delivery.key,
        agent=agent,
        type=item.type,
        text=item.text,
        at=to_datetime(item.at, context.profile.settings.zone),
        entry=item.entry,
        run=item.run,
        reply_to=item.reply_to,
        proposal=item.proposal,
        late=0 if delivery.purpose == "repeat" else item.late,
        item=item.id,
        card=item.card,
        how_to_answer=item.how_to_answer,
        heading=item.origin.label if item.origin else "",
        is_markdown=bool(item.origin and item.origin.turn),
        edits=tuple(queries.messages_to_edit(item.id, delivery.channel)) if delivery.purpose == "edit" else None,
    )
    question = question_of(queries, item)
    if question is None:
        return message
    choices = question.choices(item.id)
    outcome = question.warning if choices else question.outcome or "Snoozed."
    return replace(message, choices=choices, asking=asking_of(agent, item, question.answers_given), outcome=outcome)


def _notify_failure(transaction: Transaction, delivery: Delivery, item: InboxItem) -> None:
    """Once a day for each channel. Word of a lost notice stays in the inbox, so that this cannot loop."""
    channel, context = delivery.channel, transaction.context
    kind = f"{item.type} {delivery.state}"
    if channel == context.listeners.get("notice") or not transaction.is_first_today(f"down {channel} {kind}"):
        return
    kinds_told = transaction.queries.note(f"down {channel}") or ()
    transaction.queries.save_note(f"down {channel}", sorted({*kinds_told, kind}))
    entry = transaction.profile.entries.get(item.entry or "")
    everywhere = context.router.for_notices(entry.routing if entry else Routing())
    status = "was given up" if delivery.state == "failed" else "is waiting"
    remedy = Remedy(
        f"Its text is item {item.id} of {{}}. {{}} counts any others.\nOnce that is mended, run {{}}.",
        Command.INBOX.step(transaction.agent),
        Command.STATUS.step(),
        Command.RESEND.step(channel),
    )
    transaction.notify(
        f"Delivery of a {item.type} to {channel} {status}: {delivery.error}",
        entry,
        remedy=remedy,
        avoid=everywhere if item.type == "notice" else [channel],
    )


def _notify_recovery(transaction: Transaction, channel: str) -> None:
    kinds_told = transaction.queries.note(f"down {channel}")
    if kinds_told:
        for kind in kinds_told:
            transaction.forget_daily(f"down {channel} {kind}")
        transaction.queries.save_note(f"down {channel}", None)
        transaction.notify(f"Delivery to {channel} works again.", avoid=[channel])
