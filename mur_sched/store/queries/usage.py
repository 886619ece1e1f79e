"""What turns have used, summed by day, so that it outlasts the history of runs."""

from msgspec import json

from mur_sched.model.usage import DailyTally, Tally, total_of
from mur_sched.store.queries.base import BODY, UNREADABLE, QueryBase, as_json


class UsageQueries(QueryBase):
    def tallies(self, first_day: str, last_day: str = "9999") -> list[DailyTally]:
        """Oldest first."""
        return self._tallies("day BETWEEN ? AND ?", first_day, last_day)

    def add_tally(self, more: DailyTally) -> None:
        key = more.day, more.entry, more.runner
        tally = total_of([*self._tallies("(day, entry, runner) = (?, ?, ?)", *key), more])
        self._sql("REPLACE INTO usage VALUES (?, ?, ?, ?)", (*key, as_json(tally)))

    def drop_tallies(self, before_day: str) -> None:
        self._sql("DELETE FROM usage WHERE day < ?", (before_day,))

    def _tallies(self, condition: str, *arguments: str) -> list[DailyTally]:
        """A damaged row counts as absent."""
        found = []
        query = f"SELECT day, entry, runner, {BODY} FROM usage WHERE {condition} ORDER BY day"
        for day, entry, runner, body in self._sql(query, arguments):
            try:
                found.append(DailyTally(day, entry, runner, json.decode(body, type=Tally)))
            except UNREADABLE:
                self.damage.append(f"the usage of {day}")
        return found
