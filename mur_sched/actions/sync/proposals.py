"""A proposal's life on the owner's side: first seen, told about, superseded, lapsed, closed."""

from functools import partial
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from mur_sched.actions.auto_accept import standing_grant_for
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.proposal_questions import (
    close_outdated_questions,
    close_questions_about,
    parts_are_complete_at,
    send_review,
)
from mur_sched.commands import Command
from mur_sched.model.consent import AGENT, OWNER
from mur_sched.model.entry import Bounds, Routing
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import ProposalRecord
from mur_sched.model.text import plural
from mur_sched.model.time_text import format_with_relative
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.runs.transaction import Transaction
from mur_sched.store.proposals import SET_ASIDE_PREFIX, discard_proposal, set_proposal_aside

LAPSED_KEPT_FOR = 30 * DAY
_MOST_LAPSED_KEPT = 100


def sync_proposals(transaction: Transaction, snapshot: AgentSnapshot) -> None:
    transaction.on_commit += [
        partial(discard_proposal, snapshot.folder, each) for each in snapshot.files if snapshot.is_decided(each)
    ]
    for old, new in snapshot.superseded:
        if old.digest == new.digest:
            transaction.on_commit.append(partial(discard_proposal, snapshot.folder, old))
        else:
            record_seen(transaction, snapshot, old)
            by = OWNER if snapshot.is_by_owner(new) and not snapshot.is_by_owner(old) else AGENT
            close_proposal(transaction, snapshot, old, "superseded", by, successor=new.id)
    records = [record_seen(transaction, snapshot, proposal) for proposal in snapshot.proposals]
    close_outdated_questions(transaction, snapshot)
    for index, (proposal, record) in enumerate(zip(snapshot.proposals, records, strict=True)):
        if proposal.entry and record.digest == proposal.digest:
            _notify(transaction, snapshot, proposal, record, index)
    if len(snapshot.proposals) > _MOST_LAPSED_KEPT:
        lapsed = [each for each in snapshot.proposals if each.state(transaction.now) == "lapsed"]
        for proposal in lapsed[:-_MOST_LAPSED_KEPT]:
            close_proposal(transaction, snapshot, proposal, "cleared", "time")
    _handle_excess(transaction, snapshot)


def _handle_excess(transaction: Transaction, snapshot: AgentSnapshot) -> None:
    """Those that could be granted come up as room is made. The others are set aside, and are not parsed again."""
    for proposal in snapshot.excess:
        if proposal.state(transaction.now) != "waiting":
            transaction.on_commit.append(partial(set_proposal_aside, snapshot.folder, proposal))
    count = len(snapshot.excess) + snapshot.unread_files
    if count and transaction.is_first_today("excess proposals"):
        transaction.notify(describe_excess(snapshot, count))


def describe_excess(snapshot: AgentSnapshot, count: int) -> str:
    return (
        f"{snapshot.agent} has left {plural(count, 'more proposal file')} than can be shown: "
        f"`limits.max_pending` is {snapshot.settings.limits.max_pending}. "
        f"They are in {snapshot.folder.proposals_path}, where you can delete them. "
        f"Valid ones come up as you answer the others, and the rest are renamed to {SET_ASIDE_PREFIX}…"
    )


def record_seen(transaction: Transaction, snapshot: AgentSnapshot, proposal: Proposal) -> ProposalRecord:
    """Record what the owner is shown of a proposal, the first time that it is seen."""
    base = snapshot.base_of(proposal) if snapshot.changes_an_entry(proposal) else None
    before = snapshot.proposal_records.get(proposal.id)
    if before is not None and before.digest != proposal.digest:
        return before
    if before is None or before.closed_version is not None:
        record = ProposalRecord(proposal.digest, transaction.now)
        transaction.log_event("proposed", proposal.id, AGENT, proposal.summary, reply_to=proposal.reply_to)
    else:
        record = replace(before)
    if proposal.entry and record.zone is None:
        record.zone = proposal.values["tz"]
        record.kind = proposal.values["kind"]
    if base is not None:
        if record.base not in (None, base):  # it was asked for again, and now changes other things
            record.first_seen = transaction.now
            record.notified = ""
        record.base = base
        record.base_occasion = proposal.occasion
    if record != before:
        transaction.queries.save_proposal_record(proposal.id, record)
    snapshot.proposal_records[proposal.id] = record
    return record


def _notify(
    transaction: Transaction, snapshot: AgentSnapshot, proposal: Proposal, record: ProposalRecord, index: int
) -> None:
    """One notice when it arrives, one shortly before its last slot, and one when that has passed."""
    assert proposal.entry
    now = transaction.now
    deadline = _deadline(snapshot, proposal)
    stage = "urgent" if deadline and now >= deadline.warn_at else "new"
    if proposal.state(now) == "lapsed":
        stage = "lapsed"

    if record.notified == stage:
        if stage == "lapsed" and now - record.notified_at > LAPSED_KEPT_FOR:
            close_proposal(transaction, snapshot, proposal, "cleared", "time")
        return
    if stage == "lapsed":
        transaction.log_event("lapsed", proposal.id, "time", proposal.summary, reply_to=proposal.reply_to)
        effect = "nothing was changed" if proposal.adjustment else "it did not fire"
        heading = f"Proposal {proposal.id} lapsed before it was accepted, so {effect}."
        lead = f"The time of this request passed before you accepted it, so {effect}."
        if snapshot.is_imported(proposal):  # a calendar that nobody reviews would give a notice for each event
            if not transaction.is_first_today("imports lapsed"):
                _mark_notified(transaction, proposal, record, stage)
                return
            others = f" Other imports that lapse today are only listed in `{Command.PROPOSALS.step(snapshot.agent)}`."
            heading, lead = heading + others, lead + others
    elif (record.by_owner and not record.wants_card) or standing_grant_for(snapshot, proposal):
        return
    elif record.notified and deadline:
        lapse = format_with_relative(deadline.lapses_at, proposal.entry.zone, now)
        heading = f"Proposal {proposal.id} is still waiting, and is about to lapse, on {lapse}."
        lead = "This still waits for your answer, and its time is near."
    elif now < parts_are_complete_at(snapshot, proposal) and _has_buttons(transaction):
        return
    else:
        subject = "a change" if proposal.adjustment else "a schedule"
        heading = f"{transaction.agent} asks for {subject}, proposal {proposal.id}."
        lead = "Corrected to your words, and not granted yet." if record.by_owner else ""
    later = snapshot.proposals[index + 1 :] if proposal.part else []
    to_follow = [
        each for each in later if not snapshot.proposal_records[each.id].notified and not snapshot.is_by_owner(each)
    ]
    send_review(transaction, snapshot, proposal, heading, lead=lead, to_follow=to_follow)
    _mark_notified(transaction, proposal, record, stage)


def _mark_notified(transaction: Transaction, proposal: Proposal, record: ProposalRecord, stage: str) -> None:
    record.notified = stage
    record.notified_at = transaction.now
    transaction.queries.save_proposal_record(proposal.id, record)


def _has_buttons(transaction: Transaction) -> bool:
    context = transaction.context
    return any(map(context.has_buttons, context.router.for_notices(Routing())))


class _Deadline(NamedTuple):
    warn_at: float
    lapses_at: float


def _deadline(snapshot: AgentSnapshot, proposal: Proposal) -> _Deadline | None:
    """For a proposal that lapses within two hours. A runtime reloads each hour, so it misses none."""
    entry = proposal.entry
    record = snapshot.proposal_records.get(proposal.id)
    if entry is None or record is None or not entry.is_bounded:
        return None
    # `max_runs` counts from acceptance, so it makes nothing lapse.
    timeline = timeline_from_now(replace(entry, bounds=Bounds(entry.bounds.not_after)), snapshot.now)
    last_slot = timeline.last(snapshot.now + 2 * HOUR)
    if last_slot is None:
        return None
    warning_time = HOUR if last_slot - record.first_seen > 3 * HOUR else 10 * MINUTE
    return _Deadline(last_slot - warning_time, last_slot)


def next_deadline(snapshot: AgentSnapshot) -> float:
    """When a waiting proposal next needs the owner's attention without anything else happening."""
    instants = [instant for proposal in snapshot.proposals for instant in _deadline(snapshot, proposal) or ()]
    untold = [each for each in snapshot.proposals if each.part and not snapshot.proposal_records[each.id].notified]
    instants += [parts_are_complete_at(snapshot, proposal) for proposal in untold]
    return min((instant for instant in instants if instant > snapshot.now), default=inf)


def close_proposal(
    transaction: Transaction, snapshot: AgentSnapshot, proposal: Proposal, decision: str, by: str, **details: str | None
) -> None:
    """Record the decision, then remove the file. If that is interrupted, the record makes the file a leftover."""
    record = snapshot.proposal_records.get(proposal.id) or ProposalRecord(proposal.digest, transaction.now)
    record.closed_version = proposal.version
    record.by_owner = False
    can_be_undone = by == OWNER and decision in ("accepted", "declined")
    record.fields = dict(proposal.raw) if can_be_undone and proposal.raw else None
    snapshot.proposal_records[proposal.id] = record
    transaction.queries.save_proposal_record(proposal.id, record)
    close_questions_about(transaction, snapshot, proposal, decision)
    about = {"request": proposal.request, "reply_to": proposal.reply_to}
    transaction.log_event(decision, proposal.id, by, proposal.summary, **about, **details)
    transaction.on_commit.append(partial(discard_proposal, snapshot.folder, proposal))
