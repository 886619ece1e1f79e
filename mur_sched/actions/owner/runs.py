"""Runs that no slot causes: by hand, or for another agent's result. Whoever holds the agent's lock executes them."""

from collections.abc import Iterable

from msgspec.structs import replace

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.actions.reader import Reference
from mur_sched.channels.base import Message, SendError
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.model.destinations import AGENT_PREFIX, HOSTED_PREFIX
from mur_sched.model.entry import Entry, Routing
from mur_sched.model.entry_input import resolve_shorthands
from mur_sched.model.field_types import read_request
from mur_sched.model.fields import FIELDS
from mur_sched.model.records import InboxItem, Origin
from mur_sched.runs.claim import message_entry, request_run
from mur_sched.runs.questions import stop_repeats
from mur_sched.runs.transaction import Transaction


class RunActions(OwnerBase):
    def request_firing(self, reference: Reference, *, test: bool = False) -> str:
        """Insert a run of an entry, which uses up no slot, and return its id. A test also remembers nothing."""
        with self.reconciling() as (transaction, _):
            written = transaction.profile.find(reference)
            if written.entry is None:
                raise SchedError(f"Entry {written.position} is invalid: {' '.join(written.problems)}")
            run = request_run(transaction, written.entry, "test" if test else "hand")
        self.folder.wake_runtime()
        return run.id

    def request_turn(self, text: str, *, conversation: str = "main", reply_to: str | None = None) -> str:
        """Insert a turn with this text, and return its id. It counts as activity, even if the agent has no runner."""
        with self.transaction() as transaction:
            settings = transaction.profile.settings
            fields = {"message": text, "conversation": conversation, "reply_to": reply_to}
            entry = message_entry(
                resolve_shorthands(fields, settings, transaction.now) | {"kind": "turn"}, settings, transaction.now
            )
            transaction.note_activity(transaction.now)
            run = request_run(transaction, entry, "send") if self.has_runner() else None
        self.folder.wake_runtime()
        if run is None:
            raise self._no_runner()
        return run.id

    def request_reply(self, item: int, text: str, *, channel: str | None = None, key: str = "") -> str:
        """Insert a turn that goes on from a result, and return its id. With a `key`, asking twice makes one turn.

        Its answer goes to `channel`, or else wherever that result went.
        """
        if not text.strip():
            raise SchedError("The reply is empty.")
        message = read_request({"message": text}, FIELDS)["message"]
        with self.transaction() as transaction:
            found = transaction.queries.item(item)
            if found is None:
                raise self.not_in_inbox(f"no item {item}")
            if found.type != "result":
                raise SchedError(f"Item {item} is a notice. Only a result can be replied to.")
            if not (self.has_runner() or (found.origin and found.origin.turn and found.origin.turn.runner)):
                raise self._no_runner()
            transaction.note_activity(transaction.now)
            if found.origin:  # a plain reminder is repeated until it is done, whatever else is said of it
                stop_repeats(transaction, found.question_id)
            origin = replace(found.origin or Origin(), result=found.text)
            entry = _entry_of_reply(transaction, found, message, channel)
            run = request_run(transaction, entry, "reply", key=key, replies_to=origin)
        self.folder.wake_runtime()
        return run.id

    def _no_runner(self) -> SchedError:
        return SchedError(
            f"{self.name} has no runner to send this to.",
            Remedy("Give it one with {}.", Command.UPDATE_AGENT.step(self.name, "--runner", "PRESET")),
        )

    def request_stop(self, reference: Reference) -> str:
        """Ask for an entry's run in flight to be stopped, and return its id. A run's own id works too."""
        with self.transaction() as transaction:
            runs = transaction.queries.open_runs()
            run = next((run for run in runs if str(reference) in (run.id, run.entry)), None)
            if run is None:
                written = transaction.profile.find(reference)
                run = next((run for run in runs if run.entry == written.id), None)
                if run is None:
                    raise SchedError(f"Entry {written.id} is not running.", "To keep it from firing, use `pause`.")
            run.stop_requested = True
            transaction.save_run(run)
        self.folder.wake_runtime()
        return run.id

    def mark_read(self, ids: Iterable[int]) -> None:
        with self.folder.database.write() as queries:
            queries.mark_read(ids)


def _entry_of_reply(transaction: Transaction, item: InboxItem, message: str, channel: str | None) -> Entry:
    """With the runner, folder and conversation of the turn that made the result."""
    entry = message_entry({"kind": "turn", "message": message}, transaction.profile.settings, transaction.now)
    turn = item.origin.turn if item.origin else None
    work = replace(turn, message=message, message_file=None) if turn else entry.work
    went_to = (each.channel for each in transaction.queries.deliveries_of_item(item.id))
    channels = (
        [channel] if channel else [name for name in went_to if not name.startswith((AGENT_PREFIX, HOSTED_PREFIX))]
    )
    deliver = tuple(dict.fromkeys(channels))
    return replace(entry, work=work, routing=Routing(deliver, on_error=deliver, reply_to=item.reply_to))


class ResultRecipient(OwnerBase):
    def receive(self, message: Message, via: tuple[str, ...]) -> None:
        """A turn if this agent has a runner, else a reminder. The same message twice makes one run."""
        with self.transaction() as transaction:
            settings = transaction.profile.settings
            if settings.is_paused(transaction.now):
                raise SendError(f"{self.name} is paused.")
            kind = "turn" if self.has_runner() else "reminder"
            entry = message_entry({"message": message.text, "kind": kind}, settings, transaction.now)
            request_run(transaction, entry, "agent", key=message.key, via=(*via, message.agent))
        self.folder.wake_runtime()
