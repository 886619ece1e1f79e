"""Taking back the owner's answer to a proposal, so that it waits again."""

from msgspec.structs import replace

from mur_sched.actions.answered import can_undo
from mur_sched.actions.owner.changes import Change
from mur_sched.actions.owner.session import Session
from mur_sched.model.consent import OWNER
from mur_sched.model.errors import SchedError
from mur_sched.model.fields import read_fields
from mur_sched.model.records import Sighting
from mur_sched.model.values import as_read
from mur_sched.store.proposals import write_proposal


def undo_answer(owner: Session, proposal_id: str) -> None:
    """An entry that the answer added is removed, and one that it changed is as it was before."""
    with owner.changing() as change:
        desk, books = change.desk, change.books
        if any(each.id == proposal_id for each in desk.proposals):
            return
        decision = desk.fate(proposal_id)
        if decision is None or not can_undo(desk, decision):
            raise SchedError("That answer can no longer be undone.", "Change or remove the entry instead.")
        sighting = books.ledger.sightings([proposal_id])[proposal_id]
        if decision.decision == "accepted":
            _take_back(change, decision.successor or decision.id, sighting)
        proposers = [each.by for each in books.ledger.decisions("proposed") if each.id == proposal_id]
        reopened = replace(sighting, closed_version=None, by_owner=proposers[-1:] == [OWNER], granted=None)
        books.ledger.save_sighting(proposal_id, reopened)
        books.decide("undone", proposal_id, OWNER, decision.summary, reply_to=decision.reply_to)
    write_proposal(owner.folder, proposal_id, sighting.fields or {})


def _take_back(change: Change, entry_id: str, sighting: Sighting) -> None:
    row = change.desk.rows[entry_id]
    if sighting.replaced is None:
        change.remove(row)
    else:
        change.rewrite(row, read_fields(as_read(sighting.replaced), change.desk.settings.zone)[0])
        change.books.facts(entry_id).floor = int(change.now)
