"""An iCalendar file. Each alarm of an event or a to-do becomes a reminder, and so does one that has no alarm."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

from icalendar import Component, use_zoneinfo
from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.field_types import Values
from mur_sched.model.importing.ical_series import EventSeries, trigger_for
from mur_sched.model.importing.ical_zones import EventZone
from mur_sched.model.importing.source import Source, SourceJob, reading
from mur_sched.model.text import one_line, truncate
from mur_sched.model.times import format_duration, instant_of, iso, parse_zone

_BEGIN = re.compile(r"^BEGIN:(VEVENT|VTODO|VTIMEZONE|VJOURNAL)[ \t]*$", re.IGNORECASE | re.MULTILINE)
_ALL_DAY_REMINDER = timedelta(hours=9)
_MOST_ALARMS = 20
_LONGEST_DESCRIPTION = 2000
_TIMING = ("DTSTART", "DUE", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")


class _Item(Struct):
    """An event or a to-do. `component` is None if it cannot be read."""

    job: SourceJob
    component: Any = None


def read(text: str, source: Source) -> Iterator[SourceJob]:
    """Each component is parsed on its own, so that a broken one is named by its line and stops no other."""
    named_zone = re.search(r"^X-WR-TIMEZONE[^:\n]*:(.+)$", text, re.MULTILINE)
    if named_zone:
        with suppress(ValueError):  # it is no part of the standard, and holds whatever its program likes
            source = replace(source, zone=parse_zone(named_zone[1]))
    # This forgets the zones of earlier calendars, which may have the same names.
    use_zoneinfo()  # type: ignore[no-untyped-call]
    blocks = list(_blocks(text))
    for _, kind, block in blocks:
        if kind == "VTIMEZONE":
            with suppress(ValueError):  # the events that need it are refused
                _parse(block, kind)  # the library remembers it for them

    items = [_item(line, kind, block) for line, kind, block in blocks if kind != "VTIMEZONE"]
    changed_occurrences = defaultdict(list)
    for item in items:
        if item.component is not None and "RECURRENCE-ID" in item.component:
            changed_occurrences[str(item.component.get("UID"))].append(item.component["RECURRENCE-ID"])
    for item in items:
        jobs = [item.job]
        if item.component is not None:
            with reading(item.job):
                jobs = _reminders(item.job, item.component, changed_occurrences[str(item.component.get("UID"))], source)
        yield from jobs


def _blocks(text: str) -> Iterator[tuple[int, str, str]]:
    """The line, the kind and the text of each component, up to the start of the next."""
    starts = list(_BEGIN.finditer(text))
    line, counted_to = 1, 0
    for start, following in zip(starts, [*starts[1:], None], strict=False):
        line += text.count("\n", counted_to, start.start())
        counted_to = start.start()
        yield line, start[1].upper(), text[start.end() : following.start() if following else None]


def _parse(block: str, kind: str) -> Any:
    end = re.search(rf"^END:{kind}[ \t]*$", block, re.IGNORECASE | re.MULTILINE)
    if end is None:
        raise ValueError(f"It has no `END:{kind}`.")
    # Some programs fold a line in the middle of a character, so it is joined before it is decoded.
    lines = re.sub(r"\n[ \t]", "", block[: end.start()]).split("\n")
    unfolded = "\n".join(line.rstrip() for line in lines).encode(errors="surrogateescape")
    try:
        with warnings.catch_warnings(action="ignore"):
            return Component.from_ical(f"BEGIN:{kind}{unfolded.decode()}END:{kind}\n")
    except UnicodeDecodeError:
        raise ValueError("It is not UTF-8. Save the file as UTF-8 text.") from None
    except Exception as error:  # the library raises many types for bad input
        raise ValueError(f"It cannot be read: {one_line(str(error), 200)}") from None


def _item(line: int, kind: str, block: str) -> _Item:
    summary = re.search(r"^SUMMARY[^:\n]*:(.*)", block, re.MULTILINE)
    item = _Item(SourceJob(f"line {line}", summary[1] if summary else ""))
    with reading(item.job):
        if kind == "VJOURNAL":
            raise ValueError("A journal entry is neither an event nor a to-do.")
        component = _parse(block, kind)
        for name, cause in component.errors:
            if name in _TIMING or name is None:
                raise ValueError(f"{name or 'A line'} cannot be read: {one_line(cause, 200)}")
        item.component = component
    return item


def _reminders(job: SourceJob, event: Any, changed: list[Any], source: Source) -> list[SourceJob]:
    """`changed` has the RECURRENCE-ID of each occurrence that another component moves, edits or cancels."""
    job.title = _text(event, "SUMMARY") or "(no title)"
    occurrence = _single(event, "RECURRENCE-ID")
    job.has_own_id = "UID" in event
    job.key = f"{event.get('UID', job.title)} {occurrence.to_ical().decode() if occurrence else ''}"
    if _text(event, "STATUS").upper() in ("CANCELLED", "COMPLETED") or "COMPLETED" in event:
        job.has_ended = True
        return [job]
    if occurrence and _is_from_here_on(occurrence):
        raise ValueError("It changes this and all later occurrences, which is not carried over. Add those by hand.")
    if "EXRULE" in event:
        raise ValueError("EXRULE is not taken, and without it this would fire too often.")

    start = _single(event, "DTSTART") or _single(event, "DUE") or occurrence
    offsets, instants = _alarms(event, start, source.zone)
    if start is None and not instants:
        raise ValueError("It has no date and no alarm.")
    reminders = [
        _reminder(job, {"at": iso(instant, source.zone), "tz": source.zone}, _message(event, job.title))
        for instant in instants
    ]
    if start is not None and (offsets or not instants):
        series = _series(event, start, [] if occurrence else changed, source)
        is_timed = isinstance(start.dt, datetime)
        plain = _length(event, start, source.zone) if event.name == "VTODO" else timedelta()
        if not (offsets or is_timed):
            job.notes.append("It has no time of day and no alarm, so it is sent at 09:00.")
        for offset in offsets or [plain if is_timed else plain + _ALL_DAY_REMINDER]:
            trigger, notes = trigger_for(series, offset, source.now)
            heading = job.title + _lead_words(event, offset - plain, is_timed=is_timed)
            reminders.append(_reminder(job, trigger, _message(event, heading), notes))
        if offsets and not series.rule and all(each.has_ended for each in reminders):
            trigger, _ = trigger_for(series, plain if is_timed else plain + _ALL_DAY_REMINDER, source.now)
            notes = ("Its alarms have passed, so it is sent at its own time.",)
            at_its_time = _reminder(job, trigger, _message(event, job.title), notes)
            reminders[-1] = replace(at_its_time, is_only_for_first_import=True)
    return reminders


def _reminder(job: SourceJob, trigger: Values | None, message: str, notes: tuple[str, ...] = ()) -> SourceJob:
    if trigger is None:
        return replace(job, has_ended=True, notes=[])
    fields = trigger | {"kind": "reminder", "message": message}
    return replace(job, title=message.partition("\n")[0], fields=fields, notes=[*job.notes, *notes])


def _series(event: Any, start: Any, changed: list[Any], source: Source) -> EventSeries:
    rule = _single(event, "RRULE")
    zone = EventZone.of(start, source.zone, source.now, repeats=bool(rule))
    first = zone.wall_time(_moment(start), time())

    def wall(moment: date) -> datetime:
        return zone.wall_time(moment, first.time())

    def listed(name: str) -> list[date]:
        return [_moment(each) for line in _all(event, name) for each in line.dts]

    # A bare date excludes its whole day.
    excluded = [wall(each) if isinstance(each, datetime) else each for each in listed("EXDATE")]
    ends = [wall(_moment(each)) for each in changed if _is_from_here_on(each)]
    return EventSeries(
        zone=zone.name,
        start=first,
        is_all_day=not isinstance(start.dt, datetime),
        rule=rule.to_ical().decode() if rule else "",
        extra=[wall(each) for each in listed("RDATE")],
        excluded=excluded + [wall(_moment(each)) for each in changed],
        ends_before=min(ends, default=None),
    )


def _alarms(event: Any, start: Any, zone: str) -> tuple[list[timedelta], list[int]]:
    """How long after the start each relative alarm is, and when each absolute one is."""
    offsets: set[timedelta] = set()
    instants: set[int] = set()
    for alarm in event.walk("VALARM"):
        trigger = _single(alarm, "TRIGGER")
        if _text(alarm, "ACTION").upper() == "NONE":  # Apple's way of saying that there is none
            continue
        if trigger is None:
            raise ValueError("One of its alarms has no TRIGGER.")
        gap = _single(alarm, "DURATION")
        repeats = int(_single(alarm, "REPEAT") or 0) if gap and isinstance(gap.dt, timedelta) else 0
        delays = [timedelta(), *(gap.dt * number for number in range(1, min(repeats, _MOST_ALARMS) + 1))]
        if not isinstance(trigger.dt, timedelta):
            instants.update(instant_of(_moment(trigger), "UTC") + int(delay.total_seconds()) for delay in delays)
        elif start is not None:
            is_from_the_end = str(trigger.params.get("RELATED", "")).upper() == "END"
            offset = trigger.dt + (_length(event, start, zone) if is_from_the_end else timedelta())
            offsets.update(offset + delay for delay in delays)
    if len(offsets) + len(instants) > _MOST_ALARMS:
        raise ValueError(f"It has more than {_MOST_ALARMS} alarms.")
    return sorted(offsets), sorted(instants)


def _length(event: Any, start: Any, zone: str) -> timedelta:
    """From its start to its end, or to when it is due."""
    end = _single(event, "DTEND") or _single(event, "DUE")
    duration = _single(event, "DURATION")
    if end and not isinstance(start.dt, datetime) and not isinstance(_moment(end), datetime):
        return _moment(end) - _moment(start)
    if end:
        return timedelta(seconds=instant_of(_moment(end), zone) - instant_of(_moment(start), zone))
    if duration and isinstance(duration.dt, timedelta):
        return duration.dt
    return timedelta(days=event.name == "VEVENT" and not isinstance(start.dt, datetime))


def _lead_words(event: Any, offset: timedelta, *, is_timed: bool) -> str:
    if offset >= timedelta():
        return ""
    verb = "is due" if event.name == "VTODO" else "starts"
    if is_timed:
        return f" ({verb} in {format_duration(-offset.total_seconds())})"
    return f" ({verb} tomorrow)" if offset.days == -1 else f" ({verb} in {-offset.days} days)"


def _message(event: Any, heading: str) -> str:
    details = [
        _text(event, "LOCATION"),
        _text(event, "URL"),
        truncate(_text(event, "DESCRIPTION"), _LONGEST_DESCRIPTION),
    ]
    return "\n".join(filter(None, [heading, *details]))


def _is_from_here_on(occurrence: Any) -> bool:
    return any(str(each.params.get("RANGE", "")).upper() == "THISANDFUTURE" for each in _listed(occurrence))


def _moment(value: Any) -> date:
    """A date or a time. Of a period, its start."""
    moment = getattr(value, "dt", None)
    moment = moment[0] if isinstance(moment, tuple) else moment
    if not isinstance(moment, date):
        raise ValueError("One of its times is neither a date nor a date with a time.")
    return moment


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _all(component: Any, name: str) -> list[Any]:
    return _listed(component.get(name, []))


def _single(component: Any, name: str) -> Any:
    values = _all(component, name)
    if len(values) > 1:
        raise ValueError(f"It has {len(values)} of {name}, and only one is taken.")
    return values[0] if values else None


def _text(component: Any, name: str) -> str:
    return "\n".join(map(str, _all(component, name))).strip()
