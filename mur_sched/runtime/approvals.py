"""Accept and Decline on Telegram. A bot is polled only while a proposal waits, and for a short time after."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from mur_sched.actions.owner.choices import ChoiceActions
from mur_sched.channels.base import SendError
from mur_sched.channels.senders import sender_for
from mur_sched.execution.threads import in_background
from mur_sched.files import Version, version_of
from mur_sched.model.config import Address
from mur_sched.model.entry import Routing
from mur_sched.model.errors import SchedError
from mur_sched.model.times import DAY, MINUTE
from mur_sched.runs.context import AgentContext
from mur_sched.runs.transaction import open_transaction
from mur_sched.runtime.hooks import Event
from mur_sched.runtime.served_agent import ServedAgent

if TYPE_CHECKING:
    from mur_sched.channels.telegram import CallbackQuery, Telegram

_SHORT_POLL = 2.0  # while another program's update lies unconfirmed, Telegram answers at once
_LINGER = 10 * MINUTE  # so that a tap which comes too late is told so
_YIELD_FOR = 5 * MINUTE  # to another program that reads the same bot


class Subscription:
    """An agent whose proposals go to a Telegram channel."""

    def __init__(self, agent: ServedAgent) -> None:
        self.agent, self.owner = agent, ChoiceActions(agent.folder.home, agent.name)

    def channels(self, url: str | None = None) -> "list[Telegram]":
        """Those that have buttons, of one bot or of any. This may import Apprise, so it runs in a thread."""
        from mur_sched.channels.telegram import Telegram

        found = []
        for address in _telegram_addresses(self.agent.context):
            with suppress(SchedError):
                bot = sender_for(address)
                found += [bot] if isinstance(bot, Telegram) and bot.owner and url in (None, bot.url) else []
        return found

    def waiting_on(self, url: str | None = None) -> "list[Telegram]":
        with suppress(SchedError):
            if self.agent.lock.is_at(self.agent.folder.lock_path) and self.owner.proposal_for_token():
                return self.channels(url)
        return []


class ApprovalListener:
    def __init__(self, report: Callable[[list[Event]], None], wake: Callable[[ServedAgent, set[str]], None]) -> None:
        self.tasks: set[asyncio.Task[None]] = set()
        self._report, self._wake = report, wake
        self._looked: dict[str, tuple[AgentContext, Version]] = {}
        self._watches: dict[str, dict[str, Subscription]] = {}  # by bot, while it is polled, and then by agent

    def refresh(self, agent: ServedAgent) -> None:
        """Start polling, if this agent has come to need it. The loop calls this often, so it is cheap."""
        if not (agent.fires and agent.context.secrets.config.channels and _telegram_addresses(agent.context)):
            return
        state = agent.context, version_of(agent.folder.proposals_path)
        if state != self._looked.get(agent.name):
            self._looked[agent.name] = state
            self._start(self._watch(agent))

    def _start(self, work: Coroutine[None, None, None]) -> None:
        self.tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self.tasks.discard)

    async def _watch(self, agent: ServedAgent) -> None:
        with suppress(SchedError):
            watch = Subscription(agent)
            for bot in await in_background(watch.waiting_on):
                if bot.url not in self._watches:
                    self._watches[bot.url] = {}
                    self._start(self._poll(bot))
                self._watches[bot.url][agent.name] = watch

    async def _poll(self, bot: "Telegram") -> None:
        from mur_sched.channels.telegram import CallbackPoller

        watches, reader = self._watches[bot.url], CallbackPoller(bot)
        needed_at, pause = time.monotonic(), 0.0
        try:
            while True:
                now_watched = list(watches.values())
                if await in_background(partial(_is_needed, bot, now_watched)) or now_watched != list(watches.values()):
                    needed_at = time.monotonic()
                elif time.monotonic() - needed_at > _LINGER:
                    return
                try:
                    for tap in await in_background(reader.taps):
                        await in_background(partial(_handle_answer, bot, tap, list(watches.values())))
                    pause = _SHORT_POLL if reader.is_behind_others else 0
                except SendError as error:
                    pause = await self._pause_after(error, pause, now_watched[0].agent)
                await asyncio.sleep(pause)
        finally:
            del self._watches[bot.url]

    async def _pause_after(self, error: SendError, before: float, agent: ServedAgent) -> float:
        from mur_sched.channels.telegram import ConflictError

        if not isinstance(error, ConflictError):
            return max(error.retry_after, _YIELD_FOR if error.permanent else min(2 * before + 1, MINUTE))
        text = (
            f"The Accept and Decline buttons may not work: another program reads this Telegram bot. {error}\n"
            "Give mur-sched a bot of its own, or set `buttons: false` on the channel."
        )
        with suppress(SchedError):
            self._wake(agent, await in_background(partial(_notify, agent, text)))
        self._report([Event("delivery", agent.name, agent.context.mask.output(text))])
        return _YIELD_FOR


def _telegram_addresses(context: AgentContext) -> list[Address]:
    addresses = []
    for label in context.for_notices(Routing()):
        with suppress(SchedError):
            if context.secrets.channel(label).url:
                addresses.append(context.address(label))
    return [address for address in addresses if address.service == "telegram" and address.buttons]


def _is_needed(bot: "Telegram", watches: list[Subscription]) -> bool:
    return any(watch.waiting_on(bot.url) for watch in watches)


def _handle_answer(bot: "Telegram", tap: "CallbackQuery", watches: list[Subscription]) -> None:
    theirs = [watch for watch in watches if any(each.owner == tap.user for each in watch.channels(bot.url))]
    if not theirs:
        return bot.answer(tap, "Only the owner can decide this.", is_done=False, is_spent=False)
    refusal = None
    for watch in theirs:
        try:
            if done := watch.owner.decide(tap.verb, tap.seal):
                return bot.answer(tap, done, is_done=True, is_spent=True)
        except SchedError as error:
            refusal = watch.agent.context.mask.output(str(error))
    stale = "This is no longer waiting: it was decided, changed or withdrawn, or has lapsed. Nothing was done."
    return bot.answer(tap, refusal or stale, is_done=False, is_spent=refusal is None)


def _notify(agent: ServedAgent, text: str) -> set[str]:
    with open_transaction(agent.context) as transaction:
        transaction.notify(text, once=f"buttons {int(transaction.now) // DAY}")
    return transaction.channels
