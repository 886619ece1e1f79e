"""The owner's answer to a proposal: accept, decline or correct, and undoing that."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack
from math import inf
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.actions.owner.entries import require_day_for_one_off, require_day_if_it_would_change
from mur_sched.actions.proposal_status import can_undo
from mur_sched.actions.proposal_views import proposal_view
from mur_sched.actions.propose import ProposalDraft
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.proposals import close_proposal
from mur_sched.actions.views import EntryView, ProposalView, Receipt
from mur_sched.errors import SchedError
from mur_sched.files import discard
from mur_sched.model.consent import OWNER
from mur_sched.model.entry_input import require_no_mask, resolve_shorthands, timeline_from_now, unset_fields
from mur_sched.model.field_types import Raw, to_raw
from mur_sched.model.field_values import read_fields
from mur_sched.model.mismatches import suggested_correction
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import ProposalRecord
from mur_sched.model.review import agent_pause_warnings
from mur_sched.model.text import truncate
from mur_sched.runs.transaction import Transaction
from mur_sched.store.proposals import write_proposal

if TYPE_CHECKING:
    from mur_sched.actions.owner.profile_edit import ProfileEdit


class ProposalActions(OwnerBase):
    def accept(self, *ids: str, now: bool = False, digest: str | None = None) -> list[EntryView]:
        """Grant all of these or none. `now` fires a lapsed one at once; `digest` is that of what was shown."""
        from mur_sched.actions.owner.grants import grant

        with self.editing_profile() as edit:
            snapshot = edit.snapshot
            granted = []
            waiting = {proposal.id for proposal in snapshot.proposals}
            for proposal_id in _without_repeats(ids):
                granted_before = None if proposal_id in waiting else snapshot.accepted_as(proposal_id)
                if granted_before:
                    granted.append(granted_before)
                    continue
                proposal = snapshot.proposal(proposal_id)
                if digest and not proposal.digest.startswith(digest):
                    raise SchedError(f"Proposal {proposal.id} is not what was shown.", "Review it again.")
                granted.append(grant(edit, proposal, fire_now=now))
        with self.plain_snapshot() as snapshot:
            return [granted_view(snapshot, snapshot.written_entries[entry_id]) for entry_id in granted]

    def decline(self, *ids: str, reason: str | None = None) -> list[ProposalView]:
        """Refuse proposals. The agent can read the reason."""
        with self.reconciling() as (transaction, snapshot):
            proposals = [snapshot.proposal(proposal_id) for proposal_id in _without_repeats(ids)]
            views = [proposal_view(snapshot, proposal) for proposal in proposals]
            for proposal, view in zip(proposals, views, strict=True):
                close_proposal(transaction, snapshot, proposal, "declined", OWNER, reason=truncate(reason or "", 2000))
                view.state = "declined"
        return views

    def supersede(
        self, proposal_id: str, changes: Raw, *, unset: Collection[str] = (), accept: bool = False
    ) -> Receipt:
        """Replace a proposal with a corrected one, and grant that in the same step if asked to."""
        from mur_sched.actions.owner.grants import grant

        if accept:
            with self.editing_profile() as edit:
                old, draft, receipt = _correct(edit.transaction, edit.snapshot, proposal_id, changes, unset)
                is_corrected = draft.proposal.digest != old.digest
                grant(edit, replace(draft.proposal, asked_in=old.asked_in) if is_corrected else old)
            receipt.state = "accepted"
            receipt.note = "It is granted."
            return receipt
        return self._replace(proposal_id, changes, unset)

    def _replace(self, proposal_id: str, changes: Raw, unset: Collection[str], *, send_card: bool = False) -> Receipt:
        with ExitStack() as if_refused:
            with self.reconciling(exclusive=True) as (transaction, snapshot):
                old, draft, receipt = _correct(transaction, snapshot, proposal_id, changes, unset)
                if draft.proposal.digest == old.digest:
                    raise SchedError("Nothing was corrected.", "Give the fields to change.")
                if not any(each.id == draft.proposal.id for each in snapshot.files):
                    if_refused.callback(discard, self.folder.proposals_path / f"{draft.proposal.id}.yaml")
                if send_card:
                    record = snapshot.proposal_records[draft.proposal.id]
                    record.wants_card = True
                    transaction.queries.save_proposal_record(draft.proposal.id, record)
                draft.write(old.asked_in)
            if_refused.pop_all()
        return receipt

    def use_suggestion(self, proposal_id: str, *, send_card: bool = False) -> Receipt:
        """Replace a proposal with the schedule that the owner's words give. That then waits for its own review."""
        with self.snapshot() as snapshot:
            suggested = suggested_correction(snapshot.proposal(proposal_id), snapshot.settings, snapshot.now)
        if suggested is None:
            raise SchedError("The words give no one clear schedule in place of this.", "Correct it yourself.")
        receipt = self._replace(proposal_id, suggested.changes, suggested.unset, send_card=send_card)
        self.folder.wake_runtime()
        return receipt


def _without_repeats(ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(typed.strip().lower() for typed in ids))


def granted_view(snapshot: AgentSnapshot, written: WrittenEntry) -> EntryView:
    view = snapshot.entry_view(written)
    if not snapshot.settings.enabled:
        view.warnings += agent_pause_warnings(snapshot.settings, snapshot.now, snapshot.now)
    return view


def checked_correction(snapshot: AgentSnapshot, old: Proposal, changes: Raw, unset: Collection[str]) -> ProposalDraft:
    """What correcting would write. A preview asks this too."""
    if old.entry is None:
        raise SchedError(f"Proposal {old.id} is invalid: {' '.join(old.problems)}", "Decline it, and use `add`.")
    require_no_mask(changes, old.values, snapshot.mask)
    values = resolve_shorthands(changes, snapshot.settings, snapshot.now, base=unset_fields(old.values, unset))
    if not timeline_from_now(old.entry, old.proposed_at).is_one_off:
        require_day_for_one_off(old.values, old.entry, changes, snapshot.now)
    require_day_if_it_would_change(old.values, old.entry, changes, snapshot.now)
    return ProposalDraft(snapshot, values, {"part": old.part, "replaces": old.replaces}, by_owner=True)


def _correct(
    transaction: Transaction, snapshot: AgentSnapshot, proposal_id: str, changes: Raw, unset: Collection[str]
) -> tuple[Proposal, ProposalDraft, Receipt]:
    """Record the owner's correction, and return the old proposal with the new one and its receipt."""
    old = snapshot.proposal(proposal_id)
    draft = checked_correction(snapshot, old, changes, unset)
    new = draft.proposal
    receipt = draft.receipt([old] if new.digest != old.digest else [], by_owner=True)
    if new.digest != old.digest:
        record = ProposalRecord(new.digest, transaction.now, by_owner=True, base=draft.base)
        if snapshot.is_imported(old):
            record.imported_from = snapshot.proposal_records[old.id].imported_from
        snapshot.proposal_records[new.id] = record
        transaction.queries.save_proposal_record(new.id, record)
        close_proposal(transaction, snapshot, old, "superseded", OWNER, successor=new.id)
        transaction.log_event("proposed", new.id, OWNER, new.summary, reply_to=new.reply_to)
    return old, draft, receipt


def by_urgency(views: Iterable[ProposalView]) -> list[ProposalView]:
    """The one that would fire soonest comes first. Lapsed and invalid ones come last."""

    def urgency(view: ProposalView) -> tuple[float, bool, float]:
        first = view.next[0].timestamp() if view.next else inf
        return first, view.state == "invalid", view.proposed_at.timestamp()

    return sorted(views, key=urgency)


def undo_answer(owner: OwnerBase, proposal_id: str) -> None:
    """An entry that the answer added is removed, and one that it changed is as it was before."""
    with owner.editing_profile() as edit:
        snapshot, transaction = edit.snapshot, edit.transaction
        if any(each.id == proposal_id for each in snapshot.proposals):
            return
        decision = snapshot.history.last_decision(proposal_id)
        if decision is None or not can_undo(snapshot, decision):
            raise SchedError("That answer can no longer be undone.", "Change or remove the entry instead.")
        record = transaction.queries.proposal_records([proposal_id])[proposal_id]
        if decision.decision == "accepted":
            _take_back(edit, decision.successor or decision.id, record)
        proposers = [each.by for each in transaction.queries.events("proposed") if each.id == proposal_id]
        reopened = replace(record, closed_version=None, by_owner=proposers[-1:] == [OWNER], granted=None)
        transaction.queries.save_proposal_record(proposal_id, reopened)
        transaction.log_event("undone", proposal_id, OWNER, decision.summary, reply_to=decision.reply_to)
    write_proposal(owner.folder, proposal_id, record.fields or {})


def _take_back(edit: "ProfileEdit", entry_id: str, record: ProposalRecord) -> None:
    written = edit.snapshot.written_entries[entry_id]
    if record.replaced is None:
        edit.remove(written)
    else:
        edit.rewrite(written, read_fields(to_raw(record.replaced), edit.snapshot.settings.zone)[0])
        edit.transaction.progress(entry_id).void_until = int(edit.now)
