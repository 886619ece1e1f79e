"""An agent's entries and proposals at one moment, with every rule of consent applied. Both sides read from here."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from mur_sched.actions.references import References
from mur_sched.actions.views import EntryView, ProposalView, entry_view
from mur_sched.model import review
from mur_sched.model.consent import OWNER, STANDING_GRANT, covering_grant, overreach, too_frequent
from mur_sched.model.errors import NotFoundError, SchedError, itemised
from mur_sched.model.facts import State
from mur_sched.model.fields import ROUTES, written
from mur_sched.model.profile import Profile, Row
from mur_sched.model.proposals import Proposal, winners
from mur_sched.model.records import Decision, Sighting
from mur_sched.model.requests import altered, starting
from mur_sched.model.settings import Grant
from mur_sched.model.text import one_line, quoted
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, stamp
from mur_sched.model.wording import moment, trigger_text
from mur_sched.store.home import AgentFolder
from mur_sched.store.ledger import Ledger
from mur_sched.store.proposals import read_proposals

_CLOSINGS = ("accepted", "declined", "superseded", "withdrawn")


class Desk:
    """Use it only while `ledger`'s transaction is open."""

    def __init__(self, folder: AgentFolder, profile: Profile, ledger: Ledger, now: float) -> None:
        self.folder, self.profile, self.ledger, self.now = folder, profile, ledger, now
        self.agent, self.settings = folder.name, profile.settings
        self.references = References(folder, self.settings)
        self.facts = ledger.facts()
        self._activity = ledger.activity(now)

    # Entries

    def timeline(self, row: Row) -> Timeline | None:
        return Timeline.of(row.entry, self.facts.get(row.id), self.now, self._activity) if row.entry else None

    def state(self, row: Row) -> State:
        timeline = self.timeline(row)
        return timeline.state(self.now) if timeline else State.INVALID

    def entry_view(self, row: Row) -> EntryView:
        view = entry_view(self.agent, row, self.timeline(row), self.settings.zone, self.now)
        if view.state.is_live:
            view.problems += itemised(self.references.problems(row.values, row.id))
        return view

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {row.id: row for row in self.profile.rows}

    @cached_property
    def live(self) -> dict[str, Row]:
        return {row.id: row for row in self.profile.rows if self.state(row).is_live}

    def is_agents_own(self, row: Row) -> bool:
        """The agent proposed it, and the owner has not edited it since."""
        facts = self.facts.get(row.id)
        proposed = row.values.get("added_by", OWNER) != OWNER
        return bool(proposed and facts and not facts.owner_edited and facts.digest == row.digest)

    # Proposals

    @cached_property
    def files(self) -> list[Proposal]:
        return read_proposals(self.folder, self.settings)

    @cached_property
    def sightings(self) -> dict[str, Sighting]:
        return self.ledger.sightings([proposal.id for proposal in self.files])

    def is_decided(self, proposal: Proposal) -> bool:
        """Its file is a leftover of a decision that was interrupted."""
        sighting = self.sightings.get(proposal.id)
        return sighting is not None and sighting.closed_version == proposal.version

    @cached_property
    def ranked(self) -> tuple[list[Proposal], list[tuple[Proposal, Proposal]]]:
        return winners(self._checked(proposal) for proposal in self.files if not self.is_decided(proposal))

    @property
    def proposals(self) -> list[Proposal]:
        return self.ranked[0]

    def proposal(self, proposal_id: str) -> Proposal:
        typed = proposal_id.strip().lower()
        found = [proposal for proposal in self.proposals if proposal.id == typed]
        if found:
            return max(found, key=lambda proposal: proposal.entry is not None)
        fate = next((each for each in reversed(self._closings) if each.id == typed), None)
        if fate:
            cause = f"was {fate.decision}" + (f" by {fate.successor}." if fate.decision == "superseded" else ".")
        else:
            cause = "was not found. If it was listed before, its file has changed or gone since."
        raise NotFoundError(
            f"Proposal {quoted(proposal_id)} {cause}", f"See `mur-sched schedule proposals {self.agent}`."
        )

    def accepted_as(self, proposal_id: str) -> str | None:
        """The live entry that this proposal has become, so that accepting it again is no error."""
        accepted = (each for each in self._closings if each.decision == "accepted" and each.id == proposal_id)
        entry_id = next((each.successor for each in accepted if each.successor), proposal_id)
        return entry_id if entry_id in self.live and "added_by" in self.live[entry_id].values else None

    def broken_rules(self, proposal: Proposal, *, by_owner: bool = False) -> dict[str, str]:
        assert proposal.entry
        replaced = self.rows.get(proposal.replaces or "")
        asked = altered(replaced.values if replaced else {}, proposal.values)
        problems = {}
        if not by_owner:
            own_channels = self.references.own_channels if asked.keys() & set(ROUTES) else ()
            problems = overreach(asked, self.settings.may_propose, own_channels)
            problems |= too_frequent(proposal.entry, self.settings, self.now)
        allowed = {name: value for name, value in asked.items() if name not in problems}
        problems |= self.references.problems(allowed, proposal.entry.id)
        if proposal.replaces and (replaced is None or replaced.section != "schedule"):
            problems["replaces"] = f"Entry `{proposal.replaces}` was not found."
        if (name := proposal.entry.name) and self._named.get(name, proposal.entry.id) != proposal.entry.id:
            problems["name"] = f"An entry is already named {quoted(name)}. Use `replaces` to change it."
        return problems

    def require_room(self, proposal: Proposal, also_accepted: int = 0) -> None:
        if not self._has_room(proposal, also_accepted):
            most = self.settings.limits.max_entries
            raise SchedError(
                f"{self.agent} has {len(self.live) + also_accepted} live entries, and `limits.max_entries` is {most}.",
                "End one, or have the owner raise `scheduler.limits.max_entries`.",
            )

    def is_by_owner(self, proposal: Proposal) -> bool:
        sighting = self.sightings.get(proposal.id)
        return bool(sighting and sighting.by_owner and sighting.digest == proposal.digest)

    def grant_for(self, proposal: Proposal) -> Grant | None:
        """The standing grant under which the runtime accepts this without asking."""
        if not self.settings.auto_accept or not proposal.entry or self.is_by_owner(proposal):
            return None
        replaced = self.rows.get(proposal.entry.id)
        if replaced and not (self.is_agents_own(replaced) and self.state(replaced) != State.SUSPENDED):
            return None
        if not self._has_room(proposal):
            return None
        return covering_grant(proposal, self.settings, self.references.own_channels, self.granted_today, self.now)

    @cached_property
    def granted_today(self) -> Counter[str]:
        today = self.ledger.decisions("accepted", since=self.now - DAY)
        return Counter(each.rule for each in today if each.by == STANDING_GRANT)

    def proposal_view(self, proposal: Proposal, superseding: Iterable[Proposal] = ()) -> ProposalView:
        values, entry, zone = proposal.values, proposal.entry, self.settings.zone
        envelope = {name: getattr(proposal, name) for name in ("part", "replaces") if getattr(proposal, name)}
        view = ProposalView(
            agent=self.agent,
            id=proposal.id,
            digest=proposal.digest,
            state=proposal.state(self.now),
            asked_for=values.get("asked_for"),
            kind=values.get("kind"),
            message=values.get("message"),
            fields=written(values, zone) | envelope,
            proposed_at=stamp(min(proposal.proposed_at, self.now // 1), zone),
            problems=list(proposal.problems),
            trigger=values.get("cron", ""),
            summary=values.get("message", proposal.summary),
        )
        if entry:
            timeline = starting(entry, self.now)
            view.trigger, view.summary = trigger_text(entry.trigger, entry.zone), entry.summary
            view.next = [stamp(slot, entry.zone) for slot in islice(timeline.upcoming(self.now), 5)]
            view.explanation = review.explanation(timeline, values, self.now)
            view.explanation += [f"{name}: {one_line(value)}" for name, value in envelope.items()]
            view.warnings = [*review.warnings(timeline, self.settings, self.now), *self._history_warnings(proposal)]
            view.superseded = self._earlier_versions(proposal, superseding)
            if proposal.replaces:
                view.changes = review.differences(self.rows[proposal.replaces].values, values, zone)
        return view

    def _has_room(self, proposal: Proposal, also_accepted: int = 0) -> bool:
        """A change to a live entry takes none."""
        is_new = proposal.entry is not None and proposal.entry.id not in self.live
        return not is_new or len(self.live) + also_accepted < self.settings.limits.max_entries

    def _checked(self, proposal: Proposal) -> Proposal:
        sighting = self.sightings.get(proposal.id)
        if sighting and sighting.digest != proposal.digest:
            return proposal.refused(["Other content was seen under this id before."])
        problems = self.broken_rules(proposal, by_owner=self.is_by_owner(proposal)) if proposal.entry else {}
        return proposal.refused(itemised(problems)) if problems else proposal

    @cached_property
    def _closings(self) -> list[Decision]:
        return self.ledger.decisions(*_CLOSINGS, limit=2000)

    @cached_property
    def _declined(self) -> dict[str, Decision]:
        declined = (each for each in self._closings if each.decision == "declined")
        return {key: each for each in declined for key in (each.id, each.request) if key}

    @cached_property
    def _replaced(self) -> dict[str, dict[str, str]]:
        replaced: dict[str, dict[str, str]] = {}
        for each in (each for each in self._closings if each.decision == "superseded"):
            replaced.setdefault(each.successor, {})[each.id] = each.summary
        for old, new in self.ranked[1]:
            replaced.setdefault(new.id, {})[old.id] = old.summary
        return replaced

    @cached_property
    def _named(self) -> dict[str, str]:
        return {row.values["name"]: row.id for row in self.live.values() if "name" in row.values}

    @cached_property
    def _twins(self) -> dict[object, str]:
        return {review.twin_key(row.entry): row.id for row in self.live.values() if row.entry}

    def _earlier_versions(self, proposal: Proposal, superseding: Iterable[Proposal]) -> list[str]:
        earlier = self._replaced.get(proposal.id, {}) | {old.id: old.summary for old in superseding}
        return [f"{key}  {summary}" for key, summary in earlier.items() if key != proposal.id][-3:]

    def _history_warnings(self, proposal: Proposal) -> list[str]:
        assert proposal.entry
        found = review.changeable_files(proposal.entry)
        twin = proposal.id if proposal.id in self.live else self._twins.get(review.twin_key(proposal.entry))
        if twin and twin != proposal.replaces:
            effect = "accepting it changes nothing" if twin == proposal.id else "both would fire"
            found.append(f"This is a twin of the live entry {twin}: {effect}.")
        if declined := self._declined.get(proposal.id) or self._declined.get(proposal.request):
            reason = f": {one_line(declined.reason)}" if declined.reason else "."
            found.append(f"This request was declined before, on {moment(declined.at, self.settings.zone)}{reason}")
        return found
