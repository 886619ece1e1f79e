"""What the routes share: the agents, authentication, and the work that outlives a request."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request

from mur_sched.actions.listing import PagedQueries
from mur_sched.actions.owner import Owner
from mur_sched.actions.views import RunView
from mur_sched.errors import SchedError, StorageError
from mur_sched.runtime.manual import run_and_wait
from mur_sched.web.auth import Authenticator
from mur_sched.web.submissions import Submissions

T = TypeVar("T")


class AppState:
    def __init__(self, paged_queries: PagedQueries, access: Authenticator) -> None:
        self.queries = paged_queries
        self.access = access
        self.submissions = Submissions()
        self._tasks: set[asyncio.Task[Any]] = set()

    def owner(self, agent: str) -> Owner:
        """For changes only: an owner's reads also reconcile the files, which a GET must not."""
        known = self.queries.reader(agent).known_profile
        return Owner(self.queries.home.used_through("web"), agent, known)

    def run_and_wait(self, agent: str, run_id: str) -> asyncio.Task[RunView]:
        """The run goes on whether or not the request waits for it."""
        return self.in_background(run_and_wait(self.owner(agent), run_id))

    async def finished(self, agent: str, run_id: str) -> RunView:
        task = self.run_and_wait(agent, run_id)
        await asyncio.wait([task])
        if task.cancelled():
            raise StorageError(f"The server stopped before run {run_id} had finished.", "Look it up in the history.")
        return task.result()

    def in_background(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_task_done)
        return task

    def _on_task_done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        with suppress(SchedError, asyncio.CancelledError):  # the run stays queued, and the health page says why
            task.result()

    async def reconcile_in_background(self) -> None:
        """Take in new proposals, signals and hand edits where no runtime does, as any command of the owner's would."""
        seen: dict[str, object] = {}

        def reconcile_changed_agents() -> None:
            for reader in self.queries.readers():
                inputs = reader.inputs()
                if inputs != seen.get(reader.name) and not reader.folder.runtime_is_alive():
                    seen[reader.name] = inputs
                    self.owner(reader.name).reconcile_files()

        while True:
            with suppress(SchedError):
                await asyncio.to_thread(reconcile_changed_agents)
            await asyncio.sleep(1)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def closed(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)


async def app_state_of(request: Request) -> AppState:
    app_state: AppState = request.app.state.app_state
    return app_state


AppStateDependency = Annotated[AppState, Depends(app_state_of)]
