"""Hearing Accept and Decline on interactive channels. An account is listened to only around a waiting proposal."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial

from mur_sched.actions.owner.button_answers import ButtonAnswers
from mur_sched.channels.base import Choice, ChoiceListener, InteractiveChannel, ListenerConflictError, SendError
from mur_sched.channels.opening import may_offer_choices, open_channel
from mur_sched.errors import SchedError
from mur_sched.execution.threads import in_background
from mur_sched.files import Version, version_of
from mur_sched.model.config import Address
from mur_sched.model.entry import Routing
from mur_sched.model.times import MINUTE
from mur_sched.runs.context import AgentContext
from mur_sched.runs.transaction import open_transaction
from mur_sched.runtime.hooks import Event
from mur_sched.runtime.served_agent import ServedAgent

_LISTEN_ON_FOR = 10 * MINUTE  # after the last proposal, so that an answer which comes too late is told so
_LONG_PAUSE = 5 * MINUTE
_NO_LONGER_WAITING = "This is no longer waiting: it was decided, changed or withdrawn, or has lapsed. Nothing was done."


class Subscription:
    """An agent whose proposals go to an interactive channel. Its methods block."""

    def __init__(self, agent: ServedAgent) -> None:
        self.agent = agent
        self.actions = ButtonAnswers(agent.folder.home, agent.name)

    def channels(self) -> list[InteractiveChannel]:
        channels = []
        for address in _interactive_addresses(self.agent.context):
            with suppress(SchedError):
                channel = open_channel(address)
                if isinstance(channel, InteractiveChannel) and channel.owner:
                    channels.append(channel)
        return channels

    def channels_awaiting_an_answer(self) -> list[InteractiveChannel]:
        with suppress(SchedError):
            if self.agent.holds_lock and self.actions.waiting_by_token():
                return self.channels()
        return []

    def is_owner(self, account: str, user: str) -> bool:
        return any(channel.account == account and channel.owner == user for channel in self.channels())


class ButtonListener:
    def __init__(self, report: Callable[[list[Event]], None], wake: Callable[[ServedAgent, set[str]], None]) -> None:
        self.tasks: set[asyncio.Task[None]] = set()
        self._report = report
        self._wake = wake
        self._last_seen: dict[str, tuple[AgentContext, Version]] = {}  # by agent
        self._subscriptions: dict[str, dict[str, Subscription]] = {}  # by account that is listened to, then by agent

    def refresh(self, agent: ServedAgent) -> None:
        """Start listening, if this agent has come to need it. The loop calls this often, so it is cheap."""
        if not (agent.fires and agent.context.home_config.config.channels and _interactive_addresses(agent.context)):
            return
        seen = agent.context, version_of(agent.folder.proposals_path)
        if seen != self._last_seen.get(agent.name):
            self._last_seen[agent.name] = seen
            self._start(self._subscribe(agent))

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    async def _subscribe(self, agent: ServedAgent) -> None:
        with suppress(SchedError):
            subscription = Subscription(agent)
            for channel in await in_background(subscription.channels_awaiting_an_answer):
                if channel.account not in self._subscriptions:
                    self._subscriptions[channel.account] = {}
                    self._start(self._listen(channel.account, channel.listener()))
                self._subscriptions[channel.account][agent.name] = subscription

    async def _listen(self, account: str, listener: ChoiceListener) -> None:
        subscribed = self._subscriptions[account].values()  # a live view: agents join while this waits
        needed_at = time.monotonic()
        pause = 0.0
        try:
            while True:
                checked = list(subscribed)
                is_needed = await in_background(partial(_awaits_an_answer, account, checked))
                if is_needed or checked != list(subscribed):
                    needed_at = time.monotonic()
                elif time.monotonic() - needed_at > _LISTEN_ON_FOR:
                    return
                try:
                    for choice in await in_background(listener.receive):
                        await in_background(partial(_handle_choice, account, listener, choice, list(subscribed)))
                    pause = listener.pause
                except ListenerConflictError as error:
                    await self._report_conflict(checked[0].agent, error.advice)
                    pause = _LONG_PAUSE
                except SendError as error:
                    backoff = _LONG_PAUSE if error.permanent else min(2 * pause + 1, MINUTE)
                    pause = max(error.retry_after, backoff)
                await asyncio.sleep(pause)
        finally:
            del self._subscriptions[account]

    async def _report_conflict(self, agent: ServedAgent, advice: str) -> None:
        with suppress(SchedError):
            channels = await in_background(partial(_notify_of_conflict, agent, advice))
            self._wake(agent, channels)
        self._report([Event("delivery", agent.name, agent.context.mask.output(advice))])


def _interactive_addresses(context: AgentContext) -> list[Address]:
    addresses = []
    for label in context.router.for_notices(Routing()):
        with suppress(SchedError):
            if context.home_config.channel(label).url:
                addresses.append(context.address(label))
    return [address for address in addresses if may_offer_choices(address)]


def _awaits_an_answer(account: str, subscriptions: list[Subscription]) -> bool:
    return any(channel.account == account for each in subscriptions for channel in each.channels_awaiting_an_answer())


def _handle_choice(account: str, listener: ChoiceListener, choice: Choice, subscriptions: list[Subscription]) -> None:
    owned = [each for each in subscriptions if each.is_owner(account, choice.user)]
    if not owned:
        listener.reply(choice, "Only the owner can decide this.", succeeded=False, remove_choices=False)
        return
    refusal = None
    for subscription in owned:
        try:
            done = subscription.actions.decide(choice.verb, choice.approval_token)
        except SchedError as error:
            refusal = subscription.agent.context.mask.output(str(error))
            continue
        if done:
            listener.reply(choice, done, succeeded=True, remove_choices=True)
            return
    listener.reply(choice, refusal or _NO_LONGER_WAITING, succeeded=False, remove_choices=refusal is None)


def _notify_of_conflict(agent: ServedAgent, advice: str) -> set[str]:
    """Returns the channels that now have something to send."""
    with open_transaction(agent.context) as transaction:
        if transaction.is_first_today("buttons"):
            transaction.notify(advice)
    return transaction.channels
