"""An import's report as a terminal shows it."""

from collections import Counter
from collections.abc import Iterator

from mur_sched.actions.owner.import_reports import ImportedJob, ImportReport
from mur_sched.cli.render.output import style
from mur_sched.commands import Command
from mur_sched.model.importing.formats import FORMAT_NAMES
from mur_sched.model.text import one_line, plural

_MARGIN = "      "
_MOST_LISTED_UNCHANGED = 20  # a calendar holds years of past events
_MOST_LISTED_FOR_ONE_REASON = 20


def report_lines(report: ImportReport) -> Iterator[str]:
    new = report.with_state("proposed", "accepted")
    yield f"Read {plural(len(report.jobs), 'job')} from {FORMAT_NAMES[report.format]}."
    yield from _new_jobs(new)
    yield from _other_jobs("Imported before", report.with_state("known"))
    yield from _other_jobs("Over, so not imported", report.with_state("ended"))
    yield from _refused_jobs(report.with_state("refused"))
    if new:
        yield ""
        yield from map(one_line, report.notes)
        if new[0].state == "proposed":
            review = Command.REVIEW.step(report.agent)
            yield f"Nothing fires yet. Answer each with `{review}`, or all by importing again with `--accept`."
        yield f"So that nothing fires twice: {report.how_to_stop}"


def _new_jobs(jobs: list[ImportedJob]) -> Iterator[str]:
    if not jobs:
        return
    shared = [note for note in jobs[0].notes if len(jobs) > 1 and all(note in job.notes for job in jobs)]
    yield from ("", style(f"{jobs[0].state.capitalize()}: {len(jobs):,}", bold=True))
    for job in jobs:
        yield f"  {style(job.id or '', bold=True)}  {job.schedule}{' [paused]' if job.paused else ''}  →  {job.title}"
        yield from (style(f"{_MARGIN}{job.where}: {note}", "yellow") for note in job.notes if note not in shared)
    yield from (style(f"  For each of these: {note}", "yellow") for note in shared)


def _other_jobs(heading: str, jobs: list[ImportedJob]) -> Iterator[str]:
    if not jobs:
        return
    listed = jobs if len(jobs) <= _MOST_LISTED_UNCHANGED else [job for job in jobs if job.notes]
    yield from (
        "",
        style(f"{heading}: {len(jobs):,}", bold=True) + ("" if listed == jobs else " (`--json` lists them)"),
    )
    for job in listed:
        yield _heading(job)
        yield from (_MARGIN + line for line in (job.reason, *job.notes) if line)


def _refused_jobs(jobs: list[ImportedJob]) -> Iterator[str]:
    if not jobs:
        return
    yield from ("", style(f"Not carried over: {len(jobs):,}", "red", bold=True))
    counts = Counter(job.reason for job in jobs)
    common = {reason: count for reason, count in counts.items() if count > _MOST_LISTED_FOR_ONE_REASON}
    for job in jobs:
        if job.reason not in common:
            yield from (_heading(job), _MARGIN + job.reason)
    for reason, count in common.items():
        yield from (f"  {plural(count, 'job')} (`--json` lists them)", _MARGIN + reason)


def _heading(job: ImportedJob) -> str:
    return f"  {job.where}  {job.title}".rstrip()
