"""Seeing a requested run through: by waiting for the runtime, or by taking the agent's lock when there is none."""

import asyncio
from contextlib import suppress

from mur_sched.actions.owner import Owner
from mur_sched.actions.views import RunView
from mur_sched.model.errors import SchedError
from mur_sched.runtime.hooks import RuntimeHooks
from mur_sched.runtime.loop import Runtime
from mur_sched.runtime.registry import AlreadyServedError

_SEND_TIMEOUT = 3.0


async def run_and_wait(owner: Owner, run_id: str, hooks: RuntimeHooks | None = None) -> RunView:
    """The run, once it has finished and its deliveries have had a first try."""
    while (run := await asyncio.to_thread(owner.run, run_id)).phase != "finished":
        holder = owner.folder.lock_info()
        if holder is None:
            with suppress(AlreadyServedError):
                if troubles := await Runtime(owner.home, [owner.name], hooks, only_run=run_id).drain():
                    raise SchedError(troubles[0])
                continue
        elif holder.role == "runtime" and not holder.is_ticking:
            raise SchedError(
                f"The runtime (process {holder.pid}) is not ticking, so run {run_id} is waiting for it.",
                "See `mur-sched status`.",
            )
        await asyncio.sleep(0.03)
    with suppress(TimeoutError):
        async with asyncio.timeout(_SEND_TIMEOUT):
            while any(each.state == "pending" and not each.attempts for each in run.deliveries):
                await asyncio.sleep(0.03)
                run = await asyncio.to_thread(owner.run, run_id)
    return run
