"""What the reader of a format is given, and what it gives back."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import PurePath

from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.model.field_types import Values
from mur_sched.model.fields import EXCEPTIONS
from mur_sched.model.importing.secrets import SecretNames
from mur_sched.model.instants import parse_instant
from mur_sched.model.text import one_line


class Source(Struct, frozen=True):
    """What a reader must know beside the file's text."""

    now: float
    zone: str  # of the times that name none
    path: PurePath | None  # None for standard input
    has_runner: bool
    secret_names: SecretNames


class SourceJob(Struct):
    """One job of the file. It has `fields`, or else a `problem`, or else it `has_ended`."""

    where: str  # its line or its id, for a person
    title: str = ""
    key: str = ""  # the same for this job in any copy of the file, even after the job is edited
    has_own_id: bool = False  # without one, `key` tells jobs apart only within one file
    fields: Values = {}  # as they would be typed
    default_name: str = ""  # for a job whose source has no names. It is no part of what is compared on a later import.
    notes: list[str] = []  # what is left behind, or works differently here
    problem: str = ""
    has_ended: bool = False
    is_only_for_first_import: bool = False  # it stands in for an alarm that an earlier import will have sent
    secrets: dict[str, str] = {}  # for secrets.env
    files: list[str] = []  # that must exist for it to run

    def note_left_behind(self, names: Collection[str]) -> None:
        if names:
            self.notes.append(f"Not carried over: {one_line(', '.join(sorted(names)), 300)}.")


def with_coming_exceptions(fields: Values, now: float) -> Values:
    """Before they are read, since an old series can have more of them than an entry may hold."""
    lists = {name: fields[name] for name in EXCEPTIONS if name in fields}
    coming = {name: [time for time in times if parse_instant(time, "UTC") > now] for name, times in lists.items()}
    return fields | {name: times or None for name, times in coming.items()}


@contextmanager
def reading(job: SourceJob) -> Iterator[None]:
    """What is wrong with one job becomes its `problem`, and does not stop the others."""
    try:
        yield
    except (ValueError, SchedError) as error:
        job.problem = str(error)
    except OverflowError:
        job.problem = "One of its times is too far from the present."
