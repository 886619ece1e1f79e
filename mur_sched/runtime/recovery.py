"""Taking over the runs that an earlier holder of an agent's lock left open."""

from mur_sched.execution.ending import end_processes
from mur_sched.model.records import Run
from mur_sched.runs.books import open_books
from mur_sched.runs.recording import recover
from mur_sched.runtime.station import SURVEY_PATIENCE, Station, Survey


def take_over(station: Station, survey: Survey) -> list[Run]:
    """Bring the survey up to date, and return the runs that this finished. Those on workers go on undisturbed."""
    home = station.folder.home
    end_processes(str(home.path), [run.id for run in survey.open_runs if run.phase == "started" and not run.queue])
    with open_books(station.context, SURVEY_PATIENCE) as books:
        for run in books.ledger.open_runs():
            if not run.is_away:
                recover(books, run)
        survey.open_runs = books.ledger.open_runs()
    survey.channels |= books.channels
    return books.finished
