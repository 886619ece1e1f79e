"""Deciding a proposal by a button under its notice."""

from mur_sched.actions.owner.decisions import Decisions
from mur_sched.model.wording import when
from mur_sched.runs.sending import seal_of


class Tapping(Decisions):
    def sealed(self) -> dict[str, tuple[str, str]]:
        """The id and digest of each waiting proposal, by its seal."""
        with self.plain_desk() as desk:
            return {
                seal_of(self.name, desk.sightings[each.id]): (each.id, desk.sightings[each.id].digest)
                for each in desk.proposals
                if each.id in desk.sightings and each.state(desk.now) == "waiting"
            }

    def decide(self, verb: str, seal: str) -> str | None:
        """What was done, in words. None if no proposal of this agent waits as it was shown."""
        if (found := self.sealed().get(seal)) is None:
            return None
        proposal_id, digest = found
        if verb == "decline":
            self.decline(proposal_id)
            return f"Declined {proposal_id}."
        (entry,) = self.accept(proposal_id, digest=digest)
        first = entry.next and when(entry.next.timestamp(), entry.fields["tz"], self.home.now())
        if not first:
            return f"Accepted {proposal_id}, but it is {entry.state}. {' '.join(entry.warnings)}".strip()
        return f"Accepted {proposal_id}. It fires on {first}, and {entry.action}."
