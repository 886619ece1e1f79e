"""What became of a proposal, for a front end that still has its card on the screen."""

from msgspec import Struct

from mur_sched.actions.desk import Desk
from mur_sched.actions.views import EntryView, ProposalView
from mur_sched.model.changes import field_digests
from mur_sched.model.consent import OWNER
from mur_sched.model.records import Decision


class ProposalFate(Struct, kw_only=True):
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


def fate_of(desk: Desk, proposal_id: str) -> ProposalFate:
    fate = ProposalFate(agent=desk.agent, id=proposal_id, state="gone")
    standing = {each.id: each for each in (*desk.proposals, *desk.excess)}
    replaced = {old.id: (old, new) for old, new in desk.superseded}
    decision = desk.fate(proposal_id)
    if proposal := standing.get(proposal_id):
        fate.state, fate.summary, fate.problems = proposal.state(desk.now), proposal.summary, list(proposal.problems)
    elif proposal_id in replaced:  # which no command has recorded yet
        old, new = replaced[proposal_id]
        fate.state, fate.summary, fate.successor_id = "superseded", old.summary, new.id
    elif decision and decision.decision != "undone":
        fate.state, fate.by, fate.summary = decision.decision, decision.by, decision.summary
        fate.can_undo = can_undo(desk, decision)
        if decision.decision == "superseded":
            fate.successor_id = decision.successor
        elif decision.decision == "accepted" and (row := desk.rows.get(decision.successor or decision.id)):
            fate.entry = desk.entry_view(row)
    if fate.successor_id in standing:
        fate.successor = desk.proposal_view(standing[fate.successor_id])
    return desk.mask.fields(fate)


def can_undo(desk: Desk, decision: Decision) -> bool:
    """The owner's own answer can be taken back, for as long as the entry that it made is live and unchanged."""
    sighting = desk.ledger.sightings([decision.id]).get(decision.id)
    if decision.by != OWNER or sighting is None or sighting.fields is None:
        return False
    if decision.decision != "accepted":
        return decision.decision == "declined"
    row = desk.live.get(decision.successor or decision.id)
    return row is not None and sighting.granted == field_digests(row.values)
