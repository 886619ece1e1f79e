"""Whether turns are confined."""

from collections.abc import Iterator

from mur_sched.actions.desk import Desk
from mur_sched.actions.views import Finding


def findings(desk: Desk) -> Iterator[Finding]:
    yield from ()
