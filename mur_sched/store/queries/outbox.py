"""Deliveries, and the messages that they became."""

from collections.abc import Collection

from msgspec import json

from mur_sched.model.records import Delivery, DeliveryState
from mur_sched.store.queries.base import ALL, AMONG, BODY, JSON, UNREADABLE, QueryBase, as_json

_ADD_DELIVERIES = f"REPLACE INTO outbox (key, item, run, channel, state, body) VALUES (?, ?, ?, ?, ?, {JSON})"


class OutboxQueries(QueryBase):
    def add_delivery(self, delivery: Delivery) -> None:
        """Put it at the end of the queue, even if it has been there before."""
        row = (delivery.key, delivery.item, delivery.run, delivery.channel, delivery.state, json.encode(delivery))
        self._queued[_ADD_DELIVERIES].append(row)

    def save_delivery(self, delivery: Delivery) -> None:
        """A try that was in flight does not bring back what the owner has discarded meanwhile."""
        allowed = "state = 'pending' OR :state != 'pending'"
        query = f"UPDATE outbox SET state = :state, body = :body WHERE key = :key AND ({allowed})"
        self._sql(query, {"state": delivery.state, "body": as_json(delivery), "key": delivery.key})

    def queue(self, channel: str, after: int, limit: int) -> list[tuple[int, Delivery]]:
        """A channel's pending deliveries past a place in the queue, each with its own place."""
        pending = "state != 'sent' AND state = 'pending' AND channel = ? AND seq > ?"
        return self._deliveries(f"INDEXED BY unsent WHERE {pending} ORDER BY seq LIMIT ?", channel, after, limit)

    def end_of_queue(self) -> int:
        return self._sql("SELECT max(seq) FROM outbox").fetchone()[0] or 0

    def unsent(self, state: DeliveryState, channel: str | None = None, limit: int = ALL) -> list[Delivery]:
        """Pending or failed deliveries, oldest first."""
        where, arguments = ("", ()) if channel is None else ("AND channel = ?", (channel,))
        clauses = f"INDEXED BY unsent WHERE state != 'sent' AND state = ? {where} ORDER BY seq LIMIT ?"
        return [delivery for _, delivery in self._deliveries(clauses, state, *arguments, limit)]

    def waiting_channels(self) -> set[str]:
        query = "SELECT DISTINCT channel FROM outbox WHERE state != 'sent' AND state = 'pending'"
        return {channel for (channel,) in self._sql(query)}

    def deliveries_of(self, run_ids: Collection[str]) -> list[Delivery]:
        found = self._deliveries(f"WHERE run {AMONG} ORDER BY seq", as_json(list(run_ids)))
        return [delivery for _, delivery in found]

    def deliveries_of_item(self, item_id: int) -> list[Delivery]:
        return [delivery for _, delivery in self._deliveries("WHERE item = ? ORDER BY seq", item_id)]

    def save_sent_message(self, reference: str, item_id: int, channel: str, *, is_last_part: bool) -> None:
        """`reference` is the service's own name for a message, by which it is edited and replied to."""
        self._sql("REPLACE INTO sent_messages VALUES (?, ?, ?, ?)", (reference, item_id, channel, is_last_part))

    def messages_to_edit(self, item_id: int, channel: str) -> list[str]:
        """Each that ends one sending of the item."""
        query = "SELECT reference FROM sent_messages WHERE item = ? AND channel = ? AND is_last_part ORDER BY reference"
        return [reference for (reference,) in self._sql(query, (item_id, channel))]

    def item_sent_as(self, reference: str) -> tuple[int, str] | None:
        """Its id, and the channel."""
        found = self._sql("SELECT item, channel FROM sent_messages WHERE reference = ?", (reference,)).fetchone()
        return tuple(found) if found else None

    def items_last_sent(self, channel: str, most: int) -> list[int]:
        query = "SELECT item FROM sent_messages WHERE channel = ? ORDER BY rowid DESC LIMIT ?"
        return list(dict.fromkeys(item_id for (item_id,) in self._sql(query, (channel, most))))

    def _deliveries(self, clauses: str, *arguments: object) -> list[tuple[int, Delivery]]:
        found = []
        decode = json.Decoder(Delivery).decode
        query = f"SELECT seq, {BODY}, key, item, channel, run, state FROM outbox {clauses}"
        for place, body, key, item, channel, run, state in self._sql(query, arguments):
            try:
                delivery = decode(body)
            except UNREADABLE:
                delivery = Delivery(key, item, channel, run, state=state)  # the columns say enough to send it
                self.damage.append(f"delivery {key}")
            found.append((place, delivery))
        return found
