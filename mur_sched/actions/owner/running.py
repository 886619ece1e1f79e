"""Asking for a run by hand, stopping one, and marking results read. Whoever holds the agent's lock executes."""

from collections.abc import Iterable

from mur_sched.actions.owner.session import Session
from mur_sched.actions.reading import Reference
from mur_sched.model.errors import SchedError
from mur_sched.model.requests import resolve
from mur_sched.runs.claiming import message_entry, request_run


class Running(Session):
    def request_firing(self, reference: Reference, *, test: bool = False) -> str:
        """Insert a run of an entry, which uses up no slot, and return its id. A test also remembers nothing."""
        with self.ingesting() as (books, _):
            row = books.profile.find(reference)
            if row.entry is None:
                raise SchedError(f"Entry {row.position} is invalid: {' '.join(row.problems)}")
            run = request_run(books, row.entry, "test" if test else "hand")
        self.folder.nudge()
        return run.id

    def request_turn(self, text: str, *, conversation: str = "main", reply_to: str | None = None) -> str:
        """Insert a turn with this text, and return its id. It counts as activity, even if the agent has no runner."""
        with self.books() as books:
            settings = books.profile.settings
            fields = {"message": text, "conversation": conversation, "reply_to": reply_to}
            entry = message_entry(resolve(fields, settings, books.now) | {"kind": "turn"}, settings, books.now)
            books.note_activity(books.now)
            run = request_run(books, entry, "send") if self.has_runner() else None
        self.folder.nudge()
        if run is None:
            raise SchedError(
                f"{self.name} has no runner to send this to.",
                f"Give it one with `mur-sched agent update {self.name} --runner PRESET`.",
            )
        return run.id

    def request_stop(self, reference: Reference) -> str:
        """Ask for an entry's run in flight to be stopped, and return its id. A run's own id works too."""
        with self.books() as books:
            runs = books.ledger.open_runs()
            run = next((run for run in runs if str(reference) in (run.id, run.entry)), None)
            if run is None:
                row = books.profile.find(reference)
                run = next((run for run in runs if run.entry == row.id), None)
                if run is None:
                    raise SchedError(f"Entry {row.id} has no run in flight.", "To hold its next slots, use `pause`.")
            run.stop_asked = True
            books.save_run(run)
        self.folder.nudge()
        return run.id

    def mark_read(self, ids: Iterable[int]) -> None:
        with self.folder.database.write() as ledger:
            ledger.mark_read(ids)
