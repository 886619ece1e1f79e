"""Whether the runtime can find each runner."""

import os
import shutil
from collections.abc import Iterator

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.errors import SchedError
from mur_sched.execution.runners.presets import with_preset
from mur_sched.model.entry import Turn
from mur_sched.model.text import one_line
from mur_sched.store.locks import LockInfo


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    """Looked for on the runtime's PATH, which under a service is not the shell's."""
    if snapshot.settings.task_queue:
        return  # its turns run on workers
    lock_info = snapshot.folder.lock_info() or LockInfo(path=os.environ.get("PATH", ""))
    turns = [
        written.entry.work
        for written in snapshot.live.values()
        if written.entry and isinstance(written.entry.work, Turn)
    ]
    names = {turn.runner for turn in turns}  # None stands for the agent's own
    if snapshot.settings.runner:
        names.add(None)
    if lock_info.hosts_runner or snapshot.folder.home.hosts_runner:
        names.discard(None)
    missing = set()
    for name in names:
        try:
            runner = with_preset(snapshot.settings.runner_config(name))
        except SchedError as error:
            yield Finding.of(error.cause, error.advice)
            continue
        program = runner.program[0]
        budget = snapshot.settings.budget
        if budget and budget.usd_per_day is not None and not (runner.cost or runner.acp):
            problem = f"The runner `{one_line(program)}` reports no cost, so `usd_per_day` cannot bind it."
            yield Finding(problem, "To limit it, set `scheduler.budget.turns_per_day`.", wrong=False)
        path = (snapshot.settings.env | runner.env).get("PATH", lock_info.path)
        command = snapshot.folder.path / os.path.expanduser(program) if "/" in program else program
        if not shutil.which(command, path=path):
            missing.add((program, path))
    for program, path in sorted(missing):
        yield Finding(
            f"The runner `{one_line(program)}` is not on the runtime's PATH ({path}).",
            "Install it, give its full path in the profile, or restart the runtime from a shell that has it.",
        )
