"""What every action of the owner's starts from: the guard, and transactions."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING

from mur_sched.actions.reader import Reader, acting_agent
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.reconcile import read_agent_files, reconcile
from mur_sched.actions.views import DecisionView, ItemView
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.model.profile import Profile
from mur_sched.model.settings import SANDBOX_MARK
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runs.transaction import Transaction, open_transaction
from mur_sched.store.database import LOCK_TIMEOUT
from mur_sched.store.home import Home

if TYPE_CHECKING:
    from mur_sched.actions.owner.profile_edit import ProfileEdit


_ASK_THE_OWNER = Remedy(
    "Propose with {}, and ask the owner to run this in a terminal of their own.", Command.REMIND.step()
)

_RECONCILE_TIMEOUT = 3.0  # a runtime that froze inside a transaction must not hang `status`


def require_owner(home: Home | None = None) -> None:
    """With a home, this also refuses where that is only the sandbox's stand-in for it."""
    agent = acting_agent()
    if agent:
        raise SchedError(
            f"Only the owner may do this, and MUR_AGENT says that this is the agent {agent}.", _ASK_THE_OWNER
        )
    if home and os.path.isdir(home.path / SANDBOX_MARK):
        raise SchedError("Only the owner may do this, and this runs in an agent's sandbox.", _ASK_THE_OWNER)


class OwnerBase(Reader):
    """Before it reads, it takes in new proposals, signals and hand edits, since there may be no runtime to do so.

    That is the only write on the way to an answer, and there is none if nothing is new. A plain `Reader` never writes.
    """

    def __init__(self, home: Home, name: str, known: Profile | None = None) -> None:
        require_owner()
        super().__init__(home, name, known)

    @contextmanager
    def snapshot(self) -> Iterator[AgentSnapshot]:
        self.reconcile_files()
        with super().snapshot() as snapshot:
            yield snapshot

    def inbox(self, *, after: int = 0, unread: bool = False, limit: int | None = None) -> list[ItemView]:
        self.reconcile_files()
        return super().inbox(after=after, unread=unread, limit=limit)

    def decisions(self, *, limit: int | None = None) -> list[DecisionView]:
        self.reconcile_files()
        return super().decisions(limit=limit)

    def plain_snapshot(self) -> AbstractContextManager[AgentSnapshot]:
        """Without taking in what is new, as is right just after a change."""
        return super().snapshot()

    def has_runner(self) -> bool:
        """In the profile, or in the program that embeds its runtime."""
        lock_info = self.folder.lock_info()
        return self.profile().settings.has_runner or bool(lock_info and lock_info.hosts_runner)

    def reconcile_files(self) -> None:
        """Take in what is new, if that can be done. Reading goes on in a read-only home, and beside a broken config."""
        with suppress(SchedError), self.reconciling(_RECONCILE_TIMEOUT):
            pass

    @contextmanager
    def reconciling(
        self, timeout: float = LOCK_TIMEOUT, *, exclusive: bool = False
    ) -> Iterator[tuple[Transaction, AgentSnapshot]]:
        """A transaction that leaves the profile alone, with all that is new taken in."""
        files = read_agent_files(self.folder, self.profile().settings)
        with self.transaction(timeout, exclusive=exclusive) as transaction:
            yield transaction, reconcile(transaction, files)

    @contextmanager
    def transaction(self, timeout: float = LOCK_TIMEOUT, *, exclusive: bool = False) -> Iterator[Transaction]:
        """A transaction that leaves the profile alone."""
        require_owner(self.home)
        context = AgentContext(self.folder, self.profile(), HomeConfig(self.home))
        with open_transaction(context, timeout, exclusive=exclusive) as transaction:
            yield transaction
        if transaction.channels:
            self.folder.wake_runtime()

    @contextmanager
    def editing_profile(self, *, with_proposals: bool = True) -> "Iterator[ProfileEdit]":
        from mur_sched.actions.owner.profile_edit import edit_profile

        require_owner(self.home)
        with edit_profile(
            self.folder, HomeConfig(self.home), with_proposals=with_proposals, known=self._profile
        ) as edit:
            yield edit
        self._profile = edit.profile
