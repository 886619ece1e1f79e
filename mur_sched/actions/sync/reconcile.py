"""Taking in what happened outside the owner's commands: lost state, hand edits, signals and proposals, each once."""

from functools import partial
from pathlib import Path

from msgspec import Struct

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import record_hand_edits
from mur_sched.actions.sync.proposals import close_proposal, record_seen, sync_proposals
from mur_sched.actions.sync.signals import apply_signal
from mur_sched.files import discard, version_of
from mur_sched.model.consent import OWNER, STANDING_GRANT
from mur_sched.model.entry_input import with_id
from mur_sched.model.field_types import Values
from mur_sched.model.fields import PROVENANCE, TIMING
from mur_sched.model.settings import Settings
from mur_sched.model.text import escape_hidden
from mur_sched.model.timeline import Timeline
from mur_sched.runs.endings import end_if_exhausted
from mur_sched.runs.lost_state import recover_lost_state
from mur_sched.runs.transaction import Transaction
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
    folder.restore_permissions()
    signals = read_signals(folder)  # first, so that the proposal which one withdraws has been written
    return AgentFiles(read_proposals(folder, settings), signals)


def reconcile(transaction: Transaction, files: AgentFiles, *, by_runtime: bool = False) -> AgentSnapshot:
    """Record and apply it all, and return the snapshot as it then stands."""
    folder = transaction.context.folder

    def new_snapshot() -> AgentSnapshot:
        transaction.save_progress()
        return AgentSnapshot(
            folder, transaction.profile, transaction.queries, transaction.now, files.proposals, transaction.context.mask
        )

    snapshot = new_snapshot()
    if transaction.queries.lost_until is not None:
        transaction.on_commit.append(partial(clear_bookmarks, folder))
    if recover_lost_state(transaction):
        snapshot = new_snapshot()
    if transaction.profile.version == version_of(folder.profile_path):
        if _finish_grants(transaction, snapshot):
            snapshot = new_snapshot()
        for proposal in snapshot.proposals:
            if proposal.replaces:  # while the entry's stored definition is still the one that it was made against
                record_seen(transaction, snapshot, proposal)
        if record_hand_edits(transaction, snapshot, by_runtime=by_runtime):
            snapshot = new_snapshot()
    for path, signal in files.signals:
        if signal:
            apply_signal(transaction, snapshot, signal, escape_hidden(path.name))
        transaction.on_commit.append(partial(discard, path))
    if files.signals:
        snapshot = new_snapshot()
    if _end_paused_entries(transaction, snapshot):
        snapshot = new_snapshot()
    sync_proposals(transaction, snapshot)
    return snapshot


def _end_paused_entries(transaction: Transaction, snapshot: AgentSnapshot) -> bool:
    ended = False
    for entry in transaction.profile.entries.values():
        progress = snapshot.progress.get(entry.id)
        is_held = progress is not None and (progress.paused_by_agent or progress.unknown_reason)
        is_paused = not entry.enabled or entry.paused_until or is_held
        if is_paused and entry.is_bounded and not (progress and progress.ended):
            timeline = Timeline.of(entry, progress, transaction.now)
            if timeline.next(transaction.now) is None and entry.id not in transaction.queries.busy_entries():
                end_if_exhausted(transaction, transaction.timeline(entry))
                ended = True
    return ended


def _finish_grants(transaction: Transaction, snapshot: AgentSnapshot) -> bool:
    """Record each grant that reached the profile but was killed before its commit, or it could be granted twice."""
    finished = False
    for proposal in snapshot.proposals:
        written = snapshot.written_entries.get(proposal.entry.id) if proposal.entry else None
        if written is None or not {"added_by", "since"} <= written.values.keys():
            continue
        known = snapshot.progress.get(written.id)
        since = written.values["since"]
        if known is not None and known.digest == written.digest:
            continue
        has_new_start = known is None or known.since != since
        # A grant that starts the entry anew may have been `accept --now`, which replaces the timing.
        ignored = (*PROVENANCE, "asked_for", *(TIMING if has_new_start else ()))
        if _without(written.values, ignored) != _without(with_id(proposal.values, written.id), ignored):
            continue
        progress = transaction.progress(written.id)
        if has_new_start:
            progress.restart_as_granted(since, was_live=not (progress.ended or progress.removed_at))
        progress.digest = written.digest
        progress.removed_at = None
        progress.paused_by_agent = False
        progress.asked_in = proposal.asked_in or progress.asked_in
        by = STANDING_GRANT if written.values["added_by"] == STANDING_GRANT else OWNER
        close_proposal(transaction, snapshot, proposal, "accepted", by, successor=proposal.replaces)
        finished = True
    return finished


def _without(values: Values, names: tuple[str, ...]) -> Values:
    return {name: value for name, value in values.items() if name not in names}
