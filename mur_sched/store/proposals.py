"""The proposals folder, which the agent writes and nobody trusts."""

import errno
from contextlib import suppress
from pathlib import Path

from mur_sched.model.errors import SchedError
from mur_sched.model.proposals import Proposal, read_proposal
from mur_sched.model.settings import Settings
from mur_sched.model.text import digest, one_line
from mur_sched.model.values import Raw
from mur_sched.store.documents import Document, decode
from mur_sched.store.files import discard, dropped_files, read_bytes, write_atomically
from mur_sched.store.home import AgentFolder
from mur_sched.store.rendering import block

MAX_BYTES = 128 << 10


def read_proposals(folder: AgentFolder, settings: Settings) -> list[Proposal]:
    """Oldest first, the unreadable ones included."""
    found = (_read(path, version, settings) for version, path in dropped_files(folder.proposals_path))
    return sorted(filter(None, found), key=lambda proposal: proposal.proposed_at)


def write_proposal(folder: AgentFolder, proposal_id: str, fields: Raw) -> None:
    content = block(fields).encode()
    if len(content) > MAX_BYTES:
        raise SchedError(f"The proposal has {len(content):,} bytes, past the limit of 128 KB.", "Shorten it.")
    folder.create()
    write_atomically(folder.proposals_path / f"{proposal_id}.yaml", content, follow_links=False)


def discard_proposal(folder: AgentFolder, proposal: Proposal) -> None:
    """Remove the file, unless it has been written again since it was read."""
    path = folder.proposals_path / proposal.file
    with suppress(FileNotFoundError):
        if path.lstat().st_mtime_ns == proposal.version:
            discard(path)


def _read(path: Path, version: int, settings: Settings) -> Proposal | None:
    name = one_line(path.name, 80)
    try:
        document = Document(decode(read_bytes(path, MAX_BYTES, follow_links=False)), limit=MAX_BYTES)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        cause = "It is a link, not a plain file." if getattr(error, "errno", None) == errno.ELOOP else error
        return Proposal(digest(["unreadable", name]), path.name, version, problems=(f"{name}: {cause}",))
    return read_proposal(document.data, settings, file=path.name, version=version)
