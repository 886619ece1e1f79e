"""What every action of the owner's starts from: the guard, and an up-to-date desk."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.ingest import ingest, read_agent_files
from mur_sched.actions.reading import Reader, acting_agent
from mur_sched.model.errors import SchedError
from mur_sched.model.settings import SANDBOX_MARK
from mur_sched.runs.books import Books, open_books
from mur_sched.runs.context import Context, Secrets
from mur_sched.store.home import Home
from mur_sched.store.state import PATIENCE

if TYPE_CHECKING:
    from mur_sched.actions.owner.changes import Change


_ASK_THE_OWNER = "Propose with `mur-sched remind`, and ask the owner to run this in a terminal of their own."

_CATCH_UP_PATIENCE = 3.0  # a runtime that froze inside a transaction must not hang `status`


def require_owner(home: Home | None = None) -> None:
    """With a home, this also refuses where that is only the sandbox's stand-in for it."""
    if agent := acting_agent():
        raise SchedError(
            f"Only the owner may do this, and MUR_AGENT says that this is the agent {agent}.", _ASK_THE_OWNER
        )
    if home and os.path.isdir(home.path / SANDBOX_MARK):
        raise SchedError("Only the owner may do this, and this runs in an agent's sandbox.", _ASK_THE_OWNER)


class Session(Reader):
    def __init__(self, home: Home, name: str) -> None:
        require_owner()
        super().__init__(home, name)

    @contextmanager
    def desk(self) -> Iterator[Desk]:
        self.catch_up()
        with super().desk() as desk:
            yield desk

    def plain_desk(self) -> AbstractContextManager[Desk]:
        """Without taking in what is new, as is right just after a change."""
        return super().desk()

    def has_runner(self) -> bool:
        """In the profile, or in the program that embeds its runtime."""
        holder = self.folder.holder()
        return self.profile().settings.has_runner or bool(holder and holder.hosts_runner)

    def catch_up(self) -> None:
        """Ingest, if that can be done. Reading goes on in a read-only home, and beside a broken config."""
        with suppress(SchedError), self.ingesting(_CATCH_UP_PATIENCE):
            pass

    @contextmanager
    def ingesting(self, patience: float = PATIENCE, *, exclusive: bool = False) -> Iterator[tuple[Books, Desk]]:
        """A transaction that leaves the profile alone, with all that is new taken in."""
        files = read_agent_files(self.folder, self.profile().settings)
        with self.books(patience, exclusive=exclusive) as books:
            yield books, ingest(books, files)

    @contextmanager
    def books(self, patience: float = PATIENCE, *, exclusive: bool = False) -> Iterator[Books]:
        """A transaction that leaves the profile alone."""
        require_owner(self.home)
        context = Context(self.folder, self.profile(), Secrets(self.home))
        with open_books(context, patience, exclusive=exclusive) as books:
            yield books
        if books.channels:
            self.folder.nudge()

    @contextmanager
    def changing(self, *, with_proposals: bool = True) -> "Iterator[Change]":
        from mur_sched.actions.owner.changes import changing

        require_owner(self.home)
        with changing(self.folder, Secrets(self.home), with_proposals=with_proposals) as change:
            yield change
        self._profile = change.profile
