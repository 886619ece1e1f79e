"""Gathering the proposals and signals that a job left on its worker, to travel back with its result.

Jobs of one agent share its folders, so a file cannot be traced to one of them. A job takes a copy of all that was
written while it ran, and the last job that could have written a file removes it.
"""

from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Literal

from mur_sched.files import discard, list_untrusted_files, read_bytes
from mur_sched.model.jobs import Artifact
from mur_sched.model.text import one_line
from mur_sched.runs.context import AgentContext
from mur_sched.store.proposals import MAX_BYTES
from mur_sched.store.yaml.emit import block
from mur_sched.store.yaml.parse import Document, decode
from mur_sched.temporal.orphans import JobLock, end_orphans, job_locks

Kind = Literal["proposal", "signal"]

_MAX_TOTAL_BYTES = 700 << 10  # what a payload has left beside the longest output
_MAX_FILES = 200
_MAX_REFUSALS_SHOWN = 5


def collect_artifacts(context: AgentContext, own: JobLock) -> tuple[tuple[Artifact, ...], str]:
    """The files, with any that a dead worker left, and a warning that names those which could not be taken."""
    folder = context.folder
    own.path.unlink(missing_ok=True)
    others = job_locks(folder.home.path, folder.name)
    dead = [job_lock for job_lock in others if not job_lock.is_held]
    if dead:
        end_orphans(folder.home.path)
    since = min(job_lock.began for job_lock in (own, *dead))
    shared_since = min((job_lock.began for job_lock in others if job_lock.is_held), default=inf)
    files = list[Artifact]()
    refusals = []
    room = _MAX_TOTAL_BYTES
    # A runtime on the worker's own home reads these folders itself.
    written = [] if folder.lock_info() else _written_since(context, since)
    for kind, version, path in written:
        try:
            content = _masked(read_bytes(path, MAX_BYTES, follow_links=False), context)
            room -= len(content)
            if room < 0 or len(files) >= _MAX_FILES:
                raise ValueError(
                    f"One result carries at most {_MAX_FILES} files, and {_MAX_TOTAL_BYTES >> 10} KB of them."
                )
        except FileNotFoundError:
            continue
        except (OSError, ValueError) as error:
            refusals.append(f"{one_line(str(path))} stayed on its worker: {error}")
            continue
        files.append(Artifact(kind, context.mask.known(one_line(path.name)), version, content))
        with suppress(FileNotFoundError):
            is_unchanged = path.lstat().st_mtime_ns == version
            if is_unchanged and version < shared_since:
                discard(path)
    for job_lock in dead:
        job_lock.path.unlink(missing_ok=True)
    return tuple(files), "\n".join(refusals[:_MAX_REFUSALS_SHOWN])


def _written_since(context: AgentContext, since: int) -> list[tuple[Kind, int, Path]]:
    """Proposals come first, since a signal may withdraw one."""
    folders: dict[Kind, Path] = {"proposal": context.folder.proposals_path, "signal": context.folder.signals_path}
    written: list[tuple[Kind, int, Path]] = []
    for kind, folder in folders.items():
        written += [(kind, version, path) for version, path in list_untrusted_files(folder) if version >= since]
    return written


def _masked(content: bytes, context: AgentContext) -> bytes:
    text = decode(content)
    if context.mask.known(text) == text:
        return content
    if not text.startswith("{"):  # a mask at the start of a bare YAML value would read as an alias
        fields = Document(text, limit=MAX_BYTES, untrusted=True).data.items()
        text = block({name: context.mask.known(value) if isinstance(value, str) else value for name, value in fields})
    return context.mask.known(text).encode()
