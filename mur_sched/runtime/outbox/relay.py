"""The outbox pump: each channel is served on its own, and the send is retried, never the run."""

import asyncio
from collections.abc import Callable, Collection

from mur_sched.runtime.approvals import ApprovalListener
from mur_sched.runtime.hooks import Event, RuntimeHooks
from mur_sched.runtime.outbox.attempt import SendAttempt
from mur_sched.runtime.outbox.queue import ChannelQueue, SharedState
from mur_sched.runtime.served_agent import ServedAgent

_LOOK_EVERY = 0.1  # never one long sleep: the clock may be set, or the lid shut, meanwhile
_DATABASE_THREADS = 2  # more threads would only take the interpreter from the loop


class OutboxRelay:
    def __init__(self, hooks: RuntimeHooks, report: Callable[[list[Event]], None], wake: Callable[[], None]) -> None:
        self._wake_loop = wake
        self._shared = SharedState(SendAttempt(hooks), report, self.wake, asyncio.Semaphore(_DATABASE_THREADS))
        self._buttons = ApprovalListener(report, self.wake)
        self._lanes: dict[tuple[ServedAgent, str], ChannelQueue] = {}
        self._serving: dict[ChannelQueue, asyncio.Task[None]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._is_closed = False

    @property
    def is_sending(self) -> bool:
        """Something is being sent, or is due to be. Waiting out a backoff does not count, nor does a second hang."""
        return any((lane in self._serving or lane.is_due) and not lane.is_hanging for lane in self._lanes.values())

    def wake(self, agent: ServedAgent, channels: Collection[str]) -> None:
        """These channels may have something new to send for this agent."""
        if self._is_closed:
            return
        for channel in filter(self._shared.courier.serves, channels):
            if (agent, channel) not in self._lanes:
                self._lanes[agent, channel] = ChannelQueue(agent, channel, self._shared)
            self._lanes[agent, channel].request_check()
            self._check_after(0)
        self._buttons.refresh(agent)

    async def close(self) -> None:
        """What is in flight stays pending, and is sent again by the next runtime."""
        self._is_closed = True
        self._lanes.clear()
        tasks = [*self._serving.values(), *self._buttons.tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _check_after(self, delay: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer:
            if self._timer.when() <= loop.time() + delay:
                return
            self._timer.cancel()
        self._timer = loop.call_later(delay, self._check)

    def _check(self) -> None:
        self._timer = None
        for key, lane in list(self._lanes.items()):
            if lane in self._serving:
                continue
            if lane.is_empty or (lane.is_due and not lane.agent.lock.is_at(lane.agent.folder.lock_path)):
                del self._lanes[key]
            elif lane.is_due:
                self._serving[lane] = asyncio.create_task(self._serve(lane))
        if self._lanes:
            self._check_after(_LOOK_EVERY)

    async def _serve(self, lane: ChannelQueue) -> None:
        try:
            await lane.serve()
        finally:
            del self._serving[lane]
            self._wake_loop()
