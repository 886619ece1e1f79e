"""A runtime's way to its Temporal server. `temporalio` is loaded only once an agent names a task queue."""

import asyncio
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from mur_sched.errors import SchedError
from mur_sched.runs.context import HomeConfig
from mur_sched.store.home import Home
from mur_sched.temporal import require_extra

if TYPE_CHECKING:
    from mur_sched.temporal.client import TemporalClient

_LOOK_FOR_LIBRARY_EVERY = 2.0


class LazyConnection:
    def __init__(self, home: Home, home_config: Callable[[], HomeConfig]) -> None:
        self._home = home
        self._home_config = home_config
        self._is_loaded = False
        self._client: TemporalClient | None = None
        self._config_of_client: HomeConfig | None = None

    async def load_library(self) -> None:
        """In a thread, so that no reminder waits for it. If it is not installed, this waits until it is."""
        while not self._is_loaded:
            try:
                require_extra()
            except SchedError:
                await asyncio.sleep(_LOOK_FOR_LIBRARY_EVERY)  # the queue's monitor tells the owner
            else:
                await asyncio.to_thread(import_module, "mur_sched.temporal.remote_attempt")
                self._is_loaded = True

    async def client(self) -> "TemporalClient":
        """A new one after each change to the config."""
        from mur_sched.temporal.client import TemporalClient

        home_config = self._home_config()
        if self._client is None or self._config_of_client is not home_config:
            self._client = TemporalClient(self._home, home_config)
            self._config_of_client = home_config
        return self._client
