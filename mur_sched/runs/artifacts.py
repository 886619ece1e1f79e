"""The proposals and signals that come back with a remote result. They are trusted no more than any agent's files."""

import re

from mur_sched.errors import StorageError
from mur_sched.files import write_atomically
from mur_sched.model.jobs import Artifact
from mur_sched.model.text import digest, one_line
from mur_sched.runs.transaction import Transaction


def save_artifacts(transaction: Transaction, file: Artifact) -> None:
    """Write it where a local turn would have. Turns that overlap on a worker each bring it, and the first counts."""
    folder = transaction.context.folder
    if not transaction.queries.mark_once(f"carried {digest([file.kind, file.name, file.version])}", transaction.now):
        return
    name = file.name if re.fullmatch(r"\w[\w.-]{0,99}", file.name, re.ASCII) else digest(file.name)[:12]
    into = folder.proposals_path if file.kind == "proposal" else folder.signals_path
    try:
        folder.create()
        write_atomically(into / name, file.content, follow_links=False)
    except StorageError as error:
        transaction.notify(
            f"A {file.kind} from a worker could not be kept. {error}\n{one_line(repr(file.content), 3000)}"
        )
