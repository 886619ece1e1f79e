"""Finding the jobs that other schedulers keep on this account."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from mur_sched.actions.owner.import_files import MOST_JOBS, read_source
from mur_sched.commands import Command
from mur_sched.errors import SchedError
from mur_sched.model.importing.formats import Format, detect_format
from mur_sched.model.importing.secrets import SecretNames
from mur_sched.model.importing.source import Source

_LISTING_TIMEOUT = 15
_CRONTAB_LISTING = ("crontab", "-l")
_OPENCLAW_LISTING = ("openclaw", "cron", "list", "--all", "--json")


class FoundStore(Struct, frozen=True):
    """It is a file, or what a program prints."""

    format: Format
    jobs: int
    content: bytes
    path: Path | None = None
    listing: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        return str(self.path) if self.path else shlex.join(self.listing)

    def import_command(self, agent: str) -> str:
        if self.path:
            return str(Command.IMPORT.step(agent, shlex.quote(str(self.path))))
        return f"{shlex.join(self.listing)} | {Command.IMPORT.step(agent, '-')}"


def find_stores() -> list[FoundStore]:
    """Those that hold any job. One that cannot be read is passed over, since the owner did not ask for it."""
    openclaw = _folder("OPENCLAW_STATE_DIR", "~/.openclaw")
    hermes = _folder("HERMES_HOME", "~/.hermes")
    files = [openclaw / "cron/jobs.json", hermes / "cron/jobs.json", *sorted(hermes.glob("profiles/*/cron/jobs.json"))]
    files += [project / ".claude/scheduled_tasks.json" for project in _claude_projects()]
    listings: list[tuple[str, ...]] = [_CRONTAB_LISTING]
    if os.path.isdir(openclaw) and not os.path.isfile(files[0]):  # since 2026.6, it keeps its jobs in a database
        listings.append(_OPENCLAW_LISTING)

    found = []
    for listing in listings:
        with suppress(OSError, subprocess.SubprocessError, SchedError):
            done = subprocess.run(
                listing, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LISTING_TIMEOUT, check=True
            )
            found.append(_store(done.stdout, None, listing))
    for path in filter(os.path.isfile, dict.fromkeys(files)):
        with suppress(SchedError):
            found.append(_store(read_source(path), path, ()))
    return [store for store in found if store.jobs]


def _store(content: bytes, path: Path | None, listing: tuple[str, ...]) -> FoundStore:
    source_format, read_jobs = detect_format(content)
    jobs = islice(read_jobs(Source(time.time(), "UTC", path, True, SecretNames({}))), MOST_JOBS)
    return FoundStore(source_format, sum(not job.has_ended for job in jobs), content, path, listing)


def _folder(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or default)).absolute()


def _claude_projects() -> Iterator[Path]:
    """Claude Code keeps its tasks in each project, and lists the projects in its state file."""
    yield from (Path.cwd(), Path.home())
    with suppress(OSError, ValueError, AttributeError, TypeError):
        state = json.loads((_folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json").read_bytes())
        yield from map(Path, state.get("projects", ()))
