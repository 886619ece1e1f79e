"""For programs that host their own agent.

scheduler = Scheduler(runner=my_agent, on_result=post_to_chat, on_proposal=ask_the_owner)
scheduler.create_agent("bot", exist_ok=True)
receipt = scheduler.agent("bot").propose({"in": "10m", "message": "Stretch", "asked_for": words, "reply_to": chat})
scheduler.owner("bot").accept(receipt.id)
await scheduler.run()
"""

import asyncio
import inspect
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

from mur_sched.actions.agent import Agent
from mur_sched.actions.agent.toolbox import Answer, Toolbox
from mur_sched.actions.owner import Owner, agent_folders, agents
from mur_sched.actions.owner.agent_folders import RemovedAgent, RenamedAgent
from mur_sched.actions.owner.base import require_owner
from mur_sched.actions.owner.import_reports import ImportedJob, ImportReport
from mur_sched.actions.views import (
    AdjustedEntry,
    EntryDetail,
    EntryView,
    Firing,
    ItemView,
    ProposalView,
    Receipt,
    RunView,
    plain,
)
from mur_sched.channels.base import Message, SendError
from mur_sched.errors import FieldsError, NotFoundError, SchedError
from mur_sched.execution.context import HostedRunner, TurnRequest
from mur_sched.model.destinations import HOSTED_PREFIX
from mur_sched.runtime.hooks import Event, RuntimeHooks
from mur_sched.runtime.loop import Runtime
from mur_sched.runtime.manual import run_and_wait
from mur_sched.store.home import Home

__all__ = [
    "AdjustedEntry",
    "Agent",
    "Answer",
    "EntryDetail",
    "EntryView",
    "FieldsError",
    "Firing",
    "ImportReport",
    "ImportedJob",
    "ItemView",
    "Message",
    "NotFoundError",
    "Owner",
    "ProposalView",
    "Receipt",
    "RemovedAgent",
    "RenamedAgent",
    "RunView",
    "SchedError",
    "Scheduler",
    "SendError",
    "Toolbox",
    "TurnRequest",
    "plain",
]

T = TypeVar("T")
Callback = Callable[[T], Awaitable[object] | None]

log = logging.getLogger("mur_sched")


class Scheduler:
    """A home, with your program as its runner and as some of its channels. Callbacks may be async or not.

    `on_result` and `on_notice` are served from the outbox: one that raises is called again with the same `key`.
    `on_proposal` is called for each proposal that waits for the owner, again after a restart if it still does.
    """

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        runner: HostedRunner | None = None,
        channels: Mapping[str, Callback[Message]] | None = None,
        on_result: Callback[Message] | None = None,
        on_notice: Callback[Message] | None = None,
        on_proposal: Callback[ProposalView] | None = None,
    ) -> None:
        listening = {kind: callback for kind, callback in (("result", on_result), ("notice", on_notice)) if callback}
        hosted = {**(channels or {}), **{HOSTED_PREFIX + kind: callback for kind, callback in listening.items()}}
        self.home = Home(home, hosts_runner=runner is not None, hosted_channels=tuple(channels or ()))
        self._on_proposal = on_proposal and _awaited(on_proposal)
        self._callbacks: set[asyncio.Future[None]] = set()
        self._agents: dict[str, Agent] = {}  # each keeps what it has read until that changes
        self._owners: dict[str, Owner] = {}
        self._hooks = RuntimeHooks(
            runner=runner,
            channels={name: _awaited(callback) for name, callback in hosted.items()},
            listeners={kind: HOSTED_PREFIX + kind for kind in listening},
            on_events=self._on_events,
            wants_proposals=on_proposal is not None,
        )

    def create_agent(
        self, name: str, *, tz: str | None = None, holidays: str | None = None, exist_ok: bool = False
    ) -> None:
        if not (exist_ok and self.home.has(name)):
            agents.create(self.home, name, tz=tz, holidays=holidays)

    def rename_agent(self, name: str, new_name: str) -> RenamedAgent:
        """It keeps its history, and the entries that send to it follow."""
        return agent_folders.rename(self.home, name, new_name)

    def remove_agent(self, name: str) -> RemovedAgent:
        """Set its folder aside. Nothing is deleted."""
        return agent_folders.remove(self.home, name)

    def agent(self, name: str) -> Agent:
        """The agent's side, across all of its chats. It cannot grant."""
        if name not in self._agents or not self.home.has(name):
            self._agents[name] = Agent(self.home, name)
        return self._agents[name]

    def tools(self, name: str, *, reply_to: str | None = None, scheduled: bool = False) -> Toolbox:
        """What a model is given: schemas and a dispatcher, kept to one chat by `reply_to`.

        Pass `scheduled` inside your runner, where a tool call is no sign that the owner is there.
        """
        return Toolbox(self.agent(name), reply_to=reply_to, scheduled=scheduled)

    def owner(self, name: str) -> Owner:
        """The side for a person's own actions."""
        require_owner()
        if name not in self._owners or not self.home.has(name):
            self._owners[name] = Owner(self.home, name)
        return self._owners[name]

    async def run(self, *names: str) -> None:
        """Serve these agents, or all, until this is cancelled."""
        await Runtime(self.home, names, self._hooks).run()

    @asynccontextmanager
    async def running(self, *names: str) -> AsyncIterator[None]:
        """Serve in the background for the length of an `async with`."""
        runtime = Runtime(self.home, names, self._hooks)
        await runtime.start()
        serving = asyncio.create_task(runtime.serve())
        try:
            yield
        finally:
            runtime.stop()
            await serving

    async def drain(self, *names: str) -> None:
        """Handle what is due, sends included, and return."""
        problems = await Runtime(self.home, names, self._hooks).drain()
        await asyncio.gather(*self._callbacks, return_exceptions=True)
        if problems:
            raise SchedError("\n".join(problems))

    async def fire(self, name: str, entry: str | int, *, test: bool = False) -> RunView:
        """Run an entry now, using up no slot."""
        owner = self.owner(name)
        return await run_and_wait(owner, await asyncio.to_thread(owner.request_firing, entry, test=test), self._hooks)

    async def reply(self, name: str, item: int, text: str) -> RunView:
        """Give the agent a turn that goes on from one of its results."""
        owner = self.owner(name)
        return await run_and_wait(owner, await asyncio.to_thread(owner.request_reply, item, text), self._hooks)

    def _on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.event == "error":
                log.error("%s: %s", event.agent or "mur-sched", event.text)
            elif event.proposal and self._on_proposal:
                task = asyncio.ensure_future(self._on_proposal(event.proposal))
                self._callbacks.add(task)
                task.add_done_callback(self._callback_done)

    def _callback_done(self, task: "asyncio.Future[None]") -> None:
        self._callbacks.discard(task)
        if not task.cancelled() and task.exception():
            log.error("on_proposal failed", exc_info=task.exception())


def _awaited(callback: Callback[T]) -> Callable[[T], Awaitable[None]]:
    async def call(argument: T) -> None:
        answer = callback(argument)
        if inspect.isawaitable(answer):
            await answer

    return call
