"""One agent's queue for one channel.

What is new gets a try at once. What failed is retried in rounds, and the wait between rounds belongs to the queue: it
grows only while nothing at all gets through. So a flaky channel is emptied quickly and a dead one is left in peace.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from math import inf
from typing import Literal, TypeVar

from msgspec import Struct

from mur_sched.channels.base import NoAnswerError, NoConnectionError, SendError
from mur_sched.errors import BusyError, DatabaseError, SchedError
from mur_sched.execution.bugs import log_bug
from mur_sched.execution.threads import in_background
from mur_sched.runs.outbox import (
    LONGEST_HOLD,
    PendingDelivery,
    held_until,
    pending_deliveries,
    record_send_attempt,
    save_progress_of,
)
from mur_sched.runs.transaction import open_transaction
from mur_sched.runtime.hooks import Event
from mur_sched.runtime.outbox.sender import Sender
from mur_sched.runtime.served_agent import ServedAgent

T = TypeVar("T")

FIRST_WAIT, GROWTH, LONGEST_WAIT = 0.5, 1.6, 300.0
_DOWN_AFTER = 8  # failures in a row that end a round of retries
_PAGE = 50
_RECORD_EVERY = 0.2
_LOCK_TIMEOUT = 0.01  # all queues share the threads, so a held database is waited for outside them
_WAIT_WHILE_LOCKED = 0.05


class SharedState(Struct, frozen=True):
    """What all queues share."""

    sender: Sender
    report: Callable[[list[Event]], None]
    wake: Callable[[ServedAgent, set[str]], None]
    db_semaphore: asyncio.Semaphore  # threads at work on databases
    rate_limited_until: dict[str, float] = {}  # by channel, since a service's Retry-After binds every agent


class ChannelQueue:
    def __init__(self, agent: ServedAgent, channel: str, shared: SharedState) -> None:
        self.agent = agent
        self._channel = channel
        self._shared = shared
        self._now = agent.folder.home.now
        self.is_hanging = False
        self._has_new = True
        self._tried_up_to = 0  # the place in the queue up to which all have had a try
        self._retry_from = 0  # where the last round broke off, so that bad messages cannot starve those behind them
        self._wait = FIRST_WAIT
        self._retry_at = inf
        self._home_config = agent.context.home_config
        # Kept until they are committed, so that a full disk does not make one message many.
        self._unrecorded: list[PendingDelivery] = []
        self._recorded_at = 0.0
        self._last_error = ""

    @property
    def is_empty(self) -> bool:
        return not self._has_new and self._retry_at == inf

    @property
    def is_due(self) -> bool:
        return (self._has_new or self._may_retry) and not self._is_rate_limited

    @property
    def _may_retry(self) -> bool:
        # A wait that is longer than any of ours means that the clock was set back.
        is_waiting = 0 < self._retry_at - self._now() <= LONGEST_WAIT + 1
        return self._retry_at != inf and not is_waiting

    @property
    def _is_rate_limited(self) -> bool:
        return 0 < self._shared.rate_limited_until.get(self._channel, 0) - self._now() <= LONGEST_HOLD + 1

    def request_check(self) -> None:
        self._has_new = True
        if self._home_config is not self.agent.context.home_config:  # the owner may just have mended the channel
            self._home_config = self.agent.context.home_config
            self._end_backoff()

    async def serve(self) -> None:
        """Send until nothing is due."""
        try:
            await self._record()
            while self.is_due:
                if self._has_new:
                    await self._send_new()
                    await self._record()
                if self._may_retry and not self._is_rate_limited:
                    await self._retry()
                    await self._record()
        except Exception as error:  # what could not be recorded is still pending
            self._has_new = False
            self._back_off()
            if not isinstance(error, SchedError) and str(error) != self._last_error:
                log_bug(error, self.agent.context.mask.output)
            self._log("error", str(error))

    async def _send_new(self) -> None:
        self._has_new = False
        unreached = 0
        async for pending in self._pending_after(self._tried_up_to):
            if not await self._try(pending):
                self._retry_at = min(self._retry_at, self._now() + self._wait)
            unreached = unreached + 1 if isinstance(pending.error, NoConnectionError) else 0
            if self.is_hanging or unreached >= _DOWN_AFTER:  # the rest would fare no better, so the rounds have them
                self._tried_up_to = await self._with_database(self._end_of_queue)
                self._retry_from = _resume_after(pending)
                self._retry_at = self._now() + self._wait
                return
        self._has_new |= self._is_rate_limited

    async def _retry(self) -> None:
        start = self._retry_from
        self._retry_from = 0
        is_left, failures = False, 0
        async for pending in self._pending_after(start):
            failures = 0 if await self._try(pending) else failures + 1
            is_left |= failures > 0
            if self.is_hanging or failures >= _DOWN_AFTER:
                self._retry_from = _resume_after(pending)
                break
        else:
            if start or self._is_rate_limited:  # the round goes on, from the head of the queue
                return
        self._retry_at = inf
        if is_left or self._retry_from:
            self._back_off()

    async def _try(self, pending: PendingDelivery) -> bool:
        """False if it is to be tried again."""
        pending.delivery.attempts += 1
        try:
            while not await self._shared.sender.send_part(self.agent.context, pending):
                pending.delivery.parts_sent += 1
                with suppress(DatabaseError):  # on a full disk, to break off would send this part again at each try
                    await self._with_database(partial(self._save_parts_sent, pending))
        except SendError as error:
            pending.error = error
            if error.retry_after:
                self._shared.rate_limited_until[self._channel] = self._now() + min(error.retry_after, LONGEST_HOLD)
        else:
            self._end_backoff()
        self._unrecorded.append(pending)
        self._tried_up_to = max(self._tried_up_to, pending.place)
        is_done = not pending.error or pending.error.permanent
        hangs = isinstance(pending.error, NoAnswerError)
        # A success is committed at once, so that a kill repeats one message at most. Quick failures share a commit.
        if is_done or hangs or time.monotonic() - self._recorded_at > _RECORD_EVERY:
            await self._record()
        self.is_hanging = hangs
        return is_done

    async def _record(self) -> None:
        if not self._unrecorded:
            return
        channels_to_wake = await self._with_database(self._save_tries)
        if channels_to_wake:
            self._shared.wake(self.agent, channels_to_wake)
        for pending in self._unrecorded:
            if pending.error:
                self._log("delivery", f"{pending.delivery.state}: {pending.delivery.error}")
        self._unrecorded = []
        self._recorded_at = time.monotonic()

    def _end_backoff(self) -> None:
        self._wait = FIRST_WAIT
        if self._retry_at != inf:
            self._retry_at = min(self._retry_at, self._now() + FIRST_WAIT)

    def _back_off(self) -> None:
        self._retry_at = self._now() + self._wait
        self._wait = min(self._wait * GROWTH, LONGEST_WAIT)

    def _log(self, kind: Literal["delivery", "error"], text: str) -> None:
        if text != self._last_error:
            self._last_error = text
            self._shared.report(
                [Event(kind, self.agent.name, self.agent.context.mask.output(f"{self._channel} {text}"))]
            )

    async def _pending_after(self, after: int) -> AsyncIterator[PendingDelivery]:
        """What is pending past a place, until the service asks for a pause."""
        while True:
            page, hold = await self._with_database(partial(self._read, after))
            if hold > self._now():
                self._shared.rate_limited_until[self._channel] = max(
                    hold, self._shared.rate_limited_until.get(self._channel, 0)
                )
            for pending in page:
                if self._is_rate_limited:
                    return
                yield pending
            if len(page) < _PAGE:
                return
            after = page[-1].place

    async def _with_database(self, work: Callable[[], T]) -> T:
        """Off the loop, and in short turns, so that one locked database holds up no other queue."""
        while True:
            with suppress(BusyError):
                async with self._shared.db_semaphore:
                    return await in_background(work)
            await asyncio.sleep(_WAIT_WHILE_LOCKED)

    def _read(self, after: int) -> tuple[list[PendingDelivery], float]:
        with self.agent.folder.database.read(_LOCK_TIMEOUT) as queries:
            page = pending_deliveries(self.agent.context, queries, self._channel, after, _PAGE)
            return page, held_until(queries, self._channel)

    def _end_of_queue(self) -> int:
        with self.agent.folder.database.read(_LOCK_TIMEOUT) as queries:
            return queries.end_of_queue()

    def _save_parts_sent(self, pending: PendingDelivery) -> None:
        with self.agent.folder.database.write(_LOCK_TIMEOUT) as queries:
            save_progress_of(queries, pending)

    def _save_tries(self) -> set[str]:
        with open_transaction(self.agent.context, _LOCK_TIMEOUT) as transaction:
            for pending in self._unrecorded:
                record_send_attempt(transaction, pending)
        return transaction.channels


def _resume_after(pending: PendingDelivery) -> int:
    """If the message cannot have been at fault, the queue keeps its order."""
    return 0 if isinstance(pending.error, NoConnectionError) else pending.place
