"""Applying the signals that the agent's side leaves. The folder is untrusted, so each right is checked here."""

import re

from msgspec.structs import replace

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import summary_of
from mur_sched.actions.sync.proposals import close_proposal, record_seen
from mur_sched.commands import Command
from mur_sched.model.consent import AGENT
from mur_sched.model.describe import entry_label
from mur_sched.model.progress import EntryProgress, State
from mur_sched.runs.endings import account_for_change, notify_ended
from mur_sched.runs.questions import mark_done, question_of
from mur_sched.runs.transaction import Transaction
from mur_sched.store.signals import Signal


def apply_signal(transaction: Transaction, snapshot: AgentSnapshot, signal: Signal, file: str) -> None:
    at = min(signal.at, transaction.now)
    if signal.type in ("activity", "touch"):
        if not signal.unattended:
            transaction.note_activity(at)
        if signal.type == "touch":
            _cancel_those_waiting_for(transaction, snapshot, signal.subject, at)
    elif transaction.queries.mark_once(f"signal {file}", transaction.now):
        if signal.type == "withdraw":
            _withdraw(transaction, snapshot, signal.subject)
        elif signal.type == "done":
            _mark_done(transaction, signal.subject)
        else:
            _pause_or_cancel(transaction, snapshot, signal, at)


def _withdraw(transaction: Transaction, snapshot: AgentSnapshot, proposal_id: str) -> None:
    for proposal in snapshot.files:
        if proposal.id == proposal_id and not (snapshot.is_by_owner(proposal) or snapshot.is_decided(proposal)):
            record_seen(transaction, snapshot, proposal)
            close_proposal(transaction, snapshot, proposal, "withdrawn", AGENT)


def _mark_done(transaction: Transaction, item_id: str) -> None:
    item = transaction.queries.item(int(item_id)) if re.fullmatch(r"[0-9]{1,15}", item_id) else None
    question = question_of(transaction.queries, item) if item and item.is_proposed else None
    if question and question.answer != "done":
        mark_done(transaction, question, AGENT)


def _cancel_those_waiting_for(transaction: Transaction, snapshot: AgentSnapshot, source: str, at: float) -> None:
    for written in snapshot.live.values():
        if written.entry and written.entry.bounds.cancel_on in ("any", source):
            timeline = transaction.timeline(written.entry)
            if at >= _live_since(timeline.progress, transaction.now) and timeline.progress.ended != State.CANCELLED:
                before = replace(timeline, progress=replace(timeline.progress))
                timeline.progress.ended = State.CANCELLED
                transaction.log_event(
                    "cancelled", written.id, "touch", summary_of(written, transaction.now), reason=source
                )
                account_for_change(transaction, before, timeline, "It was cancelled before a runtime reached it.", at)


def _live_since(progress: EntryProgress, now: float) -> int:
    """When it was granted or last resumed. A touch from before then is not meant for it."""
    return max((instant for instant in (progress.since, progress.void_until) if instant <= now), default=0)


def _pause_or_cancel(transaction: Transaction, snapshot: AgentSnapshot, signal: Signal, at: float) -> None:
    written = snapshot.live.get(signal.subject)
    if written is None or written.entry is None or not snapshot.is_agents_own(written):
        return
    timeline = transaction.timeline(written.entry)
    before = replace(timeline, progress=replace(timeline.progress))
    if signal.type == "pause":
        timeline.progress.paused_by_agent = True
        done = "paused"
    else:
        timeline.progress.ended = State.CANCELLED
        done = "cancelled"
    if timeline.progress == before.progress:
        return
    transaction.log_event(
        done, written.id, AGENT, summary_of(written, transaction.now), reply_to=written.entry.routing.reply_to
    )
    undo = Command.RESUME.step(transaction.agent, written.id)
    notify_ended(transaction, written.entry, f"{transaction.agent} {done} {entry_label(written.entry)}.", undo)
    account_for_change(transaction, before, timeline, f"It was {done} before a runtime reached it.", at)
