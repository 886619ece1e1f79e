"""Applying the signals that the agent's side leaves. The folder is untrusted, so each right is checked here."""

from msgspec.structs import replace

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.arrivals import close_proposal, sight
from mur_sched.actions.owner.hand_edits import summary_of
from mur_sched.model.consent import AGENT
from mur_sched.model.facts import Facts, State
from mur_sched.model.wording import title
from mur_sched.runs.books import Books
from mur_sched.runs.endings import account_for_change, tell_ended_by
from mur_sched.store.signals import Signal


def apply_signal(books: Books, desk: Desk, signal: Signal, file: str) -> None:
    at = min(signal.at, books.now)
    if signal.type in ("activity", "touch"):
        if not signal.unattended:
            books.note_activity(at)
        if signal.type == "touch":
            _cancel_those_waiting_for(books, desk, signal.subject, at)
    elif books.ledger.first_time(f"signal {file}", books.now):
        if signal.type == "withdraw":
            _withdraw(books, desk, signal.subject)
        else:
            _pause_or_cancel(books, desk, signal, at)


def _withdraw(books: Books, desk: Desk, proposal_id: str) -> None:
    for proposal in desk.files:
        if proposal.id == proposal_id and not (desk.is_by_owner(proposal) or desk.is_decided(proposal)):
            sight(books, desk, proposal)
            close_proposal(books, desk, proposal, "withdrawn", AGENT)


def _cancel_those_waiting_for(books: Books, desk: Desk, source: str, at: float) -> None:
    for row in desk.live.values():
        if row.entry and row.entry.bounds.cancel_on in ("any", source):
            timeline = books.timeline(row.entry)
            if at >= _live_since(timeline.facts, books.now) and timeline.facts.ended != State.CANCELLED:
                before = replace(timeline, facts=replace(timeline.facts))
                timeline.facts.ended = State.CANCELLED
                books.decide("cancelled", row.id, "touch", summary_of(row), reason=source)
                account_for_change(books, before, timeline, "It was cancelled before a runtime reached it.", at)


def _live_since(facts: Facts, now: float) -> int:
    """When it was granted or last resumed. A touch from before then is not meant for it."""
    return max((instant for instant in (facts.since, facts.floor) if instant <= now), default=0)


def _pause_or_cancel(books: Books, desk: Desk, signal: Signal, at: float) -> None:
    row = desk.live.get(signal.subject)
    if row is None or row.entry is None or not desk.is_agents_own(row):
        return
    timeline = books.timeline(row.entry)
    before = replace(timeline, facts=replace(timeline.facts))
    if signal.type == "pause":
        timeline.facts.held, done = True, "paused"
    else:
        timeline.facts.ended, done = State.CANCELLED, "cancelled"
    if timeline.facts == before.facts:
        return
    books.decide(done, row.id, AGENT, summary_of(row), reply_to=row.entry.routing.reply_to)
    undo = f"mur-sched schedule resume {books.agent} {row.id}"
    tell_ended_by(books, row.entry, f"{books.agent} {done} {title(row.entry)}.", undo)
    account_for_change(books, before, timeline, f"It was {done} before a runtime reached it.", at)
