"""Listening to each channel that has `buttons: true`. A home with none polls nothing, and loads none of their code."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.channels.base import ListenerConflictError, SendError
from mur_sched.channels.opening import open_channel
from mur_sched.commands import Command
from mur_sched.errors import SchedError, StorageError
from mur_sched.execution.bugs import log_bug
from mur_sched.execution.threads import in_background
from mur_sched.model.config import Address
from mur_sched.model.times import MINUTE
from mur_sched.runs.context import HomeConfig
from mur_sched.runtime.hooks import Event
from mur_sched.store.home import Home
from mur_sched.store.locks import try_lock

if TYPE_CHECKING:
    from mur_sched.actions.owner.channel_answers import ChannelAnswers
    from mur_sched.channels.interactive import Incoming, InteractiveChannel, Listener

_LONG_PAUSE = 5 * MINUTE
_TRIES_TO_STORE = 5
_NOTE_EVERY = 45
_NOT_APPLIED = f"That could not be applied. Run `{Command.STATUS.step()}` at the computer, then answer again."


class Listeners:
    """An account has one reader, so of a home's runtimes only one listens. It takes answers for all of the agents."""

    def __init__(self, home: Home, report: Callable[[list[Event]], None], wake: Callable[[], None]) -> None:
        self._home = home
        self._report = report
        self._wake = wake
        self._home_config: HomeConfig | None = None
        self._addresses: dict[str, Address] = {}
        self._lock: int | None = None
        self._task: asyncio.Task[None] | None = None
        self._catching_up = 0

    @property
    def is_catching_up(self) -> bool:
        """What came while nobody listened is still being fetched."""
        return self._catching_up > 0

    def follow(self, home_config: HomeConfig) -> None:
        """The loop calls this often, so it is cheap."""
        if home_config is not self._home_config:
            self._home_config = home_config
            addresses = _addresses_with_buttons(home_config)
            if addresses != self._addresses:
                self._addresses = addresses
                self._stop()
        if self._addresses and self._task is None and self._take_lock():
            self._catching_up = 1
            self._task = asyncio.create_task(self._listen_to_all(self._addresses))

    async def close(self) -> None:
        task = self._task
        self._stop()
        await asyncio.gather(*filter(None, [task]), return_exceptions=True)
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None
        self._catching_up = 0

    def _take_lock(self) -> bool:
        with suppress(OSError):
            if self._lock is None:
                self._lock = os.open(self._home.path / "listener.lock", os.O_RDWR | os.O_CREAT, 0o600)
            return try_lock(self._lock)
        return False

    async def _listen_to_all(self, addresses: dict[str, Address]) -> None:
        accounts = await in_background(partial(_channels_by_account, addresses))
        self._catching_up = len(accounts)
        self._wake()
        await asyncio.gather(*map(self._listen, accounts))

    async def _listen(self, channels: "dict[str, InteractiveChannel]") -> None:
        from mur_sched.actions.owner.channel_answers import ChannelAnswers

        answers = ChannelAnswers(self._home, channels)
        listener = next(iter(channels.values())).listener()
        has_caught_up = False
        noted_at = pause = 0.0
        last_problem = ""
        while True:
            try:
                for incoming in await in_background(partial(listener.receive, wait=has_caught_up)):
                    await in_background(partial(_handle, answers, listener, incoming, self._mask))
                if abs(self._home.now() - noted_at) >= _NOTE_EVERY:
                    noted_at = self._home.now()
                    await in_background(partial(answers.note_listening, listener.keeps_taps_for))
                pause, last_problem = 0, ""
            except Exception as error:  # whatever a service sends, listening goes on
                pause = _pause_after(error, pause)
                last_problem = await self._report_problem(next(iter(channels)), error, last_problem)
            if not has_caught_up:
                has_caught_up = True
                self._catching_up -= 1
                self._wake()
            await asyncio.sleep(pause)

    async def _report_problem(self, channel: str, error: Exception, last_problem: str) -> str:
        problem = self._mask(
            error.advice.replace("NAME", channel)
            if isinstance(error, ListenerConflictError)
            else f"Answers from {channel} cannot be fetched: {error}"
        )
        if problem != last_problem:
            self._report([Event("delivery", text=problem)])
            if not isinstance(error, SendError | SchedError):
                log_bug(error, self._mask)
        if isinstance(error, ListenerConflictError) or (isinstance(error, SendError) and error.permanent):
            await in_background(partial(_notify_once_a_day, self._home, channel, problem))
        return problem

    def _mask(self, text: str) -> str:
        assert self._home_config
        return self._home_config.known.masker().output(text)


def _addresses_with_buttons(home_config: HomeConfig) -> dict[str, Address]:
    """One that cannot be used is reported by its deliveries, and by `status`."""
    addresses = {}
    for name, channel in home_config.config.channels.items():
        with suppress(SchedError):
            if channel.buttons:
                addresses[name] = home_config.address(channel)
    return addresses


def _channels_by_account(addresses: dict[str, Address]) -> "list[dict[str, InteractiveChannel]]":
    from mur_sched.channels.interactive import InteractiveChannel

    accounts: dict[str, dict[str, InteractiveChannel]] = {}
    for name, address in addresses.items():
        with suppress(SchedError):
            channel = open_channel(address)
            if isinstance(channel, InteractiveChannel):
                accounts.setdefault(channel.account, {})[name] = channel
    return list(accounts.values())


def _handle(answers: "ChannelAnswers", listener: "Listener", incoming: "Incoming", mask: Callable[[str], str]) -> None:
    """Never raises: the service hands over several answers at once, and does not hand the rest over again."""
    for tries_left in reversed(range(_TRIES_TO_STORE)):
        try:
            response = answers.handle(incoming)
        except (StorageError, SendError):
            if tries_left:
                time.sleep(1)
            else:
                listener.respond(incoming, "That could not be saved. Please answer again.", is_refusal=True)
        except Exception as error:
            if not isinstance(error, SchedError):
                log_bug(error, mask)
            listener.respond(incoming, _NOT_APPLIED, is_refusal=True)  # the error's own words can quote a private file
            return
        else:
            if response:
                listener.respond(incoming, response.text, is_refusal=response.is_refusal)
            return


def _pause_after(error: Exception, last_pause: float) -> float:
    if isinstance(error, ListenerConflictError) or (isinstance(error, SendError) and error.permanent):
        return _LONG_PAUSE
    return max(error.retry_after if isinstance(error, SendError) else 0, min(2 * last_pause + 0.5, MINUTE / 2))


def _notify_once_a_day(home: Home, channel: str, problem: str) -> None:
    """Through the first agent, since the problem is the home's."""
    with suppress(SchedError):
        for name in home.names()[:1]:
            with OwnerBase(home, name).transaction() as transaction:
                if transaction.is_first_today(f"buttons {channel}"):
                    transaction.notify(problem)
