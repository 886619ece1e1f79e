"""Requesting `heartbeat_url` while all is well, so that a service outside notices when this machine is off or full."""

import asyncio
from collections.abc import Callable
from functools import partial

from mur_sched.channels.base import SendError
from mur_sched.errors import SchedError
from mur_sched.execution.threads import in_background
from mur_sched.files import write_atomically
from mur_sched.model.config import expand_variables
from mur_sched.model.times import MINUTE
from mur_sched.runs.context import HomeConfig
from mur_sched.runtime.hooks import Event
from mur_sched.store.home import Home


class Heartbeat:
    def __init__(self, home: Home, report: Callable[[list[Event]], None]) -> None:
        self._home = home
        self._report = report
        self._sent_at = 0.0
        self._task: asyncio.Task[None] | None = None
        self._last_problem = ""

    @property
    def is_sending(self) -> bool:
        return self._task is not None and not self._task.done()

    def is_due(self, home_config: HomeConfig) -> bool:
        has_url = home_config.config.heartbeat_url is not None
        return has_url and not self.is_sending and abs(self._home.now() - self._sent_at) >= MINUTE

    def send(self, home_config: HomeConfig) -> None:
        self._sent_at = self._home.now()
        self._task = asyncio.create_task(self._send(home_config))

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def _send(self, home_config: HomeConfig) -> None:
        problem = ""
        try:
            await in_background(partial(_request, self._home, home_config))
        except (SchedError, SendError) as error:
            problem = home_config.known.masker().output(f"The heartbeat was not sent: {error}")
        if problem not in ("", self._last_problem):
            self._report([Event("delivery", text=problem)])
        self._last_problem = problem


def _request(home: Home, home_config: HomeConfig) -> None:
    from mur_sched.channels.http import check_url, require_success, stream

    url = expand_variables(home_config.config.heartbeat_url or "", home_config.variables).strip()
    check_url(url)
    # An idle runtime writes nothing, and would not notice a full disk until a slot was due.
    write_atomically(home.path / "heartbeat", f"{home.now():.0f}\n".encode())
    with stream("GET", url, {}) as response:
        require_success(response)
