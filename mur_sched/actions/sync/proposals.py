"""A proposal's life on the owner's side: first seen, told about, superseded, lapsed, closed."""

from functools import partial
from math import inf

from msgspec.structs import replace

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.model.consent import AGENT, OWNER
from mur_sched.model.describe import format_with_relative
from mur_sched.model.entry import Bounds
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.masking import MASK
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import ProposalRecord
from mur_sched.model.text import MAX_MESSAGE, one_line, plural
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.runs.transaction import Transaction
from mur_sched.store.proposals import SET_ASIDE_PREFIX, discard_proposal, set_proposal_aside

LAPSED_KEPT_FOR = 30 * DAY
_MOST_LAPSED_KEPT = 100
_ROOM_FOR_REVIEW = MAX_MESSAGE - 1000  # the rest is for the heading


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
    for proposal in snapshot.proposals:
        record = record_seen(transaction, snapshot, proposal)
        if proposal.entry and record.digest == proposal.digest:
            _notify(transaction, snapshot, proposal, record)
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
    if count and transaction.queries.mark_once_within("excess proposals", transaction.now, DAY):
        transaction.notify(describe_excess(snapshot, count))


def describe_excess(snapshot: AgentSnapshot, count: int) -> str:
    return (
        f"{snapshot.agent} has left {plural(count, 'more proposal file')} than can be shown: `limits.max_pending` is "
        f"{snapshot.settings.limits.max_pending}. They are in {snapshot.folder.proposals_path}, where you can delete them. "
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
        record.zone, record.kind = proposal.values["tz"], proposal.values["kind"]
    if base is not None:
        if record.base not in (None, base):  # it was asked for again, and now changes other things
            record.first_seen, record.notified = transaction.now, ""
        record.base, record.base_occasion = base, proposal.occasion
    if record != before:
        transaction.queries.save_proposal_record(proposal.id, record)
    snapshot.proposal_records[proposal.id] = record
    return record


def _notify(transaction: Transaction, snapshot: AgentSnapshot, proposal: Proposal, record: ProposalRecord) -> None:
    """One notice when it arrives, one shortly before its last slot, and one when that has passed."""
    deadlines = _deadlines(snapshot, proposal)
    is_lapsed = proposal.state(transaction.now) == "lapsed"
    stage = "lapsed" if is_lapsed else "urgent" if deadlines and transaction.now >= deadlines[0] else "new"
    if record.notified == stage == "lapsed" and transaction.now - record.notified_at > LAPSED_KEPT_FOR:
        close_proposal(transaction, snapshot, proposal, "cleared", "time")
    if record.notified == stage or (not is_lapsed and (record.by_owner or snapshot.grant_for(proposal))):
        return
    if is_lapsed:
        transaction.log_event("lapsed", proposal.id, "time", proposal.summary, reply_to=proposal.reply_to)
        heading = f"Proposal {proposal.id} lapsed before it was accepted, so it did not fire."
        _send_review(transaction, snapshot, proposal, heading, is_lapsed=True)
    elif record.notified and deadlines and proposal.entry:
        lapse = format_with_relative(deadlines[1], proposal.entry.zone, transaction.now)
        _send_review(
            transaction,
            snapshot,
            proposal,
            f"Proposal {proposal.id} is still waiting, and is about to lapse, on {lapse}.",
        )
    else:
        _send_review(
            transaction, snapshot, proposal, f"{transaction.agent} asks for a schedule, proposal {proposal.id}."
        )
    record.notified, record.notified_at = stage, transaction.now
    transaction.queries.save_proposal_record(proposal.id, record)


def _send_review(
    transaction: Transaction, snapshot: AgentSnapshot, proposal: Proposal, heading: str, *, is_lapsed: bool = False
) -> None:
    """Each field is shortened or masked on its own, so none can hide another. If any is, no accepting is offered."""
    lines = _review_lines(snapshot, proposal)
    is_too_long = sum(len(line) + 1 for line in lines) > _ROOM_FOR_REVIEW
    if is_too_long:
        lines = [one_line(line, _ROOM_FOR_REVIEW // len(lines) - 1) for line in lines]
    is_abridged = is_too_long or snapshot.mask.fields(proposal.values) != proposal.values
    accept = f"mur-sched schedule accept {transaction.agent} {proposal.id}"
    if is_abridged:
        why = "is too long to show here in full" if is_too_long else f"holds a secret, which is shown as {MASK}"
        heading += f" It {why}. Read it with: mur-sched review {transaction.agent}"
    else:
        heading += f" To fire it now: {accept} --now" if is_lapsed else f" To accept: {accept}"
    if url := transaction.context.secrets.config.public_url:
        heading += f"\nOr review it at {url.rstrip('/')}/proposals/{transaction.agent}/{proposal.id}"
    transaction.notify(
        "\n".join([heading, *lines]), proposal=None if is_lapsed else proposal.id, is_abridged=is_abridged
    )


def _review_lines(snapshot: AgentSnapshot, proposal: Proposal) -> list[str]:
    """All that a terminal would show, since a notice may carry a button that grants it."""
    view = snapshot.proposal_view(proposal)
    return [
        f"{view.trigger}  →  {one_line(view.summary)}",
        *([f"asked for: {one_line(view.asked_for)}"] if view.asked_for else []),
        *view.explanation,
        *view.changes,
        *(f"Warning: {warning}" for warning in view.warnings),
        *(f"It replaces {version}" for version in view.superseded),
    ]


def _deadlines(snapshot: AgentSnapshot, proposal: Proposal) -> tuple[float, float] | tuple[()]:
    """When it is about to lapse and when it does, if that is within the next looks."""
    entry, record = proposal.entry, snapshot.proposal_records.get(proposal.id)
    if entry is None or record is None or not entry.is_bounded:
        return ()
    # `max_runs` counts from acceptance, so it makes nothing lapse.
    last = timeline_from_now(replace(entry, bounds=Bounds(entry.bounds.not_after)), snapshot.now).last(
        snapshot.now + 2 * HOUR
    )
    if last is None:
        return ()
    return last - (HOUR if last - record.first_seen > 3 * HOUR else 10 * MINUTE), last


def next_deadline(snapshot: AgentSnapshot) -> float:
    """When a waiting proposal next needs the owner's attention without anything else happening."""
    moments = [
        moment for proposal in snapshot.proposals for moment in _deadlines(snapshot, proposal) if moment > snapshot.now
    ]
    return min(moments, default=inf)


def close_proposal(
    transaction: Transaction, snapshot: AgentSnapshot, proposal: Proposal, decision: str, by: str, **details: str | None
) -> None:
    """Record the decision, then remove the file. If that is interrupted, the record makes the file a leftover."""
    record = snapshot.proposal_records.get(proposal.id) or ProposalRecord(proposal.digest, transaction.now)
    record.closed_version, record.by_owner = proposal.version, False
    can_be_undone = by == OWNER and decision in ("accepted", "declined")
    record.fields = dict(proposal.raw) if can_be_undone and proposal.raw else None
    snapshot.proposal_records[proposal.id] = record
    transaction.queries.save_proposal_record(proposal.id, record)
    about = {"request": proposal.request, "reply_to": proposal.reply_to}
    transaction.log_event(decision, proposal.id, by, proposal.summary, **about, **details)
    transaction.on_commit.append(partial(discard_proposal, snapshot.folder, proposal))
