"""From what someone typed to the fields that are stored: `in`, `for` and `once` become plain times and bounds."""

import math
from collections.abc import Collection

from msgspec.structs import replace

from mur_sched.errors import FieldsError, SchedError, reading_field, suggestion
from mur_sched.model.day_patterns import MONDAY_TO_FRIDAY
from mur_sched.model.destinations import parse_name
from mur_sched.model.entry import Entry, build_entry, default_kind
from mur_sched.model.exceptions import with_exceptions, with_exceptions_in_zone, with_exceptions_retimed
from mur_sched.model.field_types import Raw, Values, read_typed_keys, to_raw
from mur_sched.model.field_values import end_after, has_phrase, read_fields, zone_of
from mur_sched.model.fields import CALENDAR, EXCEPTIONS, FIELDS, PROVENANCE, SERIES, SHORTHANDS, TIMED
from mur_sched.model.masking import MASK, Masker
from mur_sched.model.phrases.writing import names_its_days_by_working_days
from mur_sched.model.progress import EntryProgress
from mur_sched.model.settings import Settings
from mur_sched.model.starts import with_start, with_time_for_start
from mur_sched.model.text import quoted
from mur_sched.model.time_text import format_instant
from mur_sched.model.timeline import Timeline
from mur_sched.model.triggers.base import ClockTrigger

# Giving the field on the left takes those on the right away from the entry that is changed or cloned.
_DISPLACED = {
    "every": (*TIMED, "times"),
    **dict.fromkeys(("cron", "rrule"), (*TIMED, "times", "between", "days")),
    "at": (*TIMED, *CALENDAR),
    "message": ("message_file",),
    "message_file": ("message",),
    "script": ("exec",),
    "exec": ("script", "args"),
    "dedup": ("alert",),
    "alert": ("dedup",),
}


def resolve_shorthands(request: Raw, settings: Settings, now: float, *, base: Values | None = None) -> Values:
    """The values of an entry as requested, on top of those of the entry or proposal that it changes or clones."""
    base = dict(base or {})
    given, once = _read_request(request, settings.zone, base.get("tz"), now)

    is_retimed = any(name in given for name in SERIES)
    if is_retimed and is_calendar_one_off(base, settings, now):
        # The old bound only said "once": it follows the trigger, and would otherwise cut the new one off.
        del base["not_after"]
        if once is None:
            once = "not_after" not in given and request.get("every") is None and not has_phrase(request)

    displaced = {other for name in given for other in _DISPLACED.get(name, ())}
    values = {name: value for name, value in base.items() if name not in displaced}
    values = with_exceptions_in_zone(values, zone_of(base, settings.zone), zone_of(base | given, settings.zone)) | given
    values = {name: value for name, value in values.items() if name not in EXCEPTIONS or value}
    if "starts" in given:
        values = with_time_for_start(values, base, settings, now)
    else:
        values = with_start(values, base, settings, now)
    if not given.keys().isdisjoint(TIMED) and not base.keys().isdisjoint((*EXCEPTIONS, "workdays")):
        values = _suited_to_new_series(values, base, given, settings, now)
    if once:
        bound = build_entry("", values, settings).trigger.bound_for_once(max(now, values.get("since", 0)))
        values |= {name: value for name, value in bound.items() if value is not None}
    return values


def _suited_to_new_series(values: Values, base: Values, given: Values, settings: Settings, now: float) -> Values:
    """Of what an entry keeps when it is retimed, some made sense only with its old series."""
    since = base.get("since", int(now))
    try:
        old, new = (build_entry("", each, settings).trigger for each in (base, values))
    except FieldsError:
        return values  # it is reported when the entry is built
    if not isinstance(old, ClockTrigger) or not isinstance(new, ClockTrigger):
        return values
    if given.keys().isdisjoint(EXCEPTIONS):
        zone = zone_of(values, settings.zone)
        values = with_exceptions_retimed(values, old.without_exceptions, new.without_exceptions, zone, since)
    old_phrase, new_phrase = old.phrase(since), new.phrase(since)
    if old_phrase and new_phrase and "workdays" not in given:
        is_left_over = names_its_days_by_working_days(old_phrase) and not names_its_days_by_working_days(new_phrase)
        is_on_weekends = new_phrase.days.weekdays and set(new_phrase.days.weekdays).isdisjoint(MONDAY_TO_FRIDAY)
        if is_left_over and (old_phrase.workdays != "only" or is_on_weekends):
            return unset_fields(values, ("workdays", "holidays"))
    return values


def _read_request(request: Raw, agents_zone: str, tz: str | None, now: float) -> tuple[Values, bool | None]:
    """The fields that were given, with `in` and `for` as times, and what was said of `once`."""
    raw = {name: value for name, value in to_raw(request).items() if value is not None}
    typed = {name: raw.pop(name) for name in SHORTHANDS if name in raw}
    shorthands, problems = read_typed_keys(typed, SHORTHANDS)
    given, unreadable = read_fields(raw, agents_zone, now=now, tz=tz)
    problems |= unreadable
    problems |= {name: "This is written on granting." for name in PROVENANCE if name in raw}
    for shorthand, name in (("in", "at"), ("for", "not_after")):
        if shorthand in shorthands and (name in raw or name in given):
            problems[shorthand] = f"Give `{shorthand}` or `{name}`, not both."
    if "in" in shorthands:
        given["at"] = math.ceil(now) + shorthands["in"]
    if "for" in shorthands:
        zone = zone_of({"tz": tz} | given if tz else given, agents_zone)
        given["not_after"] = end_after(typed["for"], given.get("starts"), zone, now)
    if shorthands.get("once") and ("not_after" in given or given.get("max_runs", 1) > 1):
        problems["once"] = "A one-off ends with its first firing, so it takes no other end. Drop one of them."
    if problems:
        raise FieldsError(problems)
    return given, shorthands.get("once")


def phrase_in(request: Raw) -> str:
    """The words that a request's schedule was typed in, which are not stored."""
    return f"{request.get('every') or ''} {request.get('cron') or ''}"


def require_no_mask(request: Raw, old: Values, mask: Masker) -> None:
    """Refuse text that was edited from its masked form, since saving it would put the mask in the secret's place."""
    for name, value in request.items():
        if name in old and MASK in str(value) and mask.fields(old[name]) != old[name]:
            raise FieldsError({name: f"This holds a secret, which is shown as {MASK}. Type the secret in its place."})


def unset_fields(values: Values, names: Collection[str], known: Collection[str] = ()) -> Values:
    """`known` are further keys that may be named, such as a misspelt one in the file."""
    names = field_names(names)
    for name in names:
        if (name in PROVENANCE and name != "allow") or (name not in FIELDS and name not in known):
            raise FieldsError({"unset": f"{quoted(name)} is not a field that can be unset.{suggestion(name, FIELDS)}"})
    return {name: value for name, value in values.items() if name not in names}


def field_names(typed: Collection[str]) -> set[str]:
    """Fields named as flags, as keys, or several to a word with commas."""
    return {name.strip().lstrip("-").replace("-", "_") for word in typed for name in word.split(",")}


def with_id(values: Values, entry_id: str) -> Values:
    """With the id, which also fills `{id}` in a script's path."""
    with reading_field("id"):
        entry_id = parse_name(entry_id)
    script = {"script": values["script"].replace("{id}", entry_id)} if "script" in values else {}
    return values | {"id": entry_id} | script


def changed_fields(old: Values, new: Values) -> Values:
    """The values that are new. A script and its arguments change together."""
    names = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    names |= {"script", "args"} if names & {"script", "args"} else set()
    return {name: value for name, value in new.items() if name in names}


def cloned(values: Values) -> Values:
    """What a copy of an entry inherits: the same as a change, but for its name and its single occurrences."""
    whole_days = [span for span in values.get("skip", ()) if span.first != span.last]
    return unset_fields(with_exceptions(to_be_changed(values), "skip", whole_days), ("name", "also"))


def to_be_changed(values: Values) -> Values:
    """What a proposal to change an entry starts from: not its provenance, its pause, or the words that asked for it."""
    own = (*PROVENANCE, "enabled", "paused_until", "asked_for")
    return {name: value for name, value in values.items() if name not in own}


def with_kind_and_zone(values: Values, settings: Settings) -> Values:
    """With `kind` and `tz` fixed, so that it means the same wherever and whenever it is read."""
    return {"kind": default_kind(values, settings), "tz": settings.zone} | values


def timeline_from_now(entry: Entry, now: float) -> Timeline:
    """The timeline that the entry would have if it were granted now. One that has a start of its own keeps it."""
    since = int(now) if entry.since is None else entry.since
    unpaused = replace(entry, since=since, enabled=True, paused_until=None)
    return Timeline.of(unpaused, EntryProgress(void_until=int(now)), now)


def start_after_change(old: Values, new: Values, since: int | None, settings: Settings, now: float) -> int:
    """The `since` of a live entry after a change. It stays, unless the entry gets another sort of trigger."""
    if since is None:
        return int(now)
    if all(old.get(name) == new.get(name) for name in (*TIMED, "tz")):
        return since
    if "at" in new:
        return int(now)
    if since > now:
        return since
    has_same_sort_of_trigger = any(name in old and name in new for name in (*TIMED, "after_secs"))
    is_one_off = is_calendar_one_off(new | {"since": int(now)}, settings, now)
    return since if has_same_sort_of_trigger and not is_one_off else int(now)


def require_future(timeline: Timeline, now: float) -> None:
    """Refuse what could never fire, with the present date for a model that has the year wrong."""
    if timeline.next(now) is not None:
        return
    entry = timeline.entry
    only_slot = entry.trigger.only_slot
    if only_slot is not None and only_slot <= now:
        cause = f"{format_instant(only_slot, entry.zone)} has passed"
    elif only_slot is not None:
        cause = f"{format_instant(only_slot, entry.zone)} is outside the entry's `since` and `not_after`"
    elif entry.bounds.not_after is not None:
        cause = f"It ends on {format_instant(entry.bounds.not_after, entry.zone)}, before its next slot"
    elif entry.trigger.adjustments_fingerprint:
        cause = "Each of its slots has passed, is skipped, or is on a day that is left out"
    else:
        cause = "It has no slot left"
    raise SchedError(
        f"{cause}, so it would never fire. It is now {format_instant(now, entry.zone)}.", "Give a later time."
    )


def is_calendar_one_off(values: Values, settings: Settings, now: float) -> bool:
    """It is a cron expression or a rule, whose `not_after` is its first slot."""
    if "not_after" not in values or not values.keys() & {"cron", "rrule"}:
        return False
    try:
        trigger = build_entry("", values, settings).trigger
    except FieldsError:
        return False
    end = values["not_after"]
    return trigger.bound_for_once(min(values.get("since", now), end - 1)) == {"not_after": end}
