"""The clock loop. Each tick gives every agent that needs it one transaction: record, claim, start."""

import asyncio
import os
import time
from collections.abc import Collection
from contextlib import suppress
from math import inf

from mur_sched.actions.owner.base import require_owner
from mur_sched.execution.bugs import log_bug
from mur_sched.model.errors import BusyError, SchedError
from mur_sched.model.text import plural
from mur_sched.runtime.changes import ChangeDetector
from mur_sched.runtime.dispatcher import Dispatcher
from mur_sched.runtime.hooks import Event, RuntimeHooks
from mur_sched.runtime.outbox.relay import OutboxRelay
from mur_sched.runtime.recovery import recover_open_runs
from mur_sched.runtime.registry import AgentRegistry
from mur_sched.runtime.served_agent import ReloadResult, ServedAgent
from mur_sched.runtime.temporal_executor import TemporalExecutor
from mur_sched.runtime.tick import LostStateError, TickCommitter
from mur_sched.store.home import AgentFolder, Home, machine_zone
from mur_sched.store.locks import HEARTBEAT_EVERY, AgentLock, LockInfo

STOP_GRACE = 2.0  # for runs in flight, before they are interrupted
SLEPT_AFTER = 30.0  # a gap between ticks that means the machine was asleep
NETWORK_GRACE = 10.0
_HELD_TOO_LONG = 5.0  # a database that stays held this long is no longer held by a command at work
_CHECK_DATABASES_EVERY = 5.0


class Runtime:
    """Serves the named agents, or all. With `only_run` it fires no slots, and sees just that run through."""

    def __init__(
        self, home: Home, names: Collection[str] = (), hooks: RuntimeHooks | None = None, *, only_run: str | None = None
    ) -> None:
        require_owner()
        self._home, self._hooks, self._only_run = home, hooks or RuntimeHooks(), only_run
        holder = LockInfo(
            os.getpid(),
            "visitor" if only_run else "runtime",
            os.environ.get("PATH", ""),
            self._hooks.runner is not None,
            tuple(self._hooks.channels),
        )
        self._registry = AgentRegistry(home, names, holder, self._new_agent)
        self.agents = self._registry.agents
        self._woken, self._stopping = asyncio.Event(), asyncio.Event()
        self._remote = TemporalExecutor(home, self.agents, lambda: self._changes.secrets, self._woken.set)
        self._dispatcher = Dispatcher(self._hooks, self._remote, self._woken.set)
        self._outbox = OutboxRelay(self._hooks, self._report, self._woken.set)
        self._changes = ChangeDetector(home, self._reload, self._on_reloaded)
        self._committer = TickCommitter(self._dispatcher, self._record_error)
        self._is_firing = only_run is None
        self._last_heartbeat = self._last_tick = self._databases_checked = 0.0
        self._waiting_for_database: dict[ServedAgent, float] = {}  # until when, by the monotonic clock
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
                    self._dispatcher.not_before = now + NETWORK_GRACE
                await self._sleep_until(self.tick())
        finally:
            await self.close()

    async def drain(self) -> list[str]:
        """Handle what is due now, retries and sends included. Returns what kept any agent from being served."""
        await self.start(wait=True)
        try:
            began = self._home.now()
            self.tick()
            while not self._stopping.is_set() and (self._changes.is_busy or self._has_unserved_slots(began)):
                await self._sleep_until(self._home.now() + 0.01)
                self.tick()
            self._is_firing = False
            await self.run_until_idle()
            while not self._stopping.is_set() and not all(map(self._error_of, self._dispatcher.agents)):
                await self._sleep_until(self.tick())  # a run is waiting for its time, or for a worker
                await self.run_until_idle()
            return [trouble for name in self.agents if (trouble := self._error_of(name))]
        finally:
            await self.close()

    def stop(self) -> None:
        """Start nothing more, and end soon. A second call interrupts the runs in flight at once."""
        if self._stopping.is_set():
            self._dispatcher.interrupt()
        self._registry.is_wanted = False
        self._stopping.set()
        self._woken.set()

    async def start(self, *, wait: bool = False) -> None:
        if not self._only_run:
            self._home.create()
        refusals = await self._registry.lock_agents(wait=wait)
        self._held_events = [Event("error", text=str(refusal)) for refusal in refusals]
        try:
            self._poll()
            while self._changes.is_busy:
                await self._changes.wait(HEARTBEAT_EVERY)
                self._heartbeat()
        except BaseException:
            await self.close()
            raise
        self._changes.is_starting = False
        held, self._held_events = self._held_events, None
        entries = sum(len(agent.context.profile.entries) for agent in self.agents.values())
        ready = Event("ready", text=f"{plural(len(self.agents), 'agent')}, {plural(entries, 'entry')}")
        self._report([ready, *(event for event in held if event.event != "loaded")])

    async def run_until_idle(self) -> None:
        """Tick until nothing is left to do at the present time."""
        self._poll()
        while not self._stopping.is_set():
            ready_at = self.tick()
            if ready_at > self._home.now() and not (self._is_working or self._waiting_for_database):
                self._poll()
                if not self._is_working:
                    return
            await self._sleep_until(ready_at)

    async def close(self) -> None:
        self._is_firing = self._dispatcher.is_admitting = False
        self._stopping.set()
        clock = asyncio.get_running_loop().time
        began = clock()
        try:
            while self._is_working and clock() < began + STOP_GRACE + 5:
                if clock() > began + STOP_GRACE:
                    self._dispatcher.interrupt()
                    if not (self._changes.is_busy or self._dispatcher.has_active_runs):
                        break
                await self._sleep_until(min(self.tick(), self._home.now() + 0.05))
        finally:
            self._dispatcher.interrupt()
            await self._outbox.close()
            await self._changes.close()
            await self._remote.close()
            self._committer.close()
            self._registry.release()

    def tick(self) -> float:
        """Do what is due, and return when something next will be."""
        now = self._home.now()
        if now < self._last_tick - 1:  # the clock was set back
            for agent in self.agents.values():
                agent.reload_at = agent.retry_at = 0
            self._dispatcher.not_before = 0
        self._last_tick = now
        for agent, until in list(self._waiting_for_database.items()):
            if time.monotonic() >= until:
                del self._waiting_for_database[agent]
                agent.retry_at = 0
        if (ready_at := self._next_ready(now)) <= now:
            self._serve(now)
            ready_at = self._next_ready(now)
        if self._changes.until_poll <= 0:
            self._poll()
        self._heartbeat()
        return ready_at

    @property
    def _is_working(self) -> bool:
        return self._changes.is_busy or self._dispatcher.has_active_runs or self._outbox.is_sending

    def _has_unserved_slots(self, until: float) -> bool:
        untroubled = (agent for agent in self.agents.values() if not agent.last_error)
        return any(agent.next_due <= until or not agent.is_synced for agent in untroubled)

    def _error_of(self, agent: str) -> str:
        return self.agents[agent].last_error or (
            self._remote.error_of(agent) if agent in self._dispatcher.agents else ""
        )

    def _next_ready(self, now: float) -> float:
        working = self._dispatcher.agents
        return min([self._ready_at(agent, working, now) for agent in self.agents.values()], default=inf)

    def _ready_at(self, agent: ServedAgent, working: set[str], now: float) -> float:
        if agent.is_reloading or not agent.is_synced:
            return inf
        due = agent.next_due if self._is_firing else inf
        if agent.name in working:
            due = min(due, self._dispatcher.ready_at(agent.name, now))
        return due if due > agent.retry_at else agent.retry_at

    def _serve(self, now: float) -> None:
        working, ready = self._dispatcher.agents, []
        waiting = [each for each in self.agents.values() if self._ready_at(each, working, now) <= now]
        for agent in sorted(waiting, key=lambda each: each.size):  # so that none waits behind a much larger one
            if agent.just_reloaded or not agent.has_changed_profile_or_signals():
                ready.append(agent)
            else:
                self._request_reload_now(agent, urgent=True)  # a pause or a touch that has returned must hold
            agent.just_reloaded = False
        served = []
        for call in self._committer.commit_all(ready, firing=self._is_firing):
            agent = call.agent
            agent.last_error, agent.failing_since = "", None
            self._dispatcher.launch(agent.context, call.plan)
            self._outbox.wake(agent, call.transaction.channels)
            self._report(agent.run_events(call.transaction.finished, call.plan.retried))
            if call.needs_pruning:
                agent.prune_at = 0
            if call.needs_pruning or call.has_spent_grant:
                agent.reload_at = 0
            served.append((agent, call.due))
        # Next slots come after every commit, so that working them out makes no reminder late.
        for agent, due in served:
            agent.arm_again([entry_id for _, entry_id in due], now)

    def _poll(self) -> None:
        if not self._stopping.is_set():
            self._registry.add_new_agents()
        with suppress(SchedError):  # the agents that need the machine's zone report that it cannot be read
            self._registry.publish_zone(machine_zone())
        self._check_databases()
        for agent in self._changes.changed(list(self.agents.values()), self._home.now()):
            if not self._stopping.is_set():
                self._request_reload_now(agent)
        self._dispatcher.limit = self._changes.secrets.config.max_parallel

    def _check_databases(self) -> None:
        """A lost database would otherwise be noticed only at the agent's next slot."""
        now = self._home.now()
        if abs(now - self._databases_checked) >= _CHECK_DATABASES_EVERY:
            self._databases_checked = now
            for agent in self.agents.values():
                if agent.has_other_database():
                    agent.reload_at = 0

    def _request_reload_now(self, agent: ServedAgent, *, urgent: bool = False) -> None:
        if agent.lock.is_at(agent.folder.lock_path):
            self._changes.reload(agent, urgent=urgent)
        else:
            self._changes.forget(agent)
            self._dispatcher.forget(agent.name)
            self._remote.follow(agent.name, None)
            self._registry.drop(agent)

    def _reload(self, agent: ServedAgent) -> ReloadResult:
        reloaded = agent.reload(self._changes.secrets, self._changes.config_trouble)
        if not agent.is_recovered and reloaded.open_runs:
            reloaded.events += agent.run_events(recover_open_runs(agent, reloaded))
        agent.is_recovered = True
        self._remote.report(agent, reloaded)
        return reloaded

    def _on_reloaded(self, agent: ServedAgent, reloaded: ReloadResult | Exception) -> None:
        self._woken.set()
        if self.agents.get(agent.name) is not agent:
            return  # it was dropped meanwhile
        agent.is_synced = isinstance(reloaded, ReloadResult)
        if isinstance(reloaded, Exception):
            agent.reload_at = 0
            self._record_error(agent, reloaded)
            return
        agent.last_error, agent.failing_since = "", None
        self._remote.follow(agent.name, agent.context.profile.settings.task_queue)
        self._dispatcher.sync_open_runs(
            agent.name, [run for run in reloaded.open_runs if self._only_run in (None, run.id)]
        )
        self._outbox.wake(agent, reloaded.channels)
        self._report(reloaded.events)
        agent.just_reloaded = self._ready_at(agent, self._dispatcher.agents, now := self._home.now()) <= now

    def _record_error(self, agent: ServedAgent, error: Exception) -> None:
        """Nothing was committed, so nothing is lost: the agent is tried again shortly."""
        if isinstance(error, LostStateError):
            self._request_reload_now(agent, urgent=True)
            return
        now = self._home.now()
        agent.failing_since = min(agent.failing_since or now, now)
        failing_for = now - agent.failing_since
        if isinstance(error, BusyError) and failing_for < _HELD_TOO_LONG:
            wait = min(0.002 + failing_for / 4, 0.05)
            agent.retry_at, self._waiting_for_database[agent] = now + wait, time.monotonic() + wait
            return
        self._waiting_for_database.pop(agent, None)
        agent.retry_at = now + 1
        trouble = agent.context.mask.output(str(error) if isinstance(error, SchedError) else repr(error))
        if trouble != agent.last_error:
            agent.last_error = trouble
            self._report([Event("error", agent.name, trouble)])
            if not isinstance(error, SchedError):
                log_bug(error, agent.context.mask.output)

    def _new_agent(self, folder: AgentFolder, lock: AgentLock) -> ServedAgent:
        return ServedAgent(folder, lock, self._changes.secrets, self._hooks, fires=self._only_run is None)

    def _heartbeat(self) -> None:
        if (now := time.monotonic()) - self._last_heartbeat >= HEARTBEAT_EVERY:
            self._last_heartbeat = now
            for agent in self.agents.values():
                agent.lock.heartbeat()

    async def _sleep_until(self, until: float) -> None:
        """Never one long sleep: the clock may be set, or the lid shut, meanwhile."""
        delay = max(min(until - self._home.now(), self._changes.until_poll), 0)
        timer = asyncio.get_running_loop().call_later(delay, self._woken.set)
        try:
            await self._woken.wait()
        finally:
            timer.cancel()
            self._woken.clear()

    def _report(self, events: list[Event]) -> None:
        if self._held_events is not None:
            self._held_events += events
        elif events and self._hooks.on_events:
            self._hooks.on_events(events)
