"""The clock loop. Each tick gives every agent that needs it one transaction: record, claim, start."""

import asyncio
import os
import time
from collections.abc import Collection
from contextlib import suppress
from math import inf

from mur_sched.actions.owner.base import require_owner
from mur_sched.errors import BusyError, SchedError
from mur_sched.execution.bugs import log_bug
from mur_sched.model.text import plural
from mur_sched.runs.executor import RemoteExecutor
from mur_sched.runtime.change_detector import ChangeDetector
from mur_sched.runtime.dispatcher import Dispatcher
from mur_sched.runtime.heartbeat import Heartbeat
from mur_sched.runtime.hooks import Event, RuntimeHooks
from mur_sched.runtime.listeners import Listeners
from mur_sched.runtime.local_executor import LocalExecutor
from mur_sched.runtime.outbox.relay import OutboxRelay
from mur_sched.runtime.registry import AgentRegistry
from mur_sched.runtime.reload import ReloadResult
from mur_sched.runtime.served_agent import ServedAgent
from mur_sched.runtime.tick import AgentTick, LostStateError, TickCommitter
from mur_sched.store.home import AgentFolder, Home
from mur_sched.store.locks import HEARTBEAT_EVERY, AgentLock, LockInfo
from mur_sched.store.machine_zone import machine_zone
from mur_sched.temporal.executor import TemporalExecutor

STOP_GRACE = 2.0  # for active runs, before they are interrupted
SLEPT_AFTER = 30.0  # a gap between ticks that means the machine was asleep
NETWORK_GRACE = 10.0
_TIME_TO_RECORD_INTERRUPTIONS = 5.0
_HELD_TOO_LONG = 5.0  # a database that stays held this long is no longer held by a command at work
_CHECK_DATABASES_EVERY = 5.0


class Runtime:
    """Serves the named agents, or all. With `only_run` it fires no slots, and executes just that run."""

    def __init__(
        self, home: Home, names: Collection[str] = (), hooks: RuntimeHooks | None = None, *, only_run: str | None = None
    ) -> None:
        require_owner()
        self._home = home
        self._hooks = hooks or RuntimeHooks()
        self._only_run = only_run
        self._woken = asyncio.Event()
        self._stopping = asyncio.Event()

        wake = self._woken.set
        self._registry = AgentRegistry(home, names, self._lock_info(), self._new_agent)
        self.agents = self._registry.agents
        self._local = LocalExecutor(self._hooks.runner, wake)
        self._remote: RemoteExecutor = TemporalExecutor(
            home, lambda: self._changes.home_config, wake, self._request_reload
        )
        self._dispatcher = Dispatcher(self._local, self._remote)
        self._outbox = OutboxRelay(self._hooks, self._report, wake)
        self._listeners = Listeners(home, self._report, wake)
        self._outside_heartbeat = Heartbeat(home, self._report)
        self._changes: ChangeDetector = ChangeDetector(home, self._remote, self._on_reloaded)
        self._committer = TickCommitter(self._dispatcher, self._on_error)

        self._is_firing = only_run is None
        self._last_tick = 0.0
        self._last_heartbeat = 0.0
        self._databases_checked_at = 0.0
        self._waiting_for_database: dict[ServedAgent, float] = {}  # until when, by the monotonic clock
        self._events_before_ready: list[Event] | None = None  # they are reported after it

    # Starting and stopping

    async def run(self) -> None:
        """Serve until `stop` is called or this is cancelled."""
        await self.start()
        await self.serve()

    async def start(self, *, wait: bool = False) -> None:
        """Take the agents' locks and load them. With `wait`, wait for a manual run that holds one."""
        if not self._only_run:
            self._home.create()
        refusals = await self._registry.lock_agents(wait=wait)
        early_events = self._events_before_ready = [Event("error", text=str(refusal)) for refusal in refusals]
        try:
            self._poll()
            while self._changes.is_busy:
                await self._changes.wait(HEARTBEAT_EVERY)
                self._heartbeat()
        except BaseException:
            await self.close()
            raise
        self._changes.is_starting = False
        self._events_before_ready = None
        entries = sum(len(agent.context.profile.entries) for agent in self.agents.values())
        ready = Event("ready", text=f"{plural(len(self.agents), 'agent')}, {plural(entries, 'entry')}")
        self._report([ready, *(event for event in early_events if event.event != "loaded")])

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
            return [error for error in map(self._error_of, self.agents) if error]
        finally:
            await self.close()

    async def run_until_idle(self, *, wait_for_runs: bool = True) -> None:
        """Tick until nothing is left to do at the present time."""

        def is_working() -> bool:
            return self._is_working if wait_for_runs else self._changes.is_busy

        self._poll()
        while not self._stopping.is_set():
            ready_at = self.tick()
            if ready_at > self._home.now() and not (is_working() or self._waiting_for_database):
                self._poll()
                if not is_working():
                    return
            await self._sleep_until(ready_at)

    def stop(self) -> None:
        """Start nothing more, and end soon. A second call interrupts the active runs at once."""
        if self._stopping.is_set():
            self._dispatcher.interrupt()
        self._registry.is_stopping = True
        self._stopping.set()
        self._woken.set()

    async def close(self) -> None:
        self._is_firing = False
        self._dispatcher.is_admitting = False
        self._stopping.set()
        grace_ends = time.monotonic() + STOP_GRACE
        try:
            while time.monotonic() < grace_ends + _TIME_TO_RECORD_INTERRUPTIONS:
                self._dispatcher.interrupt_those_asking()
                if not self._is_working:
                    break
                if time.monotonic() > grace_ends:
                    self._dispatcher.interrupt()
                    if not (self._changes.is_busy or self._dispatcher.has_active_runs):
                        break
                await self._sleep_until(min(self.tick(), self._home.now() + 0.05))
        finally:
            self._dispatcher.interrupt()
            self._outside_heartbeat.close()
            await self._listeners.close()
            await self._outbox.close()
            await self._changes.close()
            await self._remote.close()
            self._committer.close()
            self._registry.release()

    # One tick

    def tick(self) -> float:
        """Do what is due, and return when something next will be."""
        now = self._home.now()
        if now < self._last_tick - 1:
            self._on_clock_set_back()
        self._last_tick = now
        self._end_waits_for_databases()
        ready_at = self._next_ready(now)
        if ready_at <= now:
            self._serve_ready_agents(now)
            ready_at = self._next_ready(now)
        if self._changes.seconds_until_poll <= 0:
            self._poll()
        self._heartbeat()
        return ready_at

    def _next_ready(self, now: float) -> float:
        with_open_runs = self._dispatcher.agents
        return min([self._ready_at(agent, with_open_runs, now) for agent in self.agents.values()], default=inf)

    def _ready_at(self, agent: ServedAgent, with_open_runs: set[str], now: float) -> float:
        """When the agent next needs a transaction."""
        if agent.is_reloading or not agent.is_synced:
            return inf
        due = agent.next_due if self._is_firing else inf
        if agent.name in with_open_runs:
            due = min(due, self._dispatcher.ready_at(agent.name, now))
        return max(due, agent.retry_at)

    def _serve_ready_agents(self, now: float) -> None:
        with_open_runs = self._dispatcher.agents
        ready = [agent for agent in self.agents.values() if self._ready_at(agent, with_open_runs, now) <= now]
        ready.sort(key=lambda agent: len(agent.due))  # so that none waits behind a much larger one
        up_to_date = []
        for agent in ready:
            if agent.just_reloaded or not agent.has_changed_profile_or_signals():
                up_to_date.append(agent)
            else:
                self._reload(agent, urgent=True)  # once `pause` or `touch` has returned, the slot must not fire
            agent.just_reloaded = False

        served = []
        for tick in self._committer.commit_all(up_to_date, firing=self._is_firing):
            self._on_committed(tick)
            served.append((tick.agent, tick.due))
        # Next slots come after every commit, so that working them out makes no reminder late.
        for agent, due in served:
            agent.queue_next_slots([entry_id for _, entry_id in due], now)

    def _on_committed(self, tick: AgentTick) -> None:
        agent = tick.agent
        agent.clear_error()
        agent.repeat_at = tick.repeat_at
        self._dispatcher.launch(agent.context, tick.plan)
        self._outbox.wake(agent, tick.transaction.channels)
        self._report(agent.run_events(tick.transaction.finished, tick.plan.retried))
        if tick.needs_pruning:
            agent.prune_at = 0
        if tick.needs_pruning or tick.needs_reload:
            agent.request_reload()

    def _on_clock_set_back(self) -> None:
        for agent in self.agents.values():
            agent.request_reload()
            agent.retry_at = 0
        self._dispatcher.not_before = 0

    # Reloading

    def _poll(self) -> None:
        if not self._stopping.is_set():
            self._registry.add_new_agents()
        with suppress(SchedError):  # the agents that need the machine's zone report that it cannot be read
            self._registry.publish_zone(machine_zone())
        self._check_databases()
        for agent in self._changes.poll(list(self.agents.values()), self._home.now()):
            if not self._stopping.is_set():
                self._reload(agent)
        home_config = self._changes.home_config
        self._local.limit = home_config.config.max_parallel
        if self._stopping.is_set():
            return
        if self._only_run is None or self._dispatcher.is_asking:
            self._listeners.follow(home_config)
        if self._only_run is None and self._outside_heartbeat.is_due(home_config) and self._is_healthy:
            self._outside_heartbeat.send(home_config)

    def _check_databases(self) -> None:
        """A lost database would otherwise be noticed only at the agent's next slot."""
        now = self._home.now()
        if abs(now - self._databases_checked_at) >= _CHECK_DATABASES_EVERY:
            self._databases_checked_at = now
            for agent in self.agents.values():
                if agent.has_other_database():
                    agent.request_reload()

    def _request_reload(self, name: str) -> None:
        if name in self.agents:
            self.agents[name].request_reload()

    def _reload(self, agent: ServedAgent, *, urgent: bool = False) -> None:
        if agent.holds_lock:
            self._changes.reload(agent, urgent=urgent)
            return
        self._changes.forget(agent)
        self._dispatcher.forget(agent.name)
        self._remote.follow(agent.name, None)
        self._registry.drop(agent)

    def _on_reloaded(self, agent: ServedAgent, result: ReloadResult | Exception) -> None:
        self._woken.set()
        if self.agents.get(agent.name) is not agent:
            return  # it was dropped meanwhile
        agent.is_synced = isinstance(result, ReloadResult)
        if isinstance(result, Exception):
            agent.request_reload()
            self._on_error(agent, result)
            return
        agent.clear_error()
        self._remote.follow(agent.name, agent.context.profile.settings.task_queue)
        own_runs = [run for run in result.open_runs if self._only_run in (None, run.id)]
        self._dispatcher.sync_open_runs(agent.name, own_runs)
        self._outbox.wake(agent, result.channels)
        self._report(result.events)
        now = self._home.now()
        agent.just_reloaded = self._ready_at(agent, self._dispatcher.agents, now) <= now

    # Errors

    def _on_error(self, agent: ServedAgent, error: Exception) -> None:
        """Nothing was committed, so nothing is lost: the agent is tried again shortly."""
        if isinstance(error, LostStateError):
            self._reload(agent, urgent=True)
            return
        now = self._home.now()
        agent.failing_since = min(agent.failing_since or now, now)
        failing_for = now - agent.failing_since
        if isinstance(error, BusyError) and failing_for < _HELD_TOO_LONG:
            wait = min(0.002 + failing_for / 4, 0.05)
            agent.retry_at = now + wait
            self._waiting_for_database[agent] = time.monotonic() + wait
            return
        self._waiting_for_database.pop(agent, None)
        agent.retry_at = now + 1
        is_bug = not isinstance(error, SchedError)
        text = agent.context.mask.output(repr(error) if is_bug else str(error))
        if text != agent.last_error:
            agent.last_error = text
            self._report([Event("error", agent.name, text)])
            if is_bug:
                log_bug(error, agent.context.mask.output)

    def _end_waits_for_databases(self) -> None:
        for agent, until in list(self._waiting_for_database.items()):
            if time.monotonic() >= until:
                del self._waiting_for_database[agent]
                agent.retry_at = 0

    def _error_of(self, name: str) -> str:
        if self.agents[name].last_error:
            return self.agents[name].last_error
        return self._remote.error_of(name) if name in self._dispatcher.agents else ""

    # The rest

    @property
    def _is_working(self) -> bool:
        is_on_the_network = (
            self._outbox.is_sending or self._listeners.is_catching_up or self._outside_heartbeat.is_sending
        )
        return self._changes.is_busy or self._dispatcher.has_active_runs or is_on_the_network

    @property
    def _is_healthy(self) -> bool:
        """Every agent's entries can fire."""
        return all(agent.is_loaded and agent.is_synced and not agent.last_error for agent in self.agents.values())

    def _has_unserved_slots(self, until: float) -> bool:
        healthy = (agent for agent in self.agents.values() if not agent.last_error)
        return any(agent.next_due <= until or not agent.is_synced for agent in healthy)

    def _lock_info(self) -> LockInfo:
        return LockInfo(
            pid=os.getpid(),
            role="visitor" if self._only_run else "runtime",
            path=os.environ.get("PATH", ""),
            hosts_runner=self._hooks.runner is not None,
            hosts_channels=tuple(self._hooks.channels),
        )

    def _new_agent(self, folder: AgentFolder, lock: AgentLock) -> ServedAgent:
        return ServedAgent(folder, lock, self._changes.home_config, self._hooks, fires=self._only_run is None)

    def _heartbeat(self) -> None:
        now = time.monotonic()
        if now - self._last_heartbeat >= HEARTBEAT_EVERY:
            self._last_heartbeat = now
            for agent in self.agents.values():
                agent.lock.heartbeat()

    async def _sleep_until(self, instant: float) -> None:
        """Never one long sleep: the clock may be set, or the lid shut, meanwhile."""
        delay = max(min(instant - self._home.now(), self._changes.seconds_until_poll), 0)
        timer = asyncio.get_running_loop().call_later(delay, self._woken.set)
        try:
            await self._woken.wait()
        finally:
            timer.cancel()
            self._woken.clear()

    def _report(self, events: list[Event]) -> None:
        if self._events_before_ready is not None:
            self._events_before_ready += events
        elif events and self._hooks.on_events:
            self._hooks.on_events(events)
