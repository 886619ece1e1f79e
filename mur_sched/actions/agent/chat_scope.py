"""What one chat may see of an agent. Another chat's things are not found, exactly as if they did not exist."""

from msgspec.structs import replace

from mur_sched.actions.agent import Agent
from mur_sched.actions.reader import run_views
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import RunView
from mur_sched.errors import NotFoundError
from mur_sched.model.past_times import past_period
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import AuditEvent
from mur_sched.model.text import quoted


class ChatScope:
    """With no `reply_to`, it sees all of the agent's."""

    def __init__(self, agent: Agent, reply_to: str | None) -> None:
        self._agent = agent
        self.reply_to = reply_to

    def has(self, reply_to: str | None) -> bool:
        return self.reply_to in (None, reply_to)

    def entries(self, snapshot: AgentSnapshot) -> list[WrittenEntry]:
        return [written for written in snapshot.profile.written_entries if self.has(written.values.get("reply_to"))]

    def written(self, snapshot: AgentSnapshot, reference: str) -> WrittenEntry:
        try:
            return replace(snapshot.profile, written_entries=tuple(self.entries(snapshot))).find(reference)
        except NotFoundError as error:
            if any(proposal.id == reference for proposal in self.proposals(snapshot)):
                raise NotFoundError(
                    f"{reference} is still a proposal, not an entry.", "See `list_proposals`, or `withdraw` it."
                ) from None
            raise NotFoundError(error.cause, "See `list_entries`.") from None

    def proposals(self, snapshot: AgentSnapshot) -> list[Proposal]:
        return [proposal for proposal in (*snapshot.proposals, *snapshot.excess) if self.has(proposal.reply_to)]

    def proposal(self, snapshot: AgentSnapshot, proposal_id: str) -> Proposal:
        typed = proposal_id.strip().lower()
        found = next((each for each in self.proposals(snapshot) if each.id == typed), None)
        if found:
            return found
        status = next((each.decision for each in reversed(self.decisions(snapshot)) if each.id == typed), None)
        cause = f"is not waiting: it was {status}" if status else "was not found"
        raise NotFoundError(f"Proposal {quoted(proposal_id)} {cause}.", "See `list_proposals`, or `cancel` an entry.")

    def decisions(self, snapshot: AgentSnapshot) -> list[AuditEvent]:
        """Oldest first. What the owner did to an entry names no chat, and goes with the entry."""
        decisions = snapshot.queries.events()
        if self.reply_to is None:
            return decisions
        entries = self.entry_ids(snapshot)
        return [each for each in decisions if self.has(each.reply_to) or (not each.reply_to and each.id in entries)]

    def entry_ids(self, snapshot: AgentSnapshot) -> set[str]:
        """Those in the profile, and those that were granted and have been pruned since."""
        accepted = {each.successor or each.id: each.reply_to for each in snapshot.queries.events("accepted")}
        chats = accepted | {written.id: written.values.get("reply_to") for written in snapshot.profile.written_entries}
        return {entry_id for entry_id, reply_to in chats.items() if self.has(reply_to)}

    def entry_id(self, snapshot: AgentSnapshot, reference: str) -> str:
        known = snapshot.progress if self.reply_to is None else self.entry_ids(snapshot)
        return reference if reference in known else self.written(snapshot, reference).id

    def runs(
        self, reference: str | None, limit: int, since: str | None = None, until: str | None = None
    ) -> list[RunView]:
        """Newest first."""
        if reference is None and self.reply_to is None:  # which works while the profile is broken, too
            return self._agent.runs(limit=limit, since=since, until=until)
        with self._agent.snapshot() as snapshot:
            ids = self.entry_ids(snapshot) if reference is None else [self.entry_id(snapshot, reference)]
            due = past_period(since, until, snapshot.settings.zone, snapshot.now)
            runs = snapshot.queries.runs_of(ids, limit, due)
            return run_views(snapshot.profile, snapshot.queries, runs, snapshot.mask)

    def run(self, run_id: str) -> RunView:
        run = self._agent.run(run_id)
        if self.reply_to is not None:
            with self._agent.snapshot() as snapshot:
                if run.entry not in self.entry_ids(snapshot):
                    raise NotFoundError(f"Run {quoted(run_id)} was not found.")
        return run
