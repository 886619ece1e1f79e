"""What an entry or a correction would be if it were saved, or all that is wrong with it. Nothing is written."""

from collections.abc import Collection
from datetime import datetime
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.actions.clashes import Clashes, ClashFinder
from mur_sched.actions.owner.entries import checked_addition, checked_update
from mur_sched.actions.owner.proposals import checked_correction
from mur_sched.actions.proposal_views import timeline_if_granted
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.errors import FieldsError, NotFoundError, SchedError, StorageError
from mur_sched.model import review
from mur_sched.model.describe import bound_words, exception_words, schedule_words_with_zone
from mur_sched.model.entry_input import field_names, phrase_in, timeline_from_now
from mur_sched.model.field_types import Raw, Values
from mur_sched.model.fields import SERIES, TIMED
from mur_sched.model.mismatches import mismatches
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import to_datetime

WHEN = "when"  # the key of a problem of the schedule as a whole, such as that it would never fire
_TRIGGERS = (*TIMED, "in", "after_secs")
_NEW_ID = "new-entry-draft"
_FIRINGS_SHOWN = 3


class Draft(Struct, frozen=True, kw_only=True):
    """Fields to set and to unset: of an entry, of a proposal, or with neither, of a new entry."""

    given: Raw = {}
    unset: Collection[str] = ()
    entry: str = ""
    proposal: str = ""


class Preview(Struct, kw_only=True):
    problems: dict[str, str] = {}  # by field
    schedule: str = ""  # in plain words. It is empty if a problem leaves the times unknown.
    details: list[str] = []
    action: str = ""
    next: list[datetime] = []
    mismatches: list[str] = []
    warnings: list[str] = []
    clashes: Clashes | None = None


class _Checked(Struct):
    values: Values
    timeline: Timeline
    mismatches: list[str] = []


def preview(snapshot: AgentSnapshot, draft: Draft, finder: ClashFinder | None = None) -> Preview:
    """A field that is refused is left out and the rest checked again, so that all problems come at once."""
    found = Preview()
    given = draft.given
    while True:
        try:
            checked = _check(snapshot, draft, given)
            break
        except FieldsError as error:
            is_progress = not error.problems.keys() <= found.problems.keys()
            found.problems = error.problems | found.problems
            if not is_progress:
                return snapshot.mask.fields(found)
            given = _without(given, error.problems, is_new=not (draft.entry or draft.proposal))
    if found.problems.keys().isdisjoint((*SERIES, *_TRIGGERS, WHEN, "not_after", "max_runs")):
        _describe(found, snapshot, checked, phrase_in(given))
        if finder and found.next:
            own_ids = (checked.timeline.entry.id, draft.proposal)
            found.clashes = finder.of_timeline(checked.timeline, snapshot.agent, own_ids)
    return snapshot.mask.fields(found)


def _without(given: Raw, problems: dict[str, str], *, is_new: bool) -> Raw:
    refused = {*problems, *(_TRIGGERS if WHEN in problems else ())}
    kept = {name: value for name, value in given.items() if name not in refused}
    if is_new and kept.keys().isdisjoint(_TRIGGERS):
        kept["every"] = "1d"  # any schedule will do, for checking the other fields
    if "message" in problems and kept.get("kind") != "script":
        kept["message"] = "text"
    return kept


def _check(snapshot: AgentSnapshot, draft: Draft, given: Raw) -> _Checked:
    """By the code that saves. What that refuses without naming a field is a problem of the schedule."""
    try:
        if draft.proposal:
            return _check_correction(snapshot, draft, given)
        if draft.entry:
            return _check_update(snapshot, draft, given)
        values, entry = checked_addition(snapshot, _NEW_ID, given)
        return _Checked(values, timeline_from_now(entry, snapshot.now))
    except (FieldsError, NotFoundError, StorageError):
        raise
    except SchedError as error:
        raise FieldsError({WHEN: str(error)}) from None


def _check_update(snapshot: AgentSnapshot, draft: Draft, given: Raw) -> _Checked:
    written = snapshot.profile.find(draft.entry)
    update = checked_update(snapshot, written, given, field_names(draft.unset))
    present = snapshot.timeline(written)
    if present is None:
        return _Checked(update.values, timeline_from_now(update.entry, snapshot.now))
    progress = replace(present.progress)
    update.move_progress(progress, snapshot.now)
    # A paused entry shows the times that it would have once it is resumed.
    unpaused = replace(update.entry, enabled=True, paused_until=None)
    return _Checked(update.values, Timeline.of(unpaused, progress, snapshot.now, present.activity))


def _check_correction(snapshot: AgentSnapshot, draft: Draft, given: Raw) -> _Checked:
    new = checked_correction(snapshot, snapshot.proposal(draft.proposal), given, draft.unset).proposal
    assert new.entry
    return _Checked(new.values, timeline_if_granted(snapshot, new, new.entry), mismatches(new, snapshot.settings))


def _describe(found: Preview, snapshot: AgentSnapshot, checked: _Checked, phrase: str) -> None:
    values, timeline, now = checked.values, checked.timeline, snapshot.now
    entry = timeline.entry
    found.schedule = schedule_words_with_zone(timeline, values, now)
    found.action = review.action(entry)
    state = timeline.state(now)
    if not state.is_live:
        found.warnings = [f"The entry is {state}, and stays so after this change."]
        return
    found.next = [to_datetime(slot, entry.zone) for slot in islice(timeline.upcoming(now), _FIRINGS_SHOWN)]
    if found.next and not timeline.is_one_off:
        rate = review.rate(timeline, int(found.next[0].timestamp()))
        found.details = list(filter(None, [rate, bound_words(timeline), *exception_words(entry, values, now)]))
    found.mismatches = checked.mismatches
    found.warnings = [
        *review.warnings(timeline, values, snapshot.settings, now, phrase),
        *snapshot.references.warnings(values),
    ]
