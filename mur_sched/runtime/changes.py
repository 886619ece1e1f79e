"""Noticing changes to the home, and surveying the agents that they touch, away from the loop.

Each survey has a thread of its own. They start a few at a time, since more threads would only take the interpreter
from the loop. But one that is slow makes room for the next, and one that a due slot waits for starts at once.
"""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from mur_sched.execution.threads import in_background
from mur_sched.model.errors import SchedError
from mur_sched.runs.context import HomeConfig
from mur_sched.runtime.served_agent import ReloadResult, ServedAgent
from mur_sched.store.home import Home, machine_zone_version

POLL_EVERY = 0.35
_AT_ONCE = 2
_SLOW_AFTER = 0.05
_MOST_AT_ONCE = 16  # slow ones included


class ChangeDetector:
    """`look` runs in a thread. `found` gets what it returned or raised, back on the loop."""

    def __init__(
        self,
        home: Home,
        look: Callable[[ServedAgent], ReloadResult],
        found: Callable[[ServedAgent, ReloadResult | Exception], None],
    ) -> None:
        self._home, self._load, self._on_reloaded = home, look, found
        self._home_version = self._read_home_version()
        self.secrets = HomeConfig(home)
        self.config_trouble = ""
        self.is_starting = True  # nothing fires yet, and each further thread would cost memory for good
        self._polled = 0.0
        self._queued: dict[ServedAgent, None] = {}  # in order
        self._running: dict[ServedAgent, asyncio.Task[None]] = {}
        self._not_yet_slow: set[ServedAgent] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._queued)

    @property
    def until_poll(self) -> float:
        return self._polled + POLL_EVERY - time.monotonic()

    def changed(self, agents: list[ServedAgent], now: float) -> list[ServedAgent]:
        """Those that need a survey."""
        self._polled = time.monotonic()
        if self._home_has_changed():
            for agent in agents:
                agent.reload_at = 0
        return [
            agent
            for agent in agents
            if now >= agent.retry_at and agent not in self._running and agent not in self._queued
            if now >= agent.reload_at or agent.has_changed()
        ]

    def reload(self, agent: ServedAgent, *, urgent: bool = False) -> None:
        """An `urgent` one starts now, and holds the agent's slots back from now."""
        if urgent:
            agent.is_reloading = True
            if agent not in self._running:
                self._start(agent)
        elif agent not in self._running:
            self._queued[agent] = None
            self._start_queued()

    def forget(self, agent: ServedAgent) -> None:
        self._queued.pop(agent, None)

    async def wait(self, timeout: float | None = None) -> None:
        """Until all surveys have ended."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while self._running and (deadline is None or time.monotonic() < deadline):
            await asyncio.wait(self._running.values(), timeout=deadline and deadline - time.monotonic())

    async def close(self) -> None:
        self._queued.clear()
        await self.wait()

    def _start_queued(self) -> None:
        most_at_once = _AT_ONCE if self.is_starting else _MOST_AT_ONCE
        while self._queued and len(self._not_yet_slow) < _AT_ONCE and len(self._running) < most_at_once:
            self._start(next(iter(self._queued)))

    def _start(self, agent: ServedAgent) -> None:
        self._queued.pop(agent, None)
        self._not_yet_slow.add(agent)
        self._running[agent] = asyncio.create_task(self._reload(agent))

    def _make_room(self, agent: ServedAgent) -> None:
        self._not_yet_slow.discard(agent)
        self._start_queued()

    async def _reload(self, agent: ServedAgent) -> None:
        finding: ReloadResult | Exception
        timer = asyncio.get_running_loop().call_later(_SLOW_AFTER, self._make_room, agent)
        try:
            if not agent.is_reloading and agent.has_new_proposals():
                await in_background(agent.parse_proposals)  # meanwhile its slots go on firing
            agent.is_reloading = True
            finding = await in_background(partial(self._load, agent))
        except Exception as error:  # whatever is wrong with one agent, the others are served
            finding = error
        finally:
            agent.is_reloading = False
            del self._running[agent]
            timer.cancel()
            self._make_room(agent)
        self._on_reloaded(agent, finding)

    def _home_has_changed(self) -> bool:
        if (version := self._read_home_version()) == self._home_version:
            return False
        self._home_version = version
        try:
            self.secrets, self.config_trouble = HomeConfig(self._home), ""
        except SchedError as error:
            self.config_trouble = f"The config cannot be read. Its last good version is still used.\n{error}"
        return True

    def _read_home_version(self) -> object:
        return self._home.secrets_version(), machine_zone_version()
