"""The history of runs."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from msgspec import json

from mur_sched.model.past_times import ALWAYS, Period
from mur_sched.model.records import Run
from mur_sched.store import damaged
from mur_sched.store.queries.base import ALL, BODY, JSON, UNREADABLE, QueryBase, as_json, field

_ADD_RUNS = f"INSERT INTO runs (id, entry, open, body) VALUES (?, ?, ?, {JSON})"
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


class RunQueries(QueryBase):
    def add_run(self, run: Run) -> bool:
        """False if a run with this id was ever recorded."""
        if run.id in self._queued_runs or (run.id <= self._greatest_run_id and self._is_stored(run)):
            return False
        self._queued_runs.add(run.id)
        self._queued[_ADD_RUNS].append((run.id, run.entry, int(run.phase != "finished"), json.encode(run)))
        return True

    @cached_property
    def _greatest_run_id(self) -> str:
        """Ids sort by time, so a punctual slot's is past it, and needs no looking up."""
        greatest: str | None = self._sql("SELECT max(id) FROM runs").fetchone()[0]
        return greatest or ""

    def _is_stored(self, run: Run) -> bool:
        """An id starts with the agent's name. After a rename, those of the former name may sort after all new ones."""
        agent = run.agent
        if agent not in self._greatest_run_ids:
            past_its_ids = f"{agent}/"  # the character after the dot that follows the name
            (greatest,) = self._sql("SELECT max(id) FROM runs WHERE id < ?", (past_its_ids,)).fetchone()
            self._greatest_run_ids[agent] = greatest or ""
        return run.id <= self._greatest_run_ids[agent] and self.run(run.id) is not None

    @cached_property
    def _greatest_run_ids(self) -> dict[str, str]:
        """By the agent's name."""
        return {}

    def save_run(self, run: Run) -> None:
        self._sql("UPDATE runs SET open = ?, body = ? WHERE id = ?", (run.phase != "finished", as_json(run), run.id))

    def run(self, run_id: str) -> Run | None:
        return next(iter(self._runs("WHERE id = ?", (run_id,))), None)

    def open_runs(self) -> list[Run]:
        return [run for run in self._runs("INDEXED BY open_runs WHERE open ORDER BY seq") if run.phase != "finished"]

    def damaged_open_runs(self) -> list[Run]:
        return [run for run in self._runs("INDEXED BY open_runs WHERE open") if run.phase == "finished"]

    def busy_entries(self) -> set[str]:
        return {entry for (entry,) in self._sql("SELECT entry FROM runs INDEXED BY open_runs WHERE open")}

    def runs(
        self, entry: str | None = None, limit: int = ALL, due: Period = ALWAYS, *, before: int | None = None
    ) -> list[Run]:
        """Newest first. `before` is the place of a run, past which a long list goes on."""
        conditions = [_is_due_in(due)]
        if entry is not None:
            conditions.append(_IS_RUN_OF_ENTRY)
        if before is not None:
            conditions.append("seq < :before")
        arguments = {"entry": entry, "limit": limit, "before": before, "first": due[0], "last": due[1]}
        return self._runs(f"WHERE {' AND '.join(conditions)} ORDER BY seq DESC LIMIT :limit", arguments)

    def place_of_run(self, run_id: str) -> int:
        place: int = self._sql("SELECT seq FROM runs WHERE id = ?", (run_id,)).fetchone()[0]
        return place

    def runs_of(self, entries: Collection[str], limit: int, due: Period = ALWAYS) -> list[Run]:
        """Newest first."""
        of_entries = "entry IN (SELECT value FROM json_each(:entries))"
        newest = f"SELECT seq FROM runs WHERE {of_entries} AND {_is_due_in(due)} ORDER BY seq DESC LIMIT :limit"
        arguments = {"entries": as_json(list(entries)), "limit": limit, "first": due[0], "last": due[1]}
        return self._runs(f"WHERE seq IN ({newest}) ORDER BY seq DESC", arguments)

    def _runs(self, clauses: str, arguments: Sequence[object] | Mapping[str, object] = ()) -> list[Run]:
        runs = []
        decode = json.Decoder(Run).decode
        for run_id, entry, body in self._sql(f"SELECT id, entry, {BODY} FROM runs {clauses}", arguments):
            try:
                runs.append(decode(body))
            except UNREADABLE as error:
                runs.append(damaged.damaged_run(run_id, entry, error))
                self.damage.append(f"run {run_id}")
        return runs

    def newest_runs(self, entry: str | None, outcome: str | None, most: int) -> tuple[list[tuple[float, str]], int]:
        """Their due times and ids, and how many there are in all. Without their text, a deep page costs little."""
        of_entry = "1" if entry is None else _IS_RUN_OF_ENTRY
        with_outcome = "1" if outcome is None else f"{field('outcome')} = :outcome"
        where = f"{of_entry} AND {with_outcome}"
        arguments = {"entry": entry, "outcome": outcome, "most": most}
        (total,) = self._sql(f"SELECT count(*) FROM runs WHERE {where}", arguments).fetchone()
        due = f"CAST(coalesce({field('due')}, 0) AS INTEGER)"
        query = f"SELECT {due}, id FROM runs WHERE {where} ORDER BY seq DESC LIMIT :most"
        return self._sql(query, arguments).fetchall(), total

    def drop_oldest_runs(self, entry: str, count: int) -> int:
        oldest = f"SELECT seq FROM runs WHERE {_IS_RUN_OF_ENTRY} AND NOT open ORDER BY seq LIMIT :count"
        return self._sql(f"DELETE FROM runs WHERE seq IN ({oldest})", {"entry": entry, "count": count}).rowcount


def _is_due_in(period: Period) -> str:
    """SQL that takes `:first` and `:last`. A stretch of missed slots counts if it overlaps."""
    if period == ALWAYS:
        return "1"
    return f"{field('due')} <= :last AND coalesce({field('last_due')}, {field('due')}) >= :first"
