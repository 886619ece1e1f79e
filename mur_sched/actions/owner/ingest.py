"""Taking in what happened outside the owner's commands: lost state, hand edits, signals and proposals, each once."""

from functools import partial
from pathlib import Path

from msgspec import Struct

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.arrivals import close_proposal, note_proposals, sight
from mur_sched.actions.owner.hand_edits import note_hand_edits
from mur_sched.actions.owner.signals import apply_signal
from mur_sched.files import discard, version_of
from mur_sched.model.consent import OWNER, STANDING_GRANT
from mur_sched.model.fields import PROVENANCE, TIMING
from mur_sched.model.requests import with_id
from mur_sched.model.settings import Settings
from mur_sched.model.text import visible
from mur_sched.model.timeline import Timeline
from mur_sched.model.values import Values
from mur_sched.runs.books import Books
from mur_sched.runs.endings import note_end
from mur_sched.runs.lost_state import recover_lost_state
from mur_sched.store.bookmarks import clear_bookmarks
from mur_sched.store.home import AgentFolder
from mur_sched.store.proposals import ProposalFiles, read_proposals
from mur_sched.store.signals import Signal, read_signals


class AgentFiles(Struct, frozen=True):
    """What the agent has put in its two folders."""

    proposals: ProposalFiles
    signals: list[tuple[Path, Signal | None]]


def read_agent_files(folder: AgentFolder, settings: Settings) -> AgentFiles:
    """Call this before the transaction, so that no untrusted file is read while the database is locked."""
    folder.reopen()
    signals = read_signals(folder)  # first, so that the proposal which one withdraws has been written
    return AgentFiles(read_proposals(folder, settings), signals)


def ingest(books: Books, files: AgentFiles, *, by_runtime: bool = False) -> Desk:
    """Record and apply it all, and return the desk as it then stands."""
    folder = books.context.folder

    def new_desk() -> Desk:
        books.save_facts()
        return Desk(folder, books.profile, books.ledger, books.now, files.proposals, books.context.mask)

    desk = new_desk()
    if books.ledger.lost_until is not None:
        books.afterwards.append(partial(clear_bookmarks, folder))
    if recover_lost_state(books):
        desk = new_desk()
    if books.profile.version == version_of(folder.profile_path):
        if _finish_grants(books, desk):
            desk = new_desk()
        for proposal in desk.proposals:
            if proposal.replaces:  # while the entry's stored definition is still the one that it was made against
                sight(books, desk, proposal)
        if note_hand_edits(books, desk, by_runtime=by_runtime):
            desk = new_desk()
    for path, signal in files.signals:
        if signal:
            apply_signal(books, desk, signal, visible(path.name))
        books.afterwards.append(partial(discard, path))
    if files.signals:
        desk = new_desk()
    if _note_ends_in_pauses(books, desk):
        desk = new_desk()
    note_proposals(books, desk)
    return desk


def _note_ends_in_pauses(books: Books, desk: Desk) -> bool:
    ended = False
    for entry in books.profile.entries.values():
        facts = desk.facts.get(entry.id)
        is_paused = not entry.enabled or (facts is not None and (facts.held or facts.unknown))
        if is_paused and entry.is_bounded and not (facts and facts.ended):
            timeline = Timeline.of(entry, facts, books.now)
            if timeline.next(books.now) is None and entry.id not in books.ledger.busy_entries():
                note_end(books, books.timeline(entry))
                ended = True
    return ended


def _finish_grants(books: Books, desk: Desk) -> bool:
    """Record each grant that reached the profile but was killed before its commit, or it could be granted twice."""
    finished = False
    for proposal in desk.proposals:
        row = desk.rows.get(proposal.entry.id) if proposal.entry else None
        if row is None or not {"added_by", "since"} <= row.values.keys():
            continue
        known, since = desk.facts.get(row.id), row.values["since"]
        if known is not None and known.digest == row.digest:
            continue
        has_new_start = known is None or known.since != since
        # A grant that starts the entry anew may have been `accept --now`, which replaces the timing.
        ignored = (*PROVENANCE, *TIMING) if has_new_start else PROVENANCE
        if _without(row.values, ignored) != _without(with_id(proposal.values, row.id), ignored):
            continue
        facts = books.facts(row.id)
        if has_new_start:
            facts.grant(since, was_live=not (facts.ended or facts.removed_at))
        facts.digest, facts.removed_at, facts.held = row.digest, None, False
        facts.asked_in = proposal.asked_in or facts.asked_in
        by = STANDING_GRANT if row.values["added_by"] == STANDING_GRANT else OWNER
        close_proposal(books, desk, proposal, "accepted", by, successor=proposal.replaces)
        finished = True
    return finished


def _without(values: Values, names: tuple[str, ...]) -> Values:
    return {name: value for name, value in values.items() if name not in names}
