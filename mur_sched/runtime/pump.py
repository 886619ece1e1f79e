"""The outbox pump: each channel is served on its own, and the send is retried, never the run."""

import asyncio
from collections.abc import Callable, Collection

from mur_sched.runtime.buttons import Buttons
from mur_sched.runtime.courier import Courier
from mur_sched.runtime.events import Event
from mur_sched.runtime.host import Host
from mur_sched.runtime.lane import Depot, Lane
from mur_sched.runtime.station import Station

_LOOK_EVERY = 0.1  # never one long sleep: the clock may be set, or the lid shut, meanwhile
_CLERKS = 2  # more threads would only take the interpreter from the loop


class Pump:
    def __init__(self, host: Host, report: Callable[[list[Event]], None], wake: Callable[[], None]) -> None:
        self._wake_loop = wake
        self._depot = Depot(Courier(host), report, self.wake, asyncio.Semaphore(_CLERKS))
        self._buttons = Buttons(report, self.wake)
        self._lanes: dict[tuple[Station, str], Lane] = {}
        self._serving: dict[Lane, asyncio.Task[None]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._is_closed = False

    @property
    def is_sending(self) -> bool:
        """Something is being sent, or is due to be. Waiting out a backoff does not count, nor does a second hang."""
        return any((lane in self._serving or lane.is_due) and not lane.is_hanging for lane in self._lanes.values())

    def wake(self, station: Station, channels: Collection[str]) -> None:
        """These channels may have something new to send for this agent."""
        if self._is_closed:
            return
        for channel in filter(self._depot.courier.serves, channels):
            if (station, channel) not in self._lanes:
                self._lanes[station, channel] = Lane(station, channel, self._depot)
            self._lanes[station, channel].look_again()
            self._look_in(0)
        self._buttons.look(station)

    async def close(self) -> None:
        """What is in flight stays pending, and is sent again by the next runtime."""
        self._is_closed = True
        self._lanes.clear()
        tasks = [*self._serving.values(), *self._buttons.tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _look_in(self, delay: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer:
            if self._timer.when() <= loop.time() + delay:
                return
            self._timer.cancel()
        self._timer = loop.call_later(delay, self._look)

    def _look(self) -> None:
        self._timer = None
        for key, lane in list(self._lanes.items()):
            if lane in self._serving:
                continue
            if lane.is_empty or (lane.is_due and not lane.station.lock.is_at(lane.station.folder.lock_path)):
                del self._lanes[key]
            elif lane.is_due:
                self._serving[lane] = asyncio.create_task(self._serve(lane))
        if self._lanes:
            self._look_in(_LOOK_EVERY)

    async def _serve(self, lane: Lane) -> None:
        try:
            await lane.serve()
        finally:
            del self._serving[lane]
            self._wake_loop()
