"""An entry that an agent asked for, named by its content."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.errors import FieldsError, itemised
from mur_sched.model import field_types
from mur_sched.model.adjustments import Adjustment
from mur_sched.model.describe import entry_headline
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.entry_input import timeline_from_now, with_kind_and_zone
from mur_sched.model.field_types import Raw, Values, read_keys, to_raw
from mur_sched.model.field_values import read_fields, to_profile
from mur_sched.model.fields import IDLE, PROPOSAL_FIELDS, PROVENANCE, ROUTES
from mur_sched.model.instants import parse_instant
from mur_sched.model.settings import Settings
from mur_sched.model.text import MAX_MESSAGE, comparable, digest, one_line

ProposalState = Literal["waiting", "lapsed", "invalid"]

_CIRCUMSTANCES = ("proposed_at", "asked_in")  # when and where it was asked, which are no part of what is asked
_LONGEST_PATH = 4096
_MOST_THAT_DO_NOT_WAIT = 20


class Proposal(Struct, frozen=True):
    """`entry` is None when the file is invalid."""

    digest: str
    file: str
    version: int  # of the file: when it was written, in nanoseconds
    values: Values = {}
    entry: Entry | None = None
    problems: tuple[str, ...] = ()
    part: str | None = None
    replaces: str | None = None
    claimed_time: int | None = None  # its `proposed_at`
    asked_in: str | None = None  # the folder of the chat that asked
    raw: Raw = {}  # the file as it was read
    is_among_imports: bool = False  # its file is in the folder of imported proposals, which proves nothing by itself
    sets_the_timing: bool = True  # false for a change that leaves an entry's series as it is
    adjustment: Adjustment | None = (
        None  # what it does to the entry that it replaces, if it only skips, moves or pauses
    )

    @property
    def id(self) -> str:
        return self.digest[:12]

    @property
    def proposed_at(self) -> int:
        """Copying a file loses its date, so its own word counts, though never for a time after it was written."""
        written = max(self.version // 10**9, 0)
        return written if self.claimed_time is None else min(self.claimed_time, written)

    @property
    def occasion(self) -> int:
        """Changes when the agent asks for the same thing again, and not when the file is only copied."""
        return self.version if self.claimed_time is None else self.claimed_time

    @property
    def request(self) -> str:
        """Equal for proposals that answer the same words in the same chat. Empty without the owner's words."""
        if "asked_for" not in self.values:
            return ""
        return digest([comparable(self.values["asked_for"]), self.reply_to, comparable(self.part or "")])[:16]

    @property
    def reply_to(self) -> str | None:
        return self.values.get("reply_to")

    @property
    def summary(self) -> str:
        if self.entry is None:
            return one_line(self.file, 80)
        if self.adjustment:
            return self.adjustment.describe(self.entry, self.proposed_at)
        return entry_headline(self.entry, self.proposed_at)

    def state(self, now: float) -> ProposalState:
        if self.entry is None:
            return "invalid"
        if self.adjustment and self.entry.trigger.only_slot is None and self.adjustment.has_lapsed(now):
            return "lapsed"
        if self.entry.is_bounded and timeline_from_now(self.entry, now).next(now) is None:
            return "lapsed"
        return "waiting"

    def refused(self, problems: Iterable[str]) -> "Proposal":
        return replace(self, entry=None, problems=(*self.problems, *problems))


def read_proposal(raw: Raw, settings: Settings, *, file: str = "", version: int = 0) -> Proposal:
    """From a file. Never raises: what is wrong with untrusted input is listed, not hidden."""
    asked = {name: value for name, value in raw.items() if name not in _CIRCUMSTANCES and value is not None}
    proposal = Proposal(digest(asked), file, version)
    too_long = _overlong_values(asked)
    if too_long:  # refused before any field is parsed, which for some is slow
        return proposal.refused(itemised(too_long))

    own_fields = {name: asked.pop(name) for name in PROPOSAL_FIELDS if name in asked}
    own_values, problems = read_keys(own_fields, PROPOSAL_FIELDS)
    values, unreadable = read_fields(asked, settings.zone)
    problems |= unreadable | _not_for_proposals(asked, values)
    folder = raw.get("asked_in")
    proposal = replace(
        proposal,
        values=with_kind_and_zone(values, settings),
        claimed_time=_claimed_time(raw, settings),
        asked_in=folder if isinstance(folder, str) and len(folder) <= _LONGEST_PATH else None,
        **own_values,
    )
    if problems:
        return proposal.refused(itemised(problems))
    try:
        return replace(proposal, entry=_entry_of(proposal, settings), raw=raw)
    except FieldsError as error:
        return proposal.refused(itemised(error.problems))


def make_proposal(values: Values, own_values: Values, settings: Settings, now: float) -> tuple[Proposal, Values]:
    """From a request that has been parsed: the proposal that `read_proposal` would give, and what its file holds."""
    values = with_kind_and_zone(values, settings)
    own_values = {name: value for name, value in own_values.items() if value}
    file_fields = to_profile(values, settings.zone) | own_values
    raw = to_raw(file_fields)
    proposal = Proposal(digest(raw), file="", version=int(now) * 10**9, values=values, raw=raw, **own_values)
    entry = _entry_of(proposal, settings)
    problems = _not_for_proposals(raw, values)
    if problems:
        return proposal.refused(itemised(problems)), file_fields
    return replace(proposal, entry=entry), file_fields


def _entry_of(proposal: Proposal, settings: Settings) -> Entry:
    return build_entry(proposal.replaces or proposal.id, proposal.values, settings)


def _overlong_values(asked: Raw) -> dict[str, str]:
    return {
        one_line(name, 80): f"This has {len(value):,} characters, past the limit of {MAX_MESSAGE:,}."
        for name, value in asked.items()
        if isinstance(value, str) and len(value) > MAX_MESSAGE
    }


def _not_for_proposals(asked: Raw, values: Values) -> dict[str, str]:
    problems = {name: "Only the owner's side writes this." for name in (*PROVENANCE, *IDLE) if name in asked}
    for name in ROUTES:
        if any(destination.kind != "channel" for destination in values.get(name, ())):
            problems[name] = "A proposal names channels, never addresses."
    return problems


def _claimed_time(raw: Raw, settings: Settings) -> int | None:
    try:
        return parse_instant(field_types.scalar(raw.get("proposed_at")), settings.zone)
    except ValueError:
        return None


def split_superseded(
    oldest_first: Iterable[Proposal], is_by_owner: Callable[[Proposal], bool]
) -> tuple[list[Proposal], list[tuple[Proposal, Proposal]]]:
    """The proposals that stand, and each superseded one with the one that stands for the same request.

    That is the owner's correction if there is one, and otherwise the newest.
    """
    proposals = list(oldest_first)
    # An invalid proposal, or one without the owner's words, can only be superseded by a copy of itself.
    requests = [each.request if each.entry and each.request else each.digest for each in proposals]
    winners: dict[str, Proposal] = {}
    for request, proposal in zip(requests, proposals, strict=True):
        earlier = winners.get(request)
        if earlier and earlier.is_among_imports and earlier.digest == proposal.digest:
            continue  # a copy in the agent's folder would be the agent's to delete
        if earlier is None or is_by_owner(proposal) or not is_by_owner(earlier):
            winners[request] = proposal

    standing = []
    superseded = []
    for request, proposal in zip(requests, proposals, strict=True):
        if winners[request] is proposal:
            standing.append(proposal)
        else:
            superseded.append((proposal, winners[request]))
    return standing, superseded


def within_limit(
    proposals: list[Proposal],
    is_known: Callable[[Proposal], bool],
    is_imported: Callable[[Proposal], bool],
    max_pending: int,
    now: float,
) -> tuple[list[Proposal], list[Proposal]]:
    """Those that are put to the owner, and the excess. One that the owner has heard of always stays.

    Lapsed and invalid ones are each counted apart, so that they cannot keep out one that waits. Those that the owner
    imported are not counted at all.
    """
    if len(proposals) <= max_pending:
        return proposals, []
    states = [proposal.state(now) for proposal in proposals]
    counts = Counter(
        state for each, state in zip(proposals, states, strict=True) if is_known(each) and not is_imported(each)
    )
    taken = []
    excess = []
    for proposal, state in zip(proposals, states, strict=True):
        if is_known(proposal):
            taken.append(proposal)
        elif counts[state] < (max_pending if state == "waiting" else _MOST_THAT_DO_NOT_WAIT):
            taken.append(proposal)
            counts[state] += 1
        else:
            excess.append(proposal)
    return taken, excess
