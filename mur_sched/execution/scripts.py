"""Scripts and shell commands. The scripts folder is a trust boundary: nothing outside it is run by name."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mur_sched.execution.commands import script_launch
from mur_sched.execution.context import ExecutionContext
from mur_sched.execution.processes import run_process
from mur_sched.model.entry import Script
from mur_sched.model.importing.secrets import secrets_named_in
from mur_sched.model.jobs import Job, Result
from mur_sched.model.records import Outcome
from mur_sched.model.times import iso


async def run_script(script: Script, job: Job, context: ExecutionContext) -> Result:
    argv, private = script_launch(script, context)
    with _state_folder(job, context) as state:
        own = {"MUR_STATE": str(state), "MUR_STARTED": iso(job.started, job.zone), "PYTHONUTF8": "1"}
        own["MUR_TEST"] = "1" if job.cause == "test" else ""
        private |= secrets_named_in(script.exec or "", context.variables)
        env = context.environment(job) | own | {"MUR_ZONE": job.zone} | private
        cwd = context.path(script.workdir) if script.workdir else state
        ended = await run_process(argv, stdin=None, env=env, cwd=cwd)
    if ended.was_ended:
        return ended.as_cut_short()
    if ended.status == 0:
        return Result(ended.stdout)
    error = ended.failure(script.script or "The command")
    if ended.status == 1 and not (ended.stdout + ended.stderr).strip():
        error += " It printed nothing. If that means no news, as with grep, end it with `exit 0`."
    return Result(ended.stdout, error, Outcome.FAILED)


@contextmanager
def _state_folder(job: Job, context: ExecutionContext) -> Iterator[Path]:
    """The script's own folder. A test gets a copy, so that the next real run reports the same things again."""
    state = context.script_state / job.entry
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    if job.cause != "test":
        yield state
        return
    with tempfile.TemporaryDirectory(prefix="mur-sched-") as scratch:
        yield shutil.copytree(state, Path(scratch, "state"), symlinks=True)
