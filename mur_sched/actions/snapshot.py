"""An agent's entries and proposals at one moment. Both the owner's side and the agent's read from here."""

from collections import Counter
from functools import cached_property

from msgspec.structs import replace

from mur_sched.actions.decision_history import DecisionHistory
from mur_sched.actions.proposal_rules import rule_violations
from mur_sched.actions.references import ReferenceChecker
from mur_sched.actions.views import EntryView, entry_view
from mur_sched.commands import Command, Remedy
from mur_sched.errors import FieldsError, NotFoundError, SchedError, itemised
from mur_sched.model import review
from mur_sched.model.adjustments import adjustment_between
from mur_sched.model.consent import OWNER, STANDING_GRANT
from mur_sched.model.entry import build_entry
from mur_sched.model.entry_changes import FieldDigests, apply_change, field_digests
from mur_sched.model.entry_input import start_after_change, with_kind_and_zone
from mur_sched.model.field_types import to_raw
from mur_sched.model.field_values import read_fields, zone_of
from mur_sched.model.masking import Masker
from mur_sched.model.occurrences import Occurrences
from mur_sched.model.profile import Profile, WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.proposals import Proposal, read_proposal, split_superseded, within_limit
from mur_sched.model.questions import SNOOZE
from mur_sched.model.records import ProposalRecord
from mur_sched.model.text import quoted
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY
from mur_sched.store.home import AgentFolder
from mur_sched.store.proposals import ProposalFiles
from mur_sched.store.queries import Queries

_FILE_TIME_GRAIN_NS = 20_000_000
_NOT_PROPOSED = (None, OWNER, SNOOZE)  # as an entry's `added_by`


class AgentSnapshot:
    """Use it only while the transaction of `queries` is open."""

    def __init__(
        self, folder: AgentFolder, profile: Profile, queries: Queries, now: float, files: ProposalFiles, mask: Masker
    ) -> None:
        self.folder = folder
        self.agent = folder.name
        self.profile = profile
        self.settings = profile.settings
        self.queries = queries
        self.now = now
        self.mask = mask
        self.files = files.proposals  # every file that was read, whatever has become of it
        self.unread_files = files.unread
        self.has_read_all_files = not (files.unread or files.were_passed_over)
        self.references = ReferenceChecker(folder, self.settings)
        self.history = DecisionHistory(queries, now)
        self.progress = queries.progress()
        self._activity = queries.activity(now)

    # Entries

    @cached_property
    def written_entries(self) -> dict[str, WrittenEntry]:
        return {written.id: written for written in self.profile.written_entries}

    @cached_property
    def live(self) -> dict[str, WrittenEntry]:
        return {written.id: written for written in self.profile.written_entries if self.state(written).is_live}

    @cached_property
    def proposed_and_live(self) -> set[str]:
        """The entries that `max_entries` counts."""
        return {written.id for written in self.live.values() if written.added_by not in _NOT_PROPOSED}

    @cached_property
    def live_ids_by_name(self) -> dict[str, str]:
        return {written.values["name"]: written.id for written in self.live.values() if "name" in written.values}

    @cached_property
    def live_ids_by_duplicate_key(self) -> dict[object, str]:
        return {review.duplicate_key(written.entry): written.id for written in self.live.values() if written.entry}

    def timeline(self, written: WrittenEntry) -> Timeline | None:
        if written.entry is None:
            return None
        return Timeline.of(written.entry, self.progress.get(written.id), self.now, self._activity)

    def state(self, written: WrittenEntry) -> State:
        timeline = self.timeline(written)
        return timeline.state(self.now) if timeline else State.INVALID

    def occurrences(self, written: WrittenEntry) -> Occurrences:
        """For skipping or moving one of them."""
        timeline = self.timeline(written)
        state = self.state(written)
        if timeline is None or not state.is_live:
            raise SchedError(f"Entry {written.id} is {state}, so it has nothing to come.", " ".join(written.problems))
        return Occurrences(written.values, timeline, self.settings, self.now)

    def entry_view(self, written: WrittenEntry) -> EntryView:
        view = entry_view(self.agent, written, self.timeline(written), self.settings.zone, self.now)
        if view.state.is_live:
            view.problems += itemised(self.references.problems(written.values, written.id))
        return self.mask.fields(view)

    def is_agents_own(self, written: WrittenEntry) -> bool:
        """The agent proposed it, and the owner has not edited it since."""
        progress = self.progress.get(written.id)
        if written.added_by in _NOT_PROPOSED or progress is None:
            return False
        return not progress.owner_edited and progress.digest == written.digest

    @cached_property
    def granted_today(self) -> Counter[str]:
        """How many proposals each standing grant has accepted, by its key."""
        today = self.queries.events("accepted", since=self.now - DAY)
        return Counter(event.rule for event in today if event.by == STANDING_GRANT)

    # Proposals

    @property
    def proposals(self) -> list[Proposal]:
        """Those that are put to the owner. One that breaks a rule is invalid here."""
        return self._within_limit_and_excess[0]

    @property
    def excess(self) -> list[Proposal]:
        """Those past `max_pending`, which are not put to the owner."""
        return self._within_limit_and_excess[1]

    @property
    def superseded(self) -> list[tuple[Proposal, Proposal]]:
        """Each with the one that stands in its place."""
        return self._standing_and_superseded[1]

    @cached_property
    def proposal_records(self) -> dict[str, ProposalRecord]:
        return self.queries.proposal_records([proposal.id for proposal in self.files])

    def proposal(self, proposal_id: str) -> Proposal:
        typed = proposal_id.strip().lower()
        found = [proposal for proposal in (*self.proposals, *self.excess) if proposal.id == typed]
        if found:
            return max(found, key=lambda proposal: proposal.entry is not None)  # a forged id hides no real one
        event = self.history.last_decision(typed)
        if event is None:
            cause = "was not found. If it was listed before, its file has changed or gone since."
        elif event.decision == "superseded":
            cause = f"was superseded by {event.successor}."
        else:
            cause = f"was {event.decision}."
        remedy = Remedy("See {}.", Command.PROPOSALS.step(self.agent))
        raise NotFoundError(f"Proposal {quoted(proposal_id)} {cause}", remedy)

    def accepted_as(self, proposal_id: str) -> str | None:
        """The live entry that this proposal has become, so that accepting it again is no error."""
        written = self.live.get(self.history.entry_of(proposal_id))
        return written.id if written and written.added_by else None

    def is_decided(self, proposal: Proposal) -> bool:
        """Its file is a leftover of a decision that was interrupted."""
        record = self.proposal_records.get(proposal.id)
        return record is not None and record.closed_version == proposal.version

    def is_by_owner(self, proposal: Proposal) -> bool:
        record = self.proposal_records.get(proposal.id)
        return record is not None and record.by_owner and record.digest == proposal.digest

    def is_imported(self, proposal: Proposal) -> bool:
        return self.is_by_owner(proposal) and bool(self.proposal_records[proposal.id].imported_from)

    def correction_of(self, proposal: Proposal) -> Proposal | None:
        """The owner's waiting correction of the same request."""
        for other in self.proposals:
            if proposal.request and other.request == proposal.request and other.entry and self.is_by_owner(other):
                return other
        return None

    @cached_property
    def _standing_and_superseded(self) -> tuple[list[Proposal], list[tuple[Proposal, Proposal]]]:
        undecided = [self._checked(proposal) for proposal in self.files if not self.is_decided(proposal)]
        return split_superseded(undecided, self.is_by_owner)

    @cached_property
    def _within_limit_and_excess(self) -> tuple[list[Proposal], list[Proposal]]:
        standing, _ = self._standing_and_superseded
        return within_limit(standing, self._is_known, self.is_imported, self.settings.limits.max_pending, self.now)

    def _is_known(self, proposal: Proposal) -> bool:
        """The owner's side has seen it, and not closed it."""
        record = self.proposal_records.get(proposal.id)
        return record is not None and record.closed_version is None

    def _checked(self, proposal: Proposal) -> Proposal:
        """As it would be granted now, or invalid if it could not be."""
        record = self.proposal_records.get(proposal.id)
        if record and record.digest != proposal.digest:
            return proposal.refused(["Other content was seen under this id before."])
        if record and self._is_known(proposal) and proposal.entry:
            proposal = self._as_first_shown(proposal, record)
        if self.changes_an_entry(proposal):
            proposal = self.as_change(proposal, self.base_of(proposal))
        if proposal.entry is None:
            return proposal
        problems = rule_violations(self, proposal, by_owner=self.is_by_owner(proposal))
        return proposal.refused(itemised(problems)) if problems else proposal

    def _as_first_shown(self, proposal: Proposal, record: ProposalRecord) -> Proposal:
        """A file that names no zone or kind keeps those that it had when the owner first heard of it."""
        zone = record.zone or proposal.values["tz"]
        kind = record.kind or proposal.values["kind"]
        if zone == proposal.values["tz"] and kind == proposal.values["kind"]:
            return proposal
        settings = replace(self.settings, zone=zone_of({"tz": zone}, self.settings.zone), has_runner=kind == "turn")
        return read_proposal(proposal.raw, settings, file=proposal.file, version=proposal.version)

    # Proposals that change an entry

    def changes_an_entry(self, proposal: Proposal) -> bool:
        written = self.written_entries.get(proposal.replaces or "")
        return proposal.entry is not None and written is not None and written.section == "schedule"

    def base_of(self, proposal: Proposal) -> FieldDigests:
        """The entry that a proposal changes, as it was when the proposal was made."""
        record = self.proposal_records.get(proposal.id)
        is_same_asking = record is not None and (record.by_owner or record.base_occasion == proposal.occasion)
        if record and record.base is not None and is_same_asking and self._is_known(proposal):
            return record.base

        # It is new. If the owner edited the file after it was written, the stored definition is what the agent saw.
        written = self.written_entries[proposal.replaces or ""]
        progress = self.progress.get(written.id)
        is_edit_unrecorded = progress is not None and progress.digest != written.digest
        if is_edit_unrecorded and proposal.version < self.folder.profile_changed_ns() + _FILE_TIME_GRAIN_NS:
            definition = self.queries.definitions([written.id]).get(written.id)
            if definition:
                values, _ = read_fields(to_raw(definition.fields), definition.zone)
                return field_digests(values)
        return field_digests(written.values)

    def as_change(self, proposal: Proposal, base: FieldDigests) -> Proposal:
        """The proposal with the values that its entry would have: the present ones, with its changes applied."""
        written = self.written_entries[proposal.replaces or ""]
        timeline = self.timeline(written) if written.id in self.live else None
        present_start = timeline.progress.since if timeline else None
        try:
            values = with_kind_and_zone(apply_change(proposal.values, base, written.values), self.settings)
            since = start_after_change(written.values, values, present_start, self.settings, self.now)
            entry = build_entry(written.id, values | {"since": since}, self.settings)
        except FieldsError as error:
            return proposal.refused(itemised(error.problems))
        adjustment = adjustment_between(with_kind_and_zone(written.values, self.settings), values) if timeline else None
        if adjustment and "at" not in values and not adjustment.has_lapsed(self.now):
            try:
                self.occurrences(written).require_effect(adjustment, values)
            except SchedError as error:
                return proposal.refused([error.cause])
        old = written.entry
        sets_the_timing = not adjustment and (old is None or old.trigger.fingerprint != entry.trigger.fingerprint)
        return replace(proposal, values=values, entry=entry, adjustment=adjustment, sets_the_timing=sets_the_timing)

    def keeps_slots(self, proposal: Proposal) -> bool:
        """It changes a live entry and leaves its slots as they are, so that those used so far still count."""
        old = self.profile.entries.get(proposal.replaces or "")
        new = proposal.entry
        if old is None or new is None or old.id not in self.live:
            return False
        is_same_series = old.trigger.fingerprint == new.trigger.fingerprint
        return is_same_series and old.bounds.max_runs == new.bounds.max_runs
