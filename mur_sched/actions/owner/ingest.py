"""Taking in what happened outside the owner's commands: hand edits, signals and proposals, each once."""

from functools import partial

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.arrivals import close_proposal, note_proposals, sight
from mur_sched.model.consent import AGENT, OWNER, STANDING_GRANT
from mur_sched.model.facts import State
from mur_sched.model.fields import PROVENANCE, TIMING
from mur_sched.model.profile import Row
from mur_sched.model.requests import with_id
from mur_sched.model.text import visible
from mur_sched.model.values import Values
from mur_sched.model.wording import headline, title
from mur_sched.runs.books import Books
from mur_sched.store.files import discard, version_of
from mur_sched.store.signals import Signal, read_signals

_EDITS_ITEMISED = 20


def desk_of(books: Books) -> Desk:
    books.save_facts()
    return Desk(books.context.folder, books.profile, books.ledger, books.now)


def ingest(books: Books) -> Desk:
    """Record and apply it all, and return the desk as it then stands."""
    folder = books.context.folder
    folder.reopen()
    desk = desk_of(books)
    is_current = books.profile.version == version_of(folder.profile_path)
    if is_current and _finish_grants(books, desk):
        desk = desk_of(books)
    changed = is_current and _note_hand_edits(books, desk)
    for path, signal in read_signals(folder):
        if signal:
            _apply(books, desk, signal, visible(path.name))
            changed = True
        books.afterwards.append(partial(discard, path))
    if changed:
        desk = desk_of(books)
    note_proposals(books, desk)
    return desk


def summary_of(row: Row) -> str:
    return headline(row.entry) if row.entry else "an invalid entry"


def _finish_grants(books: Books, desk: Desk) -> bool:
    """Record each grant that reached the profile but was killed before its commit, or it could be granted twice."""
    finished = False
    for proposal in desk.proposals:
        row = desk.rows.get(proposal.entry.id) if proposal.entry else None
        if row is None or not {"added_by", "since"} <= row.values.keys():
            continue
        known, since = desk.facts.get(row.id), row.values["since"]
        is_unrecorded = known is None or (known.digest != row.digest and known.since != since)
        if is_unrecorded and _gist(row.values) == _gist(with_id(proposal.values, row.id)):
            facts = books.facts(row.id)
            facts.grant(since, was_live=not (facts.ended or facts.removed_at))
            facts.digest, facts.removed_at = row.digest, None
            by = STANDING_GRANT if row.values["added_by"] == STANDING_GRANT else OWNER
            close_proposal(books, desk, proposal, "accepted", by, successor=proposal.replaces)
            finished = True
    return finished


def _gist(values: Values) -> Values:
    """What a grant copies as it is. `accept --now` replaces the rest."""
    return {name: value for name, value in values.items() if name not in (*PROVENANCE, *TIMING)}


def _note_hand_edits(books: Books, desk: Desk) -> bool:
    edits = []
    written = [
        row
        for row in desk.rows.values()
        if (facts := desk.facts.get(row.id)) is None or facts.digest != row.digest or facts.removed_at
    ]
    gone = [key for key, facts in desk.facts.items() if facts.digest and not facts.removed_at and key not in desk.rows]
    books.load([*(row.id for row in written), *gone])
    for row in written:
        facts = books.facts(row.id)
        edits.append((row.id, "changed" if facts.digest and not facts.removed_at else "added", row))
        facts.owner_edited |= facts.digest not in ("", row.digest)
        facts.digest, facts.removed_at = row.digest, None
    for entry_id in gone:
        books.facts(entry_id).removed_at = books.now
    if len(edits) + len(gone) > _EDITS_ITEMISED:
        books.decide("edited by hand", "", OWNER, f"{len(edits):,} entries added or changed, {len(gone):,} removed")
    else:
        for entry_id, how, row in edits:
            books.decide("edited by hand", entry_id, OWNER, f"{how}: {summary_of(row)}")
        for entry_id in gone:
            books.decide("edited by hand", entry_id, OWNER, "removed")
    return bool(edits or gone)


def _apply(books: Books, desk: Desk, signal: Signal, file: str) -> None:
    if signal.type in ("activity", "touch"):
        books.note_activity(at := min(signal.at, books.now))
        if signal.type == "touch":
            _cancel_those_waiting_for(books, desk, signal.subject, at)
    elif signal.type == "withdraw":
        for proposal in desk.files:
            if proposal.id == signal.subject and books.ledger.first_time(f"signal {file}", books.now):
                sight(books, desk, proposal)
                close_proposal(books, desk, proposal, "withdrawn", AGENT)
    elif books.ledger.first_time(f"signal {file}", books.now):
        _steer(books, desk, signal)


def _cancel_those_waiting_for(books: Books, desk: Desk, source: str, at: float) -> None:
    for row in desk.profile.rows:
        if row.entry and row.entry.bounds.cancel_on in ("any", source) and desk.state(row).is_live:
            facts = books.timeline(row.entry).facts
            if at >= facts.since and facts.ended != State.CANCELLED:
                facts.ended = State.CANCELLED
                books.decide("cancelled", row.id, "touch", summary_of(row), reason=source)


def _steer(books: Books, desk: Desk, signal: Signal) -> None:
    """The signals folder is untrusted, so the agent's right to do this is checked here."""
    row = desk.live.get(signal.subject)
    if row and row.entry and desk.is_agents_own(row):
        facts = books.timeline(row.entry).facts
        if signal.type == "pause":
            facts.held, done = True, "paused"
        else:
            facts.ended, done = State.CANCELLED, "cancelled"
        books.decide(done, row.id, AGENT, summary_of(row), reply_to=row.entry.routing.reply_to)
        undo = f"mur-sched schedule resume {books.agent} {row.id}"
        books.notice(f"{books.agent} {done} {title(row.entry)}. To undo that: {undo}", row.entry)
