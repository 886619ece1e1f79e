"""What has been decided about an agent's earlier proposals, as far as that bears on a new one."""

from functools import cached_property

from mur_sched.model.consent import OWNER
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import AuditEvent
from mur_sched.model.times import DAY
from mur_sched.store.queries import Queries

_CLOSING = ("accepted", "declined", "superseded", "withdrawn", "undone", "cleared")
_REFUSING = ("declined", "superseded", "undone", "removed", "updated")
_MOST_EVENTS_READ = 2000


class DecisionHistory:
    """The log is read once, and only if something is asked of it."""

    def __init__(self, queries: Queries, now: float) -> None:
        self._queries = queries
        self._now = now

    def last_decision(self, proposal_id: str) -> AuditEvent | None:
        return self._last_by_id.get(proposal_id)

    def entry_of(self, proposal_id: str) -> str:
        """The id of the entry that this proposal made or changed, if it was ever accepted. Otherwise its own id."""
        for event in self._events:
            if event.decision == "accepted" and event.id == proposal_id and event.successor:
                return event.successor
        return proposal_id

    def decline_of(self, proposal: Proposal) -> AuditEvent | None:
        """The last time that this proposal was declined, or else one for the same words."""
        return self._declines.get(proposal.id) or self._declines.get(proposal.request)

    def correction_of(self, proposal: Proposal) -> AuditEvent | None:
        """The owner's last correction of a proposal for the same words."""
        return self._corrections.get(proposal.request)

    def versions_replaced_by(self, proposal_id: str) -> dict[str, str]:
        """The summary of each proposal that this one superseded, by id."""
        return self._replaced_versions.get(proposal_id, {})

    def resembles_a_recent_refusal(self, proposal: Proposal) -> bool:
        """Whether the owner has today turned down the same words, or the same message at the same time.

        It is only for a day, since "remind me in ten minutes" is another request when it is said next week.
        """
        return proposal.summary in self._refused_today or proposal.request in self._refused_today

    @cached_property
    def _events(self) -> list[AuditEvent]:
        return self._queries.events(*_CLOSING, limit=_MOST_EVENTS_READ)

    @cached_property
    def _last_by_id(self) -> dict[str, AuditEvent]:
        return {event.id: event for event in self._events}

    @cached_property
    def _declines(self) -> dict[str, AuditEvent]:
        """Each under its proposal's id, and again under its request."""
        declines = {}
        for event in self._events:
            if event.decision == "declined":
                declines[event.id] = event
                if event.request:
                    declines[event.request] = event
        return declines

    @cached_property
    def _corrections(self) -> dict[str, AuditEvent]:
        return {
            event.request: event
            for event in self._events
            if event.decision == "superseded" and event.by == OWNER and event.request
        }

    @cached_property
    def _replaced_versions(self) -> dict[str, dict[str, str]]:
        versions: dict[str, dict[str, str]] = {}
        for event in self._events:
            if event.decision == "superseded":
                versions.setdefault(event.successor, {})[event.id] = event.summary
        return versions

    @cached_property
    def _refused_today(self) -> set[str]:
        """The summaries and the requests of the proposals that the owner turned down, or whose entry they changed."""
        refused = set()
        for event in self._queries.events(*_REFUSING, since=self._now - DAY):
            proposed = self._last_by_id.get(event.id)
            if event.by == OWNER and proposed:
                refused |= {proposed.summary, proposed.request}
        return refused - {""}
