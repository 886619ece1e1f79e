"""The rules of consent, applied to one proposal: whether it may be granted at all."""

from typing import TYPE_CHECKING

from mur_sched.errors import SchedError
from mur_sched.model import review
from mur_sched.model.consent import disallowed_powers, too_frequent
from mur_sched.model.entry_input import changed_fields
from mur_sched.model.fields import ROUTES
from mur_sched.model.proposals import Proposal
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
        if proposal.adjustment is None or proposal.adjustment.added:  # a skip or a pause can only fire less
            problems |= too_frequent(entry, snapshot.settings, snapshot.now)
    allowed = {name: value for name, value in asked.items() if name not in problems}
    problems |= snapshot.references.problems(allowed, entry.id)
    problems |= review.refused_among(allowed, proposal.values)
    if proposal.replaces and (replaced is None or replaced.section != "schedule"):
        problems["replaces"] = f"Entry `{proposal.replaces}` was not found."
    if entry.name and snapshot.live_ids_by_name.get(entry.name, entry.id) != entry.id:
        problems["name"] = f"An entry is already named {quoted(entry.name)}. Use `replaces` to change it."
    return problems


def require_room(snapshot: "AgentSnapshot", proposal: Proposal, also_accepted: int = 0) -> None:
    if not has_room(snapshot, proposal, also_accepted):
        count = len(snapshot.proposed_and_live) + also_accepted
        raise SchedError(
            f"{snapshot.agent} has {count} live entries that it proposed, "
            f"and `limits.max_entries` is {snapshot.settings.limits.max_entries}.",
            "End one, or have the owner raise `scheduler.limits.max_entries`.",
        )


def has_room(snapshot: "AgentSnapshot", proposal: Proposal, also_accepted: int = 0) -> bool:
    """A change to a live entry takes none."""
    if proposal.entry is None or proposal.entry.id in snapshot.live:
        return True
    return len(snapshot.proposed_and_live) + also_accepted < snapshot.settings.limits.max_entries
