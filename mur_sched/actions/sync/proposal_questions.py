"""Putting a proposal to the owner as a question, and closing that question once the proposal no longer waits."""

from collections.abc import Iterable, Sequence

from mur_sched.actions.auto_accept import standing_grant_for
from mur_sched.actions.proposal_cards import card_for, first_firing_words
from mur_sched.actions.proposal_views import proposal_view
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import ProposalView
from mur_sched.commands import Command
from mur_sched.model.masking import MASK
from mur_sched.model.proposals import Proposal
from mur_sched.model.questions import Answer, Question
from mur_sched.model.records import InboxItem, ProposalRecord
from mur_sched.model.text import MAX_MESSAGE, comparable, digest, encodable, one_line
from mur_sched.runs.questions import record_answer
from mur_sched.runs.transaction import Transaction

_ROOM_FOR_REVIEW = MAX_MESSAGE - 1000  # the rest is for the heading
_WAIT_FOR_NEXT_PART, _LONGEST_WAIT_FOR_PARTS = 3, 15
_ANSWERS: dict[str, tuple[Answer, str]] = {
    "accepted": ("accepted", "Accepted."),
    "declined": ("declined", "Declined."),
    "superseded": ("corrected", "Replaced by a corrected request, and not granted."),
    "withdrawn": ("closed", "Withdrawn by the agent."),
    "lapsed": ("closed", "Its time passed before it was accepted."),
}
_SPLIT: tuple[Answer, str] = ("closed", "A part of this was settled elsewhere. Any part that still waits comes again.")
_CHANGED: tuple[Answer, str] = ("closed", "This is no longer waiting as it is shown here.")


def send_review(
    transaction: Transaction,
    snapshot: AgentSnapshot,
    proposal: Proposal,
    heading: str,
    *,
    lead: str = "",
    to_follow: Sequence[Proposal] = (),
) -> None:
    """Each field is shortened or masked on its own, so none can hide another. If any is, no accepting is offered.

    `heading` opens the notice's text, and `lead` its card. `to_follow` are about to get notices of their own.
    """
    view = proposal_view(snapshot, proposal)
    item = InboxItem("notice", transaction.now, "", proposal=None if view.state == "lapsed" else proposal.id)
    lines = _review_lines(view)
    why_abridged = _why_abridged(snapshot, proposal, lines)
    if sum(len(line) + 1 for line in lines) > _ROOM_FOR_REVIEW:
        lines = [one_line(line, _ROOM_FOR_REVIEW // len(lines) - 1) for line in lines]
    instruction = _instruction(snapshot, [proposal], why_abridged)
    link = _link(transaction, proposal)
    item.text = encodable("\n".join(filter(None, [*view.mismatches, f"{heading} {instruction}".strip(), link, *lines])))
    if why_abridged or view.state == "lapsed":
        item.card = "\n\n".join(filter(None, [lead, card_for(snapshot, [proposal])])) if not why_abridged else None
        item.how_to_answer = instruction
        transaction.add_notice(item)
        return

    parts = _parts_of_one_card(snapshot, proposal)
    if any(each in to_follow for each in parts):
        item.card = ""  # the last part's card has them all
        transaction.add_notice(item)
        return
    item.card = "\n\n".join(filter(None, [lead, card_for(snapshot, parts)]))
    item.how_to_answer = "\n".join(filter(None, [_instruction(snapshot, parts, ""), link]))
    _ask(transaction, snapshot, transaction.add_notice(item), parts, can_be_corrected=view.suggestion is not None)


def parts_are_complete_at(snapshot: AgentSnapshot, proposal: Proposal) -> float:
    """An agent asks for the parts of a request one after another. Their card waits a moment for the next."""
    seen = [snapshot.proposal_records[each.id].first_seen for each in _parts_of_request(snapshot, proposal)]
    return min(max(seen) + _WAIT_FOR_NEXT_PART, min(seen) + _LONGEST_WAIT_FOR_PARTS) if proposal.part and seen else 0


def close_questions_about(transaction: Transaction, snapshot: AgentSnapshot, proposal: Proposal, decision: str) -> None:
    for question in transaction.queries.open_proposal_questions():
        if proposal.id not in question.proposals:
            continue
        answer, outcome = _ANSWERS.get(decision, _CHANGED) if len(question.proposals) == 1 else _SPLIT
        if answer == "accepted" and proposal.entry:
            outcome = f"{outcome} {first_firing_words(snapshot, proposal)}".strip()
        record_answer(transaction, question, answer, outcome, "" if answer == "closed" else transaction.interface)
        _ask_again(transaction, snapshot, question.proposals.keys() - {proposal.id})


def close_outdated_questions(transaction: Transaction, snapshot: AgentSnapshot) -> None:
    """Those whose proposal has lapsed, or whose file has changed or gone without any decision."""
    questions = transaction.queries.open_proposal_questions()
    states = {each.id: each.state(snapshot.now) for each in snapshot.proposals} if questions else {}

    def is_as_shown(proposal_id: str, shown: str) -> bool:
        if proposal_id not in states:
            return not snapshot.has_read_all_files
        return states[proposal_id] == "waiting" and _asking(snapshot.proposal_records[proposal_id]) == shown

    for question in questions:
        if not all(is_as_shown(*each) for each in question.proposals.items()):
            lapsed = {proposal_id for proposal_id in question.proposals if states.get(proposal_id) == "lapsed"}
            answer, outcome = _ANSWERS["lapsed"] if lapsed == question.proposals.keys() else _CHANGED
            record_answer(transaction, question, answer, outcome, "")
            _ask_again(transaction, snapshot, question.proposals.keys() - lapsed)


def _ask_again(transaction: Transaction, snapshot: AgentSnapshot, proposal_ids: Iterable[str]) -> None:
    """Each gets a new card, if it still waits."""
    for proposal_id in proposal_ids:
        record = snapshot.proposal_records.get(proposal_id)
        if record and record.closed_version is None:
            record.notified = ""
            transaction.queries.save_proposal_record(proposal_id, record)


def _ask(
    transaction: Transaction, snapshot: AgentSnapshot, item_id: int, parts: list[Proposal], *, can_be_corrected: bool
) -> None:
    shown = {each.id: _asking(snapshot.proposal_records[each.id]) for each in parts}
    for earlier in transaction.queries.open_proposal_questions():
        if earlier.proposals.keys() < shown.keys():
            record_answer(transaction, earlier, "closed", "This is now part of a later message.", "")
    transaction.queries.save_question(Question(item_id, item_id, shown, can_be_corrected and len(parts) == 1))


def _asking(record: ProposalRecord) -> str:
    """Stands for one asking of one content."""
    return digest([record.digest, record.first_seen])[:32]


def _parts_of_request(snapshot: AgentSnapshot, proposal: Proposal) -> list[Proposal]:
    """Those that wait for the owner, answer the same words in the same chat, and can be granted together."""

    def words(each: Proposal) -> object:
        return comparable(each.values.get("asked_for", "")), each.reply_to

    if not (proposal.part and proposal.request):
        return [proposal]
    parts = [
        each
        for each in snapshot.proposals
        if each.part and each.request and words(each) == words(proposal) and each.id in snapshot.proposal_records
    ]
    parts = [each for each in parts if each.state(snapshot.now) == "waiting" and not standing_grant_for(snapshot, each)]
    replaced = [each.replaces for each in parts if each.replaces]
    return parts if proposal in parts and len(set(replaced)) == len(replaced) else [proposal]


def _parts_of_one_card(snapshot: AgentSnapshot, proposal: Proposal) -> list[Proposal]:
    parts = _parts_of_request(snapshot, proposal)
    if len(parts) == 1:
        return parts
    lines = [line for each in parts for line in _review_lines(proposal_view(snapshot, each))]
    return [proposal] if any(_why_abridged(snapshot, each, lines) for each in parts) else parts


def _why_abridged(snapshot: AgentSnapshot, proposal: Proposal, lines: list[str]) -> str:
    if sum(len(line) + 1 for line in lines) > _ROOM_FOR_REVIEW:
        return "is too long to show here in full"
    return (
        f"holds a secret, which is shown as {MASK}" if snapshot.mask.fields(proposal.values) != proposal.values else ""
    )


def _instruction(snapshot: AgentSnapshot, parts: list[Proposal], why_abridged: str) -> str:
    ids = [each.id for each in parts]
    if why_abridged:
        return f"It {why_abridged}. Read it with: {Command.REVIEW.step(snapshot.agent)}"
    if parts[0].state(snapshot.now) != "lapsed":
        return f"To accept: {Command.ACCEPT.step(snapshot.agent, *ids)}"
    return "" if parts[0].adjustment else f"To fire it now: {Command.ACCEPT.step(snapshot.agent, *ids, '--now')}"


def _link(transaction: Transaction, proposal: Proposal) -> str:
    url = transaction.context.home_config.config.public_url
    return f"Or review it at {url.rstrip('/')}/proposals/{transaction.agent}/{proposal.id}" if url else ""


def _review_lines(view: ProposalView) -> list[str]:
    """All that a terminal would show."""
    as_said = Command.SUPERSEDE.step(view.agent, view.id, "--as-said")
    return [
        view.adjustment or f"{view.trigger}  →  {one_line(view.summary)}",
        *([f"asked for: {one_line(view.asked_for)}"] if view.asked_for else []),
        *view.explanation,
        *([] if view.adjustment else view.changes),
        *([f"Your words give: {view.suggestion.schedule}. To use that: {as_said}"] if view.suggestion else []),
        *(f"Warning: {warning}" for warning in view.warnings),
        *(f"It replaces {version}" for version in view.superseded),
    ]
