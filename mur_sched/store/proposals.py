"""The proposals folder, which the agent writes and nobody trusts, and the folder of the owner's imported proposals.

Imports have their own so that neither can fill the other. Only the database says that a proposal is the owner's.
"""

import errno
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.errors import SchedError
from mur_sched.files import discard, list_untrusted_files, read_bytes, storage_errors, version_of, write_atomically
from mur_sched.model.field_types import Raw
from mur_sched.model.proposals import Proposal, read_proposal
from mur_sched.model.settings import Settings
from mur_sched.model.text import digest, one_line
from mur_sched.store.home import AgentFolder
from mur_sched.store.yaml.emit import block
from mur_sched.store.yaml.parse import Document, decode

MAX_BYTES = 128 << 10
MOST_IMPORTS_WAITING = 1000
SET_ASIDE_PREFIX = ".excess-"
_ROOM_FOR_OTHERS = 180  # lapsed, invalid and superseded ones, beside those that wait
_NEWEST_READ = 20  # so that a correction is seen even in an overfull folder


class ProposalFiles(Struct, frozen=True):
    proposals: list[Proposal]  # oldest first, the unreadable ones included
    unread: int = 0  # files that were not opened, because there are too many
    were_passed_over: bool = False  # the folder was not read at all


def read_proposals(folder: AgentFolder, settings: Settings) -> ProposalFiles:
    """The work is bounded, and this process parses each file once. Call it outside any transaction."""
    files = list_untrusted_files(folder.proposals_path)
    oldest = settings.limits.max_pending + _ROOM_FOR_OTHERS
    chosen = files[:oldest] + files[oldest:][-_NEWEST_READ:]
    unread = len(files) - len(chosen)
    chosen += list_untrusted_files(folder.imports_path)[:MOST_IMPORTS_WAITING]

    parsed_under, parsed = folder.parsed_proposals
    if parsed_under != settings:
        parsed = {}
    found = {}
    for written, path in chosen:
        key = path, written, version_of(path)
        proposal = parsed.get(key) or _read(path, written, settings)
        if proposal:
            is_unmarked = path.parent == folder.imports_path and not proposal.is_among_imports
            found[key] = replace(proposal, is_among_imports=True) if is_unmarked else proposal
    folder.parsed_proposals = settings, found
    return ProposalFiles(sorted(found.values(), key=lambda proposal: proposal.proposed_at), unread)


def write_proposal(folder: AgentFolder, proposal_id: str, fields: Raw, *, is_imported: bool = False) -> None:
    content = block(fields).encode()
    if len(content) > MAX_BYTES:
        raise SchedError(f"The proposal has {len(content):,} bytes, past the limit of 128 KB.", "Shorten it.")
    try:
        Document(content.decode(), limit=MAX_BYTES, untrusted=True)
    except ValueError as error:
        raise SchedError(f"The proposal could not be read back: {error}", "Shorten it.") from None
    folder.create()
    into = folder.imports_path if is_imported else folder.proposals_path
    with storage_errors("create", into):
        into.mkdir(mode=0o700, exist_ok=True)
    write_atomically(into / f"{proposal_id}.yaml", content, follow_links=False)


def discard_proposal(folder: AgentFolder, proposal: Proposal) -> None:
    """Remove the file, unless it has been written again since it was read."""
    path = _path_of(folder, proposal)
    with suppress(FileNotFoundError):
        if proposal.file and path.lstat().st_mtime_ns == proposal.version:
            discard(path)


def set_proposal_aside(folder: AgentFolder, proposal: Proposal) -> None:
    """Rename the file to one that is never read again. Nothing is deleted."""
    path = _path_of(folder, proposal)
    with suppress(OSError):
        path.rename(path.with_name(f"{SET_ASIDE_PREFIX}{proposal.version}-{proposal.file[:50]}"))


def _path_of(folder: AgentFolder, proposal: Proposal) -> Path:
    return (folder.imports_path if proposal.is_among_imports else folder.proposals_path) / proposal.file


def _read(path: Path, version: int, settings: Settings) -> Proposal | None:
    name = one_line(path.name, 80)
    try:
        text = decode(read_bytes(path, MAX_BYTES, follow_links=False))
        document = Document(text, limit=MAX_BYTES, untrusted=True)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        cause = "It is a link, not a plain file." if getattr(error, "errno", None) == errno.ELOOP else error
        return Proposal(digest(["unreadable", name]), path.name, version, problems=(f"{name}: {cause}",))
    return read_proposal(document.data, settings, file=path.name, version=version)
