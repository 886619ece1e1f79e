"""The proposals and signals that come back with a remote result. They are trusted no more than any agent's files."""

import re

from mur_sched.files import write_atomically
from mur_sched.model.errors import StorageError
from mur_sched.model.jobs import CarriedFile
from mur_sched.model.text import digest, one_line
from mur_sched.runs.books import Books


def put_down(books: Books, file: CarriedFile) -> None:
    """Write it where a local turn would have. Turns that overlap on a worker each bring it, and the first counts."""
    folder = books.context.folder
    if not books.ledger.first_time(f"carried {digest([file.kind, file.name, file.version])}", books.now):
        return
    name = file.name if re.fullmatch(r"\w[\w.-]{0,99}", file.name, re.ASCII) else digest(file.name)[:12]
    into = folder.proposals_path if file.kind == "proposal" else folder.signals_path
    try:
        folder.create()
        write_atomically(into / name, file.content, follow_links=False)
    except StorageError as error:
        books.notice(f"A {file.kind} from a worker could not be kept. {error}\n{one_line(repr(file.content), 3000)}")
