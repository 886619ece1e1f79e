"""Deciding a proposal by a button under its notice."""

from mur_sched.actions.owner.proposals import ProposalActions
from mur_sched.actions.sync.proposals import send_review
from mur_sched.model.field_values import zone_of
from mur_sched.model.proposals import Proposal
from mur_sched.model.time_text import format_with_relative
from mur_sched.runs.outbox import approval_token


class ButtonAnswers(ProposalActions):
    def waiting_by_token(self) -> dict[str, Proposal]:
        """The waiting proposals, each under the approval token that its notice carries."""
        waiting = {}
        with self.plain_snapshot() as snapshot:
            for proposal in snapshot.proposals:
                record = snapshot.proposal_records.get(proposal.id)
                if record and proposal.state(snapshot.now) == "waiting":
                    waiting[approval_token(self.name, record)] = proposal
        return waiting

    def decide(self, verb: str, token: str) -> str | None:
        """What was done, in words. None if no proposal of this agent waits as it was shown."""
        proposal = self.waiting_by_token().get(token)
        if proposal is None:
            return None
        if verb == "decline":
            self.decline(proposal.id)
            return f"Declined {proposal.id}."
        if verb == "correct":
            return self._correct(proposal)
        (entry,) = self.accept(proposal.id, digest=proposal.digest)
        if entry.next is None:
            return f"Accepted {proposal.id}, but it is {entry.state}. {' '.join(entry.warnings)}".strip()
        first = format_with_relative(
            entry.next.timestamp(), zone_of(entry.fields, self.profile().settings.zone), self.home.now()
        )
        return f"Accepted {proposal.id}. It fires on {first}, and {entry.action}."

    def _correct(self, proposal: Proposal) -> str:
        receipt = self.use_suggestion(proposal.id)
        with self.reconciling() as (transaction, snapshot):
            send_review(transaction, snapshot, snapshot.proposal(receipt.id), "Corrected, and not granted yet.")
        return f"Corrected to {receipt.trigger}. Check the new card, and accept it."
