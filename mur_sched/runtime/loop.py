"""The clock loop. Each tick gives every agent that needs it one transaction: record, claim, start."""

import asyncio
import os
import time
from collections.abc import Collection
from contextlib import suppress
from math import inf

from mur_sched.actions.owner.session import require_owner
from mur_sched.execution.bugs import log_bug
from mur_sched.model.errors import BusyError, SchedError
from mur_sched.model.text import plural
from mur_sched.runtime.crew import Crew
from mur_sched.runtime.events import Event
from mur_sched.runtime.host import Host
from mur_sched.runtime.liaison import Liaison
from mur_sched.runtime.lookout import Lookout
from mur_sched.runtime.pump import Pump
from mur_sched.runtime.recovery import take_over
from mur_sched.runtime.roster import Roster
from mur_sched.runtime.rounds import LostStateError, Rounds
from mur_sched.runtime.station import Station, Survey
from mur_sched.store.home import AgentFolder, Home, machine_zone
from mur_sched.store.locks import BEAT_EVERY, AgentLock, Holder

STOP_GRACE = 2.0  # for runs in flight, before they are interrupted
SLEPT_AFTER = 30.0  # a gap between ticks that means the machine was asleep
NETWORK_GRACE = 10.0
_HELD_TOO_LONG = 5.0  # a database that stays held this long is no longer held by a command at work
_CHECK_DATABASES_EVERY = 5.0


class Runtime:
    """Serves the named agents, or all. With `only_run` it fires no slots, and sees just that run through."""

    def __init__(
        self, home: Home, names: Collection[str] = (), host: Host | None = None, *, only_run: str | None = None
    ) -> None:
        require_owner()
        self._home, self._host, self._only_run = home, host or Host(), only_run
        holder = Holder(
            os.getpid(),
            "visitor" if only_run else "runtime",
            os.environ.get("PATH", ""),
            self._host.runner is not None,
            tuple(self._host.channels),
        )
        self._roster = Roster(home, names, holder, self._station)
        self.stations = self._roster.stations
        self._woken, self._stopping = asyncio.Event(), asyncio.Event()
        self._liaison = Liaison(home, self.stations, lambda: self._lookout.secrets, self._woken.set)
        self._crew = Crew(self._host, self._liaison, self._woken.set)
        self._pump = Pump(self._host, self._report, self._woken.set)
        self._lookout = Lookout(home, self._look, self._found)
        self._rounds = Rounds(self._crew, self._note_trouble)
        self._is_firing = only_run is None
        self._beaten = self._last_tick = self._databases_checked = 0.0
        self._waiting_for_database: dict[Station, float] = {}  # until when, by the monotonic clock
        self._held_events: list[Event] | None = None  # until `ready`, which comes first

    async def run(self) -> None:
        """Serve until `stop` is called or this is cancelled."""
        await self.start()
        await self.serve()

    async def serve(self) -> None:
        try:
            while not self._stopping.is_set():
                now = self._home.now()
                if self._last_tick and now - self._last_tick > SLEPT_AFTER:
                    self._crew.not_before = now + NETWORK_GRACE
                await self._rest(self.tick())
        finally:
            await self.close()

    async def drain(self) -> list[str]:
        """Handle what is due now, retries and sends included. Returns what kept any agent from being served."""
        await self.start(wait=True)
        try:
            began = self._home.now()
            self.tick()
            while not self._stopping.is_set() and (self._lookout.is_busy or self._has_unserved_slots(began)):
                await self._rest(self._home.now() + 0.01)
                self.tick()
            self._is_firing = False
            await self.settle()
            while not self._stopping.is_set() and not all(map(self._trouble, self._crew.agents)):
                await self._rest(self.tick())  # a run is waiting for its time, or for a worker
                await self.settle()
            return [trouble for name in self.stations if (trouble := self._trouble(name))]
        finally:
            await self.close()

    def stop(self) -> None:
        """Start nothing more, and end soon. A second call interrupts the runs in flight at once."""
        if self._stopping.is_set():
            self._crew.interrupt()
        self._roster.is_wanted = False
        self._stopping.set()
        self._woken.set()

    async def start(self, *, wait: bool = False) -> None:
        if not self._only_run:
            self._home.create()
        refusals = await self._roster.gather(wait=wait)
        self._held_events = [Event("error", text=str(refusal)) for refusal in refusals]
        try:
            self._poll()
            while self._lookout.is_busy:
                await self._lookout.wait(BEAT_EVERY)
                self._beat()
        except BaseException:
            await self.close()
            raise
        self._lookout.is_starting = False
        held, self._held_events = self._held_events, None
        entries = sum(len(station.context.profile.entries) for station in self.stations.values())
        ready = Event("ready", text=f"{plural(len(self.stations), 'agent')}, {plural(entries, 'entry')}")
        self._report([ready, *(event for event in held if event.event != "loaded")])

    async def settle(self) -> None:
        """Tick until nothing is left to do at the present time."""
        self._poll()
        while not self._stopping.is_set():
            ready_at = self.tick()
            if ready_at > self._home.now() and not (self._is_working or self._waiting_for_database):
                self._poll()
                if not self._is_working:
                    return
            await self._rest(ready_at)

    async def close(self) -> None:
        self._is_firing = self._crew.is_admitting = False
        self._stopping.set()
        clock = asyncio.get_running_loop().time
        began = clock()
        try:
            while self._is_working and clock() < began + STOP_GRACE + 5:
                if clock() > began + STOP_GRACE:
                    self._crew.interrupt()
                    if not (self._lookout.is_busy or self._crew.is_flying):
                        break
                await self._rest(min(self.tick(), self._home.now() + 0.05))
        finally:
            self._crew.interrupt()
            await self._pump.close()
            await self._lookout.close()
            await self._liaison.close()
            self._rounds.close()
            self._roster.release()

    def tick(self) -> float:
        """Do what is due, and return when something next will be."""
        now = self._home.now()
        if now < self._last_tick - 1:  # the clock was set back
            for station in self.stations.values():
                station.look_at = station.paused_until = 0
            self._crew.not_before = 0
        self._last_tick = now
        for station, until in list(self._waiting_for_database.items()):
            if time.monotonic() >= until:
                del self._waiting_for_database[station]
                station.paused_until = 0
        if (ready_at := self._next_ready(now)) <= now:
            self._serve(now)
            ready_at = self._next_ready(now)
        if self._lookout.until_poll <= 0:
            self._poll()
        self._beat()
        return ready_at

    @property
    def _is_working(self) -> bool:
        return self._lookout.is_busy or self._crew.is_flying or self._pump.is_sending

    def _has_unserved_slots(self, until: float) -> bool:
        untroubled = (station for station in self.stations.values() if not station.trouble)
        return any(station.next_due <= until or not station.is_in_step for station in untroubled)

    def _trouble(self, agent: str) -> str:
        return self.stations[agent].trouble or (self._liaison.trouble(agent) if agent in self._crew.agents else "")

    def _next_ready(self, now: float) -> float:
        working = self._crew.agents
        return min([self._ready_at(station, working, now) for station in self.stations.values()], default=inf)

    def _ready_at(self, station: Station, working: set[str], now: float) -> float:
        if station.is_surveying or not station.is_in_step:
            return inf
        due = station.next_due if self._is_firing else inf
        if station.name in working:
            due = min(due, self._crew.ready_at(station.name, now))
        return due if due > station.paused_until else station.paused_until

    def _serve(self, now: float) -> None:
        working, ready = self._crew.agents, []
        waiting = [each for each in self.stations.values() if self._ready_at(each, working, now) <= now]
        for station in sorted(waiting, key=lambda each: each.size):  # so that none waits behind a much larger one
            if station.is_fresh or not station.has_new_orders():
                ready.append(station)
            else:
                self._survey(station, urgent=True)  # a pause or a touch that has returned must hold
            station.is_fresh = False
        served = []
        for call in self._rounds.make(ready, firing=self._is_firing):
            station = call.station
            station.trouble, station.failing_since = "", None
            self._crew.take_off(station.context, call.shift)
            self._pump.wake(station, call.books.channels)
            self._report(station.run_events(call.books.finished, call.shift.retried))
            if call.needs_pruning:
                station.prune_at = 0
            if call.needs_pruning or call.has_spent_grant:
                station.look_at = 0
            served.append((station, call.due))
        # Next slots come after every commit, so that working them out makes no reminder late.
        for station, due in served:
            station.arm_again([entry_id for _, entry_id in due], now)

    def _poll(self) -> None:
        if not self._stopping.is_set():
            self._roster.look_for_newcomers()
        with suppress(SchedError):  # the agents that need the machine's zone report that it cannot be read
            self._roster.note_zone(machine_zone())
        self._check_databases()
        for station in self._lookout.changed(list(self.stations.values()), self._home.now()):
            if not self._stopping.is_set():
                self._survey(station)
        self._crew.limit = self._lookout.secrets.config.max_parallel

    def _check_databases(self) -> None:
        """A lost database would otherwise be noticed only at the agent's next slot."""
        now = self._home.now()
        if abs(now - self._databases_checked) >= _CHECK_DATABASES_EVERY:
            self._databases_checked = now
            for station in self.stations.values():
                if station.has_other_database():
                    station.look_at = 0

    def _survey(self, station: Station, *, urgent: bool = False) -> None:
        if station.lock.is_at(station.folder.lock_path):
            self._lookout.survey(station, urgent=urgent)
        else:
            self._lookout.forget(station)
            self._crew.forget(station.name)
            self._liaison.follow(station.name, None)
            self._roster.drop(station)

    def _look(self, station: Station) -> Survey:
        survey = station.survey(self._lookout.secrets, self._lookout.config_trouble)
        if not station.is_taken_over and survey.open_runs:
            survey.events += station.run_events(take_over(station, survey))
        station.is_taken_over = True
        self._liaison.report(station, survey)
        return survey

    def _found(self, station: Station, survey: Survey | Exception) -> None:
        self._woken.set()
        if self.stations.get(station.name) is not station:
            return  # it was dropped meanwhile
        station.is_in_step = isinstance(survey, Survey)
        if isinstance(survey, Exception):
            station.look_at = 0
            self._note_trouble(station, survey)
            return
        station.trouble, station.failing_since = "", None
        self._liaison.follow(station.name, station.context.profile.settings.task_queue)
        self._crew.learn(station.name, [run for run in survey.open_runs if self._only_run in (None, run.id)])
        self._pump.wake(station, survey.channels)
        self._report(survey.events)
        station.is_fresh = self._ready_at(station, self._crew.agents, now := self._home.now()) <= now

    def _note_trouble(self, station: Station, error: Exception) -> None:
        """Nothing was committed, so nothing is lost: the agent is tried again shortly."""
        if isinstance(error, LostStateError):
            self._survey(station, urgent=True)
            return
        now = self._home.now()
        station.failing_since = min(station.failing_since or now, now)
        failing_for = now - station.failing_since
        if isinstance(error, BusyError) and failing_for < _HELD_TOO_LONG:
            wait = min(0.002 + failing_for / 4, 0.05)
            station.paused_until, self._waiting_for_database[station] = now + wait, time.monotonic() + wait
            return
        self._waiting_for_database.pop(station, None)
        station.paused_until = now + 1
        trouble = station.context.mask.output(str(error) if isinstance(error, SchedError) else repr(error))
        if trouble != station.trouble:
            station.trouble = trouble
            self._report([Event("error", station.name, trouble)])
            if not isinstance(error, SchedError):
                log_bug(error, station.context.mask.output)

    def _station(self, folder: AgentFolder, lock: AgentLock) -> Station:
        return Station(folder, lock, self._lookout.secrets, self._host, fires=self._only_run is None)

    def _beat(self) -> None:
        if (now := time.monotonic()) - self._beaten >= BEAT_EVERY:
            self._beaten = now
            for station in self.stations.values():
                station.lock.beat()

    async def _rest(self, until: float) -> None:
        """Never one long sleep: the clock may be set, or the lid shut, meanwhile."""
        delay = max(min(until - self._home.now(), self._lookout.until_poll), 0)
        timer = asyncio.get_running_loop().call_later(delay, self._woken.set)
        try:
            await self._woken.wait()
        finally:
            timer.cancel()
            self._woken.clear()

    def _report(self, events: list[Event]) -> None:
        if self._held_events is not None:
            self._held_events += events
        elif events and self._host.on_events:
            self._host.on_events(events)
