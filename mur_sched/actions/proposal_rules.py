"""The rules of consent, applied to one proposal: may it be granted at all, and may it be granted without asking?"""

from typing import TYPE_CHECKING

from mur_sched.errors import SchedError
from mur_sched.model import review
from mur_sched.model.consent import OWNER, STANDING_GRANT, covering_grant, disallowed_powers, too_frequent
from mur_sched.model.entry_input import changed_fields
from mur_sched.model.fields import ROUTES
from mur_sched.model.progress import State
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import AuditEvent
from mur_sched.model.settings import Grant
from mur_sched.model.text import quoted

if TYPE_CHECKING:
    from mur_sched.actions.snapshot import AgentSnapshot


def rule_violations(snapshot: "AgentSnapshot", proposal: Proposal, *, by_owner: bool = False) -> dict[str, str]:
    """By field. Powers and `min_interval` do not bind the owner's own correction."""
    assert proposal.entry
    entry = proposal.entry
    replaced = snapshot.written_entries.get(proposal.replaces or "")
    asked = changed_fields(replaced.values if replaced else {}, proposal.values)

    problems: dict[str, str] = {}
    if not by_owner:
        own_channels = snapshot.references.own_channels if asked.keys() & set(ROUTES) else ()
        problems |= disallowed_powers(asked, snapshot.settings.may_propose, own_channels)
        problems |= too_frequent(entry, snapshot.settings, snapshot.now)
    allowed = {name: value for name, value in asked.items() if name not in problems}
    problems |= snapshot.references.problems(allowed, entry.id)
    if asked.keys() & {"alert", "script"}:
        problems |= review.refused_when_typed(proposal.values)
    if proposal.replaces and (replaced is None or replaced.section != "schedule"):
        problems["replaces"] = f"Entry `{proposal.replaces}` was not found."
    if entry.name and snapshot.live_ids_by_name.get(entry.name, entry.id) != entry.id:
        problems["name"] = f"An entry is already named {quoted(entry.name)}. Use `replaces` to change it."
    return problems


def require_room(snapshot: "AgentSnapshot", proposal: Proposal, also_accepted: int = 0) -> None:
    if not _has_room(snapshot, proposal, also_accepted):
        count = len(snapshot.proposed_and_live) + also_accepted
        raise SchedError(
            f"{snapshot.agent} has {count} live entries that it proposed, "
            f"and `limits.max_entries` is {snapshot.settings.limits.max_entries}.",
            "End one, or have the owner raise `scheduler.limits.max_entries`.",
        )


def standing_grant_for(snapshot: "AgentSnapshot", proposal: Proposal) -> Grant | None:
    """The standing grant under which the runtime accepts this without asking."""
    if not snapshot.settings.auto_accept or not proposal.entry or snapshot.is_by_owner(proposal):
        return None
    if _touches_the_owners_entry(snapshot, proposal) or _was_turned_down(snapshot, proposal):
        return None
    if not _has_room(snapshot, proposal):
        return None
    own_channels = snapshot.references.own_channels
    return covering_grant(proposal, snapshot.settings, own_channels, snapshot.granted_today, snapshot.now)


def owners_objection(snapshot: "AgentSnapshot", proposal: Proposal) -> AuditEvent | None:
    """The owner's earlier answer against this very proposal, or their correction of its request that still stands."""
    answer = snapshot.history.last_decision(proposal.id)
    if answer and answer.by == OWNER and answer.decision != "accepted":
        return answer
    correction = snapshot.history.correction_of(proposal)
    if correction and correction.successor != proposal.id and snapshot.accepted_as(correction.successor):
        return correction
    return None


def _has_room(snapshot: "AgentSnapshot", proposal: Proposal, also_accepted: int = 0) -> bool:
    """A change to a live entry takes none."""
    if proposal.entry is None or proposal.entry.id in snapshot.live:
        return True
    return len(snapshot.proposed_and_live) + also_accepted < snapshot.settings.limits.max_entries


def _touches_the_owners_entry(snapshot: "AgentSnapshot", proposal: Proposal) -> bool:
    """What the owner added, edited or accepted in person, only the owner changes. So too what is suspended."""
    assert proposal.entry
    written = snapshot.written_entries.get(proposal.entry.id)
    if written is None:
        return False
    if not snapshot.is_agents_own(written) or snapshot.state(written) == State.SUSPENDED:
        return True
    return proposal.replaces is not None and written.added_by != STANDING_GRANT


def _was_turned_down(snapshot: "AgentSnapshot", proposal: Proposal) -> bool:
    progress = snapshot.progress.get(proposal.id)
    if progress and progress.removed_at is not None and not progress.ended:
        return True  # it was granted before, and the owner removed its entry
    return owners_objection(snapshot, proposal) is not None or snapshot.history.resembles_a_recent_refusal(proposal)
