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

from mur_sched.actions.owner.arrivals import next_look
from mur_sched.actions.owner.changes import changing
from mur_sched.actions.owner.granting import apply_standing_grants, spent_grants
from mur_sched.actions.owner.hand_edits import next_removal_check
from mur_sched.actions.owner.ingest import ingest, read_agent_files
from mur_sched.execution.bugs import log_bug
from mur_sched.files import Version, is_open_for_writing, version_of
from mur_sched.model.errors import DatabaseError, SchedError
from mur_sched.model.profile import Profile
from mur_sched.model.records import Run
from mur_sched.model.settings import Settings
from mur_sched.model.text import digest, plural
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.runs.books import Books, open_books
from mur_sched.runs.clock_steps import mend_clock_step, shorten_waits, tell_silenced
from mur_sched.runs.context import Context, Secrets
from mur_sched.runs.endings import end_of_paused, note_end
from mur_sched.runs.housekeeping import prune_history
from mur_sched.runs.lost_state import recover_lost_state
from mur_sched.runtime.events import Event
from mur_sched.runtime.host import Host
from mur_sched.store.home import AgentFolder
from mur_sched.store.locks import AgentLock
from mur_sched.store.proposals import read_proposals

LOCK_PATIENCE = 0.0  # the loop serves others rather than wait for one agent's database
SURVEY_PATIENCE = 0.25  # a survey that finds the database held for longer is tried again
_REARM_PATIENCE = 0.01
_MOST_DUE_AT_ONCE = 2000  # in one transaction, so that one agent's burst keeps no other agent waiting long
_LONGEST_SAVE = 30  # a program that has the profile open for longer is not in the middle of saving it
_CLOCK_GRAIN_NS = 20_000_000  # a second change this soon after the first may leave the same timestamps


class Survey(Struct):
    """What a look at the agent's folder found."""

    open_runs: list[Run] = []
    channels: set[str] = set()
    events: list[Event] = []


class Station:
    def __init__(self, folder: AgentFolder, lock: AgentLock, secrets: Secrets, host: Host, *, fires: bool) -> None:
        self.folder, self.lock, self.name = folder, lock, folder.name
        self.context = Context(folder, self._no_profile(), secrets, host.listeners)
        self.fires = fires
        self.is_loaded = False  # it has had a profile that parses
        self.is_surveying = False
        self.is_in_step = False  # the heap, the facts and the profile agree: its last survey committed
        self.is_taken_over = False  # what an earlier holder of the lock left open has been dealt with
        self.is_fresh = False  # just surveyed, so that constant edits cannot keep its slots waiting
        self.look_at: float = 0  # when to survey it even if no file has changed
        self.paused_until: float = 0  # after a transaction that failed
        self.failing_since: float | None = None  # the first of those in a row
        self.prune_at: float = 0
        self.trouble = ""
        self._host = host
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

    def has_new_orders(self) -> bool:
        """The profile or the signals have changed. Unlike a proposal, either can forbid a slot that is due."""
        return self._versions is None or self._versions[:2] != [version_of(path) for path in self._watched[:2]]

    def has_new_proposals(self) -> bool:
        return self._versions is not None and self._versions[2] != version_of(self._watched[2])

    def has_other_database(self) -> bool:
        """Its file was moved aside or replaced."""
        return self.is_in_step and self._database_file != self._read_database_file()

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
            with self.folder.database.read(_REARM_PATIENCE) as ledger:
                facts, activity = ledger.facts(entry_ids), ledger.activity(now)
        except DatabaseError:
            self.look_at = 0
            return
        if ledger.damage or len(facts) < len(entry_ids):
            self.look_at = 0
        for entry_id in facts:
            self._arm(Timeline(self.context.profile.entries[entry_id], facts[entry_id], activity), now)

    def _arm(self, timeline: Timeline, now: float) -> None:
        if timeline.is_armed and (due := timeline.pending(now)) is not None:
            heapq.heappush(self._heap, (due, timeline.entry.id))

    def run_events(self, finished: Iterable[Run], retried: Iterable[Run] = ()) -> list[Event]:
        zone_of = self.context.profile.zone_of
        events = [Event("run", self.name, "", run, zone_of(run.entry)) for run in finished]
        return events + [Event("retry", self.name, run.error, run, zone_of(run.entry)) for run in retried]

    def survey(self, secrets: Secrets, config_trouble: str) -> Survey:
        """Read the folder again, take in what is new, and rebuild the heap. This blocks, so it runs in a thread."""
        self._note_versions()
        self.look_at = self.folder.home.now() + HOUR
        survey = Survey()
        broken = self._reload(secrets, survey)
        grants_apply, unread = False, ""
        try:
            grants_apply = self._take_in(survey) and not broken
        except DatabaseError:
            raise
        except Exception as error:  # nothing that an agent puts in its folders may stop the owner's entries
            if not isinstance(error, SchedError):
                log_bug(error, self.context.mask.output)
            unread = f"The proposals and signals of {self.name} cannot be taken in. Its entries go on firing.\n{error}"
            self._look_by(self.folder.home.now() + MINUTE)
        with open_books(self.context, SURVEY_PATIENCE) as books:
            if self.is_loaded:
                recover_lost_state(books)
            for trouble, version in ((broken, self._profile_version), (config_trouble, None), (unread, None)):
                masked = self.context.mask.output(trouble)  # it can quote the file
                if trouble and books.notice(masked, once=f"broken {digest([trouble, version])}"):
                    survey.events.append(Event("error", self.name, masked))
            for run in books.ledger.damaged_open_runs():
                books.save_run(run)
                books.notice(f"Run {run.id} will not go on. {run.error}", books.profile.entries.get(run.entry))
            if self.fires:
                self._rearm(books)
                _tell_problems(books)
            has_pruned = self._prune(books)
            survey.open_runs, survey.channels = books.ledger.open_runs(), books.ledger.waiting_channels()
        self._database_file = self._read_database_file()
        if has_pruned:
            with suppress(DatabaseError):  # it is tried again after the next pruning
                self.folder.database.give_back_space(SURVEY_PATIENCE)
        if grants_apply and self._apply_grants(secrets, survey):
            again = self.survey(secrets, config_trouble)
            again.events[:0] = survey.events
            return again
        return survey

    def _look_by(self, *instants: float) -> None:
        self.look_at = min(self.look_at, *instants)

    def _prune(self, books: Books) -> bool:
        """Prune a batch, if that is due. True once the last batch has gone."""
        if 0 < self.prune_at - books.now <= HOUR or not self.fires:
            return False
        if not prune_history(books):
            self._look_by(books.now)
            return False
        self.prune_at = books.now + HOUR
        return True

    def _note_versions(self) -> None:
        versions = [version_of(path) for path in self._watched]
        newest = max((version[2] for version in versions if version), default=0)
        if 0 <= (age := time.time_ns() - newest) < _CLOCK_GRAIN_NS:
            time.sleep((_CLOCK_GRAIN_NS - age) / 1e9)  # whatever shares those timestamps is then read below
        self._versions = versions

    def _reload(self, secrets: Secrets, survey: Survey) -> str:
        """Read the profile if it has changed. Returns what is wrong with it, if it does not parse."""
        profile, broken = self.context.profile, ""
        self._profile_version = version_of(self.folder.profile_path)
        if not self.folder.home.has(self.name):
            profile, self.is_loaded = self._no_profile(), False
        elif self.is_loaded and self._is_being_saved():
            self._look_by(self.folder.home.now())
        else:
            try:
                if not self.is_loaded or self.folder.is_outdated(profile):
                    profile, self.is_loaded = self.folder.profile(profile), True
                    survey.events.append(Event("loaded", self.name, plural(len(profile.entries), "entry")))
            except SchedError as error:
                effect = "Its last good version goes on firing." if self.is_loaded else "None of its entries fire."
                broken = f"The profile of {self.name} cannot be read. {effect}\n{error}"
        if profile is not self.context.profile or secrets is not self.context.secrets:
            self.context = Context(self.folder, profile, secrets, self._host.listeners)
        return broken

    def _is_being_saved(self) -> bool:
        """Some program is rewriting the profile in place, and has not closed it yet."""
        loaded, present = cast(Version, self.context.profile.version), self._profile_version
        if loaded is None or present is None or present == loaded or present[0] != loaded[0]:
            return False
        return time.time() - present[2] / 1e9 < _LONGEST_SAVE and is_open_for_writing(self.folder.profile_path)

    def _take_in(self, survey: Survey) -> bool:
        """Ingest, and tell whether standing grants have anything to do."""
        if not self.is_loaded:
            return False
        files = read_agent_files(self.folder, self.context.profile.settings)
        with open_books(self.context, SURVEY_PATIENCE) as books:
            desk, now = ingest(books, files, by_runtime=self.fires), books.now
            self._look_by(next_look(desk), *next_removal_check(desk))
            if not self.fires:
                return False
            waiting = [each for each in desk.proposals if each.state(now) == "waiting"]
            asking = {each.id: each for each in waiting if not desk.grant_for(each)}
            if self._host.wants_proposals:
                new = [desk.proposal_view(each) for key, each in asking.items() if key not in self._announced]
                survey.events += [Event("proposal", self.name, proposal=view) for view in new]
            self._announced = set(asking)
            return len(asking) < len(waiting) or bool(spent_grants(desk))

    def _apply_grants(self, secrets: Secrets, survey: Survey) -> bool:
        try:
            with changing(self.folder, secrets, self._host.listeners) as change:
                apply_standing_grants(change)
        except SchedError as error:
            trouble = f"A standing grant of {self.name} could not be applied, so its proposals wait for you.\n{error}"
            with open_books(self.context, SURVEY_PATIENCE) as books:
                books.notice(trouble, once=f"grants {digest(trouble)} {int(books.now) // DAY}")
            survey.channels |= books.channels
            survey.events.append(Event("error", self.name, trouble))
            return False
        return change.profile.version != self.context.profile.version

    def _rearm(self, books: Books) -> None:
        self._heap = []
        books.load()
        busy = books.ledger.busy_entries()
        shorten_waits(books)
        ahead_of_the_clock = []
        for entry in books.profile.entries.values():
            timeline = books.timeline(entry)
            mend_clock_step(books, timeline)
            if timeline.silenced_until(books.now):
                ahead_of_the_clock.append(timeline)
            if entry.id not in busy:
                note_end(books, timeline)
            if (end := end_of_paused(timeline)) and end > books.now:
                self._look_by(end)
            self._arm(timeline, books.now)
        tell_silenced(books, ahead_of_the_clock)

    def _no_profile(self) -> Profile:
        return Profile(self.name, Settings("UTC"))


def _tell_problems(books: Books) -> None:
    """An entry that cannot fire as written is as bad as a missed one."""
    for row in books.profile.rows:
        if row.problems:
            effect = "has a problem" if row.entry else "is invalid, and does not fire"
            text = f"Entry {row.position} of {books.agent} {effect}: {' '.join(row.problems)}"
            books.notice(books.context.mask.output(text), once=f"invalid {row.digest}")
    for problem in books.profile.problems:
        text = f"The profile of {books.agent} has a problem: {books.context.mask.output(problem)}"
        books.notice(text, once=f"setting {digest(problem)}")
