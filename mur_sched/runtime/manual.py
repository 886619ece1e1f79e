"""Waiting for a run that `fire` or `send` asked for. If no runtime is alive, this process executes it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from mur_sched.actions.owner import Owner
from mur_sched.actions.permission_views import PermissionView
from mur_sched.actions.views import RunView
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.execution.threads import in_background
from mur_sched.runtime.hooks import RuntimeHooks
from mur_sched.runtime.loop import Runtime
from mur_sched.runtime.registry import AlreadyServedError

_SEND_TIMEOUT = 3.0


async def tell_of_requests(owner: Owner, run_id: str, tell: Callable[[PermissionView], None]) -> None:
    """Each request for permission that the run makes, once, until this is cancelled."""
    told = set()
    while True:
        await asyncio.sleep(0.2)
        with suppress(SchedError):
            for view in await asyncio.to_thread(owner.permissions):
                if view.run == run_id and view.id not in told:
                    told.add(view.id)
                    await in_background(partial(tell, view))


async def run_and_wait(owner: Owner, run_id: str, hooks: RuntimeHooks | None = None) -> RunView:
    """The run, once it has finished and its deliveries have had a first try."""
    while True:
        run = await asyncio.to_thread(owner.run, run_id)
        if run.phase == "finished":
            break
        lock_info = owner.folder.lock_info()
        if lock_info is None:
            with suppress(AlreadyServedError):
                problems = await Runtime(owner.home, [owner.name], hooks, only_run=run_id).drain()
                if problems:
                    raise SchedError(problems[0])
                continue
        elif lock_info.role == "runtime" and not lock_info.is_ticking:
            raise SchedError(
                f"The runtime (process {lock_info.pid}) is not ticking, so run {run_id} is waiting for it.",
                Remedy("See {}.", Command.STATUS.step()),
            )
        await asyncio.sleep(0.03)
    with suppress(TimeoutError):
        async with asyncio.timeout(_SEND_TIMEOUT):
            while any(each.state == "pending" and not each.attempts for each in run.deliveries):
                await asyncio.sleep(0.03)
                run = await asyncio.to_thread(owner.run, run_id)
    return run
