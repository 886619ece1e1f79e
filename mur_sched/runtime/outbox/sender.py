"""One try at one delivery, whatever its destination is."""

import asyncio
from collections import defaultdict
from functools import cache, partial

from mur_sched.actions.owner.runs import ResultRecipient
from mur_sched.channels.base import NoAnswerError, Part, SendError
from mur_sched.channels.opening import open_channel
from mur_sched.errors import SchedError, StorageError
from mur_sched.execution.threads import in_background
from mur_sched.model.destinations import AGENT_PREFIX, HOSTED_PREFIX
from mur_sched.runs.context import AgentContext
from mur_sched.runs.outbox import PendingDelivery, UnusableError
from mur_sched.runtime.hooks import RuntimeHooks

_DEADLINE = 30.0  # for a callback, or for a service that keeps a request alive without finishing it
_AT_ONCE = 16  # requests to one channel, from all agents together


class Sender:
    def __init__(self, hooks: RuntimeHooks) -> None:
        self._hosted = hooks.channels
        self._recipient = cache(ResultRecipient)  # each keeps its profile until the file changes
        self._semaphores: dict[str, asyncio.Semaphore] = defaultdict(partial(asyncio.Semaphore, _AT_ONCE))

    def serves(self, channel: str) -> bool:
        """What is meant for an embedding program's callback waits for that program."""
        return channel in self._hosted or not channel.startswith(HOSTED_PREFIX)

    async def send_part(self, context: AgentContext, pending: PendingDelivery) -> bool:
        """Send the next part, and tell whether it was the last. Every failure is a SendError."""
        channel = pending.delivery.channel
        if pending.is_needless:
            return True
        try:
            async with self._semaphores[channel], asyncio.timeout(_DEADLINE):
                if channel not in self._hosted:
                    return await in_background(partial(self._send_part, context, pending))
                await self._hosted[channel](pending.message)
                return True
        except SendError:
            raise
        except TimeoutError:
            raise NoAnswerError from None
        except StorageError as error:
            raise SendError(str(error)) from None
        except SchedError as error:
            raise UnusableError(str(error)) from None
        except Exception as error:  # a callback or a plugin may raise anything
            raise SendError(f"{type(error).__name__}: {error}") from None

    def _send_part(self, context: AgentContext, pending: PendingDelivery) -> bool:
        unsent = self._parts(context, pending)[pending.delivery.parts_sent :]
        is_last = len(unsent) <= 1
        references = unsent[0]() if unsent else None
        if references and pending.delivery.purpose != "edit":
            pending.references += [(reference, is_last) for reference in references]
        return is_last

    def _parts(self, context: AgentContext, pending: PendingDelivery) -> list[Part]:
        channel = pending.delivery.channel
        if channel.startswith(AGENT_PREFIX):
            folder = context.folder.home.agent(channel.removeprefix(AGENT_PREFIX))  # it may have been removed
            recipient = self._recipient(folder.home, folder.name)
            return [partial(recipient.receive, pending.message, pending.item.via)]
        return open_channel(context.address(channel)).parts(pending.message)
