"""The proposals and signals that come back with a remote result. They are trusted no more than any agent's files."""

import re

from mur_sched.errors import StorageError
from mur_sched.files import write_atomically
from mur_sched.model.jobs import Artifact
from mur_sched.model.text import digest, one_line
from mur_sched.runs.transaction import Transaction


def save_artifact(transaction: Transaction, artifact: Artifact) -> None:
    """Write it where a local turn would have. Turns that overlap on a worker each bring it, and the first counts."""
    folder = transaction.context.folder
    key = f"carried {digest([artifact.kind, artifact.name, artifact.version])}"
    if not transaction.queries.mark_once(key, transaction.now):
        return
    name = artifact.name if re.fullmatch(r"\w[\w.-]{0,99}", artifact.name, re.ASCII) else digest(artifact.name)[:12]
    into = folder.proposals_path if artifact.kind == "proposal" else folder.signals_path
    try:
        folder.create()
        write_atomically(into / name, artifact.content, follow_links=False)
    except StorageError as error:
        transaction.notify(
            f"A {artifact.kind} from a worker could not be kept. {error}\n{one_line(repr(artifact.content), 3000)}"
        )
