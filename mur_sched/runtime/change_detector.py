"""Noticing changes to the home, and reloading the agents that they touch, away from the loop.

Each reload has a thread of its own. They start a few at a time, since more threads would only contend with the loop
for the GIL. But one that is slow makes room for the next, and one that a due slot waits for starts at once.
"""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from mur_sched.errors import SchedError
from mur_sched.execution.threads import in_background
from mur_sched.files import Version, version_of
from mur_sched.runs.context import HomeConfig
from mur_sched.runs.executor import RemoteExecutor
from mur_sched.runs.known_secrets import token_files
from mur_sched.runtime.reload import ReloadResult, parse_proposals, reload_agent
from mur_sched.runtime.served_agent import ServedAgent
from mur_sched.store.home import Home
from mur_sched.store.machine_zone import machine_zone_version

POLL_EVERY = 0.35
_AT_ONCE = 2
_SLOW_AFTER = 0.05
_MOST_AT_ONCE = 16  # slow ones included


class ChangeDetector:
    """`on_reloaded` is called on the loop, with what a reload returned or raised."""

    def __init__(
        self, home: Home, remote: RemoteExecutor, on_reloaded: Callable[[ServedAgent, ReloadResult | Exception], None]
    ) -> None:
        self._home = home
        self._remote = remote
        self._on_reloaded = on_reloaded
        self._home_version = self._read_home_version()
        self.home_config = HomeConfig(home)
        self._token_versions = self._read_token_versions()
        self.is_starting = True  # nothing fires yet, and each further thread would cost memory for good
        self._config_error = ""
        self._polled_at = 0.0
        self._queued: dict[ServedAgent, None] = {}  # in order
        self._running: dict[ServedAgent, asyncio.Task[None]] = {}
        self._not_yet_slow: set[ServedAgent] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._queued)

    @property
    def seconds_until_poll(self) -> float:
        return self._polled_at + POLL_EVERY - time.monotonic()

    def poll(self, agents: list[ServedAgent], now: float) -> list[ServedAgent]:
        """Those that need a reload."""
        self._polled_at = time.monotonic()
        if self._reload_home_config():
            for agent in agents:
                agent.request_reload()
        return [agent for agent in agents if self._needs_reload(agent, now)]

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
        """Until all reloads have ended."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while self._running:
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                return
            await asyncio.wait(self._running.values(), timeout=left)

    async def close(self) -> None:
        self._queued.clear()
        await self.wait()

    def _needs_reload(self, agent: ServedAgent, now: float) -> bool:
        if now < agent.retry_at or agent in self._running or agent in self._queued:
            return False
        return now >= agent.reload_at or agent.has_changed()

    def _start_queued(self) -> None:
        most_at_once = _AT_ONCE if self.is_starting else _MOST_AT_ONCE
        while self._queued and len(self._not_yet_slow) < _AT_ONCE and len(self._running) < most_at_once:
            self._start(next(iter(self._queued)))

    def _start(self, agent: ServedAgent) -> None:
        self._queued.pop(agent, None)
        self._not_yet_slow.add(agent)
        self._running[agent] = asyncio.create_task(self._reload_in_thread(agent))

    def _make_room(self, agent: ServedAgent) -> None:
        self._not_yet_slow.discard(agent)
        self._start_queued()

    async def _reload_in_thread(self, agent: ServedAgent) -> None:
        result: ReloadResult | Exception
        timer = asyncio.get_running_loop().call_later(_SLOW_AFTER, self._make_room, agent)
        try:
            if not agent.is_reloading and agent.has_new_proposals():
                await in_background(partial(parse_proposals, agent))  # meanwhile its slots go on firing
            agent.is_reloading = True
            result = await in_background(
                partial(reload_agent, agent, self.home_config, self._config_error, self._remote)
            )
        except Exception as error:  # whatever is wrong with one agent, the others are served
            result = error
        finally:
            agent.is_reloading = False
            del self._running[agent]
            timer.cancel()
            self._make_room(agent)
        self._on_reloaded(agent, result)

    def _reload_home_config(self) -> bool:
        """True if it had changed."""
        version = self._read_home_version()
        if version == self._home_version and self._read_token_versions() == self._token_versions:
            return False
        self._home_version = version
        try:
            self.home_config = HomeConfig(self._home)
            self._config_error = ""
        except SchedError as error:
            self._config_error = f"The config cannot be read. Its last good version is still used.\n{error}"
        self._token_versions = self._read_token_versions()
        return True

    def _read_home_version(self) -> object:
        return self._home.secrets_version(), machine_zone_version()

    def _read_token_versions(self) -> list[Version]:
        """Another program may rotate a token, and the new one has to be masked too."""
        return [version_of(path) for path in token_files(self._home, self.home_config.config)]
