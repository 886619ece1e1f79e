"""From a proposal to an entry: by the owner's word, or under a standing grant."""

from mur_sched.actions.auto_accept import standing_grant_for
from mur_sched.actions.owner.profile_edit import ProfileEdit
from mur_sched.actions.proposal_rules import require_room
from mur_sched.actions.proposal_views import proposal_view
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import summary_of
from mur_sched.actions.sync.proposals import close_proposal, record_seen
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.model.consent import AGENT, OWNER, STANDING_GRANT, grant_key
from mur_sched.model.describe import entry_label
from mur_sched.model.entry import Entry
from mur_sched.model.entry_changes import field_digests, permissions_kept
from mur_sched.model.entry_input import unset_fields, with_id
from mur_sched.model.field_types import Values
from mur_sched.model.field_values import spelled_out, to_profile
from mur_sched.model.fields import EXCEPTIONS, TIMING
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.proposals import Proposal
from mur_sched.model.questions import SNOOZE
from mur_sched.model.text import quoted
from mur_sched.model.time_text import format_with_relative


class ProposalLapsedError(SchedError):
    def __init__(self, agent: str, proposal: Proposal, now: float) -> None:
        assert proposal.entry
        last = proposal.entry.trigger.only_slot or proposal.entry.bounds.not_after
        if proposal.adjustment:
            cause = "its time has passed"
            remedy = Remedy("Clear it with {}.", Command.DECLINE.step(agent, proposal.id))
        else:
            cause = (
                f"it was for {format_with_relative(last, proposal.entry.zone, now)}" if last else "it would never fire"
            )
            remedy = Remedy("Fire it now with {}, or `supersede` it.", Command.ACCEPT.step(agent, proposal.id, "--now"))
        super().__init__(f"Proposal {proposal.id} has lapsed: {cause}.", remedy)


def grant(edit: ProfileEdit, proposal: Proposal, *, by: str = OWNER, fire_now: bool = False, rule: str = "") -> str:
    """Check every rule again, write the entry, and return its id."""
    snapshot = edit.snapshot
    if proposal.entry is None:
        raise SchedError(
            f"Proposal {proposal.id} is invalid: {' '.join(proposal.problems)}",
            Remedy("Clear it with {}.", Command.DECLINE.step(snapshot.agent, proposal.id)),
        )
    entry = proposal.entry
    if proposal.replaces or entry.id not in snapshot.live:
        _require_no_conflict(edit, entry)
        values = _values_now(edit, proposal, fire_now=fire_now)
        if not snapshot.is_by_owner(proposal):
            require_room(snapshot, proposal, len(edit.changed_ids - snapshot.live.keys()))
        added_by = STANDING_GRANT if by == STANDING_GRANT else AGENT
        _write(edit, proposal, with_id(values, entry.id), OWNER if snapshot.is_imported(proposal) else added_by)
    close_proposal(edit.transaction, snapshot, proposal, "accepted", by, rule=rule, successor=proposal.replaces)
    return entry.id


def _require_no_conflict(edit: ProfileEdit, entry: Entry) -> None:
    """Among the proposals that are granted together, which the snapshot does not show yet."""
    if entry.id in edit.changed_ids:
        raise SchedError(f"Two of these proposals change entry {entry.id}.", "Accept one of them.")
    if entry.name and entry.name in edit.changed_names:
        raise SchedError(f"Two of these proposals are named {quoted(entry.name)}.", "Accept one, and rename the other.")


def _values_now(edit: ProfileEdit, proposal: Proposal, *, fire_now: bool) -> Values:
    """With the instant that its slots count from. One that has lapsed gets a single slot, at once."""
    now = int(edit.now)
    if proposal.state(edit.now) != "lapsed":
        kept = proposal.entry.since if proposal.entry else None  # a change to a live entry keeps its rhythm
        return proposal.values | {"since": now if kept is None else kept}
    if not fire_now or proposal.adjustment:
        raise ProposalLapsedError(edit.snapshot.agent, proposal, edit.now)
    return unset_fields(proposal.values, TIMING) | {"at": now, "since": now - 1}


def _write(edit: ProfileEdit, proposal: Proposal, values: Values, added_by: str) -> None:
    snapshot = edit.snapshot
    entry_id = values["id"]
    written = snapshot.written_entries.get(entry_id)
    if written and proposal.replaces and not snapshot.is_agents_own(written):
        added_by = OWNER  # a change to the owner's entry does not make it the agent's
    values = values | {"added_by": added_by}
    if written and proposal.replaces:
        values |= permissions_kept(written.values, values)
    if written and proposal.adjustment:
        values = _only_adjusted(written.values, values)
        edit.rewrite(written, values)
    elif written:
        edit.rewrite(written, values, drop=spelled_out(edit.item(written))[0].keys() - values.keys())
    else:
        edit.append(values)
    record = record_seen(edit.transaction, snapshot, proposal)
    record.granted = field_digests(values)
    record.replaced = to_profile(written.values, snapshot.settings.zone) if written else None

    progress = edit.transaction.progress(entry_id)
    is_lapsed = proposal.state(edit.now) == "lapsed"
    if is_lapsed or not snapshot.keeps_slots(proposal):
        progress.restart_as_granted(values["since"] if is_lapsed else int(edit.now), was_live=entry_id in snapshot.live)
    elif written and snapshot.state(written) != State.ACTIVE and _resumes(proposal):
        progress.resume(edit.now)
    if not proposal.adjustment:
        progress.asked_in = proposal.asked_in or (progress.asked_in if proposal.replaces else None)


def _only_adjusted(old: Values, new: Values) -> Values:
    """The entry keeps all else, such as the words that asked for it, and who added it."""
    adjustable = {*EXCEPTIONS, "paused_until", "enabled", "id"}
    if old.get("at") != new.get("at"):
        adjustable |= {"at", "since"}
    kept = {name: value for name, value in old.items() if name not in adjustable}
    return kept | {name: value for name, value in new.items() if name in adjustable}


def _resumes(proposal: Proposal) -> bool:
    """A skip or a move leaves a pause as it is. A pause with an end takes the place of any other."""
    return proposal.adjustment is None or proposal.adjustment.paused_until is not None


def ended_and_self_clearing(snapshot: AgentSnapshot) -> list[WrittenEntry]:
    """Snoozes, and entries that came in under a standing grant, that have ended."""
    ended = []
    for written in snapshot.profile.written_entries:
        if written.added_by == SNOOZE or (written.added_by == STANDING_GRANT and snapshot.is_agents_own(written)):
            # Not `snapshot.state`: an entry is left until its end is recorded, which may call for a notice.
            progress = snapshot.progress.get(written.id)
            if progress and progress.ended and progress.ended.has_ended:
                ended.append(written)
    busy = snapshot.queries.busy_entries() if ended else ()
    return [written for written in ended if written.id not in busy]


def clear_ended_entries(edit: ProfileEdit) -> None:
    for written in ended_and_self_clearing(edit.snapshot):
        if written.id not in edit.changed_ids:
            edit.remove(written)
            if written.added_by == STANDING_GRANT:
                edit.transaction.log_event("pruned", written.id, STANDING_GRANT, summary_of(written, edit.now))


def apply_standing_grants(edit: ProfileEdit) -> None:
    """The only edit that the runtime makes to a profile."""
    snapshot = edit.snapshot
    for proposal in snapshot.proposals:
        rule = standing_grant_for(snapshot, proposal)
        if rule:
            try:
                grant(edit, proposal, by=STANDING_GRANT, rule=grant_key(rule))
            except SchedError:
                continue  # no room after all: it waits for the owner
            snapshot.granted_today[grant_key(rule)] += 1
            _notify_replaced(edit, proposal)
    clear_ended_entries(edit)


def _notify_replaced(edit: ProfileEdit, proposal: Proposal) -> None:
    """The agent may move what a standing grant let it set. If it puts other words there, the old ones never fire."""
    old = edit.snapshot.live.get(proposal.replaces or "")
    if old and old.entry and proposal.entry and old.entry.work != proposal.entry.work:
        heading = f"{edit.snapshot.agent} replaced {entry_label(old.entry)} under a standing grant."
        changes = proposal_view(edit.snapshot, proposal).changes
        edit.transaction.notify("\n".join([heading, *changes]), old.entry)
