"""What has gone wrong with an agent's entries, each with the run that shows it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.model.entry import Turn
from mur_sched.model.profile import WrittenEntry
from mur_sched.model.progress import State
from mur_sched.model.records import Outcome, Run
from mur_sched.model.times import DAY, to_datetime

_RECENT_RUNS = 500  # that are searched for a missed slot
_ENDED_SHOWN_FOR = 7 * DAY
_MISSED_SHOWN_FOR = DAY

TroubleKind = Literal["invalid", "suspended", "failing", "failed", "missed"]


class Trouble(Struct, kw_only=True):
    agent: str
    entry: str
    title: str
    kind: TroubleKind  # `failing` goes on firing, and `failed` has ended
    failures: int = 0  # in a row
    detail: str = ""
    needs_runner: bool = False  # it is a turn, and nothing is named to take it
    run: str | None = None
    at: datetime | None = None


def troubles_of(snapshot: AgentSnapshot) -> list[Trouble]:
    newest_runs = {run.entry: run for run in reversed(snapshot.queries.runs(limit=_RECENT_RUNS))}
    found = (_trouble(snapshot, written, newest_runs.get(written.id)) for written in snapshot.written_entries.values())
    return [snapshot.mask.fields(trouble) for trouble in found if trouble]


def _trouble(snapshot: AgentSnapshot, written: WrittenEntry, newest: Run | None) -> Trouble | None:
    if written.entry is None:
        title = written.values.get("name") or written.values.get("message") or written.id
        detail = " ".join(written.problems)
        return Trouble(agent=snapshot.agent, entry=written.id, title=title, kind="invalid", detail=detail)

    progress = snapshot.progress.get(written.id)
    failures = progress.failures if progress else 0
    kind: TroubleKind
    if failures:
        run = _last_failure(snapshot, written.id, newest)
        state = snapshot.state(written)
        if state.has_ended and not _finished_since(run, snapshot.now - _ENDED_SHOWN_FOR):
            return None
        kind = "failed" if state.has_ended else "suspended" if state == State.SUSPENDED else "failing"
    elif newest and newest.outcome == Outcome.MISSED and _finished_since(newest, snapshot.now - _MISSED_SHOWN_FOR):
        run = newest
        kind = "missed"
    else:
        return None
    work = written.entry.work
    return Trouble(
        agent=snapshot.agent,
        entry=written.id,
        title=written.entry.label,
        kind=kind,
        failures=failures,
        detail=run.error if run else "",
        needs_runner=isinstance(work, Turn) and not (work.runner or snapshot.settings.has_runner),
        run=run.id if run else None,
        at=to_datetime(run.due, written.entry.zone) if run else None,
    )


def _last_failure(snapshot: AgentSnapshot, entry_id: str, newest: Run | None) -> Run | None:
    if newest and newest.outcome and newest.outcome.is_failure:
        return newest
    runs = snapshot.queries.runs(entry_id, limit=20)
    return next((run for run in runs if run.outcome and run.outcome.is_failure), None)


def _finished_since(run: Run | None, instant: float) -> bool:
    return run is not None and (run.finished or run.due) >= instant
