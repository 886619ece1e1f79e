"""A proposal as the owner reviews it: what it would do, what it changes, and what to beware of."""

from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from mur_sched.actions.auto_accept import owners_objection
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.usage import cost_of_similar_turns
from mur_sched.actions.views import ProposalView, SuggestedSchedule
from mur_sched.model import review
from mur_sched.model.describe import schedule_words
from mur_sched.model.entry import Entry, without_calendar_addresses
from mur_sched.model.entry_changes import permissions_kept
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.field_values import to_display
from mur_sched.model.fields import PROPOSAL_FIELDS
from mur_sched.model.mismatches import mismatches, suggested_correction
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.proposals import Proposal
from mur_sched.model.text import one_line
from mur_sched.model.time_text import format_instant
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import to_datetime

_FIRINGS_SHOWN = 5
_EARLIER_VERSIONS_SHOWN = 3


def proposal_view(snapshot: AgentSnapshot, proposal: Proposal, superseding: Iterable[Proposal] = ()) -> ProposalView:
    """`superseding` are those that it is about to replace, if it has not been written yet."""
    values, entry = proposal.values, proposal.entry
    zone, now = snapshot.settings.zone, snapshot.now
    own_fields = {name: getattr(proposal, name) for name in PROPOSAL_FIELDS if getattr(proposal, name)}
    view = ProposalView(
        agent=snapshot.agent,
        id=proposal.id,
        digest=proposal.digest,
        state=proposal.state(now),
        asked_for=values.get("asked_for"),
        kind=values.get("kind"),
        message=values.get("message"),
        fields=to_display(without_calendar_addresses(values), zone) | own_fields,
        proposed_at=to_datetime(min(proposal.proposed_at, int(now)), zone),
        problems=list(proposal.problems),
        trigger=values.get("cron", ""),
        summary=values.get("message", proposal.summary),
    )
    if entry is None:
        return snapshot.mask.fields(view)

    timeline = timeline_if_granted(snapshot, proposal, entry)
    view.trigger = schedule_words(timeline, now)
    view.summary = entry.summary
    view.next = [to_datetime(slot, entry.zone) for slot in islice(timeline.upcoming(now), _FIRINGS_SHOWN)]
    if proposal.adjustment:
        view.adjustment = proposal.adjustment.describe(entry, now)
        view.explanation = review.explanation_of_adjustment(timeline, values, now)
    else:
        view.explanation = review.explanation(timeline, values, now)
        view.explanation += filter(None, [cost_of_similar_turns(snapshot, timeline)])
        view.explanation += [f"{name}: {one_line(value)}" for name, value in own_fields.items()]
    if snapshot.is_imported(proposal):
        record = snapshot.proposal_records[proposal.id]
        view.imported = True
        view.explanation.append(f"imported from {record.imported_from}")
        view.warnings += record.import_notes
    view.mismatches = mismatches(proposal, snapshot.settings)
    view.suggestion = _suggested_schedule(snapshot, proposal) if view.mismatches else None
    view.superseded = _earlier_versions(snapshot, proposal, superseding)
    if proposal.replaces:
        replaced = snapshot.written_entries[proposal.replaces]
        view.changes = review.differences(replaced.values, values | permissions_kept(replaced.values, values), zone)
        view.warnings += _warnings_of_change(snapshot, replaced, timeline, proposal)
    view.warnings += review.pause_warnings(timeline, now)
    if not proposal.adjustment:  # the rest is as it was when the owner granted it
        view.warnings += review.warnings(timeline, values, snapshot.settings, now)
        view.warnings += review.changeable_files(entry)
        view.warnings += snapshot.references.watcher_warnings(values) + snapshot.references.wide_workdir(values)
    view.warnings += _warnings_from_history(snapshot, proposal, entry)
    return snapshot.mask.fields(view)


def _suggested_schedule(snapshot: AgentSnapshot, proposal: Proposal) -> SuggestedSchedule | None:
    suggested = suggested_correction(proposal, snapshot.settings, snapshot.now)
    if suggested is None:
        return None
    timeline = timeline_from_now(suggested.entry, snapshot.now)
    slots = islice(timeline.upcoming(snapshot.now), _FIRINGS_SHOWN)
    return SuggestedSchedule(
        schedule=schedule_words_for_owner(snapshot, timeline),
        next=[to_datetime(slot, suggested.entry.zone) for slot in slots],
        changes=suggested.changes,
        unset=list(suggested.unset),
    )


def schedule_words_for_owner(snapshot: AgentSnapshot, timeline: Timeline) -> str:
    """With the entry's zone, where that is not the agent's."""
    words, zone = schedule_words(timeline, snapshot.now), timeline.entry.zone
    return words if zone == snapshot.settings.zone else f"{words} ({zone})"


def timeline_if_granted(snapshot: AgentSnapshot, proposal: Proposal, entry: Entry) -> Timeline:
    timeline = timeline_from_now(entry, snapshot.now)
    if snapshot.keeps_slots(proposal) and entry.id in snapshot.progress:
        timeline.progress.slots_used = snapshot.progress[entry.id].slots_used
    return replace(timeline, entry=replace(timeline.entry, paused_until=proposal.values.get("paused_until")))


def _earlier_versions(snapshot: AgentSnapshot, proposal: Proposal, superseding: Iterable[Proposal]) -> list[str]:
    not_yet_recorded = [old for old, new in snapshot.superseded if new.id == proposal.id]
    summaries = dict(snapshot.history.versions_replaced_by(proposal.id))
    summaries |= {old.id: old.summary for old in (*not_yet_recorded, *superseding)}
    summaries.pop(proposal.id, None)
    return [f"{old_id}  {summary}" for old_id, summary in summaries.items()][-_EARLIER_VERSIONS_SHOWN:]


def _warnings_of_change(
    snapshot: AgentSnapshot, replaced: WrittenEntry, changed: Timeline, proposal: Proposal
) -> list[str]:
    state = snapshot.state(replaced)
    present = snapshot.timeline(replaced) if state.is_live else None
    if proposal.adjustment and not proposal.adjustment.paused_until:
        return [] if state == State.ACTIVE else [f"The entry is {state}, and stays so after this change."]
    if proposal.adjustment:
        is_open_pause = present is not None and not present.is_armed and snapshot.settings.enabled
        return [f"The entry is {state}, and would resume at that time."] if is_open_pause else []
    warnings = review.end_of_repeat(present, changed, snapshot.now) if present else []
    if proposal.values.get("enabled") is False:
        warnings.append("The entry is paused, and stays paused after this change.")
    elif (
        not snapshot.settings.is_paused(snapshot.now)
        and "paused_until" not in proposal.values
        and state in (State.PAUSED, State.SUSPENDED)
    ):
        warnings.append(f"The entry is {state}, and accepting this resumes it.")
    return warnings


def _warnings_from_history(snapshot: AgentSnapshot, proposal: Proposal, entry: Entry) -> list[str]:
    warnings = []
    objection = None if snapshot.is_by_owner(proposal) else owners_objection(snapshot, proposal)
    if objection and objection.decision == "superseded":
        warnings.append(f"The owner has corrected this request before, as {objection.successor}.")
    warnings += _warnings_of_duplicate(snapshot, proposal, entry)
    decline = snapshot.history.decline_of(proposal)
    if decline:
        reason = f": {one_line(decline.reason)}" if decline.reason else "."
        declined_on = format_instant(decline.at, snapshot.settings.zone)
        warnings.append(f"This request was declined before, on {declined_on}{reason}")
    return warnings


def _warnings_of_duplicate(snapshot: AgentSnapshot, proposal: Proposal, entry: Entry) -> list[str]:
    granted_before = snapshot.live.get(proposal.id)
    if granted_before and not snapshot.is_agents_own(granted_before):
        return [f"This was granted before, and the owner has edited entry {proposal.id} since. That edit stands."]
    if granted_before:
        return [f"This is a twin of the live entry {proposal.id}: accepting it changes nothing."]
    duplicate = snapshot.live_ids_by_duplicate_key.get(review.duplicate_key(entry))
    if duplicate and duplicate != proposal.replaces:
        return [f"This is a twin of the live entry {duplicate}: both would fire."]
    return []
