"""From a proposal to an entry: by the owner's word, or under a standing grant."""

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.arrivals import close_proposal, sight
from mur_sched.actions.owner.changes import Change
from mur_sched.actions.owner.hand_edits import summary_of
from mur_sched.model.changes import field_digests
from mur_sched.model.consent import AGENT, OWNER, STANDING_GRANT, grant_key
from mur_sched.model.entry import Entry
from mur_sched.model.errors import SchedError
from mur_sched.model.facts import State
from mur_sched.model.fields import TIMING, stored
from mur_sched.model.profile import Row
from mur_sched.model.proposals import Proposal
from mur_sched.model.requests import with_id, without
from mur_sched.model.text import quoted
from mur_sched.model.triggers import At
from mur_sched.model.values import Values
from mur_sched.model.wording import title, when
from mur_sched.runs.endings import tell_ended_by


class ProposalLapsedError(SchedError):
    def __init__(self, agent: str, proposal: Proposal, now: float) -> None:
        assert proposal.entry
        trigger, end = proposal.entry.trigger, proposal.entry.bounds.not_after
        last = trigger.instant if isinstance(trigger, At) else end or now
        super().__init__(
            f"Proposal {proposal.id} has lapsed: it was for {when(last, proposal.entry.zone, now)}.",
            f"Fire it now with `mur-sched schedule accept {agent} {proposal.id} --now`, or `supersede` it.",
        )


def grant(change: Change, proposal: Proposal, *, by: str = OWNER, fire_now: bool = False, rule: str = "") -> str:
    """Check every rule again, write the entry, and return its id."""
    desk = change.desk
    if proposal.entry is None:
        raise SchedError(
            f"Proposal {proposal.id} is invalid: {' '.join(proposal.problems)}",
            f"Clear it with `mur-sched schedule decline {desk.agent} {proposal.id}`.",
        )
    entry = proposal.entry
    if proposal.replaces or entry.id not in desk.live:
        _require_no_rival(change, entry)
        values = _values_now(change, proposal, fire_now=fire_now)
        if not desk.is_by_owner(proposal):
            desk.require_room(proposal, len(change.written - desk.live.keys()))
        _write(change, proposal, with_id(values, entry.id), STANDING_GRANT if by == STANDING_GRANT else AGENT)
    close_proposal(change.books, desk, proposal, "accepted", by, rule=rule, successor=proposal.replaces)
    return entry.id


def _require_no_rival(change: Change, entry: Entry) -> None:
    """Among the proposals that are granted together, which the desk does not show yet."""
    if entry.id in change.written:
        raise SchedError(f"Two of these proposals change entry {entry.id}.", "Accept one of them.")
    if (name := entry.name) and name in change.names:
        raise SchedError(f"Two of these proposals are named {quoted(name)}.", "Accept one, and rename the other.")


def _values_now(change: Change, proposal: Proposal, *, fire_now: bool) -> Values:
    """With the instant that its slots count from. One that has lapsed gets a single slot, at once."""
    now = int(change.now)
    if proposal.state(change.now) != "lapsed":
        kept = proposal.entry.since if proposal.entry else None  # a change to a live entry keeps its rhythm
        return proposal.values | {"since": now if kept is None else kept}
    if not fire_now:
        raise ProposalLapsedError(change.desk.agent, proposal, change.now)
    return without(proposal.values, TIMING) | {"at": now, "since": now - 1}


def _write(change: Change, proposal: Proposal, values: Values, added_by: str) -> None:
    desk, entry_id = change.desk, values["id"]
    row = desk.rows.get(entry_id)
    if row and proposal.replaces and not desk.is_agents_own(row):
        added_by = OWNER  # a change to the owner's entry does not make it the agent's
    values = values | {"added_by": added_by}
    if row:
        change.rewrite(row, values, drop=change.item(row).keys() - values.keys())
    else:
        change.append(values)
    sighting = sight(change.books, desk, proposal)
    sighting.granted = field_digests(values)
    sighting.replaced = stored(row.values, desk.settings.zone) if row else None

    facts, is_lapsed = change.books.facts(entry_id), proposal.state(change.now) == "lapsed"
    if is_lapsed or not desk.carries_on(proposal):
        facts.grant(values["since"] if is_lapsed else int(change.now), was_live=entry_id in desk.live)
    elif row and desk.state(row) != State.ACTIVE:
        facts.resume(change.now)
    facts.asked_in = proposal.asked_in or (facts.asked_in if proposal.replaces else None)


def spent_grants(desk: Desk) -> list[Row]:
    """Entries that came in under a standing grant and have ended."""
    rows = [
        row
        for row in desk.profile.rows
        if row.values.get("added_by") == STANDING_GRANT and desk.is_agents_own(row)
        # An entry is left until its end is recorded, which may call for a notice.
        if (ended := desk.facts[row.id].ended) and ended.has_ended
    ]
    busy = desk.ledger.busy_entries() if rows else ()
    return [row for row in rows if row.id not in busy]


def apply_standing_grants(change: Change) -> None:
    """The only edit that the runtime makes to a profile."""
    desk = change.desk
    for proposal in desk.proposals:
        if rule := desk.grant_for(proposal):
            try:
                grant(change, proposal, by=STANDING_GRANT, rule=grant_key(rule))
            except SchedError:
                continue  # no room after all: it waits for the owner
            desk.granted_today[grant_key(rule)] += 1
            _tell_of_replacement(change, proposal)
    for row in spent_grants(desk):
        if row.id not in change.written:
            change.remove(row)
            change.books.decide("pruned", row.id, STANDING_GRANT, summary_of(row))


def _tell_of_replacement(change: Change, proposal: Proposal) -> None:
    """The agent may move what a standing grant let it set. If it puts other words there, the old ones never fire."""
    old = change.desk.live.get(proposal.replaces or "")
    if old and old.entry and proposal.entry and old.entry.work != proposal.entry.work:
        heading = f"{change.desk.agent} replaced {title(old.entry)} under a standing grant."
        changes = change.desk.proposal_view(proposal).changes
        tell_ended_by(change.books, old.entry, "\n".join([heading, *changes]))
