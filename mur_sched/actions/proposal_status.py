"""What became of a proposal, for a front end that still has its card on the screen."""

from msgspec import Struct

from mur_sched.actions.proposal_views import proposal_view
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import EntryView, ProposalView
from mur_sched.model.consent import OWNER
from mur_sched.model.entry_changes import field_digests
from mur_sched.model.records import AuditEvent


class ProposalStatus(Struct, kw_only=True):
    agent: str
    id: str
    state: str  # a proposal's state, the decision that closed it, or `gone`
    by: str = ""
    summary: str = ""
    problems: list[str] = []
    entry: EntryView | None = None  # that it became
    successor_id: str = ""
    successor: ProposalView | None = None  # if that is still to be answered
    can_undo: bool = False


def proposal_status(snapshot: AgentSnapshot, proposal_id: str) -> ProposalStatus:
    status = ProposalStatus(agent=snapshot.agent, id=proposal_id, state="gone")
    standing = {each.id: each for each in (*snapshot.proposals, *snapshot.excess)}
    replaced = {old.id: (old, new) for old, new in snapshot.superseded}
    decision = snapshot.history.last_decision(proposal_id)
    proposal = standing.get(proposal_id)
    if proposal:
        status.state = proposal.state(snapshot.now)
        status.summary = proposal.summary
        status.problems = list(proposal.problems)
    elif proposal_id in replaced:  # which no command has recorded yet
        old, new = replaced[proposal_id]
        status.state = "superseded"
        status.summary = old.summary
        status.successor_id = new.id
    elif decision and decision.decision != "undone":
        status.state = decision.decision
        status.by = decision.by
        status.summary = decision.summary
        status.can_undo = can_undo(snapshot, decision)
        if decision.decision == "superseded":
            status.successor_id = decision.successor
        elif decision.decision == "accepted":
            written = snapshot.written_entries.get(decision.successor or decision.id)
            status.entry = snapshot.entry_view(written) if written else None
    if status.successor_id in standing:
        status.successor = proposal_view(snapshot, standing[status.successor_id])
    return snapshot.mask.fields(status)


def can_undo(snapshot: AgentSnapshot, decision: AuditEvent) -> bool:
    """The owner's own answer can be taken back, for as long as the entry that it made is live and unchanged."""
    record = snapshot.queries.proposal_records([decision.id]).get(decision.id)
    if decision.by != OWNER or record is None or record.fields is None:
        return False
    if decision.decision != "accepted":
        return decision.decision == "declined"
    written = snapshot.live.get(decision.successor or decision.id)
    return written is not None and record.granted == field_digests(written.values)
