"""Every agent at once, a page at a time, for a front end that stays up. Reading from here writes nothing."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from math import inf
from typing import Generic, TypeVar

from msgspec import Struct

from mur_sched.actions.attention import Attention, attention_of
from mur_sched.actions.owner.base import require_owner
from mur_sched.actions.proposal_status import ProposalStatus, proposal_status
from mur_sched.actions.proposal_views import proposal_view
from mur_sched.actions.reader import Reader, run_views
from mur_sched.actions.search import EntrySearch
from mur_sched.actions.views import EntryView, ItemView, ProposalView, RunView
from mur_sched.errors import SchedError, StorageError
from mur_sched.files import version_of
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.proposals import Proposal
from mur_sched.model.text import digest
from mur_sched.model.times import MINUTE
from mur_sched.store.home import Home, UnreadableFileError
from mur_sched.store.machine_zone import machine_zone

K = TypeVar("K")
T = TypeVar("T")


class Paging(Struct, frozen=True):
    offset: int
    limit: int

    @property
    def end(self) -> int:
        return self.offset + self.limit


class ListPage(Struct, Generic[T]):
    paging: Paging
    items: list[T] = []
    total: int = 0
    problems: dict[str, str] = {}  # the agents that could not be read, with why


class CachedReader(Reader):
    """A reader that is kept, and parses a file again only when it has changed."""

    _attention: tuple[object, Attention] | None = None

    def inputs(self) -> list[object]:
        """Differs once the owner or the agent has written something."""
        folder = self.folder
        return [version_of(path) for path in (folder.profile_path, folder.proposals_path, folder.signals_path)]

    def version(self) -> list[object]:
        return [self.name, *self.inputs(), version_of(self.folder.database.path), self.folder.runtime_is_alive()]

    def attention(self) -> Attention:
        version = self.version(), self.home.now() // MINUTE
        if self._attention is None or self._attention[0] != version:
            self._attention = version, attention_of(self)
        return self._attention[1]


def load_entries(reader: CachedReader, ids: list[str]) -> list[EntryView | None]:
    with reader.snapshot() as snapshot:
        found = map(snapshot.written_entries.get, ids)
        return [snapshot.entry_view(written) if written else None for written in found]


def _urgency(proposal: Proposal, now: float) -> float:
    """The sooner it would fire, the higher. Lapsed and invalid ones come last."""
    first = timeline_from_now(proposal.entry, now).next(now) if proposal.entry else None
    return -first if first and proposal.state(now) == "waiting" else -inf


class PagedQueries:
    def __init__(self, home: Home) -> None:
        require_owner()
        self.home = home
        self._readers: dict[str, CachedReader] = {}

    def reader(self, agent: str) -> CachedReader:
        if agent not in self._readers or not self.home.has(agent):
            self._readers[agent] = CachedReader(self.home, agent)
        return self._readers[agent]

    def readers(self, agent: str | None = None) -> list[CachedReader]:
        return [self.reader(name) for name in ([agent] if agent else self.home.names())]

    def etag(self) -> str:
        """Differs when anything shown may have, and each minute for the sake of "in 5 minutes". It parses no file."""
        versions = [each.version() for each in self.readers()]
        return digest([versions, version_of(self.home.config_path), self.home.now() // MINUTE])[:16]

    def zone(self) -> str:
        """That of the agents if they share one, and else the machine's."""
        zones = {reader.readable_profile().settings.zone for reader in self.readers()}
        return zones.pop() if len(zones) == 1 else machine_zone()

    def proposals(self, agent: str | None, paging: Paging, *, by_urgency: bool = False) -> ListPage[ProposalView]:
        """Oldest first, or else the one that would fire soonest."""
        now = self.home.now()

        def find(reader: CachedReader) -> tuple[list[tuple[float, Proposal]], int]:
            with reader.snapshot() as snapshot:
                ranked = [(_urgency(each, now) if by_urgency else -each.version, each) for each in snapshot.proposals]
            return sorted(ranked, key=lambda each: -each[0]), len(ranked)

        def load(reader: CachedReader, chosen: list[Proposal]) -> list[ProposalView | None]:
            with reader.snapshot() as snapshot:
                standing = {each.digest: each for each in snapshot.proposals}
                still_standing = [standing.get(each.digest) for each in chosen]
                return [proposal_view(snapshot, each) if each else None for each in still_standing]

        return self.page(agent, paging, find, load)

    def proposal(self, agent: str, proposal_id: str) -> ProposalView:
        with self.reader(agent).snapshot() as snapshot:
            return proposal_view(snapshot, snapshot.proposal(proposal_id))

    def proposal_status(self, agent: str, proposal_id: str) -> ProposalStatus:
        with self.reader(agent).snapshot() as snapshot:
            return proposal_status(snapshot, proposal_id)

    def entries(
        self, agent: str | None, paging: Paging, state: str | None = None, search: str = ""
    ) -> ListPage[EntryView]:
        """In the order of their profiles, idle triggers included."""
        matches = EntrySearch(search).matches

        def find(reader: CachedReader) -> tuple[list[tuple[float, str]], int]:
            with reader.snapshot() as snapshot:
                rows = [written for written in snapshot.profile.written_entries if matches(written)]
                if state is not None:
                    rows = [written for written in rows if snapshot.state(written) == state]
            return [(0, written.id) for written in rows], len(rows)

        return self.page(agent, paging, find, load_entries)

    def runs(
        self, agent: str | None, paging: Paging, entry: str | None = None, outcome: str | None = None
    ) -> ListPage[RunView]:
        """Newest first. `entry` is an id."""

        def find(reader: CachedReader) -> tuple[list[tuple[float, str]], int]:
            with reader.folder.database.read() as queries:
                return queries.newest_runs(entry, outcome, paging.end)

        def load(reader: CachedReader, ids: list[str]) -> list[RunView | None]:
            profile = reader.readable_profile()
            mask = reader.masker(profile)
            with reader.folder.database.read() as queries:
                runs = [run for run in map(queries.run, ids) if run]
                views = {each.id: each for each in run_views(profile, queries, runs, mask)}
            return [views.get(each) for each in ids]

        return self.page(agent, paging, find, load)

    def titles(self, runs: Iterable[RunView]) -> dict[str, str]:
        """By run id, what its entry is called, for the entries that still exist."""
        titles = {}
        for run in runs:
            reader = self.reader(run.agent)
            profile = reader.readable_profile()
            entry = profile.entries.get(run.entry or "")
            if entry:
                titles[run.id] = reader.masker(profile).known(entry.label)
        return titles

    def proposal_summaries(self, items: Sequence[ItemView]) -> dict[tuple[str, str], str]:
        """By agent and id, each proposal that one of these notices is about, in one line."""
        summaries = {}
        for agent in {item.agent for item in items if item.proposal}:
            with suppress(SchedError), self.reader(agent).snapshot() as snapshot:
                for item in items:
                    if item.agent == agent and item.proposal:
                        summaries[agent, item.proposal] = proposal_status(snapshot, item.proposal).summary
        return summaries

    def inbox(self, agent: str | None, paging: Paging, unread: bool = False) -> ListPage[ItemView]:
        """Newest first."""

        def find(reader: CachedReader) -> tuple[list[tuple[float, int]], int]:
            with reader.folder.database.read() as queries:
                return queries.newest_items(unread, paging.end)

        def load(reader: CachedReader, ids: list[int]) -> list[ItemView | None]:
            with reader.folder.database.read() as queries:
                items = [item for item in map(queries.item, ids) if item]
            views = {view.id: view for view in reader.item_views(items)}
            return [views.get(each) for each in ids]

        return self.page(agent, paging, find, load)

    def page(
        self,
        agent: str | None,
        paging: Paging,
        find: Callable[[CachedReader], tuple[Sequence[tuple[float, K]], int]],
        load: Callable[[CachedReader, list[K]], Iterable[T | None]],
    ) -> ListPage[T]:
        """Merge each agent's keys, highest rank first, and load only those on the page.

        `load` gives None for what has gone meanwhile. An agent that cannot be read does not hide the others.
        """
        page: ListPage[T] = ListPage(paging)
        found = []
        for reader in self.readers(agent):
            try:
                keys, total = find(reader)
            except (UnreadableFileError, StorageError) as error:
                if agent:
                    raise
                page.problems[reader.name] = str(error)
            else:
                found.append([(rank, reader, key) for rank, key in keys[: paging.end]])
                page.total += total
        chosen = list(islice(heapq.merge(*found, key=lambda each: -each[0]), paging.offset, paging.end))
        keys_of: dict[CachedReader, list[K]] = {}
        for _, reader, key in chosen:
            keys_of.setdefault(reader, []).append(key)
        loaded = {reader: iter(load(reader, keys)) for reader, keys in keys_of.items()}
        views = [next(loaded[reader]) for _, reader, _ in chosen]
        page.items = [view for view in views if view is not None]
        return page
