"""An agent's entries and proposals at one moment, with every rule of consent applied. Both sides read from here."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from mur_sched.actions.decision_history import DecisionHistory
from mur_sched.actions.references import ReferenceChecker
from mur_sched.actions.views import EntryView, ProposalView, entry_view
from mur_sched.model import review
from mur_sched.model.consent import OWNER, STANDING_GRANT, covering_grant, disallowed_powers, too_frequent
from mur_sched.model.describe import format_instant, trigger_text
from mur_sched.model.entry import build_entry
from mur_sched.model.entry_changes import FieldDigests, apply_change, field_digests
from mur_sched.model.entry_input import changed_fields, start_after_change, timeline_from_now, with_kind_and_zone
from mur_sched.model.errors import FieldsError, NotFoundError, SchedError, itemised
from mur_sched.model.field_types import Values, to_raw
from mur_sched.model.fields import ROUTES, read_fields, to_display
from mur_sched.model.masking import Masker
from mur_sched.model.profile import Profile, WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.proposals import Proposal, read_proposal, split_superseded, within_limit
from mur_sched.model.records import AuditEvent, ProposalRecord
from mur_sched.model.settings import Grant
from mur_sched.model.text import one_line, quoted
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, to_datetime
from mur_sched.store.home import AgentFolder
from mur_sched.store.proposals import ProposalFiles
from mur_sched.store.queries import Queries

_FILE_TIME_GRAIN_NS = 20_000_000


class AgentSnapshot:
    """Use it only while `ledger`'s transaction is open."""

    def __init__(
        self, folder: AgentFolder, profile: Profile, queries: Queries, now: float, files: ProposalFiles, mask: Masker
    ) -> None:
        self.folder, self.profile, self.queries, self.now, self.mask = folder, profile, queries, now, mask
        self.agent, self.settings = folder.name, profile.settings
        self.files, self.unread_files = files.proposals, files.unread
        self.references = ReferenceChecker(folder, self.settings)
        self.history = DecisionHistory(queries, now)
        self.progress = queries.progress()
        self._activity = queries.activity(now)

    # Entries

    def timeline(self, row: WrittenEntry) -> Timeline | None:
        return Timeline.of(row.entry, self.progress.get(row.id), self.now, self._activity) if row.entry else None

    def state(self, row: WrittenEntry) -> State:
        timeline = self.timeline(row)
        return timeline.state(self.now) if timeline else State.INVALID

    def entry_view(self, row: WrittenEntry) -> EntryView:
        view = entry_view(self.agent, row, self.timeline(row), self.settings.zone, self.now)
        if view.state.is_live:
            view.problems += itemised(self.references.problems(row.values, row.id))
        return self.mask.fields(view)

    @cached_property
    def written_entries(self) -> dict[str, WrittenEntry]:
        return {row.id: row for row in self.profile.written_entries}

    @cached_property
    def live(self) -> dict[str, WrittenEntry]:
        return {row.id: row for row in self.profile.written_entries if self.state(row).is_live}

    @cached_property
    def proposed_and_live(self) -> set[str]:
        """The entries that `max_entries` counts."""
        return {row.id for row in self.live.values() if row.added_by not in (None, OWNER)}

    def is_agents_own(self, row: WrittenEntry) -> bool:
        """The agent proposed it, and the owner has not edited it since."""
        progress = self.progress.get(row.id)
        proposed = row.values.get("added_by", OWNER) != OWNER
        return bool(proposed and progress and not progress.owner_edited and progress.digest == row.digest)

    # Proposals

    @cached_property
    def proposal_records(self) -> dict[str, ProposalRecord]:
        return self.queries.proposal_records([proposal.id for proposal in self.files])

    def is_decided(self, proposal: Proposal) -> bool:
        """Its file is a leftover of a decision that was interrupted."""
        record = self.proposal_records.get(proposal.id)
        return record is not None and record.closed_version == proposal.version

    @cached_property
    def _ranked(self) -> tuple[list[Proposal], list[tuple[Proposal, Proposal]]]:
        undecided = (self._checked(proposal) for proposal in self.files if not self.is_decided(proposal))
        return split_superseded(undecided, self.is_by_owner)

    @cached_property
    def _limited(self) -> tuple[list[Proposal], list[Proposal]]:
        return within_limit(self._ranked[0], self._is_known, self.settings.limits.max_pending, self.now)

    @property
    def superseded(self) -> list[tuple[Proposal, Proposal]]:
        """Each with the one that stands in its place."""
        return self._ranked[1]

    @property
    def excess(self) -> list[Proposal]:
        """Those past `max_pending`, which are not put to the owner."""
        return self._limited[1]

    @property
    def proposals(self) -> list[Proposal]:
        return self._limited[0]

    def proposal(self, proposal_id: str) -> Proposal:
        typed = proposal_id.strip().lower()
        found = [proposal for proposal in (*self.proposals, *self.excess) if proposal.id == typed]
        if found:
            return max(found, key=lambda proposal: proposal.entry is not None)
        status = self.history.last_decision(typed)
        if status:
            cause = f"was {status.decision}" + (f" by {status.successor}." if status.decision == "superseded" else ".")
        else:
            cause = "was not found. If it was listed before, its file has changed or gone since."
        raise NotFoundError(
            f"Proposal {quoted(proposal_id)} {cause}", f"See `mur-sched schedule proposals {self.agent}`."
        )

    def accepted_as(self, proposal_id: str) -> str | None:
        """The live entry that this proposal has become, so that accepting it again is no error."""
        entry_id = self.history.entry_of(proposal_id)
        return entry_id if entry_id in self.live and "added_by" in self.live[entry_id].values else None

    def rule_violations(self, proposal: Proposal, *, by_owner: bool = False) -> dict[str, str]:
        assert proposal.entry
        replaced = self.written_entries.get(proposal.replaces or "")
        asked = changed_fields(replaced.values if replaced else {}, proposal.values)
        problems = {}
        if not by_owner:
            own_channels = self.references.own_channels if asked.keys() & set(ROUTES) else ()
            problems = disallowed_powers(asked, self.settings.may_propose, own_channels)
            problems |= too_frequent(proposal.entry, self.settings, self.now)
        allowed = {name: value for name, value in asked.items() if name not in problems}
        problems |= self.references.problems(allowed, proposal.entry.id)
        if asked.keys() & {"alert", "script"}:
            problems |= review.refused_when_typed(proposal.values)
        if proposal.replaces and (replaced is None or replaced.section != "schedule"):
            problems["replaces"] = f"Entry `{proposal.replaces}` was not found."
        if (name := proposal.entry.name) and self._named.get(name, proposal.entry.id) != proposal.entry.id:
            problems["name"] = f"An entry is already named {quoted(name)}. Use `replaces` to change it."
        return problems

    def require_room(self, proposal: Proposal, also_accepted: int = 0) -> None:
        if not self._has_room(proposal, also_accepted):
            most = self.settings.limits.max_entries
            raise SchedError(
                f"{self.agent} has {len(self.proposed_and_live) + also_accepted} live entries that it proposed, "
                f"and `limits.max_entries` is {most}.",
                "End one, or have the owner raise `scheduler.limits.max_entries`.",
            )

    def is_by_owner(self, proposal: Proposal) -> bool:
        record = self.proposal_records.get(proposal.id)
        return bool(record and record.by_owner and record.digest == proposal.digest)

    def correction_of(self, proposal: Proposal) -> Proposal | None:
        """The owner's waiting correction of the same request."""
        for other in self.proposals:
            if proposal.request and other.request == proposal.request and other.entry and self.is_by_owner(other):
                return other
        return None

    def base_of(self, proposal: Proposal) -> FieldDigests:
        """The entry that a proposal changes, as it was when the proposal was made."""
        record = self.proposal_records.get(proposal.id)
        is_open = record is not None and record.closed_version is None and record.base is not None
        if record and is_open and (record.by_owner or record.base_occasion == proposal.occasion):
            return record.base or {}
        row, progress = self.written_entries[proposal.replaces or ""], self.progress.get(proposal.replaces or "")
        is_edit_unrecorded = progress is not None and progress.digest != row.digest
        if is_edit_unrecorded and proposal.version < self.folder.profile_changed_ns() + _FILE_TIME_GRAIN_NS:
            definition = self.queries.definitions([row.id]).get(row.id)
            if definition:
                return field_digests(read_fields(to_raw(definition.fields), definition.zone)[0])
        return field_digests(row.values)

    def as_change(self, proposal: Proposal, base: FieldDigests) -> Proposal:
        """The proposal with the values that its entry would have: the present ones, with its changes applied."""
        row = self.written_entries[proposal.replaces or ""]
        timeline = self.timeline(row) if row.id in self.live else None
        try:
            values = with_kind_and_zone(apply_change(proposal.values, base, row.values), self.settings)
            present_start = timeline.progress.since if timeline else None
            since = start_after_change(row.values, values, present_start, self.settings, self.now)
            return replace(proposal, values=values, entry=build_entry(row.id, values | {"since": since}, self.settings))
        except FieldsError as error:
            return proposal.refused(itemised(error.problems))

    def changes_an_entry(self, proposal: Proposal) -> bool:
        row = self.written_entries.get(proposal.replaces or "")
        return proposal.entry is not None and row is not None and row.section == "schedule"

    def keeps_slots(self, proposal: Proposal) -> bool:
        """It changes a live entry and leaves its slots as they are, so that those used so far still count."""
        old, new = self.profile.entries.get(proposal.replaces or ""), proposal.entry
        if old is None or new is None or old.id not in self.live:
            return False
        return (old.trigger, old.bounds.max_runs) == (new.trigger, new.bounds.max_runs)

    def timeline_if_granted(self, proposal: Proposal) -> Timeline:
        assert proposal.entry
        timeline = timeline_from_now(proposal.entry, self.now)
        if self.keeps_slots(proposal) and proposal.entry.id in self.progress:
            timeline.progress.slots_used = self.progress[proposal.entry.id].slots_used
        return timeline

    def grant_for(self, proposal: Proposal) -> Grant | None:
        """The standing grant under which the runtime accepts this without asking."""
        if not self.settings.auto_accept or not proposal.entry or self.is_by_owner(proposal):
            return None
        replaced = self.written_entries.get(proposal.entry.id)
        if replaced and not (self.is_agents_own(replaced) and self.state(replaced) != State.SUSPENDED):
            return None
        if proposal.replaces and replaced and replaced.added_by != STANDING_GRANT:
            return None  # what the owner granted in person, only the owner changes
        if self._owners_objection(proposal) or self._was_removed(proposal):
            return None
        if self.history.resembles_a_recent_refusal(proposal) or not self._has_room(proposal):
            return None
        return covering_grant(proposal, self.settings, self.references.own_channels, self.granted_today, self.now)

    @cached_property
    def granted_today(self) -> Counter[str]:
        today = self.queries.events("accepted", since=self.now - DAY)
        return Counter(each.rule for each in today if each.by == STANDING_GRANT)

    def proposal_view(self, proposal: Proposal, superseding: Iterable[Proposal] = ()) -> ProposalView:
        values, entry, zone = proposal.values, proposal.entry, self.settings.zone
        proposal_fields = {name: getattr(proposal, name) for name in ("part", "replaces") if getattr(proposal, name)}
        view = ProposalView(
            agent=self.agent,
            id=proposal.id,
            digest=proposal.digest,
            state=proposal.state(self.now),
            asked_for=values.get("asked_for"),
            kind=values.get("kind"),
            message=values.get("message"),
            fields=to_display(values, zone) | proposal_fields,
            proposed_at=to_datetime(min(proposal.proposed_at, self.now // 1), zone),
            problems=list(proposal.problems),
            trigger=values.get("cron", ""),
            summary=values.get("message", proposal.summary),
        )
        if entry:
            timeline = self.timeline_if_granted(proposal)
            view.trigger, view.summary = trigger_text(entry.trigger, entry.zone), entry.summary
            view.next = [to_datetime(slot, entry.zone) for slot in islice(timeline.upcoming(self.now), 5)]
            view.explanation = review.explanation(timeline, values, self.now)
            view.explanation += [f"{name}: {one_line(value)}" for name, value in proposal_fields.items()]
            view.warnings = [*review.warnings(timeline, self.settings, self.now), *self._history_warnings(proposal)]
            view.superseded = self._earlier_versions(proposal, superseding)
            if proposal.replaces:
                view.changes = review.differences(self.written_entries[proposal.replaces].values, values, zone)
                view.warnings[:0] = self._change_warnings(self.written_entries[proposal.replaces], timeline, values)
        return self.mask.fields(view)

    def _change_warnings(self, row: WrittenEntry, changed: Timeline, values: Values) -> list[str]:
        present = self.timeline(row) if row.id in self.live else None
        found = review.end_of_repeat(present, changed, self.now) if present else []
        if values.get("enabled") is False:
            found.append("The entry is paused, and stays paused after this change.")
        elif self.settings.enabled and self.state(row) in (State.PAUSED, State.SUSPENDED):
            found.append(f"The entry is {self.state(row)}, and accepting this resumes it.")
        return found

    def _has_room(self, proposal: Proposal, also_accepted: int = 0) -> bool:
        """A change to a live entry takes none."""
        is_new = proposal.entry is not None and proposal.entry.id not in self.live
        return not is_new or len(self.proposed_and_live) + also_accepted < self.settings.limits.max_entries

    def _is_known(self, proposal: Proposal) -> bool:
        record = self.proposal_records.get(proposal.id)
        return record is not None and record.closed_version is None

    def _checked(self, proposal: Proposal) -> Proposal:
        record = self.proposal_records.get(proposal.id)
        if record and record.digest != proposal.digest:
            return proposal.refused(["Other content was seen under this id before."])
        if record and record.closed_version is None and proposal.entry:
            proposal = self._as_first_shown(proposal, record)
        if self.changes_an_entry(proposal):
            proposal = self.as_change(proposal, self.base_of(proposal))
        problems = self.rule_violations(proposal, by_owner=self.is_by_owner(proposal)) if proposal.entry else {}
        return proposal.refused(itemised(problems)) if problems else proposal

    def _as_first_shown(self, proposal: Proposal, record: ProposalRecord) -> Proposal:
        """A file that names no zone or kind keeps those that it had when the owner first heard of it."""
        zone, kind = record.zone or proposal.values["tz"], record.kind or proposal.values["kind"]
        if (zone, kind) == (proposal.values["tz"], proposal.values["kind"]):
            return proposal
        settings = replace(self.settings, zone=zone, has_runner=kind == "turn")
        return read_proposal(proposal.raw, settings, file=proposal.file, version=proposal.version)

    def _owners_objection(self, proposal: Proposal) -> AuditEvent | None:
        """The owner's earlier word against this very proposal, or their correction of its request that still stands."""
        status = self.history.last_decision(proposal.id)
        if status and status.by == OWNER and status.decision != "accepted":
            return status
        corrected = self.history.correction_of(proposal)
        if corrected and corrected.successor != proposal.id and self.accepted_as(corrected.successor):
            return corrected
        return None

    def _was_removed(self, proposal: Proposal) -> bool:
        """It was granted before, and the owner removed its entry before that had ended."""
        progress = self.progress.get(proposal.id)
        return progress is not None and progress.removed_at is not None and not progress.ended

    @cached_property
    def _named(self) -> dict[str, str]:
        return {row.values["name"]: row.id for row in self.live.values() if "name" in row.values}

    @cached_property
    def _duplicates(self) -> dict[object, str]:
        return {review.duplicate_key(row.entry): row.id for row in self.live.values() if row.entry}

    def _earlier_versions(self, proposal: Proposal, superseding: Iterable[Proposal]) -> list[str]:
        replaced_now = [old for old, new in self.superseded if new.id == proposal.id]
        earlier = dict(self.history.versions_replaced_by(proposal.id))
        earlier |= {old.id: old.summary for old in (*replaced_now, *superseding)}
        return [f"{key}  {summary}" for key, summary in earlier.items() if key != proposal.id][-3:]

    def _history_warnings(self, proposal: Proposal) -> list[str]:
        assert proposal.entry
        found = review.changeable_files(proposal.entry) + self.references.tokens_sent(proposal.values)
        found += self.references.wide_workdir(proposal.values)
        overruling = None if self.is_by_owner(proposal) else self._owners_objection(proposal)
        if overruling and overruling.decision == "superseded":
            found.append(f"The owner has corrected this request before, as {overruling.successor}.")
        twin = proposal.id if proposal.id in self.live else self._duplicates.get(review.duplicate_key(proposal.entry))
        if twin == proposal.id and not self.is_agents_own(self.live[twin]):
            found.append(f"This was granted before, and the owner has edited entry {twin} since. That edit stands.")
        elif twin and twin != proposal.replaces:
            effect = "accepting it changes nothing" if twin == proposal.id else "both would fire"
            found.append(f"This is a twin of the live entry {twin}: {effect}.")
        if declined := self.history.decline_of(proposal):
            reason = f": {one_line(declined.reason)}" if declined.reason else "."
            found.append(
                f"This request was declined before, on {format_instant(declined.at, self.settings.zone)}{reason}"
            )
        return found
