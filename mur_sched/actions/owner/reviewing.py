"""The order in which proposals are put to the owner."""

from collections.abc import Iterable
from math import inf

from mur_sched.actions.views import ProposalView


def by_urgency(views: Iterable[ProposalView]) -> list[ProposalView]:
    """The one that would fire soonest comes first. Waiting can cost the lapsed and the invalid nothing more."""

    def urgency(view: ProposalView) -> tuple[float, bool, float]:
        first = view.next[0].timestamp() if view.next else inf
        return first, view.state == "invalid", view.proposed_at.timestamp()

    return sorted(views, key=urgency)
