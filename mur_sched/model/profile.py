"""A profile, parsed once: its settings, and each of its entries whether or not it is valid."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.commands import Command, Remedy
from mur_sched.errors import FieldsError, NotFoundError, SchedError, itemised, nearest, suggestion
from mur_sched.model.destinations import Destination
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.field_types import LOCAL, Raw, Values
from mur_sched.model.field_values import read_fields, unclear_fields
from mur_sched.model.fields import ROUTES, TIMED, WORK
from mur_sched.model.settings import Settings, read_settings, section
from mur_sched.model.text import digest, quoted

MAX_ENTRIES = 10_000
Section = Literal["schedule", "idle_triggers"]
SECTIONS: tuple[Section, ...] = ("schedule", "idle_triggers")
_NO_PROBLEMS: Mapping[str, str] = {}  # shared, since a profile can have 10,000 entries


class WrittenEntry(Struct, frozen=True, gc=False):
    """One item of a profile's lists, as it is written. `entry` is None when it is invalid."""

    id: str
    section: Section
    position: int
    values: Values  # the fields that could be read
    entry: Entry | None
    problems_by_field: Mapping[str, str]  # under "", what is wrong with it as a whole
    digest: str  # of what is written, to tell a hand edit
    base_id: str | None = None  # the id that it would have, if an earlier entry just like it had not taken that
    unclear_by_field: Mapping[str, str] = {}  # what loads, but might not mean what was meant
    unread_keys: tuple[str, ...] = ()  # those that are written, and are not among `values`

    @property
    def added_by(self) -> str | None:
        return self.values.get("added_by")

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(f"{name}: {problem}" if name else problem for name, problem in self.problems_by_field.items())


class Profile(Struct, frozen=True):
    agent: str
    settings: Settings
    written_entries: tuple[WrittenEntry, ...] = ()
    entries: dict[str, Entry] = {}  # the valid ones, by id
    problems_by_key: dict[str, str] = {}  # outside the entries, under keys such as `scheduler.limits`
    version: object = None  # of the file that this was read from

    @property
    def problems(self) -> tuple[str, ...]:
        return itemised(self.problems_by_key)

    def find(self, reference: str | int, within: Section = "schedule") -> WrittenEntry:
        """The entry with this id, else with this name, else with this index in one of the lists."""
        typed = str(reference).strip()
        found = (
            [each for each in self.written_entries if each.id == typed]
            or [each for each in self.written_entries if each.values.get("name") == typed]
            or [each for each in self.written_entries if each.section == within and str(each.position) == typed]
        )
        if len(found) > 1:
            indexes = ", ".join(str(each.position) for each in found)
            raise SchedError(f"{quoted(typed)} names {len(found)} entries.", f"Give an index: {indexes}.")
        if not found:
            names = [each.values["name"] for each in self.written_entries if "name" in each.values]
            listing = Command.LIST if within == "schedule" else Command.IDLE_LIST
            raise NotFoundError(
                f"Entry {quoted(typed)} of {self.agent} was not found.{suggestion(typed, names)}",
                Remedy("See {}.", listing.step(self.agent)),
            )
        return found[0]

    def zone_of(self, entry_id: str) -> str:
        entry = self.entries.get(entry_id)
        return entry.zone if entry else self.settings.zone

    def destinations(self) -> Iterator[Destination]:
        """All that it names anywhere."""
        yield from self.settings.on_task_complete or ()
        yield from self.settings.on_error or ()
        for values in (self.settings.defaults, *(each.values for each in self.written_entries)):
            for name in ROUTES:
                yield from values.get(name, ())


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

    has_zone = "scheduler.timezone" not in problems
    reusable = _reusable_entries(before) if before and before.settings == settings and has_zone else {}
    written_entries = []
    for name, position, item in items:
        item_digest = digest(item)[:12]
        written = reusable.get((name, item_digest))
        if written is None:
            written = _read_entry(item, name, item_digest, settings, line_of(item), has_zone=has_zone)
        written_entries.append(replace(written, position=position))
    written_entries = _with_distinct_ids(written_entries)

    valid_entries = {each.id: each.entry for each in written_entries if each.entry}
    return Profile(agent, settings, tuple(written_entries), valid_entries, problems | _misspelt_sections(document))


def listed(document: Raw, name: Section) -> list[object]:
    items = section(document, "lifecycle").get(name) or []
    if not isinstance(items, list):
        raise ValueError(f"`lifecycle.{name}` must be a list: start each entry with `- `.")
    return items


def _reusable_entries(before: Profile) -> dict[tuple[Section, str], WrittenEntry]:
    """A derived id depends on the other entries, and a problem names its line, so those are read again."""
    return {
        (each.section, each.digest): each
        for each in before.written_entries
        if "id" in each.values and not each.problems_by_field
    }


def _read_entry(
    item: object, within: Section, item_digest: str, settings: Settings, line: int | None, *, has_zone: bool
) -> WrittenEntry:
    if not isinstance(item, dict):
        problem = "This entry is not a mapping. Give it a trigger and a message, or remove it."
        return WrittenEntry(item_digest, within, 0, {}, None, {"": problem}, item_digest)

    values, problems = read_fields(item, settings.zone)
    entry_id = values.get("id") or _derived_id(item)
    # This alone leaves the entry valid: a reminder that repeats is seen and removed, and one that never fires is not.
    unreadable_end = problems.pop("not_after", None)
    if not has_zone and values.get("tz", LOCAL) == LOCAL:
        problems["tz"] = "The profile's `scheduler.timezone` cannot be read. Mend it, or give this entry a `tz`."
    is_idle = item.get("after_secs") is not None
    if is_idle != (within == "idle_triggers"):
        problems["after_secs"] = "Each item of `idle_triggers` needs this, and no item of `schedule` takes it."

    entry = None
    if not problems:
        try:
            entry = build_entry(entry_id, values, settings)
        except FieldsError as error:
            problems = error.problems
    if unreadable_end:
        problems["not_after"] = f"{unreadable_end} Until it is mended, the entry has no such bound."
    if line:
        problems = {name: f"{problem} (entry at line {line})" for name, problem in problems.items()}
    unclear = unclear_fields(item, values, settings.zone) or _NO_PROBLEMS
    unread = tuple(key for key in item if key not in values)
    return WrittenEntry(
        entry_id, within, 0, values, entry, problems or _NO_PROBLEMS, item_digest, None, unclear, unread
    )


def _derived_id(item: Raw) -> str:
    identity = ("name",) if item.get("name") else (*TIMED, "after_secs", *WORK)
    return digest({key: item[key] for key in identity if item.get(key) is not None})[:12]


def _with_distinct_ids(written_entries: list[WrittenEntry]) -> list[WrittenEntry]:
    """Identical entries that were written without ids each get their own. One id written twice makes both invalid."""
    times_written = Counter(each.id for each in written_entries if "id" in each.values)
    taken = set(times_written)
    copies: Counter[str] = Counter()
    distinct = []
    for written in written_entries:
        if "id" not in written.values:
            base_id = written.id
            while written.id in taken:
                copies[base_id] += 1
                written = _renamed(written, digest([base_id, copies[base_id]])[:12], base_id)
            taken.add(written.id)
        elif times_written[written.id] > 1:
            problem = f"`{written.id}` is written on {times_written[written.id]} entries. Give each its own."
            written = replace(written, entry=None, problems_by_field={**written.problems_by_field, "id": problem})
        distinct.append(written)
    return distinct


def _renamed(written: WrittenEntry, new_id: str, base_id: str) -> WrittenEntry:
    entry = replace(written.entry, id=new_id) if written.entry else None
    return replace(written, id=new_id, base_id=base_id, entry=entry)


def _misspelt_sections(document: Raw) -> dict[str, str]:
    """Keys that are not ours are ignored, unless they look like entries that would silently never fire."""
    misplaced: dict[str, str] = {key: key for key in SECTIONS if document.get(key)}
    for key, value in section(document, "lifecycle").items():
        if key not in SECTIONS and isinstance(value, list):
            meant = nearest(key, SECTIONS)
            if meant:
                misplaced[f"lifecycle.{key}"] = meant
    return {key: f"Nothing here fires. Entries go under `lifecycle.{meant}`." for key, meant in misplaced.items()}
