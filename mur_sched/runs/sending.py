"""A delivery's record: what is to be sent, how a try went, and what the owner is told of it."""

from msgspec import Struct

from mur_sched.delivery.messages import Message, SendError
from mur_sched.model.destinations import AGENT_PREFIX
from mur_sched.model.entry import Routing
from mur_sched.model.records import Delivery, Item, Sighting
from mur_sched.model.text import digest, one_line
from mur_sched.model.times import DAY, HOUR, stamp
from mur_sched.runs.books import Books
from mur_sched.runs.context import Context
from mur_sched.store.ledger import Ledger

GIVE_UP_AFTER = DAY
LEAST_ATTEMPTS = 20  # so that a laptop which slept through that day still makes a fair effort
LONGEST_HOLD = 6 * HOUR


class UnusableError(SendError):
    """The channel is missing or set up wrongly. The message waits for the owner to mend that."""


class Parcel(Struct):
    """A delivery on its way. `error` is from its latest try."""

    place: int
    delivery: Delivery
    item: Item
    message: Message
    error: SendError | None = None


def seal_of(agent: str, sighting: Sighting) -> str:
    """Stands for one asking of one content by one agent."""
    return digest([agent, sighting.digest, sighting.first_seen])[:32]


def parcels(context: Context, ledger: Ledger, channel: str, after: int, limit: int) -> list[Parcel]:
    found = []
    for place, delivery in ledger.queue(channel, after, limit):
        if item := ledger.item(delivery.item):
            found.append(Parcel(place, delivery, item, _message(context, ledger, delivery, item)))
    return found


def held_until(ledger: Ledger, channel: str) -> float:
    """Until when the service has asked to be left alone."""
    return float(ledger.note(f"hold {channel}", 0))


def record_try(books: Books, parcel: Parcel) -> None:
    delivery, error = parcel.delivery, parcel.error
    if error is None:
        delivery.state, delivery.error = "sent", ""
        if not delivery.channel.startswith(AGENT_PREFIX):  # another agent's turn is not the owner's reading
            books.ledger.mark_delivered(delivery.item)
        _tell_recovery(books, delivery.channel)
    else:
        delivery.error = one_line(books.context.mask.output(str(error)), 300)
        if error.retry_after:
            books.ledger.save_note(f"hold {delivery.channel}", books.now + min(error.retry_after, LONGEST_HOLD))
        if error.permanent or (books.now - delivery.queued > GIVE_UP_AFTER and delivery.attempts >= LEAST_ATTEMPTS):
            delivery.state = "failed"
        if not delivery.best_effort and (delivery.state == "failed" or isinstance(error, UnusableError)):
            _tell_failure(books, delivery, parcel.item)
    books.ledger.save_delivery(delivery)


def _message(context: Context, ledger: Ledger, delivery: Delivery, item: Item) -> Message:
    agent, seal = context.folder.name, None
    if item.proposal and not item.is_abridged and (sighting := ledger.sightings([item.proposal]).get(item.proposal)):
        seal = seal_of(agent, sighting)
    return Message(
        key=delivery.key,
        agent=agent,
        type=item.type,
        text=item.text,
        at=stamp(item.at, context.profile.settings.zone),
        entry=item.entry,
        run=item.run,
        reply_to=item.reply_to,
        proposal=item.proposal,
        late=item.late,
        seal=seal,
    )


def _tell_failure(books: Books, delivery: Delivery, item: Item) -> None:
    """Once a day for each channel. Word of a lost notice stays in the inbox, so that this cannot loop."""
    channel, context = delivery.channel, books.context
    told = books.ledger.note(f"down {channel}") or {}
    kind = f"{item.type} {delivery.state}"
    if abs(books.now - told.get(kind, 0)) < DAY or channel == context.listeners.get("notice"):
        return
    books.ledger.save_note(f"down {channel}", told | {kind: books.now})
    entry = books.profile.entries.get(item.entry or "")
    everywhere = context.for_notices(entry.routing if entry else Routing())
    fate = "was given up" if delivery.state == "failed" else "is waiting"
    books.notice(
        f"Delivery of a {item.type} to {channel} {fate}: {delivery.error}\n"
        f"Its text is item {item.id} of `mur-sched inbox {books.agent}`. `mur-sched status` counts any others.\n"
        f"Once that is mended, run `mur-sched channel resend {channel}`.",
        entry,
        avoid=everywhere if item.type == "notice" else [channel],
    )


def _tell_recovery(books: Books, channel: str) -> None:
    if books.ledger.note(f"down {channel}"):
        books.ledger.save_note(f"down {channel}", None)
        books.notice(f"Delivery to {channel} works again.", avoid=[channel])
