"""Every query, inside one transaction. Records are JSON, with columns only for what is searched."""

import itertools
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from msgspec import json

from mur_sched.model.facts import Facts
from mur_sched.model.records import Decision, Delivery, DeliveryState, Item, Run, Sighting

T = TypeVar("T")

_AMONG = "IN (SELECT value FROM json_each(?))"
_ALL = -1  # SQLite's LIMIT for no limit


def _text(value: object) -> str:
    return json.encode(value).decode()


_JSON = "CAST(? AS TEXT)"  # takes msgspec's bytes as they are
_SAVE_FACTS = f"REPLACE INTO entries (id, facts) VALUES (?, {_JSON})"
_ADD_RUNS = f"INSERT INTO runs (id, entry, open, body) VALUES (?, ?, ?, {_JSON})"
_ADD_ITEMS = f"INSERT INTO inbox (id, at, body) VALUES (?, ?, {_JSON})"
_ADD_DELIVERIES = f"REPLACE INTO outbox (key, item, run, channel, state, body) VALUES (?, ?, ?, ?, ?, {_JSON})"


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._queued: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        self._queued_runs: set[str] = set()

    def flush(self) -> None:
        """Write the queued rows. Any query does this first, so it sees them."""
        while self._queued:
            self._connection.executemany(*self._queued.popitem())

    def commit(self) -> None:
        self.flush()
        self._connection.commit()

    def _sql(self, query: str, arguments: Sequence[object] | Mapping[str, object] = ()) -> sqlite3.Cursor:
        self.flush()
        return self._connection.execute(query, arguments)

    def _records(self, kind: type[T], query: str, *arguments: object) -> list[T]:
        decode = json.Decoder(kind).decode
        return [decode(body) for (body,) in self._sql(query, arguments)]

    # Entries

    def facts(self, ids: Collection[str] | None = None) -> dict[str, Facts]:
        where, arguments = ("", ()) if ids is None else (f"WHERE id {_AMONG}", (_text(list(ids)),))
        decode = json.Decoder(Facts).decode
        return {
            key: decode(body)
            for key, body in self._sql(f"SELECT id, CAST(facts AS BLOB) FROM entries {where}", arguments)
        }

    def save_facts(self, facts: Mapping[str, Facts]) -> None:
        self._queued[_SAVE_FACTS] += [(key, json.encode(each)) for key, each in facts.items()]

    # Runs

    def add_run(self, run: Run) -> bool:
        """False if a run with this id was ever recorded."""
        if run.id in self._queued_runs or (run.id <= self._greatest_run_id and self.run(run.id)):
            return False
        self._queued_runs.add(run.id)
        self._queued[_ADD_RUNS].append((run.id, run.entry, int(run.phase != "finished"), json.encode(run)))
        return True

    @cached_property
    def _greatest_run_id(self) -> str:
        """Ids sort by time, so a punctual slot's is past it, and needs no looking up."""
        greatest: str | None = self._sql("SELECT max(id) FROM runs").fetchone()[0]
        return greatest or ""

    def save_run(self, run: Run) -> None:
        self._sql("UPDATE runs SET open = ?, body = ? WHERE id = ?", (run.phase != "finished", _text(run), run.id))

    def run(self, run_id: str) -> Run | None:
        return next(iter(self._records(Run, "SELECT body FROM runs WHERE id = ?", run_id)), None)

    def open_runs(self) -> list[Run]:
        return self._records(Run, "SELECT body FROM runs INDEXED BY open_runs WHERE open ORDER BY seq")

    def busy_entries(self) -> set[str]:
        return {entry for (entry,) in self._sql("SELECT entry FROM runs WHERE open")}

    def runs(self, entry: str | None = None, limit: int = _ALL) -> list[Run]:
        """Newest first."""
        query = "SELECT body FROM runs WHERE coalesce(entry = ?, 1) ORDER BY seq DESC LIMIT ?"
        return self._records(Run, query, entry, limit)

    def runs_of(self, entries: Collection[str], limit: int) -> list[Run]:
        """Newest first."""
        query = f"SELECT body FROM runs WHERE entry {_AMONG} ORDER BY seq DESC LIMIT ?"
        return self._records(Run, query, _text(list(entries)), limit)

    def newest_runs(self, entry: str | None, outcome: str | None, most: int) -> tuple[list[tuple[float, str]], int]:
        """Their due times and ids, and how many there are in all. Without their text, a deep page costs little."""
        where = "coalesce(entry = ?1, 1) AND (?2 IS NULL OR json_extract(body, '$.outcome') = ?2)"
        query = f"SELECT json_extract(body, '$.due'), id FROM runs WHERE {where} ORDER BY seq DESC LIMIT ?3"
        (total,) = self._sql(f"SELECT count(*) FROM runs WHERE {where}", (entry, outcome)).fetchone()
        return self._sql(query, (entry, outcome, most)).fetchall(), total

    def drop_oldest_runs(self, entry: str, count: int = _ALL) -> int:
        oldest = "SELECT seq FROM runs WHERE entry = ? AND NOT open ORDER BY seq LIMIT ?"
        return self._sql(f"DELETE FROM runs WHERE seq IN ({oldest})", (entry, count)).rowcount

    # Inbox

    def add_item(self, item: Item) -> int:
        item_id = next(self._item_ids)
        self._queued[_ADD_ITEMS].append((item_id, item.at, json.encode(item)))
        return item_id

    @cached_property
    def _item_ids(self) -> Iterator[int]:
        return itertools.count(self._sql("SELECT coalesce(max(id), 0) + 1 FROM inbox").fetchone()[0])

    def items(self, *, after: int = 0, unread: bool = False, limit: int = _ALL) -> list[Item]:
        """The newest `limit` items past an id, oldest first."""
        return self._items("id > ? AND NOT (? AND read) ORDER BY id DESC LIMIT ?", after, unread, limit)[::-1]

    def item(self, item_id: int) -> Item | None:
        return next(iter(self._items("id = ?", item_id)), None)

    def newest_items(self, unread: bool, most: int) -> tuple[list[tuple[float, int]], int]:
        """Their times and ids, and how many there are in all."""
        (total,) = self._sql("SELECT count(*) FROM inbox WHERE NOT (? AND read)", (unread,)).fetchone()
        query = "SELECT at, id FROM inbox WHERE NOT (? AND read) ORDER BY id DESC LIMIT ?"
        return self._sql(query, (unread, most)).fetchall(), total

    def newest_result(self) -> Item | None:
        return next(iter(self._items("json_extract(body, '$.type') = 'result' ORDER BY id DESC LIMIT 1")), None)

    def _items(self, condition: str, *arguments: object) -> list[Item]:
        items, decode = [], json.Decoder(Item).decode
        for item_id, read, body in self._sql(f"SELECT id, read, body FROM inbox WHERE {condition}", arguments):
            items.append(item := decode(body))
            item.id, item.read = item_id, bool(read)
        return items

    def unread_count(self) -> int:
        count: int = self._sql("SELECT count(*) FROM inbox WHERE NOT read").fetchone()[0]
        return count

    def mark_read(self, ids: Iterable[int]) -> None:
        self._sql(f"UPDATE inbox SET read = 1 WHERE id {_AMONG}", (_text(list(ids)),))

    # Outbox

    def add_delivery(self, delivery: Delivery) -> None:
        """Put it at the end of the queue, even if it has been there before."""
        row = (delivery.key, delivery.item, delivery.run, delivery.channel, delivery.state, json.encode(delivery))
        self._queued[_ADD_DELIVERIES].append(row)

    def save_delivery(self, delivery: Delivery) -> None:
        """A try that was in flight does not bring back what the owner has discarded meanwhile."""
        allowed = "state = 'pending' OR :state != 'pending'"
        query = f"UPDATE outbox SET state = :state, body = :body WHERE key = :key AND ({allowed})"
        self._sql(query, {"state": delivery.state, "body": _text(delivery), "key": delivery.key})

    def queue(self, channel: str, after: int, limit: int) -> list[tuple[int, Delivery]]:
        """A channel's pending deliveries past a place in the queue, each with its own place."""
        pending = "state != 'sent' AND state = 'pending' AND channel = ? AND seq > ?"
        query = f"SELECT seq, body FROM outbox INDEXED BY unsent WHERE {pending} ORDER BY seq LIMIT ?"
        return [(seq, json.decode(body, type=Delivery)) for seq, body in self._sql(query, (channel, after, limit))]

    def end_of_queue(self) -> int:
        return self._sql("SELECT max(seq) FROM outbox").fetchone()[0] or 0

    def unsent(self, state: DeliveryState, channel: str | None = None, limit: int = _ALL) -> list[Delivery]:
        """Pending or failed deliveries, oldest first."""
        where, arguments = ("", ()) if channel is None else ("AND channel = ?", (channel,))
        query = f"SELECT body FROM outbox INDEXED BY unsent WHERE state != 'sent' AND state = ? {where}"
        return self._records(Delivery, f"{query} ORDER BY seq LIMIT ?", state, *arguments, limit)

    def waiting_channels(self) -> set[str]:
        query = "SELECT DISTINCT channel FROM outbox WHERE state != 'sent' AND state = 'pending'"
        return {channel for (channel,) in self._sql(query)}

    def deliveries_of(self, run_ids: Collection[str]) -> list[Delivery]:
        return self._records(Delivery, f"SELECT body FROM outbox WHERE run {_AMONG} ORDER BY seq", _text(list(run_ids)))

    # Consent

    def add_decision(self, decision: Decision) -> None:
        self._sql("INSERT INTO decisions (at, body) VALUES (?, ?)", (decision.at, _text(decision)))

    def decisions(self, *kinds: str, since: float = 0, limit: int = _ALL) -> list[Decision]:
        """The newest `limit` decisions of these kinds, or of any, oldest first."""
        wanted = f"at >= ? AND (? OR json_extract(body, '$.decision') {_AMONG})"
        query = f"SELECT body FROM decisions WHERE {wanted} ORDER BY seq DESC LIMIT ?"
        return self._records(Decision, query, since, not kinds, _text(kinds), limit)[::-1]

    def sightings(self, ids: Collection[str]) -> dict[str, Sighting]:
        rows = self._sql(f"SELECT id, body FROM proposals WHERE id {_AMONG}", (_text(list(ids)),))
        return {key: json.decode(body, type=Sighting) for key, body in rows}

    def save_sighting(self, proposal_id: str, sighting: Sighting) -> None:
        self._sql("REPLACE INTO proposals VALUES (?, ?)", (proposal_id, _text(sighting)))

    # Odds and ends

    def note(self, key: str, default: Any = None) -> Any:
        found = self._sql("SELECT body FROM notes WHERE key = ?", (key,)).fetchone()
        return json.decode(found[0]) if found else default

    def save_note(self, key: str, value: object) -> None:
        self._sql("REPLACE INTO notes VALUES (?, ?)", (key, _text(value)))

    def activity(self, now: float) -> float:
        """When the owner was last there. A clock that was set back does not leave that in the future."""
        return min(float(self.note("activity", 0)), now)

    def save_activity(self, at: float) -> None:
        self.save_note("activity", at)

    def first_time(self, key: str, now: float) -> bool:
        """True once for each key."""
        return self._sql("INSERT OR IGNORE INTO told VALUES (?, ?)", (key, now)).rowcount > 0

    def forget_before(self, cutoff: float) -> None:
        """Drop read items with nothing left to send, with their deliveries."""
        pending = "SELECT item FROM outbox WHERE state != 'sent' AND state = 'pending'"
        newest = "SELECT max(id) FROM inbox"  # stays, so that no id is used twice
        old = f"SELECT id FROM inbox WHERE read AND at < ? AND id NOT IN ({pending}) AND id < ({newest})"
        self._sql(f"DELETE FROM outbox WHERE item IN ({old})", (cutoff,))
        self._sql(f"DELETE FROM inbox WHERE id IN ({old})", (cutoff,))
        self._sql("DELETE FROM told WHERE at < ?", (cutoff,))
