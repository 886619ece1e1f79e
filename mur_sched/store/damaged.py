"""What stands in for a row of the database that cannot be read, so that the other rows still work."""

from mur_sched.model.progress import EntryProgress
from mur_sched.model.records import AuditEvent, InboxItem, Outcome, Run


def _cause(what: str, error: Exception) -> str:
    return f"{what} in state.db is damaged: {error}."


def damaged_progress(error: Exception) -> EntryProgress:
    return EntryProgress(unknown_reason=_cause("Its record", error))


def damaged_run(run_id: str, entry: str, error: Exception) -> Run:
    due = run_id.partition(".")[2].partition(".")[0]
    return Run(
        run_id,
        entry,
        "slot",
        due=int(due) if due.isdecimal() else 0,
        phase="finished",
        outcome=Outcome.INTERRUPTED,
        error=_cause("The record of this run", error),
    )


def damaged_item(at: float, error: Exception) -> InboxItem:
    return InboxItem("notice", at, _cause("This item", error))


def damaged_event(at: float, error: Exception) -> AuditEvent:
    return AuditEvent(at, "damaged", "", "", _cause("This line of the log", error))
