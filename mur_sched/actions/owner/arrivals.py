"""A proposal's life on the owner's side: first seen, told about, superseded, lapsed, closed."""

from functools import partial

from msgspec.structs import replace

from mur_sched.actions.desk import Desk
from mur_sched.model.consent import AGENT
from mur_sched.model.entry import Bounds
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import Sighting
from mur_sched.model.requests import starting
from mur_sched.model.text import one_line
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.model.wording import headline, when
from mur_sched.runs.books import Books
from mur_sched.store.proposals import discard_proposal

LAPSED_KEPT_FOR = 30 * DAY


def note_proposals(books: Books, desk: Desk) -> None:
    standing, superseded = desk.ranked
    books.afterwards += [partial(discard_proposal, desk.folder, each) for each in desk.files if desk.is_decided(each)]
    for old, new in superseded:
        if old.digest == new.digest:
            books.afterwards.append(partial(discard_proposal, desk.folder, old))
        else:
            sight(books, desk, old)
            close_proposal(books, desk, old, "superseded", AGENT, successor=new.id)
    for proposal in standing:
        sighting = sight(books, desk, proposal)
        if proposal.entry and sighting.digest == proposal.digest:
            _tell(books, desk, proposal, sighting)


def sight(books: Books, desk: Desk, proposal: Proposal) -> Sighting:
    sighting = desk.sightings.get(proposal.id)
    if sighting is None or (sighting.closed_version is not None and sighting.digest == proposal.digest):
        desk.sightings[proposal.id] = sighting = Sighting(proposal.digest, books.now)
        books.ledger.save_sighting(proposal.id, sighting)
        books.decide("proposed", proposal.id, AGENT, proposal.summary, reply_to=proposal.reply_to)
    return sighting


def _tell(books: Books, desk: Desk, proposal: Proposal, sighting: Sighting) -> None:
    """One notice when it arrives, one shortly before its last slot, and one when that has passed."""
    accept = f"mur-sched schedule accept {books.agent} {proposal.id}"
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
        books.notice(f"{heading}\n{_words(proposal)}\nTo fire it now: {accept} --now")
    elif sighting.told and deadlines and proposal.entry:
        lapse = when(deadlines[1], proposal.entry.zone, books.now)
        heading = f"Proposal {proposal.id} is still waiting, and is about to lapse, on {lapse}."
        books.notice(f"{heading} To accept: {accept}\n{_review(desk, proposal)}", proposal=proposal.id)
    else:
        heading = f"{books.agent} asks for a schedule, proposal {proposal.id}. To accept: {accept}"
        if url := books.context.secrets.config.public_url:
            heading += f"\nOr review it at {url.rstrip('/')}/proposals/{books.agent}/{proposal.id}"
        books.notice(f"{heading}\n{_review(desk, proposal)}", proposal=proposal.id)
    sighting.told, sighting.told_at = stage, books.now
    books.ledger.save_sighting(proposal.id, sighting)


def _review(desk: Desk, proposal: Proposal) -> str:
    """All that a terminal would show, since a notice may carry a button that grants it."""
    view = desk.proposal_view(proposal)
    warnings = [f"Warning: {warning}" for warning in view.warnings]
    earlier = [f"It replaces {version}" for version in view.superseded]
    return "\n".join([_words(proposal), *view.explanation, *view.changes, *warnings, *earlier])


def _words(proposal: Proposal) -> str:
    assert proposal.entry
    asked = f"\nasked for: {one_line(proposal.values['asked_for'])}" if "asked_for" in proposal.values else ""
    return headline(proposal.entry, width=0) + asked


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
    return min([*moments, desk.now + HOUR])


def close_proposal(books: Books, desk: Desk, proposal: Proposal, decision: str, by: str, **details: str | None) -> None:
    """Record the decision, then remove the file. If that is interrupted, the record makes the file a leftover."""
    sighting = desk.sightings.get(proposal.id) or Sighting(proposal.digest, books.now)
    sighting.closed_version, sighting.by_owner = proposal.version, False
    books.ledger.save_sighting(proposal.id, sighting)
    about = {"request": proposal.request, "reply_to": proposal.reply_to}
    books.decide(decision, proposal.id, by, proposal.summary, **about, **details)
    books.afterwards.append(partial(discard_proposal, desk.folder, proposal))
