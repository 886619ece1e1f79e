"""A profile, parsed once: its settings, and a row for each entry whether or not it is valid."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.destinations import Destination
from mur_sched.model.entry import Entry, build_entry, interned
from mur_sched.model.errors import FieldsError, NotFoundError, SchedError, itemised, suggestion
from mur_sched.model.field_types import Raw, Values
from mur_sched.model.fields import TIMED, WORK, read_fields
from mur_sched.model.settings import Settings, read_settings, section
from mur_sched.model.text import digest, quoted

MAX_ENTRIES = 10_000

Section = Literal["schedule", "idle_triggers"]
SECTIONS: tuple[Section, ...] = ("schedule", "idle_triggers")


class WrittenEntry(Struct, frozen=True, gc=False):
    """One item of a profile's lists. `entry` is None when it is invalid."""

    id: str
    section: Section
    position: int
    names: tuple[str, ...]  # apart from `contents`, since most rows can share them and a dict for each is large
    contents: tuple[Any, ...]
    entry: Entry | None
    problems: tuple[str, ...]
    digest: str  # of what is written, to tell a hand edit
    family: str | None = None  # the id that it would have, had an earlier twin not taken it

    @property
    def added_by(self) -> str | None:
        return self.entry.added_by if self.entry else self.values.get("added_by")

    @property
    def values(self) -> Values:
        return dict(zip(self.names, self.contents, strict=True))


class Profile(Struct, frozen=True):
    agent: str
    settings: Settings
    written_entries: tuple[WrittenEntry, ...] = ()
    entries: dict[str, Entry] = {}  # the valid ones, by id
    problems: tuple[str, ...] = ()
    version: object = None  # of the file that this was read from

    def find(self, reference: str | int, within: Section = "schedule") -> WrittenEntry:
        """The row with this id, name, or index in one of the lists."""
        typed = str(reference).strip()
        found = (
            [row for row in self.written_entries if row.id == typed]
            or [row for row in self.written_entries if row.values.get("name") == typed]
            or [row for row in self.written_entries if row.section == within and str(row.position) == typed]
        )
        if len(found) > 1:
            indexes = ", ".join(str(row.position) for row in found)
            raise SchedError(f"{quoted(typed)} names {len(found)} entries.", f"Give an index: {indexes}.")
        if not found:
            names = (row.values["name"] for row in self.written_entries if "name" in row.values)
            listing = "list" if within == "schedule" else "idle-list"
            raise NotFoundError(
                f"Entry {quoted(typed)} of {self.agent} was not found.{suggestion(typed, names)}",
                f"See `mur-sched schedule {listing} {self.agent}`.",
            )
        return found[0]

    def zone_of(self, entry_id: str) -> str:
        entry = self.entries.get(entry_id)
        return entry.zone if entry else self.settings.zone

    def destinations(self) -> Iterator[Destination]:
        yield from (*(self.settings.on_task_complete or ()), *(self.settings.on_error or ()))
        for values in (self.settings.defaults, *(row.values for row in self.written_entries)):
            yield from (*values.get("deliver", ()), *values.get("on_error", ()))


def read_profile(
    agent: str,
    document: Raw,
    *,
    machine_zone: Callable[[], str],
    hosted_runner: bool,
    line_of: Callable[[object], int | None],
    before: Profile | None = None,
) -> Profile:
    """Raises ValueError only when the file as a whole is unusable. One bad entry or setting never stops the rest.

    Entries that are written as they were `before` are not parsed again.
    """
    settings, problems = read_settings(document, machine_zone=machine_zone, hosted_runner=hosted_runner)
    items = [(name, position, item) for name in SECTIONS for position, item in enumerate(listed(document, name))]
    if len(items) > MAX_ENTRIES:
        raise ValueError(f"It has {len(items):,} entries, past the limit of {MAX_ENTRIES:,}.")
    no_zone = "scheduler.timezone" in problems
    reusable = before.written_entries if before and before.settings == settings and not no_zone else ()
    known = {(row.section, row.digest): row for row in reusable if "id" in row.names and not row.problems}
    rows = []
    for name, position, item in items:
        written = digest(item)[:12]
        row = known.get((name, written)) or _row(name, item, written, settings, line_of(item), no_zone)
        rows.append(replace(row, position=position))
    rows = _with_distinct_ids(rows)
    problems |= _misspelt_sections(document)
    return Profile(
        agent,
        settings,
        tuple(rows),
        {row.id: row.entry for row in rows if row.entry},
        itemised(problems),
    )


def listed(document: Raw, name: Section) -> list[object]:
    items = section(document, "lifecycle").get(name) or []
    if not isinstance(items, list):
        raise ValueError(f"`lifecycle.{name}` must be a list: start each entry with `- `.")
    return items


def _row(
    name: Section, item: object, written: str, settings: Settings, line: int | None, no_zone: bool
) -> WrittenEntry:
    if not isinstance(item, dict):
        problem = "This entry is not a mapping. Give it a trigger and a message, or remove it."
        return WrittenEntry(written, name, 0, (), (), None, (problem,), written)
    values, problems = read_fields(item, settings.zone)
    entry_id = values.get("id") or _derived_id(item)
    # A reminder that repeats is seen and removed; one that never fires is not.
    unbounded = problems.pop("not_after", None)
    if no_zone and "tz" not in values:
        problems["tz"] = "The profile's `scheduler.timezone` cannot be read. Mend it, or give this entry a `tz`."
    if (item.get("after_secs") is not None) != (name == "idle_triggers"):
        problems["after_secs"] = "Each item of `idle_triggers` needs this, and no item of `schedule` takes it."
    entry = None
    try:
        entry = None if problems else build_entry(entry_id, values, settings)
    except FieldsError as error:
        problems = error.problems
    if unbounded:
        problems["not_after"] = f"{unbounded} Until it is mended, the entry has no such bound."
    where = f" (entry at line {line})" if line else ""
    described = tuple(problem + where for problem in itemised(problems))
    return WrittenEntry(entry_id, name, 0, interned(tuple(values)), tuple(values.values()), entry, described, written)


def _derived_id(item: Raw) -> str:
    identity = ("name",) if item.get("name") else (*TIMED, "after_secs", *WORK)
    return digest({key: item[key] for key in identity if item.get(key) is not None})[:12]


def _with_distinct_ids(rows: list[WrittenEntry]) -> list[WrittenEntry]:
    """Twins that were written without ids each get their own; one id written twice makes both invalid."""
    written = Counter(row.id for row in rows if "id" in row.names)
    taken, twins = set(written), Counter[str]()
    distinct = []
    for row in rows:
        if "id" in row.names:
            if written[row.id] > 1:
                problem = f"id: `{row.id}` is written on {written[row.id]} entries. Give each its own."
                row = replace(row, entry=None, problems=(*row.problems, problem))
        else:
            derived = row.id
            while row.id in taken:
                twins[derived] += 1
                own = digest([derived, twins[derived]])[:12]
                row = replace(row, id=own, family=derived, entry=row.entry and replace(row.entry, id=own))
            taken.add(row.id)
        distinct.append(row)
    return distinct


def _misspelt_sections(document: Raw) -> dict[str, str]:
    """Keys that are not ours are ignored, unless they look like entries that would silently never fire."""
    misplaced: dict[str, str] = {key: key for key in SECTIONS if document.get(key)}
    for key, value in section(document, "lifecycle").items():
        if key not in SECTIONS and isinstance(value, list) and (near := suggestion(key, SECTIONS)):
            misplaced[f"lifecycle.{key}"] = near.split("`")[1]
    return {key: f"Nothing here fires. Entries go under `lifecycle.{meant}`." for key, meant in misplaced.items()}
