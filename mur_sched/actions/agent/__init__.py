"""All that an agent may do: read its own records, and add proposals and signals. Nothing here can grant."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from mur_sched.actions.proposal_rules import require_room
from mur_sched.actions.propose import ProposalDraft, receipt_of_correction
from mur_sched.actions.reader import Reader, Reference
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import ItemView, Receipt
from mur_sched.errors import NotFoundError, SchedError, reading_field
from mur_sched.files import discard
from mur_sched.model.entry_input import cloned, resolve_shorthands, to_be_changed, unset_fields
from mur_sched.model.field_types import Raw, Values, read_request, text, to_raw
from mur_sched.model.fields import FIELDS, PROPOSAL_FIELDS, PROVENANCE, ROUTES
from mur_sched.model.occurrences import read_end_of_pause
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.proposals import Proposal
from mur_sched.model.text import encodable
from mur_sched.store.signals import Signal, read_signals, write_signal

_REMINDERS_SEARCHED = 200  # for one of a certain chat


class Agent(Reader):
    def propose(self, request: Raw, *, asked_in: str | None = None) -> Receipt:
        """Ask for an entry, by its fields and `in`, `for`, `once`, `part`, `replaces`, `clone_from`.

        A connected chat in the folder `asked_in` is given the entry's results.
        """
        fields = {name: value for name, value in request.items() if value is not None}
        own_fields = {name: fields.pop(name) for name in PROPOSAL_FIELDS if name in fields}
        own_values = read_request(own_fields, PROPOSAL_FIELDS)

        def draft(snapshot: AgentSnapshot) -> ProposalDraft:
            base = _base(snapshot, fields.pop("clone_from", None), own_values)
            values = resolve_shorthands(fields, snapshot.settings, snapshot.now, base=base)
            return ProposalDraft(snapshot, values, own_values)

        return self._submit(draft, asked_in)

    def propose_skip(
        self, reference: Reference, when: object = None, *, undo: bool = False, **about: object
    ) -> Receipt:
        """Ask to skip the next occurrence, or those of a time, a date or a range. `about` is `asked_for` and `part`."""

        def change(snapshot: AgentSnapshot, written: WrittenEntry) -> Values:
            occurrences = snapshot.occurrences(written)
            return occurrences.undo_skip(to_raw(when)) if undo else occurrences.skip(to_raw(when))

        return self._propose_adjustment(reference, "skip", change, about)

    def propose_move(self, reference: Reference, to: object, *, source: object = None, **about: object) -> Receipt:
        """Ask to move one occurrence, by default the next."""

        def change(snapshot: AgentSnapshot, written: WrittenEntry) -> Values:
            return snapshot.occurrences(written).move(to_raw(to), to_raw(source))

        return self._propose_adjustment(reference, "move", change, about)

    def propose_pause(self, reference: Reference, until: object, **about: object) -> Receipt:
        """Ask for a pause that ends by itself."""

        def change(snapshot: AgentSnapshot, written: WrittenEntry) -> Values:
            snapshot.occurrences(written)  # it refuses an entry that has nothing to come
            end = read_end_of_pause(to_raw(until), snapshot.profile.zone_of(written.id), snapshot.now)
            return unset_fields(written.values, ["enabled"]) | {"paused_until": end}

        return self._propose_adjustment(reference, "pause", change, about)

    def _propose_adjustment(
        self, reference: Reference, verb: str, change: Callable[[AgentSnapshot, WrittenEntry], Values], about: Raw
    ) -> Receipt:
        words = read_request(about, {"asked_for": FIELDS["asked_for"], "part": PROPOSAL_FIELDS["part"]})
        part = words.pop("part", "")

        def draft(snapshot: AgentSnapshot) -> ProposalDraft:
            written = snapshot.profile.find(reference)
            values = _without_addresses(change(snapshot, written))
            values = {name: value for name, value in values.items() if name not in (*PROVENANCE, "asked_for")}
            # One sentence may ask for the same thing of several entries, and none of those replaces another.
            own_values = {"replaces": written.id, "part": f"{verb} {written.id} {part}"[:200].strip()}
            return ProposalDraft(snapshot, values | words, own_values)

        return self._submit(draft)

    def _submit(self, make_draft: Callable[[AgentSnapshot], ProposalDraft], asked_in: str | None = None) -> Receipt:
        requested = self.requests()
        with self.snapshot() as snapshot:
            draft = make_draft(snapshot)
            proposal = draft.proposal
            correction = snapshot.correction_of(proposal)
            if correction:
                return receipt_of_correction(snapshot, correction)

            # What the agent has asked to withdraw or cancel takes no room, though that may not be applied yet.
            others = [
                each
                for each in (*snapshot.proposals, *snapshot.excess)
                if each.entry and each.digest != proposal.digest and (each.id, "withdraw") not in requested
            ]
            cancelled = [entry_id for entry_id in snapshot.proposed_and_live if (entry_id, "cancel") in requested]
            superseding = [each for each in others if proposal.request and each.request == proposal.request]
            require_room(snapshot, proposal, also_accepted=-len(cancelled))
            _require_short_queue(snapshot, [each for each in others if each not in superseding])
            receipt = draft.receipt(superseding)
        for path in requested.get((proposal.id, "withdraw"), ()):
            discard(path)  # it would withdraw this new request too
        draft.write(asked_in)
        return receipt

    def requests(self) -> dict[tuple[str, str], list[Path]]:
        """The signals that the owner's side has yet to take in, by subject and type."""
        found: dict[tuple[str, str], list[Path]] = {}
        for path, signal in read_signals(self.folder):
            if signal and signal.type in ("withdraw", "pause", "cancel"):
                found.setdefault((signal.subject, signal.type), []).append(path)
        return found

    def touch(self, source: str | None = None, *, unattended: bool = False) -> None:
        """End the entries that wait for this source with `cancel_on`, and report activity unless `unattended`."""
        with reading_field("source"):
            subject = text(1000).read(source) if source else ""
        write_signal(self.folder, Signal("touch", self.home.now(), subject, unattended))

    def note_activity(self) -> None:
        """Hold back idle triggers, unless this is itself a scheduled turn."""
        if "MUR_RUN" not in os.environ:
            write_signal(self.folder, Signal("activity", self.home.now()))

    def withdraw(self, proposal_id: str) -> str:
        with self.snapshot() as snapshot:
            proposal = snapshot.proposal(proposal_id)
            if snapshot.is_by_owner(proposal):
                raise SchedError(
                    f"Proposal {proposal.id} is the owner's own correction.", "Ask the owner to decline it."
                )
        write_signal(self.folder, Signal("withdraw", self.home.now(), proposal.id))
        return proposal.id

    def pause(self, reference: Reference) -> str:
        return self._request_state_change("pause", reference)

    def cancel(self, reference: Reference) -> str:
        return self._request_state_change("cancel", reference)

    def done(self, entry: str | None = None, *, reply_to: str | None = None) -> ItemView:
        """Pass on the owner's word that the newest reminder is done: of an entry that the agent proposed, or of any."""
        with self.folder.database.read() as queries:
            items = queries.newest_reminders(entry, _REMINDERS_SEARCHED)
        newest = next((item for item in items if reply_to in (None, item.reply_to)), None)
        if newest is None:
            raise NotFoundError("No such reminder has been delivered.", "For one that is still to come, use `skip`.")
        if not newest.is_proposed:
            raise SchedError("The owner added that reminder, so only the owner can mark it done.", "Ask them to.")
        write_signal(self.folder, Signal("done", self.home.now(), str(newest.id)))
        return self.item_views([newest])[0]

    def _request_state_change(self, request: Literal["pause", "cancel"], reference: Reference) -> str:
        with self.snapshot() as snapshot:
            written = snapshot.profile.find(reference)
            if not snapshot.is_agents_own(written):
                raise SchedError(
                    f"Entry {written.id} was added or edited by the owner, so only the owner can {request} it.",
                    f"Ask the owner, or propose a change with `replaces: {written.id}`.",
                )
            state = snapshot.state(written)
            if not state.is_live:
                raise SchedError(f"Entry {written.id} is {state} already.")
        write_signal(self.folder, Signal(request, self.home.now(), written.id))
        return written.id


def _base(snapshot: AgentSnapshot, clone_from: Reference | None, proposal_fields: Values) -> Values:
    """What a request starts from: the entry that it clones, or else the one that it replaces."""
    base: Values = {}
    if "replaces" in proposal_fields:
        replaced = snapshot.profile.find(proposal_fields["replaces"])
        proposal_fields["replaces"] = replaced.id
        base = to_be_changed(replaced.values)
    if clone_from is not None:
        base = cloned(snapshot.profile.find(clone_from).values)
    return _without_addresses(base)


def _without_addresses(values: Values) -> Values:
    """An address written in the profile never goes into a proposal."""
    return {
        name: value
        for name, value in values.items()
        if name not in ROUTES or all(destination.kind == "channel" for destination in value)
    }


def _require_short_queue(snapshot: AgentSnapshot, others: list[Proposal]) -> None:
    waiting = sum(each.state(snapshot.now) == "waiting" for each in others if not snapshot.is_imported(each))
    most = snapshot.settings.limits.max_pending
    if waiting >= most:
        raise SchedError(
            f"{waiting} proposals are waiting already, and `limits.max_pending` is {most}.",
            "Withdraw one, or wait for the owner to review them.",
        )


def chat_folder() -> str | None:
    """The folder of the chat that this process serves. A scheduled turn is no chat."""
    if "MUR_RUN" in os.environ:
        return None
    try:
        return encodable(os.getcwd())
    except FileNotFoundError:
        return None
