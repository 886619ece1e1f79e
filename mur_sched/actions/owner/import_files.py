"""From the file of another scheduler to its jobs, and from those to a report."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mur_sched.actions.owner.base import OwnerBase, require_owner
from mur_sched.actions.owner.import_batch import CheckedJob, ImportBatch, check_jobs
from mur_sched.actions.owner.import_reports import HOW_TO_STOP, ImportReport
from mur_sched.commands import Command
from mur_sched.errors import SchedError, reading_field
from mur_sched.model.importing import hermes
from mur_sched.model.importing.formats import Format, detect_format
from mur_sched.model.importing.secrets import SecretNames
from mur_sched.model.importing.source import Source
from mur_sched.model.text import one_line
from mur_sched.model.times import parse_zone, require_clear_zone
from mur_sched.store.editing.secrets import save_secrets
from mur_sched.store.locks import exclusive
from mur_sched.store.machine_zone import machine_zone
from mur_sched.store.yaml.parse import Document, read_text

MAX_BYTES = 10 << 20
MOST_JOBS = 50_000


def read_source(path: Path) -> bytes:
    """No more than is needed to tell that it is too large. It may be a pipe, as `<(crontab -l)` is."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SchedError(f"Cannot read {one_line(str(path))}: {error.strerror}.", "Check the path.") from None


def import_content(
    owner: OwnerBase, content: bytes, path: Path | None, *, accept: bool, tz: str | None, again: bool
) -> ImportReport:
    home = owner.home
    require_owner(home)
    if len(content) > MAX_BYTES:
        raise SchedError(f"The file is past the limit of {MAX_BYTES >> 20} MB.", "Export a part of it, or split it.")
    source_format, read_jobs = detect_format(content)
    settings = owner.profile().settings
    zone = _zone(source_format, path, tz, settings.zone)
    with exclusive(home.path, home.secrets_path):  # so that two imports do not choose one name for two secrets
        source = Source(home.now(), zone, path, owner.has_runner(), SecretNames(home.secrets()))
        jobs = list(islice(read_jobs(source), MOST_JOBS + 1))
        if len(jobs) > MOST_JOBS:
            raise SchedError(f"The file is past the limit of {MOST_JOBS:,} jobs.", "Export a part of it, or split it.")
        checked = check_jobs(jobs, source_format, source, settings)
        # First, so that no entry fires without them.
        secrets = {name: value for each in checked if each.values for name, value in each.job.secrets.items()}
        save_secrets(home, dict(secrets.items() - home.secrets().items()))

    if accept:
        with owner.editing_profile() as edit:
            results = ImportBatch(edit.transaction, edit.snapshot, source_format, edit, again=again).add_all(checked)
    else:
        with owner.reconciling() as (transaction, snapshot):
            batch = ImportBatch(transaction, snapshot, source_format, None, again=again)
            results = batch.add_all(checked)
        batch.write_files()
        owner.folder.wake_runtime()

    report = ImportReport(
        agent=owner.name, format=source_format, zone=zone, jobs=results, how_to_stop=HOW_TO_STOP[source_format]
    )
    new = [each for each, result in zip(checked, results, strict=True) if result.state in ("proposed", "accepted")]
    report.notes = list(_notes(owner, new, zone, is_zone_given=tz is not None))
    return owner.masker(owner.readable_profile()).fields(report)


def _zone(source_format: Format, path: Path | None, given: str | None, agents_zone: str) -> str:
    """The zone in which the source reads a time that names none."""
    if given is not None:
        with reading_field("tz"):
            require_clear_zone(given)
            return parse_zone(given)
    if source_format == "icalendar":
        return agents_zone
    return (_hermes_zone(path) if source_format == "hermes" else None) or machine_zone()


def _hermes_zone(path: Path | None) -> str | None:
    """Hermes itself passes over a setting that it cannot read."""
    with suppress(OSError, ValueError):
        name = os.environ.get("HERMES_TIMEZONE", "").strip()
        if not name and path and path.parent.name == "cron":
            name = str(Document(read_text(Path(hermes.home_of(path), "config.yaml"))).data.get("timezone") or "")
        return parse_zone(name) if name else None
    return None


def _notes(owner: OwnerBase, new: list[CheckedJob], zone: str, *, is_zone_given: bool) -> Iterator[str]:
    settings = owner.profile().settings
    if not is_zone_given and zone != settings.zone and any(each.values["tz"] == zone for each in new):
        yield f"Times that name no zone were read in {zone}, as the source reads them. For another, use `--tz`."
    if not owner.has_runner() and any(each.values["kind"] == "turn" for each in new):
        update = Command.UPDATE_AGENT.step(owner.name, "--runner", "claude")
        yield f"{owner.name} has no runner, so the turns will fail. Give it one with `{update}`."
    if new and settings.is_paused(owner.home.now()):
        yield f"{owner.name} is paused, so nothing fires until `{Command.RESUME.step(owner.name)}`."
    secrets = sorted({name for each in new for name in each.job.secrets})
    if secrets:
        yield f"Variables that may be secret are kept in {owner.home.secrets_path}, as {', '.join(secrets)}."
