"""Noticing changes to the home, and surveying the agents that they touch, away from the loop."""

import asyncio
import time
from collections.abc import Callable

from mur_sched.model.errors import SchedError
from mur_sched.runs.context import Secrets
from mur_sched.runtime.station import Station, Survey
from mur_sched.store.files import version_of
from mur_sched.store.home import Home

POLL_EVERY = 0.35


class Lookout:
    """`look` runs in a thread. `found` gets what it returned or raised, back on the loop."""

    def __init__(
        self, home: Home, look: Callable[[Station], Survey], found: Callable[[Station, Survey | Exception], None]
    ) -> None:
        self._home, self._look, self._found = home, look, found
        self._config_versions = self._read_config_versions()
        self.secrets = Secrets(home)
        self.config_trouble = ""
        self._polled = 0.0
        self._surveys: dict[Station, asyncio.Task[None]] = {}
        self._surveyors = asyncio.Semaphore(2)  # more threads would only take the interpreter from the loop

    @property
    def is_busy(self) -> bool:
        return bool(self._surveys)

    @property
    def until_poll(self) -> float:
        return self._polled + POLL_EVERY - time.monotonic()

    def changed(self, stations: list[Station], now: float) -> list[Station]:
        """Those that need a survey."""
        self._polled = time.monotonic()
        if self._config_has_changed():
            for station in stations:
                station.look_at = 0
        return [
            station
            for station in stations
            if not station.is_surveying and now >= station.paused_until
            if now >= station.look_at or station.has_changed()
        ]

    def survey(self, station: Station) -> None:
        station.is_surveying = True
        self._surveys[station] = asyncio.create_task(self._survey(station))

    async def wait(self, timeout: float | None = None) -> None:
        if self._surveys:
            await asyncio.wait(self._surveys.values(), timeout=timeout)

    async def _survey(self, station: Station) -> None:
        finding: Survey | Exception
        try:
            async with self._surveyors:
                finding = await asyncio.to_thread(self._look, station)
        except Exception as error:  # whatever is wrong with one agent, the others are served
            finding = error
        finally:
            station.is_surveying = False
            del self._surveys[station]
        self._found(station, finding)

    def _config_has_changed(self) -> bool:
        if (versions := self._read_config_versions()) == self._config_versions:
            return False
        self._config_versions = versions
        try:
            self.secrets, self.config_trouble = Secrets(self._home), ""
        except SchedError as error:
            self.config_trouble = f"The config cannot be read. Its last good version is still used.\n{error}"
        return True

    def _read_config_versions(self) -> object:
        return version_of(self._home.config_path), version_of(self._home.secrets_path)
