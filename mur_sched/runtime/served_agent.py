"""One agent in a runtime: its lock, its last good profile, and a heap of when its entries are next due.

The heap only says when to look. What fires is decided from the facts, inside the transaction that claims it.
"""

import heapq
import time
from collections.abc import Iterable
from contextlib import suppress
from math import inf
from typing import cast

from msgspec import Struct

from mur_sched.actions.owner.grants import apply_standing_grants, ended_under_standing_grants
from mur_sched.actions.owner.profile_edit import edit_profile
from mur_sched.actions.sync.hand_edits import next_removal_check
from mur_sched.actions.sync.proposals import next_deadline
from mur_sched.actions.sync.reconcile import read_agent_files, reconcile
from mur_sched.execution.bugs import log_bug
from mur_sched.files import Version, is_open_for_writing, version_of
from mur_sched.model.errors import DatabaseError, SchedError
from mur_sched.model.profile import Profile
from mur_sched.model.records import Run
from mur_sched.model.settings import Settings
from mur_sched.model.text import digest, plural
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.runs.clock_steps import (
    has_fired_early,
    notify_fired_early,
    notify_silenced,
    reset_future_cursor,
    shorten_waits,
)
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runs.endings import end_if_exhausted, end_of_paused
from mur_sched.runs.lost_state import recover_lost_state
from mur_sched.runs.retention import prune_history
from mur_sched.runs.transaction import Transaction, open_transaction
from mur_sched.runtime.hooks import Event, RuntimeHooks
from mur_sched.store.home import AgentFolder
from mur_sched.store.locks import AgentLock
from mur_sched.store.proposals import read_proposals

LOOP_LOCK_TIMEOUT = 0.0  # the loop serves others rather than wait for one agent's database
RELOAD_LOCK_TIMEOUT = 0.25  # a survey that finds the database held for longer is tried again
_REARM_TIMEOUT = 0.01
_MOST_DUE_AT_ONCE = 2000  # in one transaction, so that one agent's burst keeps no other agent waiting long
_LONGEST_SAVE = 30  # a program that has the profile open for longer is not in the middle of saving it
_CLOCK_GRAIN_NS = 20_000_000  # a second change this soon after the first may leave the same timestamps


class ReloadResult(Struct):
    """What a look at the agent's folder found."""

    open_runs: list[Run] = []
    channels: set[str] = set()
    events: list[Event] = []


class ServedAgent:
    def __init__(
        self, folder: AgentFolder, lock: AgentLock, secrets: HomeConfig, hooks: RuntimeHooks, *, fires: bool
    ) -> None:
        self.folder, self.lock, self.name = folder, lock, folder.name
        self.context = AgentContext(folder, self._no_profile(), secrets, hooks.listeners)
        self.fires = fires
        self.is_loaded = False  # it has had a profile that parses
        self.is_reloading = False
        self.is_synced = False  # the heap, the facts and the profile agree: its last survey committed
        self.is_recovered = False  # what an earlier holder of the lock left open has been dealt with
        self.just_reloaded = False  # just surveyed, so that constant edits cannot keep its slots waiting
        self.reload_at: float = 0  # when to survey it even if no file has changed
        self.retry_at: float = 0  # after a transaction that failed
        self.failing_since: float | None = None  # the first of those in a row
        self.prune_at: float = 0
        self.last_error = ""
        self._hooks = hooks
        self._watched = [str(path) for path in (folder.profile_path, folder.signals_path, folder.proposals_path)]
        self._versions: list[Version] | None = None
        self._profile_version: Version = None
        self._heap: list[tuple[int, str]] = []
        self._announced: set[str] = set()
        self._database_file: int | None = None  # its inode

    @property
    def next_due(self) -> float:
        return self._heap[0][0] if self._heap and self.fires else inf

    def has_changed(self) -> bool:
        return self._versions != [version_of(path) for path in self._watched]

    def has_changed_profile_or_signals(self) -> bool:
        """The profile or the signals have changed. Unlike a proposal, either can forbid a slot that is due."""
        return self._versions is None or self._versions[:2] != [version_of(path) for path in self._watched[:2]]

    def has_new_proposals(self) -> bool:
        return self._versions is not None and self._versions[2] != version_of(self._watched[2])

    def has_other_database(self) -> bool:
        """Its file was moved aside or replaced."""
        return self.is_synced and self._database_file != self._read_database_file()

    def parse_proposals(self) -> None:
        """Ahead of a survey, which then finds them parsed. That survey also reports any failure."""
        with suppress(Exception):
            read_proposals(self.folder, self.context.profile.settings)

    @property
    def size(self) -> int:
        return len(self._heap)

    def _read_database_file(self) -> int | None:
        version = version_of(self.folder.database.path)
        return version[0] if version else None

    def take_due(self, now: float) -> list[tuple[int, str]]:
        due: list[tuple[int, str]] = []
        while self._heap and self._heap[0][0] <= now and len(due) < _MOST_DUE_AT_ONCE:
            due.append(heapq.heappop(self._heap))
        return due

    def put_back(self, due: list[tuple[int, str]]) -> None:
        for slot in due:
            heapq.heappush(self._heap, slot)

    def arm_again(self, entry_ids: list[str], now: float) -> None:
        """Their facts are read back, not kept from the claim, which in a burst would hold every entry's at once."""
        if not entry_ids:
            return
        try:
            with self.folder.database.read(_REARM_TIMEOUT) as queries:
                progress, activity = queries.progress(entry_ids), queries.activity(now)
        except DatabaseError:
            self.reload_at = 0
            return
        if queries.damage or len(progress) < len(entry_ids):
            self.reload_at = 0
        for entry_id in progress:
            self._arm(Timeline(self.context.profile.entries[entry_id], progress[entry_id], activity), now)

    def _arm(self, timeline: Timeline, now: float) -> None:
        if timeline.is_armed and (due := timeline.pending(now)) is not None:
            heapq.heappush(self._heap, (due, timeline.entry.id))

    def run_events(self, finished: Iterable[Run], retried: Iterable[Run] = ()) -> list[Event]:
        zone_of = self.context.profile.zone_of
        events = [Event("run", self.name, "", run, zone_of(run.entry)) for run in finished]
        return events + [Event("retry", self.name, run.error, run, zone_of(run.entry)) for run in retried]

    def reload(self, secrets: HomeConfig, config_trouble: str) -> ReloadResult:
        """Read the folder again, take in what is new, and rebuild the heap. This blocks, so it runs in a thread."""
        self._note_versions()
        self.reload_at = self.folder.home.now() + HOUR
        reloaded = ReloadResult()
        broken = self._reload_profile(secrets, reloaded)
        grants_apply, unread = False, ""
        try:
            grants_apply = self._reconcile(reloaded) and not broken
        except DatabaseError:
            raise
        except Exception as error:  # nothing that an agent puts in its folders may stop the owner's entries
            if not isinstance(error, SchedError):
                log_bug(error, self.context.mask.output)
            unread = f"The proposals and signals of {self.name} cannot be taken in. Its entries go on firing.\n{error}"
            self._reload_by(self.folder.home.now() + MINUTE)
        with open_transaction(self.context, RELOAD_LOCK_TIMEOUT) as transaction:
            if self.is_loaded:
                recover_lost_state(transaction)
            for trouble, version in ((broken, self._profile_version), (config_trouble, None), (unread, None)):
                masked = self.context.mask.output(trouble)  # it can quote the file
                if trouble and transaction.notify(masked, once=f"broken {digest([trouble, version])}"):
                    reloaded.events.append(Event("error", self.name, masked))
            for run in transaction.queries.damaged_open_runs():
                transaction.save_run(run)
                transaction.notify(
                    f"Run {run.id} will not go on. {run.error}", transaction.profile.entries.get(run.entry)
                )
            if self.fires:
                self._rearm(transaction)
                _notify_problems(transaction)
            has_pruned = self._prune(transaction)
            reloaded.open_runs, reloaded.channels = (
                transaction.queries.open_runs(),
                transaction.queries.waiting_channels(),
            )
        self._database_file = self._read_database_file()
        if has_pruned:
            with suppress(DatabaseError):  # it is tried again after the next pruning
                self.folder.database.give_back_space(RELOAD_LOCK_TIMEOUT)
        if grants_apply and self._apply_grants(secrets, reloaded):
            again = self.reload(secrets, config_trouble)
            again.events[:0] = reloaded.events
            return again
        return reloaded

    def _reload_by(self, *instants: float) -> None:
        self.reload_at = min(self.reload_at, *instants)

    def _prune(self, transaction: Transaction) -> bool:
        """Prune a batch, if that is due. True once the last batch has gone."""
        if 0 < self.prune_at - transaction.now <= HOUR or not self.fires:
            return False
        if not prune_history(transaction):
            self._reload_by(transaction.now)
            return False
        self.prune_at = transaction.now + HOUR
        return True

    def _note_versions(self) -> None:
        versions = [version_of(path) for path in self._watched]
        newest = max((version[2] for version in versions if version), default=0)
        if 0 <= (age := time.time_ns() - newest) < _CLOCK_GRAIN_NS:
            time.sleep((_CLOCK_GRAIN_NS - age) / 1e9)  # whatever shares those timestamps is then read below
        self._versions = versions

    def _reload_profile(self, secrets: HomeConfig, reloaded: ReloadResult) -> str:
        """Read the profile if it has changed. Returns what is wrong with it, if it does not parse."""
        profile, broken = self.context.profile, ""
        self._profile_version = version_of(self.folder.profile_path)
        if not self.folder.home.has(self.name):
            profile, self.is_loaded = self._no_profile(), False
        elif self.is_loaded and self._is_being_saved():
            self._reload_by(self.folder.home.now())
        else:
            try:
                if not self.is_loaded or self.folder.is_outdated(profile):
                    profile, self.is_loaded = self.folder.profile(profile), True
                    reloaded.events.append(Event("loaded", self.name, plural(len(profile.entries), "entry")))
            except SchedError as error:
                effect = "Its last good version goes on firing." if self.is_loaded else "None of its entries fire."
                broken = f"The profile of {self.name} cannot be read. {effect}\n{error}"
        if profile is not self.context.profile or secrets is not self.context.secrets:
            self.context = AgentContext(self.folder, profile, secrets, self._hooks.listeners)
        return broken

    def _is_being_saved(self) -> bool:
        """Some program is rewriting the profile in place, and has not closed it yet."""
        loaded, present = cast(Version, self.context.profile.version), self._profile_version
        if loaded is None or present is None or present == loaded or present[0] != loaded[0]:
            return False
        return time.time() - present[2] / 1e9 < _LONGEST_SAVE and is_open_for_writing(self.folder.profile_path)

    def _reconcile(self, reloaded: ReloadResult) -> bool:
        """Ingest, and tell whether standing grants have anything to do."""
        if not self.is_loaded:
            return False
        files = read_agent_files(self.folder, self.context.profile.settings)
        with open_transaction(self.context, RELOAD_LOCK_TIMEOUT) as transaction:
            snapshot, now = reconcile(transaction, files, by_runtime=self.fires), transaction.now
            self._reload_by(next_deadline(snapshot), *next_removal_check(snapshot))
            if not self.fires:
                return False
            waiting = [each for each in snapshot.proposals if each.state(now) == "waiting"]
            asking = {each.id: each for each in waiting if not snapshot.grant_for(each)}
            if self._hooks.wants_proposals:
                new = [snapshot.proposal_view(each) for key, each in asking.items() if key not in self._announced]
                reloaded.events += [Event("proposal", self.name, proposal=view) for view in new]
            self._announced = set(asking)
            return len(asking) < len(waiting) or bool(ended_under_standing_grants(snapshot))

    def _apply_grants(self, secrets: HomeConfig, reloaded: ReloadResult) -> bool:
        try:
            with edit_profile(self.folder, secrets, self._hooks.listeners) as change:
                apply_standing_grants(change)
        except SchedError as error:
            trouble = f"A standing grant of {self.name} could not be applied, so its proposals wait for you.\n{error}"
            with open_transaction(self.context, RELOAD_LOCK_TIMEOUT) as transaction:
                transaction.notify(trouble, once=f"grants {digest(trouble)} {int(transaction.now) // DAY}")
            reloaded.channels |= transaction.channels
            reloaded.events.append(Event("error", self.name, trouble))
            return False
        return change.profile.version != self.context.profile.version

    def _rearm(self, transaction: Transaction) -> None:
        self._heap = []
        transaction.load_progress()
        busy = transaction.queries.busy_entries()
        shorten_waits(transaction)
        silenced, fired_early = [], []
        for entry in transaction.profile.entries.values():
            timeline = transaction.timeline(entry)
            reset_future_cursor(transaction, timeline)
            if timeline.silenced_until(transaction.now):
                silenced.append(timeline)
            elif has_fired_early(timeline, transaction.now):
                fired_early.append(timeline)
            if entry.id not in busy:
                end_if_exhausted(transaction, timeline)
            if (end := end_of_paused(timeline)) and end > transaction.now:
                self._reload_by(end)
            self._arm(timeline, transaction.now)
        notify_silenced(transaction, silenced)
        notify_fired_early(transaction, fired_early)

    def _no_profile(self) -> Profile:
        return Profile(self.name, Settings("UTC"))


def _notify_problems(transaction: Transaction) -> None:
    """An entry that cannot fire as written is as bad as a missed one."""
    for row in transaction.profile.written_entries:
        if row.problems:
            effect = "has a problem" if row.entry else "is invalid, and does not fire"
            text = f"Entry {row.position} of {transaction.agent} {effect}: {' '.join(row.problems)}"
            transaction.notify(transaction.context.mask.output(text), once=f"invalid {row.digest}")
    for problem in transaction.profile.problems:
        text = f"The profile of {transaction.agent} has a problem: {transaction.context.mask.output(problem)}"
        transaction.notify(text, once=f"setting {digest(problem)}")
