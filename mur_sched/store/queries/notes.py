"""Small facts, and the marks of what is done only once."""

from typing import Any

from msgspec import json

from mur_sched.store.queries.base import BODY, UNREADABLE, QueryBase, as_json


class NoteQueries(QueryBase):
    def note(self, key: str, default: Any = None) -> Any:
        found = self._sql(f"SELECT {BODY} FROM notes WHERE key = ?", (key,)).fetchone()
        try:
            return json.decode(found[0]) if found else default
        except UNREADABLE:
            self.damage.append(f"the note `{key}`")
            return default

    def save_note(self, key: str, value: object) -> None:
        self._sql("REPLACE INTO notes VALUES (?, ?)", (key, as_json(value)))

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
