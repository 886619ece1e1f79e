"""Every agent at once, a page at a time, for a front end that stays up. Reading from here writes nothing."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Generic, TypeVar

from msgspec import Struct

from mur_sched.actions.answered import ProposalFate, fate_of
from mur_sched.actions.owner.session import require_owner
from mur_sched.actions.reading import Reader, run_views
from mur_sched.actions.views import EntryView, ItemView, ProposalView, RunView
from mur_sched.files import version_of
from mur_sched.model.errors import SchedError, StorageError
from mur_sched.model.proposals import Proposal
from mur_sched.model.text import digest, folded
from mur_sched.store.home import Home, UnreadableFileError

K = TypeVar("K")
T = TypeVar("T")


class Paging(Struct, frozen=True):
    offset: int
    limit: int

    @property
    def end(self) -> int:
        return self.offset + self.limit


class Page(Struct, Generic[T]):
    paging: Paging
    items: list[T] = []
    total: int = 0
    troubles: dict[str, str] = {}  # the agents that could not be read, with why


class Tally(Struct, frozen=True):
    agent: str
    runtime_alive: bool
    proposals: int = 0
    unread: int = 0
    is_paused: bool = False


class KeptReader(Reader):
    """A reader that is kept, and parses a file again only when it has changed."""

    _tally: tuple[object, Tally] | None = None

    def inputs(self) -> list[object]:
        """Differs once the owner or the agent has written something."""
        folder = self.folder
        return [version_of(path) for path in (folder.profile_path, folder.proposals_path, folder.signals_path)]

    def version(self) -> list[object]:
        return [self.name, *self.inputs(), version_of(self.folder.database.path), self.folder.runtime_is_alive()]

    def tally(self) -> Tally:
        version = self.version()
        if self._tally is None or self._tally[0] != version:
            proposals = unread = 0
            with suppress(SchedError), self.folder.database.read() as ledger:
                unread = ledger.unread_count()
            with suppress(SchedError), self.desk() as desk:
                proposals = len(desk.proposals)
            is_paused = not self.readable_profile().settings.enabled
            self._tally = version, Tally(self.name, self.folder.runtime_is_alive(), proposals, unread, is_paused)
        return self._tally[1]


class Board:
    def __init__(self, home: Home) -> None:
        require_owner()
        self.home = home
        self._readers: dict[str, KeptReader] = {}

    def reader(self, agent: str) -> KeptReader:
        if agent not in self._readers or not self.home.has(agent):
            self._readers[agent] = KeptReader(self.home, agent)
        return self._readers[agent]

    def readers(self, agent: str | None = None) -> list[KeptReader]:
        return [self.reader(name) for name in ([agent] if agent else self.home.names())]

    def pulse(self) -> str:
        """Differs when anything shown may have, and each minute for the sake of "in 5 minutes". It parses no file."""
        versions = [each.version() for each in self.readers()]
        return digest([versions, version_of(self.home.config_path), self.home.now() // 60])[:16]

    def proposals(self, agent: str | None, paging: Paging) -> Page[ProposalView]:
        """Oldest first, so that a new one moves none of the others."""

        def find(side: KeptReader) -> tuple[list[tuple[float, Proposal]], int]:
            with side.desk() as desk:
                return [(-each.version, each) for each in desk.proposals], len(desk.proposals)

        def load(side: KeptReader, chosen: list[Proposal]) -> list[ProposalView | None]:
            with side.desk() as desk:
                standing = {each.digest: each for each in desk.proposals}
                return [desk.proposal_view(found) if (found := standing.get(each.digest)) else None for each in chosen]

        return self.page(agent, paging, find, load)

    def proposal(self, agent: str, proposal_id: str) -> ProposalView:
        with self.reader(agent).desk() as desk:
            return desk.proposal_view(desk.proposal(proposal_id))

    def fate(self, agent: str, proposal_id: str) -> ProposalFate:
        with self.reader(agent).desk() as desk:
            return fate_of(desk, proposal_id)

    def entries(self, agent: str | None, paging: Paging, state: str | None = None, search: str = "") -> Page[EntryView]:
        """In the order of their profiles, idle triggers included."""
        words = folded(search)

        def find(side: KeptReader) -> tuple[list[tuple[float, str]], int]:
            with side.desk() as desk:
                rows = [
                    row
                    for row in desk.profile.rows
                    if not words
                    or words in folded(f"{row.id} {row.values.get('name', '')} {row.entry and row.entry.summary}")
                    if state is None or desk.state(row) == state
                ]
            return [(0, row.id) for row in rows], len(rows)

        def load(side: KeptReader, ids: list[str]) -> list[EntryView | None]:
            with side.desk() as desk:
                return [desk.entry_view(desk.rows[each]) if each in desk.rows else None for each in ids]

        return self.page(agent, paging, find, load)

    def runs(
        self, agent: str | None, paging: Paging, entry: str | None = None, outcome: str | None = None
    ) -> Page[RunView]:
        """Newest first. `entry` is an id."""

        def find(side: KeptReader) -> tuple[list[tuple[float, str]], int]:
            with side.folder.database.read() as ledger:
                return ledger.newest_runs(entry, outcome, paging.end)

        def load(side: KeptReader, ids: list[str]) -> list[RunView | None]:
            profile = side.readable_profile()
            mask = side.masker(profile)
            with side.folder.database.read() as ledger:
                runs = [run for run in map(ledger.run, ids) if run]
                views = {each.id: each for each in run_views(profile, ledger, runs, mask)}
            return [views.get(each) for each in ids]

        return self.page(agent, paging, find, load)

    def titles(self, runs: Iterable[RunView]) -> dict[str, str]:
        """By run id, what its entry is called, for the entries that still exist."""
        titles = {}
        for run in runs:
            side = self.reader(run.agent)
            profile = side.readable_profile()
            if entry := profile.entries.get(run.entry or ""):
                titles[run.id] = side.masker(profile).known(entry.label)
        return titles

    def inbox(self, agent: str | None, paging: Paging, unread: bool = False) -> Page[ItemView]:
        """Newest first."""

        def find(side: KeptReader) -> tuple[list[tuple[float, int]], int]:
            with side.folder.database.read() as ledger:
                return ledger.newest_items(unread, paging.end)

        def load(side: KeptReader, ids: list[int]) -> list[ItemView | None]:
            with side.folder.database.read() as ledger:
                items = [item for item in map(ledger.item, ids) if item]
            views = {view.id: view for view in side.item_views(items)}
            return [views.get(each) for each in ids]

        return self.page(agent, paging, find, load)

    def page(
        self,
        agent: str | None,
        paging: Paging,
        find: Callable[[KeptReader], tuple[Sequence[tuple[float, K]], int]],
        load: Callable[[KeptReader, list[K]], Iterable[T | None]],
    ) -> Page[T]:
        """Merge each agent's keys, highest rank first, and load only those on the page.

        `load` gives None for what has gone meanwhile. An agent that cannot be read does not hide the others.
        """
        page: Page[T] = Page(paging)
        found = []
        for side in self.readers(agent):
            try:
                keys, total = find(side)
            except (UnreadableFileError, StorageError) as error:
                if agent:
                    raise
                page.troubles[side.name] = str(error)
            else:
                found.append([(rank, side, key) for rank, key in keys[: paging.end]])
                page.total += total
        chosen = list(islice(heapq.merge(*found, key=lambda each: -each[0]), paging.offset, paging.end))
        keys_of: dict[KeptReader, list[K]] = {}
        for _, side, key in chosen:
            keys_of.setdefault(side, []).append(key)
        loaded = {side: iter(load(side, keys)) for side, keys in keys_of.items()}
        page.items = [view for _, side, _ in chosen if (view := next(loaded[side])) is not None]
        return page
