"""From a proposal to an entry: by the owner's word, or under a standing grant."""

from mur_sched.actions.owner.profile_edit import ProfileEdit
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import summary_of
from mur_sched.actions.sync.proposals import close_proposal, record_seen
from mur_sched.model.consent import AGENT, OWNER, STANDING_GRANT, grant_key
from mur_sched.model.describe import entry_label, format_with_relative
from mur_sched.model.entry import Entry
from mur_sched.model.entry_changes import field_digests
from mur_sched.model.entry_input import unset_fields, with_id
from mur_sched.model.errors import SchedError
from mur_sched.model.field_types import Values
from mur_sched.model.fields import TIMING, to_profile
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.proposals import Proposal
from mur_sched.model.text import quoted
from mur_sched.model.triggers import At


class ProposalLapsedError(SchedError):
    def __init__(self, agent: str, proposal: Proposal, now: float) -> None:
        assert proposal.entry
        trigger, end = proposal.entry.trigger, proposal.entry.bounds.not_after
        last = trigger.instant if isinstance(trigger, At) else end or now
        super().__init__(
            f"Proposal {proposal.id} has lapsed: it was for {format_with_relative(last, proposal.entry.zone, now)}.",
            f"Fire it now with `mur-sched schedule accept {agent} {proposal.id} --now`, or `supersede` it.",
        )


def grant(change: ProfileEdit, proposal: Proposal, *, by: str = OWNER, fire_now: bool = False, rule: str = "") -> str:
    """Check every rule again, write the entry, and return its id."""
    snapshot = change.snapshot
    if proposal.entry is None:
        raise SchedError(
            f"Proposal {proposal.id} is invalid: {' '.join(proposal.problems)}",
            f"Clear it with `mur-sched schedule decline {snapshot.agent} {proposal.id}`.",
        )
    entry = proposal.entry
    if proposal.replaces or entry.id not in snapshot.live:
        _require_no_conflict(change, entry)
        values = _values_now(change, proposal, fire_now=fire_now)
        if not snapshot.is_by_owner(proposal):
            snapshot.require_room(proposal, len(change.written - snapshot.live.keys()))
        _write(change, proposal, with_id(values, entry.id), STANDING_GRANT if by == STANDING_GRANT else AGENT)
    close_proposal(change.transaction, snapshot, proposal, "accepted", by, rule=rule, successor=proposal.replaces)
    return entry.id


def _require_no_conflict(change: ProfileEdit, entry: Entry) -> None:
    """Among the proposals that are granted together, which the desk does not show yet."""
    if entry.id in change.written:
        raise SchedError(f"Two of these proposals change entry {entry.id}.", "Accept one of them.")
    if (name := entry.name) and name in change.names:
        raise SchedError(f"Two of these proposals are named {quoted(name)}.", "Accept one, and rename the other.")


def _values_now(change: ProfileEdit, proposal: Proposal, *, fire_now: bool) -> Values:
    """With the instant that its slots count from. One that has lapsed gets a single slot, at once."""
    now = int(change.now)
    if proposal.state(change.now) != "lapsed":
        kept = proposal.entry.since if proposal.entry else None  # a change to a live entry keeps its rhythm
        return proposal.values | {"since": now if kept is None else kept}
    if not fire_now:
        raise ProposalLapsedError(change.snapshot.agent, proposal, change.now)
    return unset_fields(proposal.values, TIMING) | {"at": now, "since": now - 1}


def _write(change: ProfileEdit, proposal: Proposal, values: Values, added_by: str) -> None:
    snapshot, entry_id = change.snapshot, values["id"]
    row = snapshot.written_entries.get(entry_id)
    if row and proposal.replaces and not snapshot.is_agents_own(row):
        added_by = OWNER  # a change to the owner's entry does not make it the agent's
    values = values | {"added_by": added_by}
    if row:
        change.rewrite(row, values, drop=change.item(row).keys() - values.keys())
    else:
        change.append(values)
    record = record_seen(change.transaction, snapshot, proposal)
    record.granted = field_digests(values)
    record.replaced = to_profile(row.values, snapshot.settings.zone) if row else None

    progress, is_lapsed = change.transaction.progress(entry_id), proposal.state(change.now) == "lapsed"
    if is_lapsed or not snapshot.keeps_slots(proposal):
        progress.grant(values["since"] if is_lapsed else int(change.now), was_live=entry_id in snapshot.live)
    elif row and snapshot.state(row) != State.ACTIVE:
        progress.resume(change.now)
    progress.asked_in = proposal.asked_in or (progress.asked_in if proposal.replaces else None)


def ended_under_standing_grants(snapshot: AgentSnapshot) -> list[WrittenEntry]:
    """Entries that came in under a standing grant and have ended."""
    rows = [
        row
        for row in snapshot.profile.written_entries
        if row.values.get("added_by") == STANDING_GRANT and snapshot.is_agents_own(row)
        # An entry is left until its end is recorded, which may call for a notice.
        if (ended := snapshot.progress[row.id].ended) and ended.has_ended
    ]
    busy = snapshot.queries.busy_entries() if rows else ()
    return [row for row in rows if row.id not in busy]


def apply_standing_grants(change: ProfileEdit) -> None:
    """The only edit that the runtime makes to a profile."""
    snapshot = change.snapshot
    for proposal in snapshot.proposals:
        if rule := snapshot.grant_for(proposal):
            try:
                grant(change, proposal, by=STANDING_GRANT, rule=grant_key(rule))
            except SchedError:
                continue  # no room after all: it waits for the owner
            snapshot.granted_today[grant_key(rule)] += 1
            _notify_replaced(change, proposal)
    for row in ended_under_standing_grants(snapshot):
        if row.id not in change.written:
            change.remove(row)
            change.transaction.log_event("pruned", row.id, STANDING_GRANT, summary_of(row))


def _notify_replaced(change: ProfileEdit, proposal: Proposal) -> None:
    """The agent may move what a standing grant let it set. If it puts other words there, the old ones never fire."""
    old = change.snapshot.live.get(proposal.replaces or "")
    if old and old.entry and proposal.entry and old.entry.work != proposal.entry.work:
        heading = f"{change.snapshot.agent} replaced {entry_label(old.entry)} under a standing grant."
        changes = change.snapshot.proposal_view(proposal).changes
        change.transaction.notify("\n".join([heading, *changes]), old.entry)
