"""All that a machine needs to know to do an agent's jobs."""

import os
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from mur_sched.execution.permissions import PermissionRequests
from mur_sched.model.config import expand_variables
from mur_sched.model.jobs import Job
from mur_sched.model.settings import Settings
from mur_sched.model.times import iso

_ESSENTIAL = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR")


class TurnRequest(Struct, frozen=True):
    """What a Python runner is given. It returns the reply."""

    prompt: str  # the header, any gate output, and the message
    message: str
    agent: str
    entry: str
    run: str
    due: datetime
    conversation: str
    reply_to: str | None


HostedRunner = Callable[[TurnRequest], Awaitable[str | None]]


class ExecutionContext(Struct, frozen=True):
    home: Path
    folder: Path
    scripts: Path
    script_state: Path
    settings: Settings
    inherited: Mapping[str, str]  # the runtime's environment, less its own secrets
    variables: Mapping[str, str]  # what `${NAME}` may name
    clock: Callable[[], float]
    mask: Callable[[str], str]
    serving_records: Callable[[], AbstractContextManager[Path]]  # a socket that answers for the agent's database
    sandbox_state: Path  # a folder of the home, for what sandboxes keep between turns
    token_files: tuple[Path, ...] = ()
    hosted_runner: HostedRunner | None = None
    stored_keys: Mapping[str, str] = {}  # from secrets.env, less the runtime's own secrets
    permission_requests: PermissionRequests | None = None  # None where nobody can be asked
    default_channels: tuple[str, ...] = ()  # by name, which is all that a confined turn learns of them

    @property
    def workspace(self) -> Path:
        """Where agent programs run by default. They may read and edit their folder, so the profile is not in it."""
        return self.folder / "workspace"

    def environment(
        self, job: Job, extra: Mapping[str, str] | None = None, *, keys: re.Pattern[str] | None = None
    ) -> dict[str, str]:
        """`keys` finds the names in secrets.env that count as if the runtime's environment had them."""
        allowed = self.settings.env_allow
        stored = {name: value for name, value in self.stored_keys.items() if keys and keys.fullmatch(name)}
        inherited = {
            name: value
            for name, value in {**stored, **self.inherited}.items()
            if allowed is None or name in (*allowed, *_ESSENTIAL)
        }
        chosen = {
            name: expand_variables(value, self.variables)
            for name, value in {**self.settings.env, **(extra or {})}.items()
        }
        about_the_run = {
            "MUR_SCHED_HOME": str(self.home),
            "MUR_ENTRY": job.entry,
            "MUR_RUN": job.run,
            "MUR_DUE": iso(job.due, job.zone),
            "MUR_WATERMARK": iso(job.watermark, job.zone),
        }
        return inherited | chosen | about_the_run | ({"MUR_REPLY_TO": job.reply_to} if job.reply_to else {})

    def path(self, typed: str) -> Path:
        """A path from an entry. A relative one starts at the agent's folder, wherever the runtime was started."""
        return self.folder / os.path.expanduser(typed)
