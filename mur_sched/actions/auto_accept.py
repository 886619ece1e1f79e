"""Whether a standing grant accepts a proposal without asking the owner."""

from mur_sched.actions.proposal_rules import has_room
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.model.consent import OWNER, STANDING_GRANT, covering_grant
from mur_sched.model.mismatches import mismatches
from mur_sched.model.progress import State
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import AuditEvent
from mur_sched.model.settings import StandingGrant


def standing_grant_for(snapshot: AgentSnapshot, proposal: Proposal) -> StandingGrant | None:
    """The standing grant under which the runtime accepts this without asking."""
    if not snapshot.settings.auto_accept or not proposal.entry or snapshot.is_by_owner(proposal):
        return None
    if _touches_the_owners_entry(snapshot, proposal) or _was_turned_down(snapshot, proposal):
        return None
    if not has_room(snapshot, proposal) or mismatches(proposal, snapshot.settings):
        return None
    if snapshot.references.watcher_needs_review(proposal.values):
        return None
    own_channels = snapshot.references.own_channels
    return covering_grant(proposal, snapshot.settings, own_channels, snapshot.granted_today, snapshot.now)


def owners_objection(snapshot: AgentSnapshot, proposal: Proposal) -> AuditEvent | None:
    """The owner's earlier answer against this very proposal, or their correction of its request that still stands."""
    answer = snapshot.history.last_decision(proposal.id)
    if answer and answer.by == OWNER and answer.decision != "accepted":
        return answer
    correction = snapshot.history.correction_of(proposal)
    if correction and correction.successor != proposal.id and snapshot.accepted_as(correction.successor):
        return correction
    return None


def _touches_the_owners_entry(snapshot: AgentSnapshot, proposal: Proposal) -> bool:
    """What the owner added, edited or accepted in person, only the owner changes. So too what is suspended."""
    assert proposal.entry
    written = snapshot.written_entries.get(proposal.entry.id)
    if written is None:
        return False
    if not snapshot.is_agents_own(written) or snapshot.state(written) == State.SUSPENDED:
        return True
    return proposal.replaces is not None and written.added_by != STANDING_GRANT


def _was_turned_down(snapshot: AgentSnapshot, proposal: Proposal) -> bool:
    progress = snapshot.progress.get(proposal.id)
    if progress and progress.removed_at is not None and not progress.ended:
        return True  # it was granted before, and the owner removed its entry
    return owners_objection(snapshot, proposal) is not None or snapshot.history.resembles_a_recent_refusal(proposal)
