"""What one chat may see of an agent. Another chat's things are not found, exactly as if they did not exist."""

from msgspec.structs import replace

from mur_sched.actions.agent import Agent
from mur_sched.actions.desk import Desk
from mur_sched.actions.reading import run_views
from mur_sched.actions.views import RunView
from mur_sched.model.errors import NotFoundError
from mur_sched.model.profile import Row
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import Decision
from mur_sched.model.text import quoted


class Chat:
    """With no `reply_to`, it sees all of the agent's."""

    def __init__(self, agent: Agent, reply_to: str | None) -> None:
        self._agent, self.reply_to = agent, reply_to

    def has(self, reply_to: str | None) -> bool:
        return self.reply_to in (None, reply_to)

    def rows(self, desk: Desk) -> list[Row]:
        return [row for row in desk.profile.rows if self.has(row.values.get("reply_to"))]

    def row(self, desk: Desk, reference: str) -> Row:
        try:
            return replace(desk.profile, rows=tuple(self.rows(desk))).find(reference)
        except NotFoundError as error:
            if any(proposal.id == reference for proposal in self.proposals(desk)):
                raise NotFoundError(
                    f"{reference} is still a proposal, not an entry.", "See `list_proposals`, or `withdraw` it."
                ) from None
            raise NotFoundError(error.cause, "See `list_entries`.") from None

    def proposals(self, desk: Desk) -> list[Proposal]:
        return [proposal for proposal in (*desk.proposals, *desk.excess) if self.has(proposal.reply_to)]

    def proposal(self, desk: Desk, proposal_id: str) -> Proposal:
        typed = proposal_id.strip().lower()
        if found := next((each for each in self.proposals(desk) if each.id == typed), None):
            return found
        fate = next((each.decision for each in reversed(self.decisions(desk)) if each.id == typed), None)
        cause = f"is not waiting: it was {fate}" if fate else "was not found"
        raise NotFoundError(f"Proposal {quoted(proposal_id)} {cause}.", "See `list_proposals`, or `cancel` an entry.")

    def decisions(self, desk: Desk) -> list[Decision]:
        """Oldest first. What the owner did to an entry names no chat, and goes with the entry."""
        decisions = desk.ledger.decisions()
        if self.reply_to is None:
            return decisions
        entries = self.entry_ids(desk)
        return [each for each in decisions if self.has(each.reply_to) or (not each.reply_to and each.id in entries)]

    def entry_ids(self, desk: Desk) -> set[str]:
        """Those in the profile, and those that were granted and have been pruned since."""
        accepted = {each.successor or each.id: each.reply_to for each in desk.ledger.decisions("accepted")}
        chats = accepted | {row.id: row.values.get("reply_to") for row in desk.profile.rows}
        return {entry_id for entry_id, reply_to in chats.items() if self.has(reply_to)}

    def entry_id(self, desk: Desk, reference: str) -> str:
        known = desk.facts if self.reply_to is None else self.entry_ids(desk)
        return reference if reference in known else self.row(desk, reference).id

    def runs(self, reference: str | None, limit: int) -> list[RunView]:
        """Newest first."""
        if reference is None and self.reply_to is None:
            return self._agent.runs(limit=limit)  # which works while the profile is broken, too
        with self._agent.desk() as desk:
            ids = self.entry_ids(desk) if reference is None else [self.entry_id(desk, reference)]
            return run_views(desk.profile, desk.ledger, desk.ledger.runs_of(ids, limit), desk.mask)

    def run(self, run_id: str) -> RunView:
        run = self._agent.run(run_id)
        if self.reply_to is not None:
            with self._agent.desk() as desk:
                if run.entry not in self.entry_ids(desk):
                    raise NotFoundError(f"Run {quoted(run_id)} was not found.")
        return run
