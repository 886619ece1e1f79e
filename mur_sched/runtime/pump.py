"""The outbox pump: each channel is served on its own, and the send is retried, never the run."""

import asyncio
from collections.abc import Callable, Collection

from mur_sched.delivery.messages import Message, SendError
from mur_sched.model.records import Delivery, Item
from mur_sched.model.times import stamp
from mur_sched.runs.books import open_books
from mur_sched.runtime.events import Event
from mur_sched.runtime.host import Host
from mur_sched.runtime.station import Station


class Pump:
    def __init__(self, host: Host, report: Callable[[list[Event]], None], wake: Callable[[], None]) -> None:
        self._host, self._report, self._wake = host, report, wake
        self._lanes: dict[tuple[str, str], asyncio.Task[None]] = {}

    @property
    def is_sending(self) -> bool:
        """Something is being sent, or is due to be. Waiting out a backoff does not count."""
        return any(not lane.done() for lane in self._lanes.values())

    def wake(self, station: Station, channels: Collection[str]) -> None:
        """These channels may have something new to send for this agent."""
        for channel in channels:
            before = self._lanes.get((station.name, channel))
            lane = self._lanes[station.name, channel] = asyncio.create_task(self._serve(station, channel, before))
            lane.add_done_callback(lambda _: self._wake())

    async def close(self) -> None:
        for lane in self._lanes.values():
            lane.cancel()
        await asyncio.gather(*self._lanes.values(), return_exceptions=True)

    async def _serve(self, station: Station, channel: str, before: "asyncio.Task[None] | None") -> None:
        if before:
            await before
        with station.folder.database.read() as ledger:
            batch = [(each, ledger.item(each.item)) for each in ledger.unsent("pending", channel)]
        for delivery, item in batch:
            assert item
            delivery.attempts += 1
            try:
                await self._send(station, delivery, item)
                delivery.state = "sent"
            except Exception as error:
                delivery.error = station.context.mask(str(error))
            with open_books(station.context, station.folder.home.now()) as books:
                books.ledger.save_delivery(delivery)

    async def _send(self, station: Station, delivery: Delivery, item: Item) -> None:
        if delivery.channel not in self._host.channels:
            raise SendError(f"There is no channel `{delivery.channel}`.")
        at = stamp(item.at, station.context.profile.settings.zone)
        await self._host.channels[delivery.channel](
            Message(
                delivery.key,
                station.name,
                item.type,
                item.text,
                at,
                item.entry,
                item.run,
                item.reply_to,
                item.proposal,
                item.late,
            )
        )
