"""Whether turns are confined."""

import os
from collections.abc import Iterator

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.execution.sandbox.bubblewrap import find_bubblewrap, remedy_for, why_unavailable
from mur_sched.model.config import variables_in
from mur_sched.model.entry import Turn
from mur_sched.model.text import one_line

_EXPOSED = "so a turn that has a shell can edit its own profile"


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    """Only where this machine runs commands as turns. Bubblewrap is looked for on the runtime's PATH."""
    settings = snapshot.settings
    lock_info = snapshot.folder.lock_info()
    works = (written.entry.work for written in snapshot.live.values() if written.entry)
    if settings.task_queue or not (settings.runner or any(isinstance(work, Turn) and work.runner for work in works)):
        return
    if settings.sandbox == "off":
        yield Finding(f"The sandbox is off, {_EXPOSED}.", "Set `scheduler.sandbox` to `auto`.", wrong=False)
        return
    cause = why_unavailable(find_bubblewrap(lock_info.path if lock_info else None))
    if not cause:
        yield from _absent_paths(snapshot)
    elif settings.sandbox == "required":
        yield Finding(
            f"The sandbox is required and {cause}, so every turn fails.", f"{remedy_for(cause)}, or set `auto`."
        )
    else:
        yield Finding(f"There is no sandbox: {cause}, {_EXPOSED}.", f"{remedy_for(cause)}.", wrong=False)


def _absent_paths(snapshot: AgentSnapshot) -> Iterator[Finding]:
    for typed in snapshot.settings.writable:
        if not variables_in(typed) and not (snapshot.folder.path / os.path.expanduser(typed)).exists():
            problem = f"`scheduler.writable` lists {one_line(typed)}, which does not exist, so no turn can write there."
            yield Finding(problem, "Make it first.", wrong=False)
