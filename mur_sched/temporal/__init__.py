"""Executing jobs on other machines, through Temporal. Only this package imports `temporalio`."""

from importlib.util import find_spec

from mur_sched.errors import SchedError


class UnreachableError(SchedError):
    """No server or no worker answers. Waiting may mend this, as it would not a fault in the config."""


def require_extra() -> None:
    if find_spec("temporalio") is None:
        raise SchedError(
            "A `task_queue` needs the Temporal extra, which is not installed.",
            "Install it with `pip install 'mur-sched[temporal]'`.",
        )
