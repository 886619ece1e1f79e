"""Serving each agent's queue for each channel on its own, so that one which hangs holds up no other."""

import asyncio
from collections.abc import Callable, Collection

from mur_sched.runtime.hooks import Event, RuntimeHooks
from mur_sched.runtime.outbox.retry_queue import ChannelQueue, SharedState
from mur_sched.runtime.outbox.sender import Sender
from mur_sched.runtime.served_agent import ServedAgent

_CHECK_EVERY = 0.1  # never one long sleep: the clock may be set, or the lid shut, meanwhile
_DATABASE_THREADS = 2  # more threads would only contend with the loop for the GIL


class OutboxRelay:
    def __init__(self, hooks: RuntimeHooks, report: Callable[[list[Event]], None], wake: Callable[[], None]) -> None:
        self._wake_loop = wake
        self._shared = SharedState(Sender(hooks), report, self.wake, asyncio.Semaphore(_DATABASE_THREADS))
        self._queues: dict[tuple[ServedAgent, str], ChannelQueue] = {}
        self._serving: dict[ChannelQueue, asyncio.Task[None]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._is_closed = False

    @property
    def is_sending(self) -> bool:
        """Something is being sent, or is due to be. Waiting out a backoff does not count, nor does a second hang."""
        return any((queue in self._serving or queue.is_due) and not queue.is_hanging for queue in self._queues.values())

    def wake(self, agent: ServedAgent, channels: Collection[str]) -> None:
        """These channels may have something new to send for this agent."""
        if self._is_closed:
            return
        for channel in filter(self._shared.sender.serves, channels):
            if (agent, channel) not in self._queues:
                self._queues[agent, channel] = ChannelQueue(agent, channel, self._shared)
            self._queues[agent, channel].request_check()
            self._check_after(0)

    async def close(self) -> None:
        """What is in flight stays pending, and is sent again by the next runtime."""
        self._is_closed = True
        self._queues.clear()
        tasks = list(self._serving.values())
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
        for key, queue in list(self._queues.items()):
            if queue in self._serving:
                continue
            if queue.is_empty or (queue.is_due and not queue.agent.holds_lock):
                del self._queues[key]
            elif queue.is_due:
                self._serving[queue] = asyncio.create_task(self._serve(queue))
        if self._queues:
            self._check_after(_CHECK_EVERY)

    async def _serve(self, queue: ChannelQueue) -> None:
        try:
            await queue.serve()
        finally:
            del self._serving[queue]
            self._wake_loop()
