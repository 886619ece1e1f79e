"""Changing how much an agent may propose and spend."""

from collections.abc import Collection

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.model.consent import OWNER
from mur_sched.model.field_types import Raw, read_request
from mur_sched.model.settings import BUDGET_FIELDS, LIMIT_FIELDS


def set_limits(owner: OwnerBase, given: Raw, unset: Collection[str] = ()) -> None:
    """Keys of `scheduler.limits` and `scheduler.budget`. One that is unset goes back to its default."""
    values = read_request(given, LIMIT_FIELDS | BUDGET_FIELDS)
    with owner.editing_profile() as edit:
        for name in (*values, *unset):
            key = "budget" if name in BUDGET_FIELDS else "limits"
            mapping = edit.file.mapping("scheduler", key)
            if name in values:
                mapping[name] = values[name] if isinstance(values[name], int) else str(given[name])
            else:
                mapping.pop(name, None)
            if not mapping:
                del edit.file.mapping("scheduler")[key]
        edit.transaction.log_event("updated", "", OWNER, f"the agent's {' and '.join((*values, *unset))}")
