"""Every query, inside one transaction. Records are JSON, with columns only for what is searched."""

import itertools
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeVar

from msgspec import DecodeError, json

from mur_sched.model.progress import EntryProgress
from mur_sched.model.records import AuditEvent, Definition, Delivery, DeliveryState, InboxItem, ProposalRecord, Run
from mur_sched.store import damaged

T = TypeVar("T")

_AMONG = "IN (SELECT value FROM json_each(?))"
_ALL = -1  # SQLite's LIMIT for no limit
_BODY = "CAST(body AS BLOB)"  # as bytes, since a damaged row need not be UTF-8
_UNREADABLE = (DecodeError, UnicodeDecodeError)

# The values of the inbox's `read` column.
_UNREAD, _READ_BY_OWNER, _DELIVERED = 0, 1, 2

_JSON = "CAST(? AS TEXT)"  # takes msgspec's bytes as they are
_SAVE_PROGRESS = f"REPLACE INTO entries (id, facts) VALUES (?, {_JSON})"
_SAVE_DEFINITIONS = f"REPLACE INTO definitions (id, version, body) VALUES (?, ?, {_JSON})"
_ADD_RUNS = f"INSERT INTO runs (id, entry, open, body) VALUES (?, ?, ?, {_JSON})"
_ADD_ITEMS = f"INSERT INTO inbox (id, at, body) VALUES (?, ?, {_JSON})"
_ADD_DELIVERIES = f"REPLACE INTO outbox (key, item, run, channel, state, body) VALUES (?, ?, ?, ?, ?, {_JSON})"


# The index `runs_by_entry` is sorted by blocks of 1,024 runs first, and by entry only within each. So a burst writes a
# few of its pages, and not one for every entry. This asks each block that still has rows for one entry's runs.
_IS_RUN_OF_ENTRY = """seq IN (
    WITH RECURSIVE blocks (block) AS (
        SELECT min(seq) / 1024 FROM runs
        UNION ALL
        SELECT (SELECT min(seq) FROM runs WHERE seq >= (block + 1) * 1024) / 1024 FROM blocks WHERE block IS NOT NULL
    )
    SELECT seq FROM blocks CROSS JOIN runs INDEXED BY runs_by_entry WHERE seq / 1024 = block AND entry = :entry
)"""


def _text(value: object) -> str:
    return json.encode(value).decode()


def _field(name: str) -> str:
    """SQL for a field of a row's record. It is NULL for a damaged row, which would otherwise fail the whole query."""
    return f"CASE WHEN json_valid(body) THEN json_extract(body, '$.{name}') END"


class SqlConnection(Protocol):
    def execute(self, query: str, arguments: Any, /) -> Any: ...

    def executemany(self, query: str, rows: Any, /) -> Any: ...


class Queries:
    """`lost_until` is set while the loss of earlier commits has not been dealt with: it is the time of the last one."""

    def __init__(
        self, connection: SqlConnection, commit: Callable[[], None] = lambda: None, lost_until: float | None = None
    ) -> None:
        self._connection = connection
        self._commit = commit
        self.lost_until = lost_until
        self.damage: list[str] = []  # the rows that these queries met and could not read
        self._queued: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        self._queued_runs: set[str] = set()

    def flush(self) -> None:
        """Write the queued rows. Any query does this first, so it sees them."""
        while self._queued:
            self._connection.executemany(*self._queued.popitem())

    def commit(self) -> None:
        self.flush()
        self._commit()

    def mark_loss_handled(self) -> None:
        self._sql("UPDATE commits SET lost_until = NULL")
        self.lost_until = None

    def _sql(self, query: str, arguments: Sequence[object] | Mapping[str, object] = ()) -> sqlite3.Cursor:
        self.flush()
        cursor: sqlite3.Cursor = self._connection.execute(query, arguments)
        return cursor

    def _records_by_id(self, kind: type[T], table: str, ids: Collection[str]) -> dict[str, T]:
        """A damaged row counts as absent."""
        records = {}
        for key, body in self._sql(f"SELECT id, {_BODY} FROM {table} WHERE id {_AMONG}", (_text(list(ids)),)):
            try:
                records[key] = json.decode(body, type=kind)
            except _UNREADABLE:
                self.damage.append(f"{key} in the table of {table}")
        return records

    # Entries

    def progress(self, ids: Collection[str] | None = None) -> dict[str, EntryProgress]:
        where, arguments = ("", ()) if ids is None else (f"WHERE id {_AMONG}", (_text(list(ids)),))
        found = {}
        decode = json.Decoder(EntryProgress).decode
        for key, body in self._sql(f"SELECT id, CAST(facts AS BLOB) FROM entries {where}", arguments):
            try:
                found[key] = decode(body)
            except _UNREADABLE as error:
                found[key] = damaged.damaged_progress(error)
                self.damage.append(f"entry {key}")
        return found

    def save_progress(self, progress: Mapping[str, EntryProgress]) -> None:
        self._queued[_SAVE_PROGRESS] += [(key, json.encode(each)) for key, each in progress.items()]

    def definitions(self, ids: Collection[str]) -> dict[str, Definition]:
        return self._records_by_id(Definition, "definitions", ids)

    def definition_versions(self) -> dict[str, str]:
        return dict(self._sql("SELECT id, version FROM definitions").fetchall())

    def save_definition(self, entry_id: str, version: str, definition: Definition) -> None:
        self._queued[_SAVE_DEFINITIONS].append((entry_id, version, json.encode(definition)))

    def drop_definitions(self, ids: Collection[str]) -> None:
        self._sql(f"DELETE FROM definitions WHERE id {_AMONG}", (_text(list(ids)),))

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
        return next(iter(self._runs("WHERE id = ?", (run_id,))), None)

    def open_runs(self) -> list[Run]:
        return [run for run in self._runs("INDEXED BY open_runs WHERE open ORDER BY seq") if run.phase != "finished"]

    def damaged_open_runs(self) -> list[Run]:
        return [run for run in self._runs("INDEXED BY open_runs WHERE open") if run.phase == "finished"]

    def busy_entries(self) -> set[str]:
        return {entry for (entry,) in self._sql("SELECT entry FROM runs INDEXED BY open_runs WHERE open")}

    def runs(self, entry: str | None = None, limit: int = _ALL) -> list[Run]:
        """Newest first."""
        of_entry = "1" if entry is None else _IS_RUN_OF_ENTRY
        return self._runs(f"WHERE {of_entry} ORDER BY seq DESC LIMIT :limit", {"entry": entry, "limit": limit})

    def runs_of(self, entries: Collection[str], limit: int) -> list[Run]:
        """Newest first."""
        newest = f"SELECT seq FROM runs WHERE entry {_AMONG} ORDER BY seq DESC LIMIT ?"
        return self._runs(f"WHERE seq IN ({newest}) ORDER BY seq DESC", (_text(list(entries)), limit))

    def _runs(self, clauses: str, arguments: Sequence[object] | Mapping[str, object] = ()) -> list[Run]:
        runs = []
        decode = json.Decoder(Run).decode
        for run_id, entry, body in self._sql(f"SELECT id, entry, {_BODY} FROM runs {clauses}", arguments):
            try:
                runs.append(decode(body))
            except _UNREADABLE as error:
                runs.append(damaged.damaged_run(run_id, entry, error))
                self.damage.append(f"run {run_id}")
        return runs

    def newest_runs(self, entry: str | None, outcome: str | None, most: int) -> tuple[list[tuple[float, str]], int]:
        """Their due times and ids, and how many there are in all. Without their text, a deep page costs little."""
        of_entry = "1" if entry is None else _IS_RUN_OF_ENTRY
        with_outcome = "1" if outcome is None else f"{_field('outcome')} = :outcome"
        where = f"{of_entry} AND {with_outcome}"
        arguments = {"entry": entry, "outcome": outcome, "most": most}
        (total,) = self._sql(f"SELECT count(*) FROM runs WHERE {where}", arguments).fetchone()
        due = f"CAST(coalesce({_field('due')}, 0) AS INTEGER)"
        query = f"SELECT {due}, id FROM runs WHERE {where} ORDER BY seq DESC LIMIT :most"
        return self._sql(query, arguments).fetchall(), total

    def drop_oldest_runs(self, entry: str, count: int) -> int:
        oldest = f"SELECT seq FROM runs WHERE {_IS_RUN_OF_ENTRY} AND NOT open ORDER BY seq LIMIT :count"
        return self._sql(f"DELETE FROM runs WHERE seq IN ({oldest})", {"entry": entry, "count": count}).rowcount

    # Inbox

    def add_item(self, item: InboxItem) -> int:
        item_id = next(self._item_ids)
        self._queued[_ADD_ITEMS].append((item_id, item.at, json.encode(item)))
        return item_id

    @cached_property
    def _item_ids(self) -> Iterator[int]:
        return itertools.count(self.newest_item_id() + 1)

    def newest_item_id(self) -> int:
        return self._sql("SELECT max(id) FROM inbox").fetchone()[0] or 0

    def items(self, *, after: int = 0, unread: bool = False, limit: int = _ALL) -> list[InboxItem]:
        """The newest `limit` items past an id, oldest first."""
        wanted = f"read = {_UNREAD}" if unread else "1"
        return self._items(f"{wanted} AND id > ? ORDER BY id DESC LIMIT ?", after, limit)[::-1]

    def item(self, item_id: int) -> InboxItem | None:
        return next(iter(self._items("id = ?", item_id)), None)

    def newest_items(self, unread: bool, most: int) -> tuple[list[tuple[float, int]], int]:
        """Their times and ids, and how many there are in all."""
        wanted = f"read = {_UNREAD}" if unread else "1"
        (total,) = self._sql(f"SELECT count(*) FROM inbox WHERE {wanted}").fetchone()
        query = f"SELECT at, id FROM inbox WHERE {wanted} ORDER BY id DESC LIMIT ?"
        return self._sql(query, (most,)).fetchall(), total

    def newest_result(self) -> InboxItem | None:
        return next(iter(self._items(f"{_field('type')} = 'result' ORDER BY id DESC LIMIT 1")), None)

    def results_not_opened(
        self, entries: Collection[str] | None, after: int, up_to: int, limit: int
    ) -> list[InboxItem]:
        """The newest results of these entries, or of any, that the owner has not opened in the inbox. Oldest first."""
        wanted = f"id > ? AND id <= ? AND read != {_READ_BY_OWNER} AND {_field('type')} = 'result'"
        wanted += f" AND (? OR {_field('entry')} {_AMONG})"
        arguments = (after, up_to, entries is None, _text(list(entries or ())), limit)
        return self._items(f"{wanted} ORDER BY id DESC LIMIT ?", *arguments)[::-1]

    def _items(self, condition: str, *arguments: object) -> list[InboxItem]:
        items = []
        decode = json.Decoder(InboxItem).decode
        for item_id, at, read, body in self._sql(
            f"SELECT id, at, read, {_BODY} FROM inbox WHERE {condition}", arguments
        ):
            try:
                item = decode(body)
            except _UNREADABLE as error:
                item = damaged.damaged_item(at, error)
                self.damage.append(f"inbox item {item_id}")
            item.id = item_id
            item.read = read != _UNREAD
            items.append(item)
        return items

    def unread_count(self) -> int:
        count: int = self._sql(f"SELECT count(*) FROM inbox WHERE read = {_UNREAD}").fetchone()[0]
        return count

    def mark_read(self, ids: Iterable[int]) -> None:
        query = f"UPDATE inbox SET read = {_READ_BY_OWNER} WHERE id {_AMONG} AND read != {_READ_BY_OWNER}"
        self._sql(query, (_text(list(ids)),))

    def mark_delivered(self, item_id: int) -> None:
        self._sql(f"UPDATE inbox SET read = {_DELIVERED} WHERE id = ? AND read = {_UNREAD}", (item_id,))

    def drop_read_items(self, *, before: float, keep: int, most: int) -> int:
        """Drop read items that are older than `before`, or have `keep` newer ones, unless they are still to be sent.

        The newest item always stays, so that no id is used twice.
        """
        pending = "SELECT item FROM outbox INDEXED BY unsent WHERE state != 'sent' AND state = 'pending'"
        newest = self.newest_item_id()
        query = f"""
            SELECT id FROM inbox INDEXED BY inbox_by_read
            WHERE read > {_UNREAD} AND id < ? AND (id <= ? OR at < ?) AND id NOT IN ({pending}) LIMIT ?"""
        return self._drop_items(self._sql(query, (newest, newest - keep, before, most)))

    def entry_with_most_unread(self) -> tuple[str, int]:
        """Its id, and the number of its unread items. This reads them all."""
        query = f"""
            SELECT coalesce({_field("entry")}, '') AS entry, count(*) AS items FROM inbox WHERE read = {_UNREAD}
            GROUP BY entry ORDER BY items DESC LIMIT 1"""
        entry, count = self._sql(query).fetchone()
        return entry, count

    def drop_oldest_unread(self, entry: str, count: int) -> int:
        pending = "SELECT item FROM outbox INDEXED BY unsent WHERE state != 'sent' AND state = 'pending'"
        query = f"""
            SELECT id FROM inbox WHERE read = {_UNREAD} AND coalesce({_field("entry")}, '') = ?
            AND id NOT IN ({pending}) ORDER BY id LIMIT ?"""
        return self._drop_items(self._sql(query, (entry, count)))

    def _drop_items(self, rows: Iterable[tuple[int]]) -> int:
        ids = _text([item_id for (item_id,) in rows])
        self._sql(f"DELETE FROM outbox WHERE item {_AMONG}", (ids,))
        return self._sql(f"DELETE FROM inbox WHERE id {_AMONG}", (ids,)).rowcount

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
        return self._deliveries(f"INDEXED BY unsent WHERE {pending} ORDER BY seq LIMIT ?", channel, after, limit)

    def end_of_queue(self) -> int:
        return self._sql("SELECT max(seq) FROM outbox").fetchone()[0] or 0

    def unsent(self, state: DeliveryState, channel: str | None = None, limit: int = _ALL) -> list[Delivery]:
        """Pending or failed deliveries, oldest first."""
        where, arguments = ("", ()) if channel is None else ("AND channel = ?", (channel,))
        clauses = f"INDEXED BY unsent WHERE state != 'sent' AND state = ? {where} ORDER BY seq LIMIT ?"
        return [delivery for _, delivery in self._deliveries(clauses, state, *arguments, limit)]

    def waiting_channels(self) -> set[str]:
        query = "SELECT DISTINCT channel FROM outbox WHERE state != 'sent' AND state = 'pending'"
        return {channel for (channel,) in self._sql(query)}

    def deliveries_of(self, run_ids: Collection[str]) -> list[Delivery]:
        found = self._deliveries(f"WHERE run {_AMONG} ORDER BY seq", _text(list(run_ids)))
        return [delivery for _, delivery in found]

    def _deliveries(self, clauses: str, *arguments: object) -> list[tuple[int, Delivery]]:
        found = []
        decode = json.Decoder(Delivery).decode
        query = f"SELECT seq, {_BODY}, key, item, channel, run, state FROM outbox {clauses}"
        for place, body, key, item, channel, run, state in self._sql(query, arguments):
            try:
                delivery = decode(body)
            except _UNREADABLE:
                delivery = Delivery(key, item, channel, run, state=state)  # the columns say enough to send it
                self.damage.append(f"delivery {key}")
            found.append((place, delivery))
        return found

    # Consent

    def add_event(self, decision: AuditEvent) -> None:
        self._sql("INSERT INTO decisions (at, body) VALUES (?, ?)", (decision.at, _text(decision)))

    def events(self, *kinds: str, since: float = 0, limit: int = _ALL) -> list[AuditEvent]:
        """The newest `limit` decisions of these kinds, or of any, oldest first."""
        wanted = f"at >= ? AND (? OR {_field('decision')} {_AMONG})"
        query = f"SELECT at, {_BODY} FROM decisions WHERE {wanted} ORDER BY seq DESC LIMIT ?"
        decisions = []
        decode = json.Decoder(AuditEvent).decode
        for at, body in self._sql(query, (since, not kinds, _text(kinds), limit)):
            try:
                decisions.append(decode(body))
            except _UNREADABLE as error:
                decisions.append(damaged.damaged_event(at, error))
                self.damage.append("a line of the log")
        return decisions[::-1]

    def drop_events(self, *, before: float, keep: int) -> None:
        """Drop those that are older than `before` and also have `keep` newer ones."""
        self._sql("DELETE FROM decisions WHERE seq <= (SELECT max(seq) FROM decisions) - ? AND at < ?", (keep, before))

    def proposal_records(self, ids: Collection[str]) -> dict[str, ProposalRecord]:
        return self._records_by_id(ProposalRecord, "proposals", ids)

    def save_proposal_record(self, proposal_id: str, record: ProposalRecord) -> None:
        self._sql("REPLACE INTO proposals VALUES (?, ?)", (proposal_id, _text(record)))

    def drop_closed_proposal_records(self, before: float) -> None:
        closed = f"{_field('closed_version')} IS NOT NULL"
        self._sql(f"DELETE FROM proposals WHERE {closed} AND {_field('first_seen')} < ?", (before,))

    # Small facts

    def note(self, key: str, default: Any = None) -> Any:
        found = self._sql(f"SELECT {_BODY} FROM notes WHERE key = ?", (key,)).fetchone()
        try:
            return json.decode(found[0]) if found else default
        except _UNREADABLE:
            self.damage.append(f"the note `{key}`")
            return default

    def save_note(self, key: str, value: object) -> None:
        self._sql("REPLACE INTO notes VALUES (?, ?)", (key, _text(value)))

    def activity(self, now: float) -> float:
        """When the owner was last there. A clock that was set back does not leave that in the future."""
        return min(float(self.note("activity", 0)), now)

    def save_activity(self, at: float) -> None:
        self.save_note("activity", at)

    def clamp_activity(self, now: float) -> None:
        self._sql("UPDATE notes SET body = ?1 WHERE key = 'activity' AND CAST(body AS REAL) > ?1", (now,))

    def mark_once(self, key: str, now: float) -> bool:
        """True once for each key."""
        return self._sql("INSERT OR IGNORE INTO told VALUES (?, ?)", (key, now)).rowcount > 0

    def marked_at(self, key: str) -> float | None:
        found = self._sql("SELECT at FROM told WHERE key = ?", (key,)).fetchone()
        return found[0] if found else None

    def unmark(self, key: str) -> None:
        self._sql("DELETE FROM told WHERE key = ?", (key,))

    def drop_once_marks(self, before: float) -> None:
        self._sql("DELETE FROM told WHERE at < ?", (before,))
