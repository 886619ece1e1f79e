"""What a runtime holds for one agent: its lock, its last good profile, and when its entries are next due.

The loop's thread owns this, except while `is_reloading`. Then only the thread of that reload may change it.
"""

import time
from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from mur_sched.errors import DatabaseError
from mur_sched.files import Version, version_of
from mur_sched.model.profile import Profile
from mur_sched.model.records import Run
from mur_sched.model.settings import Settings
from mur_sched.model.timeline import make_timeline
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runtime.due_queue import DueQueue
from mur_sched.runtime.hooks import Event, RuntimeHooks
from mur_sched.store.home import AgentFolder
from mur_sched.store.locks import AgentLock

_REQUEUE_LOCK_TIMEOUT = 0.01
_CLOCK_GRAIN_NS = 20_000_000  # a second change this soon after the first may leave the same timestamps


class FileVersions(NamedTuple):
    profile: Version
    signals: Version
    proposals: Version


class ServedAgent:
    """Without `fires`, the runtime is only there to execute one manual run, and leaves the agent's slots alone."""

    def __init__(
        self, folder: AgentFolder, lock: AgentLock, home_config: HomeConfig, hooks: RuntimeHooks, *, fires: bool
    ) -> None:
        self.folder = folder
        self.name = folder.name
        self.lock = lock
        self.hooks = hooks
        self.fires = fires
        self.context = AgentContext(folder, empty_profile(folder.name), home_config, hooks.listeners)
        self.due = DueQueue()
        self.repeat_at = inf  # when an unanswered reminder is next sent again
        self.announced_proposals: set[str] = set()

        self.is_loaded = False  # it has had a profile that parses
        self.is_reloading = False
        self.is_synced = False  # its last reload committed, so `due`, the database and the profile agree
        self.is_recovered = False  # what an earlier holder of the lock left open has been dealt with
        self.just_reloaded = False  # its slots go first now, so that constant edits cannot keep them waiting
        self.reload_at: float = 0  # even if no file has changed
        self.prune_at: float = 0

        self.last_error = ""
        self.failing_since: float | None = None  # the first of the transactions that have failed in a row
        self.retry_at: float = 0

        # As text, which is quicker to stat: an idle runtime does little else.
        self._watched_paths = [str(path) for path in (folder.profile_path, folder.signals_path, folder.proposals_path)]
        self._seen_versions: FileVersions | None = None
        self._seen_database: int | None = None

    @property
    def next_due(self) -> float:
        return min(self.due.next_due, self.repeat_at) if self.fires and self.is_loaded else inf

    @property
    def holds_lock(self) -> bool:
        """False once the agent's folder has been removed or replaced."""
        return self.lock.is_at(self.folder.lock_path)

    def request_reload(self) -> None:
        self.reload_at = 0

    def reload_by(self, *instants: float) -> None:
        self.reload_at = min(self.reload_at, *instants)

    def clear_error(self) -> None:
        self.last_error = ""
        self.failing_since = None

    # Changes on the disk

    def has_changed(self) -> bool:
        return self._seen_versions != self._file_versions()

    def has_changed_profile_or_signals(self) -> bool:
        """Unlike a proposal, either can forbid a slot that is due."""
        seen = self._seen_versions
        present = self._file_versions()
        return seen is None or seen.profile != present.profile or seen.signals != present.signals

    def has_new_proposals(self) -> bool:
        return self._seen_versions is not None and self._seen_versions.proposals != self._file_versions().proposals

    def has_other_database(self) -> bool:
        """Its file was moved aside or replaced."""
        return self.is_synced and self._seen_database != self._database_inode()

    def mark_files_seen(self) -> None:
        """Call this before reading them. It waits until a further change would give them another timestamp."""
        versions = self._file_versions()
        changed_ns = max((version[2] for version in versions if version), default=0)
        age_ns = time.time_ns() - changed_ns
        if 0 <= age_ns < _CLOCK_GRAIN_NS:
            time.sleep((_CLOCK_GRAIN_NS - age_ns) / 1e9)
        self._seen_versions = versions

    def mark_database_seen(self) -> None:
        self._seen_database = self._database_inode()

    def _file_versions(self) -> FileVersions:
        return FileVersions(*map(version_of, self._watched_paths))

    def _database_inode(self) -> int | None:
        version = version_of(self.folder.database.path)
        return version[0] if version else None

    # After a tick

    def queue_next_slots(self, entry_ids: list[str], now: float) -> None:
        """Their progress is read back, since keeping it from the claim would hold all of a burst's in memory."""
        if not entry_ids:
            return
        try:
            with self.folder.database.read(_REQUEUE_LOCK_TIMEOUT) as queries:
                stored = queries.progress(entry_ids)
                activity = queries.activity(now)
        except DatabaseError:
            self.request_reload()
            return
        if queries.damage or len(stored) < len(entry_ids):
            self.request_reload()
        for entry_id, progress in stored.items():
            self.due.add(make_timeline(self.context.profile.entries[entry_id], progress, activity), now)

    def run_events(self, finished: Iterable[Run], retried: Iterable[Run] = ()) -> list[Event]:
        zone_of = self.context.profile.zone_of
        events = [Event("run", self.name, "", run, zone_of(run.entry)) for run in finished]
        return events + [Event("retry", self.name, run.error, run, zone_of(run.entry)) for run in retried]


def empty_profile(agent: str) -> Profile:
    """For an agent whose own has never parsed, or is gone."""
    return Profile(agent, Settings("UTC"))
