"""Writing a proposal, for an agent that asks and for an owner who corrects."""

import os
from collections.abc import Iterator

from msgspec.structs import asdict

from mur_sched.actions.desk import Desk
from mur_sched.actions.views import Receipt
from mur_sched.model.changes import field_digests
from mur_sched.model.entry import build_entry
from mur_sched.model.errors import FieldsError, SchedError
from mur_sched.model.fields import stored
from mur_sched.model.proposals import Proposal, read_proposal
from mur_sched.model.requests import pinned, require_future, starting
from mur_sched.model.times import iso, stamp
from mur_sched.model.values import Values, as_read
from mur_sched.model.wording import moment_and_zone
from mur_sched.store.proposals import write_proposal


class Draft:
    """A proposal that has passed every check, and is not written yet."""

    def __init__(self, desk: Desk, values: Values, envelope: Values, *, by_owner: bool = False) -> None:
        self._desk = desk
        values = pinned(values, desk.settings)
        build_entry("", values, desk.settings)
        self._fields = stored(values, desk.settings.zone) | {name: value for name, value in envelope.items() if value}
        self.proposal = read_proposal(as_read(self._fields), desk.settings)
        self.base = None
        if desk.changes_an_entry(self.proposal):
            self.base = field_digests(desk.rows[envelope["replaces"]].values)
            self.proposal = desk.as_change(self.proposal, self.base)
        if self.proposal.entry is None:
            raise SchedError("\n".join(self.proposal.problems))
        if problems := desk.broken_rules(self.proposal, by_owner=by_owner):
            raise FieldsError(problems)
        require_future(starting(self.proposal.entry, desk.now), desk.now)

    def write(self, asked_in: str | None = None) -> None:
        desk = self._desk
        circumstances = {"proposed_at": iso(int(desk.now), desk.settings.zone)}
        if asked_in:
            circumstances["asked_in"] = asked_in
        write_proposal(desk.folder, self.proposal.id, self._fields | circumstances)

    def receipt(self, superseding: list[Proposal], *, by_owner: bool = False) -> Receipt:
        desk, zone = self._desk, self.proposal.values["tz"]
        # A turn on a worker sees only the worker's home, and a runtime sent it there.
        alive = desk.folder.runtime_is_alive() or bool(desk.settings.task_queue and "MUR_RUN" in os.environ)
        standing_grant = not by_owner and desk.grant_for(self.proposal) is not None
        view = desk.proposal_view(self.proposal, superseding)
        view.proposed_at = stamp(int(desk.now), zone)
        return Receipt(
            **asdict(view),
            now=moment_and_zone(desk.now, zone),
            runtime_alive=alive,
            standing_grant=standing_grant,
            note=" ".join(self._notes([] if by_owner else superseding, is_covered=standing_grant, is_alive=alive)),
        )

    def _notes(self, replaced: list[Proposal], *, is_covered: bool, is_alive: bool) -> Iterator[str]:
        if is_covered:
            yield "This is a request, not a schedule yet. A standing grant covers it, so the runtime will accept it."
        else:
            yield "This is a request, not a schedule. Nothing fires until the owner accepts it:"
            yield f"`mur-sched schedule accept {self._desk.agent} {self.proposal.id}`."
        if not self._desk.settings.enabled:
            yield f"{self._desk.agent} is paused, so nothing fires until the owner resumes it as well."
        if replaced:
            yield f"It replaced {', '.join(each.id for each in replaced)}, which answered the same words."
            yield "To keep both, propose each with a `part` of its own."
        if not is_alive:
            yield "No runtime is alive; the owner starts one with `mur-sched run`."


def receipt_of_correction(desk: Desk, correction: Proposal) -> Receipt:
    """The answer to an agent that asks again for what the owner has corrected."""
    note = (
        f"The owner has corrected this request, and the correction stands as {correction.id}. Nothing was changed. "
        "It waits for the owner to accept it. To ask for something else as well, give that a `part` of its own."
    )
    return Receipt(
        **asdict(desk.proposal_view(correction)),
        now=moment_and_zone(desk.now, correction.values["tz"]),
        runtime_alive=desk.folder.runtime_is_alive(),
        note=note,
    )
