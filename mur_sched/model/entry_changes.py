"""A proposal to change an entry. It applies only what the agent changed, and undoes no later edit of the owner's."""

from mur_sched.errors import FieldsError
from mur_sched.model.field_types import Values
from mur_sched.model.fields import PROVENANCE, ROUTES, TIMED, WORK
from mur_sched.model.text import digest

FieldDigests = dict[str, str]

# The fields of a group take their meaning from each other: a new `cron` is another time under another `tz`.
_GROUPS = ((*TIMED, "tz", "not_after", "max_runs"), WORK, ("dedup", "alert"))
_NOT_COMPARED = (*PROVENANCE, "asked_for")


def field_digests(values: Values) -> FieldDigests:
    return {name: digest(value)[:12] for name, value in values.items() if name not in _NOT_COMPARED}


def apply_change(proposed: Values, base: FieldDigests, current: Values) -> Values:
    """The entry's values with the change applied. `base` is the entry as it was when the change was proposed."""
    wanted = field_digests(proposed)
    present = field_digests(current)
    changed = {name for name in _differing(base, wanted) if not _is_left_out_address(name, proposed, current)}
    edited_since = _differing(base, present) & _differing(wanted, present)
    touched = changed.union(*(group for group in _GROUPS if not changed.isdisjoint(group)))
    conflicts = sorted(touched & edited_since)
    if conflicts:
        problem = "The owner has changed this since the proposal was made, and the owner's edit stands."
        raise FieldsError(dict.fromkeys(conflicts, problem))
    kept = {name: value for name, value in current.items() if name not in changed and name not in _NOT_COMPARED}
    return kept | {name: value for name, value in proposed.items() if name in changed or name == "asked_for"}


def _differing(one: FieldDigests, other: FieldDigests) -> set[str]:
    return {name for name in one.keys() | other.keys() if one.get(name) != other.get(name)}


def _is_left_out_address(name: str, proposed: Values, current: Values) -> bool:
    """An address written in the profile never goes into a proposal, so its absence there is no change."""
    if name not in ROUTES or name in proposed:
        return False
    return any(destination.kind != "channel" for destination in current.get(name, ()))
