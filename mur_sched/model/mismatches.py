"""A proposal's schedule against the owner's words: where they disagree, and the schedule that the words give."""

from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.errors import SchedError
from mur_sched.model.entry import Entry, Policy, build_entry
from mur_sched.model.entry_input import resolve_shorthands, timeline_from_now
from mur_sched.model.field_types import Values
from mur_sched.model.fields import EXCEPTIONS
from mur_sched.model.phrases.writing import write_phrase
from mur_sched.model.proposals import Proposal
from mur_sched.model.settings import Settings
from mur_sched.model.times import DAY, HOUR, MINUTE, WholeDays, local

if TYPE_CHECKING:
    from mur_sched.model.word_check import WordCheck

_FIRINGS_COMPARED = 60


class Suggestion(Struct, frozen=True):
    """A correction of a proposal, as `supersede` takes one, and the entry that it gives."""

    changes: dict[str, str]
    unset: tuple[str, ...]
    values: Values
    entry: Entry


def mismatches(proposal: Proposal, settings: Settings) -> list[str]:
    """A sentence for each disagreement. They are as of when it was proposed, so they do not change while it waits."""
    check = _check(proposal, proposal.entry, settings)
    sentences = check.mismatches if check else _mismatches_of_move(proposal, settings)
    if proposal.entry and proposal.entry.zone != settings.zone:
        zones = f"The schedule is in {proposal.entry.zone} time, and yours is {settings.zone}."
        return [f"{sentence} {zones}" for sentence in sentences]
    return list(sentences)


def suggested_correction(proposal: Proposal, settings: Settings, now: float) -> Suggestion | None:
    """Only where the words have one clear reading, which is still to come and passes the same check."""
    check = _check(proposal, proposal.entry, settings)
    changes = _changes(check, proposal) if check else None
    if not changes or proposal.entry is None:
        return None
    changes_its_kind = "at" in changes or timeline_from_now(proposal.entry, proposal.proposed_at).is_one_off
    unset = (*EXCEPTIONS, "not_after", "max_runs") if changes_its_kind else ()
    base = {name: value for name, value in proposal.values.items() if name not in unset}
    try:
        values = resolve_shorthands(changes, settings, now, base=base)
        entry = build_entry(proposal.entry.id, values, settings)
    except SchedError:
        return None
    rechecked = _check(proposal, entry, settings)
    if timeline_from_now(entry, now).next(now) is None or (rechecked and rechecked.mismatches):
        return None
    return Suggestion(changes, unset, values, entry)


def _changes(check: "WordCheck", proposal: Proposal) -> dict[str, str] | None:
    from mur_sched.model.word_check import Once, OtherTimeOfDay, Repeat

    assert proposal.entry
    match check.correction:
        case Once(at):
            return {"at": at.isoformat(timespec="seconds")}
        case Repeat(phrase):
            # The checker knows nothing of holidays, and a phrase would take them away.
            kept = {name: proposal.values[name] for name in ("workdays",) if name in proposal.values}
            return {"every": phrase} | kept
        case OtherTimeOfDay(at):
            phrase_as_proposed = proposal.entry.trigger.phrase(proposal.proposed_at)
            if phrase_as_proposed and phrase_as_proposed.times:
                return {
                    "every": write_phrase(replace(phrase_as_proposed, times=(at.hour * HOUR + at.minute * MINUTE,)))
                }
    return None


def _mismatches_of_move(proposal: Proposal, settings: Settings) -> list[str]:
    words = proposal.raw.get("asked_for")  # not those of the entry that it changes
    if not (proposal.entry and proposal.adjustment and len(proposal.adjustment.added) == 1 and isinstance(words, str)):
        return []
    from mur_sched.model.word_check import check_move

    target = local(proposal.adjustment.added[0], proposal.entry.zone)
    return check_move(words, target, local(proposal.proposed_at, settings.zone))


def _check(proposal: Proposal, entry: Entry | None, settings: Settings) -> "WordCheck | None":
    if entry is None or "asked_for" not in proposal.values or not proposal.sets_the_timing:
        return None
    said_at = local(proposal.proposed_at, settings.zone)
    return _checked(proposal.values["asked_for"], entry, said_at, settings.zone, is_part=bool(proposal.part))


@lru_cache(maxsize=256)
def _checked(words: str, entry: Entry, said_at: datetime, zone: str, *, is_part: bool) -> "WordCheck":
    """`zone` is part of the cache's key: times in different zones can be equal."""
    from mur_sched.model.word_check import Schedule, check_words

    now = said_at.timestamp()
    since = int(now) if entry.since is None else min(entry.since, int(now))
    timeline = timeline_from_now(replace(entry, since=since, policy=Policy()), now)  # the words know of no stagger
    slots = list(islice(timeline.upcoming(now), _FIRINGS_COMPARED + 1))
    schedule = Schedule(
        firings=[local(slot, entry.zone) for slot in slots[:_FIRINGS_COMPARED]],
        repeats=len(slots) > 1,
        has_more=len(slots) > _FIRINGS_COMPARED,
        interval=_plain_interval(entry, since),
        is_part=is_part,
    )
    return check_words(words, schedule, said_at)


def _plain_interval(entry: Entry, since: int) -> int | None:
    """In seconds, if it counts from the moment of acceptance."""
    phrase = entry.trigger.phrase(since)
    if phrase is None or not entry.trigger.describe_first_wait():
        return None
    return phrase.interval.count * DAY if isinstance(phrase.interval, WholeDays) else phrase.interval
