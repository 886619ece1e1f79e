"""Checking that a task queue has a server and a worker, and telling the owner when it has not."""

import asyncio
import os
import time
from collections.abc import Callable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mur_sched.errors import SchedError
from mur_sched.execution.threads import in_background
from mur_sched.model.records import QUEUE_NOTE, QueueReport
from mur_sched.model.text import one_line
from mur_sched.model.times import DAY
from mur_sched.runs.transaction import Transaction
from mur_sched.temporal import UnreachableError, require_extra
from mur_sched.temporal.connection import LazyConnection

_CHECK_EVERY = 2.0
_LASTING_AFTER = 10.0  # a server or a worker that is only restarting is not worth a notice


class QueueStatus(Struct, frozen=True):
    """With no problem, the queue has a worker."""

    queue: str
    problem: str = ""
    remedy: str = ""
    is_lasting: bool = False
    days: int = 0  # that it has lasted, so that it counts as another status each day


class QueueMonitor:
    """It checks until its `task` is cancelled, and calls `on_status` after each check."""

    def __init__(self, queue: str, connection: LazyConnection, on_status: Callable[[QueueStatus], None]) -> None:
        self.status: QueueStatus | None = None
        self._queue = queue
        self._connection = connection
        self._on_status = on_status
        self.task = asyncio.create_task(self._keep_checking())

    async def _keep_checking(self) -> None:
        status = QueueStatus(self._queue)
        changed_at = time.monotonic()
        while True:
            seen = await self._check()
            if seen.problem != status.problem:
                status = seen
                changed_at = time.monotonic()
            duration = time.monotonic() - changed_at
            if status.problem and (seen.is_lasting or duration >= _LASTING_AFTER):
                status = replace(status, is_lasting=True, days=int(duration) // DAY)
            self.status = status
            self._on_status(status)
            await asyncio.sleep(_CHECK_EVERY / 2 if status.problem else _CHECK_EVERY)

    async def _check(self) -> QueueStatus:
        try:
            require_extra()
            await self._connection.load_library()
            client = await self._connection.client()
            await in_background(client.signing_key)  # so that the owner can copy it to the workers before any run
            await client.require_worker(self._queue, time.time())
        except SchedError as error:
            may_pass = isinstance(error, UnreachableError)
            return QueueStatus(self._queue, error.cause, error.remedy, is_lasting=not may_pass)
        except Exception as error:  # a monitor that died would hold every run, and say nothing
            problem = f"Temporal's library failed: {one_line(repr(error), 300)}"
            return QueueStatus(self._queue, problem, "Check its version.")
        return QueueStatus(self._queue)


def record_queue_status(transaction: Transaction, status: QueueStatus) -> str:
    """Keep it for the `status` command. Returns the notice that the owner was given, if there was one."""
    told = msgspec.convert(transaction.queries.note(QUEUE_NOTE, {}), QueueReport).told
    problem = transaction.context.mask.output(status.problem)
    remedy = transaction.context.mask.output(status.remedy)
    if status.is_lasting and problem != told:
        transaction.forget_daily(QUEUE_NOTE)

    notice = ""
    if status.is_lasting and transaction.is_first_today(QUEUE_NOTE):
        told = problem
        notice = f"{problem} The turns and scripts of {transaction.agent} wait until that is mended. {remedy}"
    elif told and not problem:
        told = ""
        notice = f"The task queue `{one_line(status.queue)}` is served again, and {transaction.agent} goes on."
    if notice:
        transaction.notify(notice)
    transaction.queries.save_note(QUEUE_NOTE, QueueReport(os.getpid(), status.queue, problem, remedy, told))
    return notice
