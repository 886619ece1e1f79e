"""A proposal to change an entry. It applies only what the agent changed, and undoes no later edit of the owner's."""

from mur_sched.errors import FieldsError
from mur_sched.model.field_types import Values
from mur_sched.model.fields import EXCEPTIONS, PROVENANCE, ROUTES, SERIES, WORK
from mur_sched.model.text import digest

FieldDigests = dict[str, str]

_TIMING = (*SERIES, "not_after", "max_runs")
# The fields of a group take their meaning from each other: a new `cron` is another time under another `tz`.
_GROUPS = (_TIMING, WORK, ("dedup", "alert"))
_NOT_COMPARED = (*PROVENANCE, "asked_for")
_WHAT_IT_DOES = (*WORK, "workdir", "runner", "conversation")


def field_digests(values: Values) -> FieldDigests:
    return {name: digest(value)[:12] for name, value in _item_by_item(values).items() if name not in _NOT_COMPARED}


def apply_change(proposed: Values, base: FieldDigests, current: Values) -> Values:
    """The entry's values with the change applied. `base` is the entry as it was when the change was proposed."""
    wanted = field_digests(proposed)
    present = field_digests(current)
    changed = {name for name in _differing(base, wanted) if not _is_left_out_address(name, proposed, current)}
    edited_since = _differing(base, present) & _differing(wanted, present)
    touched = changed.union(*(group for group in _GROUPS if not changed.isdisjoint(group)))
    if any(name.startswith(EXCEPTIONS) for name in changed):
        touched.update(_TIMING)  # an occurrence is one of a certain series
    conflicts = sorted(touched & edited_since)
    if conflicts:
        problem = "The owner has changed this since the proposal was made, and the owner's edit stands."
        raise FieldsError(dict.fromkeys(conflicts, problem))
    kept = {name: value for name, value in _item_by_item(current).items() if name not in (*changed, *_NOT_COMPARED)}
    taken = {name: value for name, value in _item_by_item(proposed).items() if name in changed or name == "asked_for"}
    return _as_lists(kept | taken)


def permissions_kept(current: Values, changed: Values) -> Values:
    """The entry's `allow`, unless the change makes it do other work. That is only ever the owner's to give."""
    is_same_work = all(current.get(name) == changed.get(name) for name in _WHAT_IT_DOES)
    return {"allow": current["allow"]} if is_same_work and "allow" in current else {}


def _item_by_item(values: Values) -> Values:
    """Each skip and extra time under a key of its own, so that two requests to skip can both be granted."""
    flat = {name: value for name, value in values.items() if name not in EXCEPTIONS}
    for name in EXCEPTIONS:
        flat |= {f"{name} {digest(item)[:12]}": item for item in values.get(name, ())}
    return flat


def _as_lists(flat: Values) -> Values:
    values = {name: value for name, value in flat.items() if not name.startswith(EXCEPTIONS)}
    for name in EXCEPTIONS:
        items = tuple(item for key, item in flat.items() if key.startswith(name))
        if items:
            values[name] = items
    return values


def _differing(one: FieldDigests, other: FieldDigests) -> set[str]:
    return {name for name in one.keys() | other.keys() if one.get(name) != other.get(name)}


def _is_left_out_address(name: str, proposed: Values, current: Values) -> bool:
    """An address written in the profile never goes into a proposal, so its absence there is no change."""
    if name not in ROUTES or name in proposed:
        return False
    return any(destination.kind != "channel" for destination in current.get(name, ()))
