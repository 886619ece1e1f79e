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
from mur_sched.runs.context import Secrets
from mur_sched.runtime.station import Station, Survey
from mur_sched.store.home import Home, machine_zone_version

POLL_EVERY = 0.35
_AT_ONCE = 2
_SLOW_AFTER = 0.05
_MOST_AT_ONCE = 16  # slow ones included


class Lookout:
    """`look` runs in a thread. `found` gets what it returned or raised, back on the loop."""

    def __init__(
        self, home: Home, look: Callable[[Station], Survey], found: Callable[[Station, Survey | Exception], None]
    ) -> None:
        self._home, self._look, self._found = home, look, found
        self._home_version = self._read_home_version()
        self.secrets = Secrets(home)
        self.config_trouble = ""
        self.is_starting = True  # nothing fires yet, and each further thread would cost memory for good
        self._polled = 0.0
        self._queued: dict[Station, None] = {}  # in order
        self._running: dict[Station, asyncio.Task[None]] = {}
        self._not_yet_slow: set[Station] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._queued)

    @property
    def until_poll(self) -> float:
        return self._polled + POLL_EVERY - time.monotonic()

    def changed(self, stations: list[Station], now: float) -> list[Station]:
        """Those that need a survey."""
        self._polled = time.monotonic()
        if self._home_has_changed():
            for station in stations:
                station.look_at = 0
        return [
            station
            for station in stations
            if now >= station.paused_until and station not in self._running and station not in self._queued
            if now >= station.look_at or station.has_changed()
        ]

    def survey(self, station: Station, *, urgent: bool = False) -> None:
        """An `urgent` one starts now, and holds the agent's slots back from now."""
        if urgent:
            station.is_surveying = True
            if station not in self._running:
                self._start(station)
        elif station not in self._running:
            self._queued[station] = None
            self._start_queued()

    def forget(self, station: Station) -> None:
        self._queued.pop(station, None)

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

    def _start(self, station: Station) -> None:
        self._queued.pop(station, None)
        self._not_yet_slow.add(station)
        self._running[station] = asyncio.create_task(self._survey(station))

    def _make_room(self, station: Station) -> None:
        self._not_yet_slow.discard(station)
        self._start_queued()

    async def _survey(self, station: Station) -> None:
        finding: Survey | Exception
        timer = asyncio.get_running_loop().call_later(_SLOW_AFTER, self._make_room, station)
        try:
            if not station.is_surveying and station.has_new_proposals():
                await in_background(station.parse_proposals)  # meanwhile its slots go on firing
            station.is_surveying = True
            finding = await in_background(partial(self._look, station))
        except Exception as error:  # whatever is wrong with one agent, the others are served
            finding = error
        finally:
            station.is_surveying = False
            del self._running[station]
            timer.cancel()
            self._make_room(station)
        self._found(station, finding)

    def _home_has_changed(self) -> bool:
        if (version := self._read_home_version()) == self._home_version:
            return False
        self._home_version = version
        try:
            self.secrets, self.config_trouble = Secrets(self._home), ""
        except SchedError as error:
            self.config_trouble = f"The config cannot be read. Its last good version is still used.\n{error}"
        return True

    def _read_home_version(self) -> object:
        return self._home.secrets_version(), machine_zone_version()
