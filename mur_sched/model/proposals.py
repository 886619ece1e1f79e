"""An entry that an agent asked for, named by its content."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model import field_types as form
from mur_sched.model.describe import entry_headline
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.entry_input import timeline_from_now, with_kind_and_zone
from mur_sched.model.errors import FieldsError, itemised
from mur_sched.model.field_types import Field, Raw, Values, read_keys
from mur_sched.model.fields import IDLE, PROVENANCE, ROUTES, read_fields
from mur_sched.model.settings import Settings
from mur_sched.model.text import MAX_MESSAGE, digest, normalise, one_line
from mur_sched.model.times import parse_instant

ProposalState = Literal["waiting", "lapsed", "invalid"]

PROPOSAL_FIELDS = {
    "part": Field(form.text(200), "A label that keeps apart several things asked for in one sentence."),
    "replaces": Field(form.NAME, "The id of the entry that this changes or resumes."),
}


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
        return digest([normalise(self.values["asked_for"]), self.reply_to, normalise(self.part or "")])[:16]

    @property
    def reply_to(self) -> str | None:
        return self.values.get("reply_to")

    @property
    def summary(self) -> str:
        return entry_headline(self.entry) if self.entry else one_line(self.file, 80)

    def state(self, now: float) -> ProposalState:
        if self.entry is None:
            return "invalid"
        return "lapsed" if self.entry.is_bounded and timeline_from_now(self.entry, now).next(now) is None else "waiting"

    def refused(self, problems: Iterable[str]) -> "Proposal":
        return replace(self, entry=None, problems=(*self.problems, *problems))


def read_proposal(raw: Raw, settings: Settings, *, file: str = "", version: int = 0) -> Proposal:
    """Never raises: what is wrong with untrusted input is listed, not hidden."""
    asked = {name: value for name, value in raw.items() if name not in _CIRCUMSTANCES and value is not None}
    content = digest(asked)
    too_long = {name: value for name, value in asked.items() if isinstance(value, str) and len(value) > MAX_MESSAGE}
    if too_long:  # refused before any field is parsed, which for some is slow
        limit = f"characters, past the limit of {MAX_MESSAGE:,}."
        lengths = {one_line(name, 80): f"This has {len(value):,} {limit}" for name, value in too_long.items()}
        return Proposal(content, file, version, problems=itemised(lengths))
    proposal_fields, problems = read_keys(
        {name: asked.pop(name) for name in PROPOSAL_FIELDS if name in asked}, PROPOSAL_FIELDS
    )
    values, unread = read_fields(asked, settings.zone)
    problems |= unread
    problems |= {name: "Only the owner's side writes this." for name in (*PROVENANCE, *IDLE) if name in asked}
    for name in ROUTES:
        if any(destination.kind != "channel" for destination in values.get(name, ())):
            problems[name] = "A proposal names channels, never addresses."
    values, entry = with_kind_and_zone(values, settings), None
    try:
        entry = None if problems else build_entry(proposal_fields.get("replaces", content[:12]), values, settings)
    except FieldsError as error:
        problems = error.problems
    folder = raw.get("asked_in")
    return Proposal(
        content,
        file,
        version,
        values,
        entry,
        itemised(problems),
        **proposal_fields,
        claimed_time=_claimed(raw, settings),
        asked_in=folder if isinstance(folder, str) and len(folder) <= _LONGEST_PATH else None,
        raw=raw if entry else {},
    )


def _claimed(raw: Raw, settings: Settings) -> int | None:
    try:
        return parse_instant(form.scalar(raw.get("proposed_at")), settings.zone)
    except ValueError:
        return None


def split_superseded(
    oldest_first: Iterable[Proposal], is_by_owner: Callable[[Proposal], bool]
) -> tuple[list[Proposal], list[tuple[Proposal, Proposal]]]:
    """The proposals that stand, and each superseded one with the one that stands for the same request.

    That is the owner's correction if there is one, and otherwise the newest.
    """
    proposals = list(oldest_first)

    def request(proposal: Proposal) -> str:
        return (proposal.entry and proposal.request) or proposal.digest

    winner = {request(proposal): proposal for proposal in sorted(proposals, key=is_by_owner)}
    standing = [proposal for proposal in proposals if winner[request(proposal)] is proposal]
    return standing, [(each, winner[request(each)]) for each in proposals if winner[request(each)] is not each]


def within_limit(
    proposals: list[Proposal], is_known: Callable[[Proposal], bool], max_pending: int, now: float
) -> tuple[list[Proposal], list[Proposal]]:
    """Those that are put to the owner, and the excess. One that the owner has heard of always stays.

    Lapsed and invalid ones are each counted apart, so that they cannot keep out one that waits.
    """
    if len(proposals) <= max_pending:
        return proposals, []
    states = [proposal.state(now) for proposal in proposals]
    counts = Counter(state for proposal, state in zip(proposals, states, strict=True) if is_known(proposal))
    taken, excess = [], []
    for proposal, state in zip(proposals, states, strict=True):
        if is_known(proposal):
            taken.append(proposal)
        elif counts[state] < (max_pending if state == "waiting" else _MOST_THAT_DO_NOT_WAIT):
            taken.append(proposal)
            counts[state] += 1
        else:
            excess.append(proposal)
    return taken, excess
