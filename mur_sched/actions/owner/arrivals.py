"""A proposal's life on the owner's side: first seen, told about, superseded, lapsed, closed."""

from functools import partial
from math import inf

from msgspec.structs import replace

from mur_sched.actions.desk import Desk
from mur_sched.model.consent import AGENT, OWNER
from mur_sched.model.entry import Bounds
from mur_sched.model.masking import MASK
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import Sighting
from mur_sched.model.requests import starting
from mur_sched.model.text import MAX_MESSAGE, one_line, plural
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.model.wording import when
from mur_sched.runs.books import Books
from mur_sched.store.proposals import SET_ASIDE_PREFIX, discard_proposal, set_proposal_aside

LAPSED_KEPT_FOR = 30 * DAY
_MOST_LAPSED_KEPT = 100
_ROOM_FOR_REVIEW = MAX_MESSAGE - 1000  # the rest is for the heading


def note_proposals(books: Books, desk: Desk) -> None:
    books.afterwards += [partial(discard_proposal, desk.folder, each) for each in desk.files if desk.is_decided(each)]
    for old, new in desk.superseded:
        if old.digest == new.digest:
            books.afterwards.append(partial(discard_proposal, desk.folder, old))
        else:
            sight(books, desk, old)
            by = OWNER if desk.is_by_owner(new) and not desk.is_by_owner(old) else AGENT
            close_proposal(books, desk, old, "superseded", by, successor=new.id)
    for proposal in desk.proposals:
        sighting = sight(books, desk, proposal)
        if proposal.entry and sighting.digest == proposal.digest:
            _tell(books, desk, proposal, sighting)
    if len(desk.proposals) > _MOST_LAPSED_KEPT:
        lapsed = [each for each in desk.proposals if each.state(books.now) == "lapsed"]
        for proposal in lapsed[:-_MOST_LAPSED_KEPT]:
            close_proposal(books, desk, proposal, "cleared", "time")
    _note_excess(books, desk)


def _note_excess(books: Books, desk: Desk) -> None:
    """Those that could be granted come up as room is made. The others are set aside, and are not parsed again."""
    for proposal in desk.excess:
        if proposal.state(books.now) != "waiting":
            books.afterwards.append(partial(set_proposal_aside, desk.folder, proposal))
    count = len(desk.excess) + desk.unread_files
    if count and books.ledger.first_time_within("excess proposals", books.now, DAY):
        books.notice(excess_words(desk, count))


def excess_words(desk: Desk, count: int) -> str:
    return (
        f"{desk.agent} has left {plural(count, 'more proposal file')} than can be shown: `limits.max_pending` is "
        f"{desk.settings.limits.max_pending}. They are in {desk.folder.proposals_path}, where you can delete them. "
        f"Valid ones come up as you answer the others, and the rest are renamed to {SET_ASIDE_PREFIX}…"
    )


def sight(books: Books, desk: Desk, proposal: Proposal) -> Sighting:
    """Record what the owner is shown of a proposal, the first time that it is seen."""
    base = desk.base_of(proposal) if desk.changes_an_entry(proposal) else None
    before = desk.sightings.get(proposal.id)
    if before is not None and before.digest != proposal.digest:
        return before
    if before is None or before.closed_version is not None:
        sighting = Sighting(proposal.digest, books.now)
        books.decide("proposed", proposal.id, AGENT, proposal.summary, reply_to=proposal.reply_to)
    else:
        sighting = replace(before)
    if proposal.entry and sighting.zone is None:
        sighting.zone, sighting.kind = proposal.values["tz"], proposal.values["kind"]
    if base is not None:
        if sighting.base not in (None, base):  # it was asked for again, and now changes other things
            sighting.first_seen, sighting.told = books.now, ""
        sighting.base, sighting.base_occasion = base, proposal.occasion
    if sighting != before:
        books.ledger.save_sighting(proposal.id, sighting)
    desk.sightings[proposal.id] = sighting
    return sighting


def _tell(books: Books, desk: Desk, proposal: Proposal, sighting: Sighting) -> None:
    """One notice when it arrives, one shortly before its last slot, and one when that has passed."""
    deadlines = _deadlines(desk, proposal)
    is_lapsed = proposal.state(books.now) == "lapsed"
    stage = "lapsed" if is_lapsed else "urgent" if deadlines and books.now >= deadlines[0] else "new"
    if sighting.told == stage == "lapsed" and books.now - sighting.told_at > LAPSED_KEPT_FOR:
        close_proposal(books, desk, proposal, "cleared", "time")
    if sighting.told == stage or (not is_lapsed and (sighting.by_owner or desk.grant_for(proposal))):
        return
    if is_lapsed:
        books.decide("lapsed", proposal.id, "time", proposal.summary, reply_to=proposal.reply_to)
        heading = f"Proposal {proposal.id} lapsed before it was accepted, so it did not fire."
        _send_review(books, desk, proposal, heading, is_lapsed=True)
    elif sighting.told and deadlines and proposal.entry:
        lapse = when(deadlines[1], proposal.entry.zone, books.now)
        _send_review(
            books, desk, proposal, f"Proposal {proposal.id} is still waiting, and is about to lapse, on {lapse}."
        )
    else:
        _send_review(books, desk, proposal, f"{books.agent} asks for a schedule, proposal {proposal.id}.")
    sighting.told, sighting.told_at = stage, books.now
    books.ledger.save_sighting(proposal.id, sighting)


def _send_review(books: Books, desk: Desk, proposal: Proposal, heading: str, *, is_lapsed: bool = False) -> None:
    """Each field is shortened or masked on its own, so none can hide another. If any is, no accepting is offered."""
    lines = _review_lines(desk, proposal)
    is_too_long = sum(len(line) + 1 for line in lines) > _ROOM_FOR_REVIEW
    if is_too_long:
        lines = [one_line(line, _ROOM_FOR_REVIEW // len(lines) - 1) for line in lines]
    is_abridged = is_too_long or desk.mask.fields(proposal.values) != proposal.values
    accept = f"mur-sched schedule accept {books.agent} {proposal.id}"
    if is_abridged:
        why = "is too long to show here in full" if is_too_long else f"holds a secret, which is shown as {MASK}"
        heading += f" It {why}. Read it with: mur-sched review {books.agent}"
    else:
        heading += f" To fire it now: {accept} --now" if is_lapsed else f" To accept: {accept}"
    if url := books.context.secrets.config.public_url:
        heading += f"\nOr review it at {url.rstrip('/')}/proposals/{books.agent}/{proposal.id}"
    books.notice("\n".join([heading, *lines]), proposal=None if is_lapsed else proposal.id, is_abridged=is_abridged)


def _review_lines(desk: Desk, proposal: Proposal) -> list[str]:
    """All that a terminal would show, since a notice may carry a button that grants it."""
    view = desk.proposal_view(proposal)
    return [
        f"{view.trigger}  →  {one_line(view.summary)}",
        *([f"asked for: {one_line(view.asked_for)}"] if view.asked_for else []),
        *view.explanation,
        *view.changes,
        *(f"Warning: {warning}" for warning in view.warnings),
        *(f"It replaces {version}" for version in view.superseded),
    ]


def _deadlines(desk: Desk, proposal: Proposal) -> tuple[float, float] | tuple[()]:
    """When it is about to lapse and when it does, if that is within the next looks."""
    entry, sighting = proposal.entry, desk.sightings.get(proposal.id)
    if entry is None or sighting is None or not entry.is_bounded:
        return ()
    # `max_runs` counts from acceptance, so it makes nothing lapse.
    last = starting(replace(entry, bounds=Bounds(entry.bounds.not_after)), desk.now).last(desk.now + 2 * HOUR)
    if last is None:
        return ()
    return last - (HOUR if last - sighting.first_seen > 3 * HOUR else 10 * MINUTE), last


def next_look(desk: Desk) -> float:
    """When a waiting proposal next needs the owner's attention without anything else happening."""
    moments = [moment for proposal in desk.proposals for moment in _deadlines(desk, proposal) if moment > desk.now]
    return min(moments, default=inf)


def close_proposal(books: Books, desk: Desk, proposal: Proposal, decision: str, by: str, **details: str | None) -> None:
    """Record the decision, then remove the file. If that is interrupted, the record makes the file a leftover."""
    sighting = desk.sightings.get(proposal.id) or Sighting(proposal.digest, books.now)
    sighting.closed_version, sighting.by_owner = proposal.version, False
    can_be_undone = by == OWNER and decision in ("accepted", "declined")
    sighting.fields = dict(proposal.raw) if can_be_undone and proposal.raw else None
    desk.sightings[proposal.id] = sighting
    books.ledger.save_sighting(proposal.id, sighting)
    about = {"request": proposal.request, "reply_to": proposal.reply_to}
    books.decide(decision, proposal.id, by, proposal.summary, **about, **details)
    books.afterwards.append(partial(discard_proposal, desk.folder, proposal))
