"""Results and notices."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from msgspec import json

from mur_sched.model.records import InboxItem
from mur_sched.store import damaged
from mur_sched.store.queries.base import ALL, AMONG, BODY, JSON, UNREADABLE, QueryBase, as_json, field

# The values of the inbox's `read` column.
_UNREAD, _READ_BY_OWNER, _DELIVERED = 0, 1, 2

_ADD_ITEMS = f"INSERT INTO inbox (id, at, body) VALUES (?, ?, {JSON})"
_LATEST_ITEM = f"coalesce({field('latest_item')}, item)"
# The items that are still to be sent or repeated, the cards that wait, and the first item of each reminder that a
# snooze has brought back, since its question is stored under that one.
_ITEMS_IN_USE = f"""
    SELECT item FROM outbox INDEXED BY unsent WHERE state != 'sent' AND state = 'pending'
    UNION ALL SELECT {_LATEST_ITEM} FROM questions WHERE repeat_at NOT NULL OR is_open_proposal
    UNION ALL SELECT item FROM questions WHERE {_LATEST_ITEM} != item AND {_LATEST_ITEM} IN (SELECT id FROM inbox)"""


class InboxQueries(QueryBase):
    def add_item(self, item: InboxItem) -> int:
        item_id = next(self._item_ids)
        self._queued[_ADD_ITEMS].append((item_id, item.at, json.encode(item)))
        return item_id

    @cached_property
    def _item_ids(self) -> Iterator[int]:
        return itertools.count(self.newest_item_id() + 1)

    def newest_item_id(self) -> int:
        return self._sql("SELECT max(id) FROM inbox").fetchone()[0] or 0

    def items(self, *, after: int = 0, unread: bool = False, limit: int = ALL) -> list[InboxItem]:
        """The newest `limit` items past an id, oldest first."""
        wanted = f"read = {_UNREAD}" if unread else "1"
        return self._items(f"{wanted} AND id > ? ORDER BY id DESC LIMIT ?", after, limit)[::-1]

    def item(self, item_id: int) -> InboxItem | None:
        return next(iter(self._items("id = ?", item_id)), None)

    def notices_among(self, ids: Collection[int]) -> set[int]:
        rows = self._sql(f"SELECT id FROM inbox WHERE id {AMONG} AND {field('type')} = 'notice'", (as_json(list(ids)),))
        return {item_id for (item_id,) in rows}

    def newest_items(self, unread: bool, most: int) -> tuple[list[tuple[float, int]], int]:
        """Their times and ids, and how many there are in all."""
        wanted = f"read = {_UNREAD}" if unread else "1"
        (total,) = self._sql(f"SELECT count(*) FROM inbox WHERE {wanted}").fetchone()
        query = f"SELECT at, id FROM inbox WHERE {wanted} ORDER BY id DESC LIMIT ?"
        return self._sql(query, (most,)).fetchall(), total

    def newest_result(self) -> InboxItem | None:
        return next(iter(self._items(f"{field('type')} = 'result' ORDER BY id DESC LIMIT 1")), None)

    def newest_result_of(self, entry: str) -> InboxItem | None:
        """One that a snooze brought back counts as its first entry's."""
        first_entry = f"SELECT {field('entry')} FROM inbox AS first WHERE first.id = {field('first_item', 'inbox')}"
        wanted = f"{field('type')} = 'result' AND ?1 IN ({field('entry')}, ({first_entry}))"
        return next(iter(self._items(f"{wanted} ORDER BY id DESC LIMIT 1", entry)), None)

    def newest_reminders(self, entry: str | None, limit: int) -> list[InboxItem]:
        """Those that can be answered with Done, of one entry or of any. Newest first."""
        wanted = f"{field('is_reminder')} AND (?1 IS NULL OR {field('entry')} = ?1)"
        return self._items(f"{wanted} ORDER BY id DESC LIMIT ?2", entry, limit)

    def results_not_opened(
        self, entries: Collection[str] | None, after: int, up_to: int, limit: int
    ) -> list[InboxItem]:
        """The newest results of these entries, or of any, that the owner has not opened in the inbox. Oldest first."""
        wanted = f"id > ? AND id <= ? AND read != {_READ_BY_OWNER} AND {field('type')} = 'result'"
        wanted += f" AND (? OR {field('entry')} {AMONG})"
        arguments = (after, up_to, entries is None, as_json(list(entries or ())), limit)
        return self._items(f"{wanted} ORDER BY id DESC LIMIT ?", *arguments)[::-1]

    def _items(self, condition: str, *arguments: object) -> list[InboxItem]:
        items = []
        decode = json.Decoder(InboxItem).decode
        for item_id, at, read, body in self._sql(
            f"SELECT id, at, read, {BODY} FROM inbox WHERE {condition}", arguments
        ):
            try:
                item = decode(body)
            except UNREADABLE as error:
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
        query = f"UPDATE inbox SET read = {_READ_BY_OWNER} WHERE id {AMONG} AND read != {_READ_BY_OWNER}"
        self._sql(query, (as_json(list(ids)),))

    def mark_unread(self, item_id: int) -> None:
        self._sql(f"UPDATE inbox SET read = {_UNREAD} WHERE id = ?", (item_id,))

    def mark_delivered(self, item_id: int) -> None:
        self._sql(f"UPDATE inbox SET read = {_DELIVERED} WHERE id = ? AND read = {_UNREAD}", (item_id,))

    def drop_read_items(self, *, before: float, keep: int, most: int, snoozed: Collection[int]) -> int:
        """Drop read items that are older than `before`, or have `keep` newer ones, unless they are in use or snoozed.

        The newest item always stays, so that no id is used twice.
        """
        newest = self.newest_item_id()
        query = f"""
            SELECT id FROM inbox INDEXED BY inbox_by_read
            WHERE read > {_UNREAD} AND id < ? AND (id <= ? OR at < ?)
            AND id NOT IN ({_ITEMS_IN_USE}) AND id NOT {AMONG} LIMIT ?"""
        return self._drop_items(self._sql(query, (newest, newest - keep, before, as_json(list(snoozed)), most)))

    def entry_with_most_unread(self) -> tuple[str, int]:
        """Its id, and the number of its unread items. This reads them all."""
        query = f"""
            SELECT coalesce({field("entry")}, '') AS entry, count(*) AS items FROM inbox WHERE read = {_UNREAD}
            GROUP BY entry ORDER BY items DESC LIMIT 1"""
        entry, count = self._sql(query).fetchone()
        return entry, count

    def drop_oldest_unread(self, entry: str, count: int) -> int:
        query = f"""
            SELECT id FROM inbox WHERE read = {_UNREAD} AND coalesce({field("entry")}, '') = ?
            AND id NOT IN ({_ITEMS_IN_USE}) ORDER BY id LIMIT ?"""
        return self._drop_items(self._sql(query, (entry, count)))

    def _drop_items(self, rows: Iterable[tuple[int]]) -> int:
        ids = as_json([item_id for (item_id,) in rows])
        for table in ("outbox", "sent_messages", "questions"):
            self._sql(f"DELETE FROM {table} WHERE item {AMONG}", (ids,))
        return self._sql(f"DELETE FROM inbox WHERE id {AMONG}", (ids,)).rowcount
