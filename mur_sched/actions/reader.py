"""What both sides may read of one agent. Nothing here writes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from mur_sched.actions.firings import DEFAULT_COUNT, forecast_window, list_firings, scheduled
from mur_sched.actions.kept_list import KeptList, inputs_of_list, list_entries
from mur_sched.actions.permission_views import PermissionView, waiting_permissions
from mur_sched.actions.proposal_views import proposal_view
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import (
    DecisionView,
    EntryDetail,
    EntryView,
    Firing,
    ItemView,
    ProposalView,
    RunView,
    decision_view,
    item_view,
    optional_datetime,
    run_view,
)
from mur_sched.commands import Command, Remedy
from mur_sched.errors import NotFoundError, SchedError
from mur_sched.model.describe import schedule_words_with_zone
from mur_sched.model.field_types import to_raw
from mur_sched.model.masking import Masker
from mur_sched.model.past_times import past_period
from mur_sched.model.profile import Profile, Section, WrittenEntry
from mur_sched.model.questions import question_in
from mur_sched.model.records import Delivery, InboxItem, Run
from mur_sched.model.review import agent_pause_warnings
from mur_sched.model.settings import Settings
from mur_sched.model.text import escape_hidden, quoted
from mur_sched.model.times import to_datetime
from mur_sched.runs.known_secrets import KnownSecrets
from mur_sched.store.home import Home
from mur_sched.store.machine_zone import machine_zone
from mur_sched.store.proposals import read_proposals
from mur_sched.store.queries import Queries

if TYPE_CHECKING:
    from mur_sched.actions.usage import UsageView

Reference = str | int

# A page of runs grows while they are short, since one can have a megabyte of output.
_FIRST_PAGE, _LONGEST_PAGE = 8, 500
_CHARACTERS_IN_PAGE = 2_000_000


def acting_agent() -> str | None:
    """The agent whose turn or shell this process runs in."""
    return os.environ.get("MUR_AGENT") or None


def visible_agents(home: Home) -> list[str]:
    return [name for name in home.names() if acting_agent() in (None, name)]


class Reader:
    def __init__(self, home: Home, name: str, known: Profile | None = None) -> None:
        """A `known` profile is used for as long as its file is unchanged."""
        if acting_agent() not in (None, name):
            raise NotFoundError(f"Agent {quoted(name)} was not found: MUR_AGENT confines this to {acting_agent()}.")
        self.home = home
        self.name = name
        self.folder = home.agent(name)
        self._profile = known
        self._masker: tuple[object, Masker] | None = None
        self._kept_lists: dict[Section, KeptList] = {}

    def profile(self) -> Profile:
        if self._profile is None or self.folder.is_outdated(self._profile):
            self._profile = self.folder.profile(self._profile)
        return self._profile

    @property
    def known_profile(self) -> Profile | None:
        """The last that was read. Its file may have changed since."""
        return self._profile

    def readable_profile(self) -> Profile:
        """History stays readable while the profile is broken: that is where the notice about it is."""
        try:
            return self.profile()
        except SchedError:
            return Profile(self.name, Settings(machine_zone()))

    def masker(self, profile: Profile) -> Masker:
        version = profile.version, self.home.secrets_version()
        if self._masker is None or self._masker[0] != version:
            self._masker = version, KnownSecrets.read(self.home).masker(profile)
        return self._masker[1]

    @contextmanager
    def snapshot(self) -> Iterator[AgentSnapshot]:
        profile = self.profile()
        files = read_proposals(self.folder, profile.settings)
        mask = self.masker(profile)
        with self.folder.database.read() as queries:
            yield AgentSnapshot(self.folder, profile, queries, self.home.now(), files, mask)

    def entries(self, section: Section = "schedule", *, state: str | None = None) -> list[EntryView]:
        """The list is made again only when something has changed. The caller gets copies."""
        inputs = inputs_of_list(self.folder)
        kept = self._kept_lists.get(section)
        if kept is None or not kept.holds(inputs, self.home.now()):
            with self.snapshot() as snapshot:
                kept = self._kept_lists[section] = list_entries(snapshot, section, inputs)
        return [view.copy() for view in kept.views if state is None or view.state == state]

    def entry(self, reference: Reference) -> EntryDetail:
        with self.snapshot() as snapshot:
            return entry_detail(snapshot, snapshot.profile.find(reference))

    def proposals(self) -> list[ProposalView]:
        with self.snapshot() as snapshot:
            return [proposal_view(snapshot, proposal) for proposal in snapshot.proposals]

    def forecast(self, count: int | None = None, *, start: object = None, until: object = None) -> list[Firing]:
        """`count` firings of each entry (5 by default), or all of them up to `until`."""
        with self.snapshot() as snapshot:
            first, last = forecast_window(start, until, snapshot.settings.zone, snapshot.now)
            timelines = scheduled(snapshot, first)
        return list_firings([(self.name, each) for each in timelines], first, last, count)

    def runs(
        self,
        reference: Reference | None = None,
        *,
        limit: int | None = None,
        since: object = None,
        until: object = None,
    ) -> list[RunView]:
        """Newest first. A removed entry's runs are still found by its id. `since` and `until` bound their due times."""
        return [view for page in self.pages_of_runs(reference, limit=limit, since=since, until=until) for view in page]

    def pages_of_runs(
        self,
        reference: Reference | None = None,
        *,
        limit: int | None = None,
        since: object = None,
        until: object = None,
    ) -> Iterator[list[RunView]]:
        """The same, a few at a time, and with the database free in between."""
        profile = self.readable_profile()
        due = past_period(to_raw(since), to_raw(until), profile.settings.zone, self.home.now())
        entry_id = None if reference is None else escape_hidden(str(reference))
        with self.folder.database.read() as queries:
            if entry_id is not None and not (entry_id and queries.progress([entry_id])):
                entry_id = self.profile().find(entry_id).id
        left, before, size = _at_most(limit), None, _FIRST_PAGE
        while left:
            with self.folder.database.read() as queries:
                runs = queries.runs(entry_id, min(left, size), due, before=before)
                page = run_views(profile, queries, runs, self.masker(profile))
                before = queries.place_of_run(runs[-1].id) if runs else None
            yield page
            if len(runs) < size:
                return
            left -= len(runs)
            longest = max(len(run.output) + len(run.error) for run in runs)
            size = max(min(size * 2, _LONGEST_PAGE, _CHARACTERS_IN_PAGE // (longest + 1)), 1)

    def run(self, run_id: str) -> RunView:
        profile = self.readable_profile()
        with self.folder.database.read() as queries:
            run = queries.run(run_id)
            if run is None:
                raise NotFoundError(f"Run {quoted(run_id)} was not found.")
            return run_views(profile, queries, [run], self.masker(profile))[0]

    def inbox(self, *, after: int = 0, unread: bool = False, limit: int | None = None) -> list[ItemView]:
        """Oldest first. `after` is the id of an item seen before."""
        with self.folder.database.read() as queries:
            items = queries.items(after=after, unread=unread, limit=_at_most(limit))
        return self.item_views(items)

    def item(self, item_id: int) -> ItemView:
        with self.folder.database.read() as queries:
            item = queries.item(item_id)
        if item is None:
            raise self.not_in_inbox(f"no item {item_id}")
        return self.item_views([item])[0]

    def not_in_inbox(self, what: str) -> NotFoundError:
        return NotFoundError(f"The inbox of {self.name} has {what}.", Remedy("See {}.", Command.INBOX.step(self.name)))

    def item_views(self, items: list[InboxItem]) -> list[ItemView]:
        profile = self.readable_profile()
        mask = self.masker(profile)
        with self.folder.database.read() as queries:
            stored = queries.questions([item.question_id for item in items])
        return [
            item_view(
                self.name, mask.fields(item), question_in(item, stored.get(item.question_id)), profile.settings.zone
            )
            for item in items
        ]

    def permissions(self) -> list[PermissionView]:
        """The requests that wait. With no runtime alive there are none, since their turns have ended with it."""
        if self.folder.lock_info() is None:
            return []
        profile = self.readable_profile()
        with self.folder.database.read() as queries:
            views = waiting_permissions(profile, queries)
        return [self.masker(profile).fields(view) for view in views]

    def usage(self, since: object = None) -> "UsageView":
        """`since` is a date, or a length of time such as `7d`. The default is 30 days."""
        from mur_sched.actions.usage import usage_view

        with Reader.snapshot(self) as snapshot:
            return usage_view(snapshot, to_raw(since))

    def decisions(self, *, limit: int | None = None) -> list[DecisionView]:
        """Oldest first."""
        profile = self.readable_profile()
        with self.folder.database.read() as queries:
            decisions = queries.events(limit=_at_most(limit))
        mask = self.masker(profile)
        return [decision_view(self.name, mask.fields(each), profile.settings.zone) for each in decisions]


def _at_most(limit: int | None) -> int:
    """A limit that SQLite can hold."""
    return sys.maxsize if limit is None or limit < 0 else min(limit, sys.maxsize)


def entry_detail(snapshot: AgentSnapshot, written: WrittenEntry) -> EntryDetail:
    view = EntryDetail(**asdict(snapshot.entry_view(written)))
    timeline = snapshot.timeline(written)
    if timeline is None:
        return view
    progress, zone = timeline.progress, timeline.entry.zone
    view.schedule = schedule_words_with_zone(timeline, written.values, snapshot.now)
    if view.next:
        view.upcoming = [to_datetime(slot, zone) for slot in islice(timeline.upcoming(snapshot.now), DEFAULT_COUNT)]
    view.runs = progress.slots_used
    view.failures = progress.failures
    view.alerting = progress.alerting
    view.cursor = optional_datetime(progress.cursor, zone)
    view.watermark = optional_datetime(progress.watermark or progress.since, zone)
    view.asked_in = progress.asked_in
    view.running = written.id in snapshot.queries.busy_entries()
    if progress.last_output:
        delivered = optional_datetime(progress.delivered_at, zone)
        view.dedup_state = {"output_digest": progress.last_output, "delivered": delivered}
    if view.state.is_live and not snapshot.settings.enabled:
        view.warnings += agent_pause_warnings(snapshot.settings, snapshot.now, snapshot.now)
    if progress.run_count:
        newest = run_views(snapshot.profile, snapshot.queries, snapshot.queries.runs(written.id, 1), snapshot.mask)
        view.last_run = newest[0] if newest else None
    return view


def run_views(profile: Profile, queries: Queries, runs: list[Run], mask: Masker) -> list[RunView]:
    deliveries: dict[str | None, list[Delivery]] = {}
    of_all_runs = queries.deliveries_of([run.id for run in runs])
    notices = queries.notices_among([delivery.item for delivery in of_all_runs])
    for delivery in of_all_runs:
        deliveries.setdefault(delivery.run, []).append(delivery)
    views = (
        run_view(profile.agent, run, deliveries.get(run.id, []), profile.zone_of(run.entry), notices) for run in runs
    )
    return [mask.fields(view) for view in views]
