"""Writing a proposal, for an agent that asks and for an owner who corrects."""

import os
from collections.abc import Iterator

from msgspec.structs import asdict

from mur_sched.actions.auto_accept import standing_grant_for
from mur_sched.actions.proposal_rules import rule_violations
from mur_sched.actions.proposal_views import proposal_view
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Receipt
from mur_sched.commands import Command
from mur_sched.errors import FieldsError, SchedError
from mur_sched.model.entry_changes import field_digests
from mur_sched.model.entry_input import require_future, timeline_from_now
from mur_sched.model.field_types import Values
from mur_sched.model.field_values import zone_of
from mur_sched.model.proposals import Proposal, make_proposal
from mur_sched.model.time_text import format_with_zone
from mur_sched.model.times import iso, to_datetime
from mur_sched.store.proposals import write_proposal

_ON_MISMATCH = (
    "The schedule does not match the owner's words. If it is wrong, ask again with the right one and the same words, "
    "which replaces this. If it is right, tell the owner why."
)


class ProposalDraft:
    """A proposal that has passed every check, and is not written yet."""

    def __init__(self, snapshot: AgentSnapshot, values: Values, own_values: Values, *, by_owner: bool = False) -> None:
        """`own_values` are those of `part` and `replaces`."""
        self._snapshot = snapshot
        self.proposal, self._fields = make_proposal(values, own_values, snapshot.settings, snapshot.now)
        self.base = None
        if snapshot.changes_an_entry(self.proposal):
            self.base = field_digests(snapshot.written_entries[own_values["replaces"]].values)
            self.proposal = snapshot.as_change(self.proposal, self.base)
        if self.proposal.entry is None:
            raise SchedError("\n".join(self.proposal.problems))
        problems = rule_violations(snapshot, self.proposal, by_owner=by_owner)
        if problems:
            raise FieldsError(problems)
        require_future(timeline_from_now(self.proposal.entry, snapshot.now), snapshot.now)
        if self.proposal.state(snapshot.now) == "lapsed":
            raise SchedError("That time has passed.", "Give a later one.")

    def write(self, asked_in: str | None = None, *, is_imported: bool = False) -> None:
        snapshot = self._snapshot
        circumstances = {"proposed_at": iso(int(snapshot.now), snapshot.settings.zone)}
        if asked_in:
            circumstances["asked_in"] = asked_in
        write_proposal(snapshot.folder, self.proposal.id, self._fields | circumstances, is_imported=is_imported)

    def receipt(self, superseding: list[Proposal], *, by_owner: bool = False) -> Receipt:
        snapshot = self._snapshot
        zone = zone_of(self.proposal.values, snapshot.settings.zone)
        # A turn on a worker sees only the worker's home, and a runtime sent it there.
        alive = snapshot.folder.runtime_is_alive() or bool(snapshot.settings.task_queue and "MUR_RUN" in os.environ)
        standing_grant = not by_owner and standing_grant_for(snapshot, self.proposal) is not None
        view = proposal_view(snapshot, self.proposal, superseding)
        view.proposed_at = to_datetime(int(snapshot.now), zone)
        notes = list(self._notes([] if by_owner else superseding, is_covered=standing_grant, is_alive=alive))
        if view.mismatches and not by_owner:
            notes.insert(0, _ON_MISMATCH)
        return Receipt(
            **asdict(view),
            now=format_with_zone(snapshot.now, zone),
            runtime_alive=alive,
            standing_grant=standing_grant,
            note=" ".join(notes),
        )

    def _notes(self, replaced: list[Proposal], *, is_covered: bool, is_alive: bool) -> Iterator[str]:
        if is_covered:
            yield "This is a request, not a schedule yet. A standing grant covers it, so the runtime will accept it."
        else:
            effect = "changes" if self.proposal.adjustment else "fires"
            yield f"This is a request, not a schedule. Nothing {effect} until the owner accepts it:"
            yield f"`{Command.ACCEPT.step(self._snapshot.agent, self.proposal.id)}`."
        if not self._snapshot.settings.enabled:
            yield f"{self._snapshot.agent} is paused, so nothing fires until the owner resumes it as well."
        if replaced:
            yield f"It replaced {', '.join(each.id for each in replaced)}, which answered the same words."
            yield "To keep both, propose each with a `part` of its own."
        if not is_alive:
            yield f"No runtime is alive; the owner starts one with `{Command.RUN.step()}`."


def receipt_of_correction(snapshot: AgentSnapshot, correction: Proposal) -> Receipt:
    """The answer to an agent that asks again for what the owner has corrected."""
    note = (
        f"The owner has corrected this request, and the correction stands as {correction.id}. Nothing was changed. "
        "It waits for the owner to accept it. To ask for something else as well, give that a `part` of its own."
    )
    return Receipt(
        **asdict(proposal_view(snapshot, correction)),
        now=format_with_zone(snapshot.now, zone_of(correction.values, snapshot.settings.zone)),
        runtime_alive=snapshot.folder.runtime_is_alive(),
        note=note,
    )
