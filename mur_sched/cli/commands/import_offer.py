"""The step of `setup` that offers to import the jobs of other schedulers."""

from typing import Literal

from mur_sched.actions.owner import Owner
from mur_sched.actions.owner.import_reports import HOW_TO_STOP, ImportReport
from mur_sched.actions.owner.import_stores import FoundStore, find_stores
from mur_sched.cli.prompts import confirm
from mur_sched.cli.render.layout import wrapped
from mur_sched.cli.render.output import say
from mur_sched.commands import Command
from mur_sched.model.importing.formats import FORMAT_NAMES
from mur_sched.model.text import one_line, plural
from mur_sched.store.home import Home


def offer_import(home: Home, agent: str, *, asks: bool) -> tuple[Literal["done", "kept", "skipped"], str, list[str]]:
    """The step's state, its text and its notes. Without a question nothing is imported, and the commands are given."""
    stores = find_stores()
    if not stores:
        return "skipped", "no jobs of another scheduler were found", []
    notes = []
    reports = []
    for store in stores:
        found = f"{plural(store.jobs, 'job')} from {FORMAT_NAMES[store.format]} ({one_line(store.place)})"
        if asks and _is_wanted(found):
            reports.append(_import(Owner(home, agent), store))
            refused = reports[-1].with_state("refused")
            notes += [f"Not carried over from {one_line(store.place)}, {job.where}: {job.reason}" for job in refused]
            notes += reports[-1].notes
        else:
            notes.append(f"To import {found}: {one_line(store.import_command(agent))}")
        notes.append(f"Then, so that nothing fires twice: {HOW_TO_STOP[store.format]}")

    proposed = sum(len(report.with_state("proposed")) for report in reports)
    if proposed:
        return "done", f"{plural(proposed, 'job')} imported, to answer with `{Command.REVIEW.step(agent)}`", notes
    if reports:
        return "kept", "there was nothing new to import", notes
    return "skipped", f"{plural(sum(store.jobs for store in stores), 'job')} found in other schedulers", notes


def _is_wanted(found: str) -> bool:
    say("", *wrapped([f"Found {found}. An import only makes proposals, and changes nothing there."], hang=0))
    return confirm("Import them?", default=True)


def _import(owner: Owner, store: FoundStore) -> ImportReport:
    return owner.import_file(store.path) if store.path else owner.import_content(store.content)
