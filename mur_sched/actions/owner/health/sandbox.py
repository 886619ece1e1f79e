"""Whether turns are confined."""

import os
import shutil
from collections.abc import Iterator

from mur_sched.actions.desk import Desk
from mur_sched.actions.views import Finding
from mur_sched.execution.sandbox import REMEDY, why_unavailable
from mur_sched.model.entry import Turn

_EXPOSED = "so a turn that has a shell can edit its own profile"


def findings(desk: Desk) -> Iterator[Finding]:
    """Only where this machine runs commands as turns. Bubblewrap is looked for on the runtime's PATH."""
    settings, holder = desk.settings, desk.folder.holder()
    works = (row.entry.work for row in desk.live.values() if row.entry)
    if settings.task_queue or not (settings.runner or any(isinstance(work, Turn) and work.runner for work in works)):
        return
    if settings.sandbox == "off":
        yield Finding(f"The sandbox is off, {_EXPOSED}.", "Set `scheduler.sandbox` to `auto`.", wrong=False)
    elif cause := why_unavailable(shutil.which("bwrap", path=holder.path if holder else None)):
        if settings.sandbox == "required":
            yield Finding(f"The sandbox is required and {cause}, so every turn fails.", f"{REMEDY}, or set `auto`.")
        else:
            yield Finding(f"There is no sandbox: {cause}, {_EXPOSED}.", f"{REMEDY}.", wrong=False)
    else:
        yield from _replaceable_links(desk)


def _replaceable_links(desk: Desk) -> Iterator[Finding]:
    """A mount can hold a folder in place, but not a symlink."""
    home = desk.folder.home.path
    for path in (home, *home.parents):
        if path.is_symlink() and os.access(path.parent, os.W_OK):
            yield Finding(
                f"The home is reached through the symlink {path}, which a sandboxed turn could point elsewhere.",
                f"Use the real path: set MUR_SCHED_HOME to {home.resolve()}.",
                wrong=False,
            )
