"""One agent in a runtime: its lock, its last good profile, and a heap of when its entries are next due.

The heap only says when to look. What fires is decided from the facts, inside the transaction that claims it.
"""

import heapq
import time
from collections.abc import Iterable
from math import inf

from msgspec import Struct

from mur_sched.actions.owner.arrivals import next_look
from mur_sched.actions.owner.changes import changing
from mur_sched.actions.owner.granting import apply_standing_grants, spent_grants
from mur_sched.actions.owner.ingest import ingest
from mur_sched.model.errors import DatabaseError, SchedError
from mur_sched.model.profile import Profile
from mur_sched.model.records import Run
from mur_sched.model.settings import Settings
from mur_sched.model.text import digest, plural
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.runs.books import Books, open_books
from mur_sched.runs.claiming import mend_clock_step
from mur_sched.runs.context import Context, Secrets
from mur_sched.runs.housekeeping import prune_history
from mur_sched.runs.recording import note_end
from mur_sched.runtime.events import Event
from mur_sched.runtime.host import Host
from mur_sched.store.files import Version, version_of
from mur_sched.store.home import AgentFolder
from mur_sched.store.locks import AgentLock

LOCK_PATIENCE = 0.03  # the loop serves others rather than wait for one agent's database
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
        self.failures = 0  # of those, in a row
        self.trouble = ""
        self._host = host
        self._watched = [str(path) for path in (folder.profile_path, folder.proposals_path, folder.signals_path)]
        self._versions: list[Version] | None = None
        self._profile_version: Version = None
        self._heap: list[tuple[int, str]] = []
        self._announced: set[str] = set()

    @property
    def next_due(self) -> float:
        return self._heap[0][0] if self._heap and self.fires else inf

    def has_changed(self) -> bool:
        return self._versions != [version_of(path) for path in self._watched]

    def take_due(self, now: float) -> list[tuple[int, str]]:
        due = []
        while self._heap and self._heap[0][0] <= now:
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
            with self.folder.database.read(LOCK_PATIENCE) as ledger:
                facts, activity = ledger.facts(entry_ids), ledger.activity(now)
        except DatabaseError:
            self.look_at = 0
            return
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
        survey = Survey()
        broken = self._reload(secrets, survey)
        grants_apply, unread = False, ""
        try:
            grants_apply = self._take_in(survey) and not broken
        except DatabaseError:
            raise
        except Exception as error:  # nothing that an agent puts in its folders may stop the owner's entries
            unread = f"The proposals and signals of {self.name} cannot be taken in. Its entries go on firing.\n{error}"
            self.look_at = self.folder.home.now() + MINUTE
        with open_books(self.context, self.folder.home.now()) as books:
            for trouble, version in ((broken, self._profile_version), (config_trouble, None), (unread, None)):
                if trouble and books.notice(trouble, once=f"broken {digest([trouble, version])}"):
                    survey.events.append(Event("error", self.name, trouble))
            if self.fires:
                self._rearm(books)
                _tell_problems(books)
            prune_history(books)
            survey.open_runs, survey.channels = books.ledger.open_runs(), books.ledger.waiting_channels()
        if grants_apply and self._apply_grants(secrets, survey):
            again = self.survey(secrets, config_trouble)
            again.events[:0] = survey.events
            return again
        return survey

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
        elif self._profile_version != profile.version or not self.is_loaded:
            try:
                profile, self.is_loaded = self.folder.profile(profile), True
                survey.events.append(Event("loaded", self.name, plural(len(profile.entries), "entry")))
            except SchedError as error:
                effect = "Its last good version goes on firing." if self.is_loaded else "None of its entries fire."
                broken = f"The profile of {self.name} cannot be read. {effect}\n{error}"
        if profile is not self.context.profile or secrets is not self.context.secrets:
            self.context = Context(self.folder, profile, secrets, self._host.listeners)
        return broken

    def _take_in(self, survey: Survey) -> bool:
        """Ingest, and tell whether standing grants have anything to do."""
        now = self.folder.home.now()
        self.look_at = now + HOUR
        if not self.is_loaded:
            return False
        with open_books(self.context, now) as books:
            desk = ingest(books)
            self.look_at = next_look(desk)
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
            with open_books(self.context, self.folder.home.now()) as books:
                books.notice(trouble, once=f"grants {digest(trouble)} {int(books.now) // DAY}")
            survey.channels |= books.channels
            survey.events.append(Event("error", self.name, trouble))
            return False
        return change.profile.version != self.context.profile.version

    def _rearm(self, books: Books) -> None:
        self._heap = []
        books.load()
        busy = books.ledger.busy_entries()
        for entry in books.profile.entries.values():
            timeline = books.timeline(entry)
            mend_clock_step(books, timeline)
            if entry.id not in busy and timeline.is_armed:
                note_end(books, timeline)
            self._arm(timeline, books.now)

    def _no_profile(self) -> Profile:
        return Profile(self.name, Settings("UTC"))


def _tell_problems(books: Books) -> None:
    """An entry that cannot fire as written is as bad as a missed one."""
    for row in books.profile.rows:
        if row.problems:
            effect = "has a problem" if row.entry else "is invalid, and does not fire"
            text = f"Entry {row.position} of {books.agent} {effect}: {' '.join(row.problems)}"
            books.notice(text, once=f"invalid {row.digest}")
    for problem in books.profile.problems:
        books.notice(f"The profile of {books.agent} has a problem: {problem}", once=f"setting {digest(problem)}")
