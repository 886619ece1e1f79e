"""The owner's answer to a proposal: accept, decline, or correct."""

from collections.abc import Collection
from contextlib import ExitStack

from msgspec.structs import replace

from mur_sched.actions.desk import Desk
from mur_sched.actions.drafting import Draft
from mur_sched.actions.owner.arrivals import close_proposal
from mur_sched.actions.owner.session import Session
from mur_sched.actions.views import EntryView, ProposalView, Receipt
from mur_sched.files import discard
from mur_sched.model.consent import OWNER
from mur_sched.model.errors import SchedError
from mur_sched.model.profile import Row
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import Sighting
from mur_sched.model.requests import require_no_mask, resolve, without
from mur_sched.model.review import AGENT_IS_PAUSED
from mur_sched.model.text import cut
from mur_sched.model.values import Raw
from mur_sched.runs.books import Books


class Decisions(Session):
    def accept(self, *ids: str, now: bool = False, digest: str | None = None) -> list[EntryView]:
        """Grant all of these or none. `now` fires a lapsed one at once; `digest` is that of what was shown."""
        from mur_sched.actions.owner.granting import grant

        with self.changing() as change:
            desk, granted = change.desk, []
            waiting = {proposal.id for proposal in desk.proposals}
            for proposal_id in dict.fromkeys(typed.strip().lower() for typed in ids):
                if proposal_id not in waiting and (live := desk.accepted_as(proposal_id)):
                    granted.append(live)
                    continue
                proposal = desk.proposal(proposal_id)
                if digest and not proposal.digest.startswith(digest):
                    raise SchedError(f"Proposal {proposal.id} is not what was shown.", "Review it again.")
                granted.append(grant(change, proposal, fire_now=now))
        with self.plain_desk() as desk:
            return [granted_view(desk, desk.rows[entry_id]) for entry_id in granted]

    def decline(self, *ids: str, reason: str | None = None) -> list[ProposalView]:
        """Refuse proposals. The agent can read the reason."""
        with self.ingesting() as (books, desk):
            proposals = [desk.proposal(proposal_id) for proposal_id in dict.fromkeys(ids)]
            views = [desk.proposal_view(proposal) for proposal in proposals]
            for proposal, view in zip(proposals, views, strict=True):
                close_proposal(books, desk, proposal, "declined", OWNER, reason=cut(reason or "", 2000))
                view.state = "declined"
        return views

    def supersede(
        self, proposal_id: str, changes: Raw, *, unset: Collection[str] = (), accept: bool = False
    ) -> Receipt:
        """Replace a proposal with a corrected one, and grant that in the same step if asked to."""
        from mur_sched.actions.owner.granting import grant

        if accept:
            with self.changing() as change:
                old, draft, receipt = _correct(change.books, change.desk, proposal_id, changes, unset)
                is_corrected = draft.proposal.digest != old.digest
                grant(change, replace(draft.proposal, asked_in=old.asked_in) if is_corrected else old)
            receipt.state, receipt.note = "accepted", "It is granted."
            return receipt
        with ExitStack() as if_refused:
            with self.ingesting(exclusive=True) as (books, desk):
                old, draft, receipt = _correct(books, desk, proposal_id, changes, unset)
                if draft.proposal.digest == old.digest:
                    raise SchedError("Nothing was corrected.", "Give the fields to change.")
                if not any(each.id == draft.proposal.id for each in desk.files):
                    if_refused.callback(discard, self.folder.proposals_path / f"{draft.proposal.id}.yaml")
                draft.write(old.asked_in)
            if_refused.pop_all()
        return receipt


def granted_view(desk: Desk, row: Row) -> EntryView:
    view = desk.entry_view(row)
    if not desk.settings.enabled:
        view.warnings.append(AGENT_IS_PAUSED)
    return view


def _correct(
    books: Books, desk: Desk, proposal_id: str, changes: Raw, unset: Collection[str]
) -> tuple[Proposal, Draft, Receipt]:
    """Record the owner's correction, and return the old proposal with the new one and its receipt."""
    old = desk.proposal(proposal_id)
    if old.entry is None:
        raise SchedError(f"Proposal {old.id} is invalid: {' '.join(old.problems)}", "Decline it, and use `add`.")
    require_no_mask(changes, old.values, desk.mask)
    values = resolve(changes, desk.settings, desk.now, base=without(old.values, unset))
    draft = Draft(desk, values, {"part": old.part, "replaces": old.replaces}, by_owner=True)
    new = draft.proposal
    receipt = draft.receipt([old] if new.digest != old.digest else [], by_owner=True)
    if new.digest != old.digest:
        desk.sightings[new.id] = Sighting(new.digest, books.now, by_owner=True, base=draft.base)
        books.ledger.save_sighting(new.id, desk.sightings[new.id])
        close_proposal(books, desk, old, "superseded", OWNER, successor=new.id)
        books.decide("proposed", new.id, OWNER, new.summary, reply_to=new.reply_to)
    return old, draft, receipt
