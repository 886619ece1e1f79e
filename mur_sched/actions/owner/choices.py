"""Deciding a proposal by a button under its notice."""

from mur_sched.actions.owner.proposals import ProposalActions
from mur_sched.model.describe import format_with_relative
from mur_sched.runs.outbox import approval_token


class ChoiceActions(ProposalActions):
    def proposal_for_token(self) -> dict[str, tuple[str, str]]:
        """The id and digest of each waiting proposal, by its seal."""
        with self.plain_snapshot() as snapshot:
            return {
                approval_token(self.name, snapshot.proposal_records[each.id]): (
                    each.id,
                    snapshot.proposal_records[each.id].digest,
                )
                for each in snapshot.proposals
                if each.id in snapshot.proposal_records and each.state(snapshot.now) == "waiting"
            }

    def decide(self, verb: str, seal: str) -> str | None:
        """What was done, in words. None if no proposal of this agent waits as it was shown."""
        if (found := self.proposal_for_token().get(seal)) is None:
            return None
        proposal_id, digest = found
        if verb == "decline":
            self.decline(proposal_id)
            return f"Declined {proposal_id}."
        (entry,) = self.accept(proposal_id, digest=digest)
        first = entry.next and format_with_relative(entry.next.timestamp(), entry.fields["tz"], self.home.now())
        if not first:
            return f"Accepted {proposal_id}, but it is {entry.state}. {' '.join(entry.warnings)}".strip()
        return f"Accepted {proposal_id}. It fires on {first}, and {entry.action}."
