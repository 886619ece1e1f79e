"""Times, triggers and bounds in plain words."""

from datetime import datetime

from mur_sched.model.cron import parse_cron
from mur_sched.model.cron_text import cron_words
from mur_sched.model.entry import Entry, Script
from mur_sched.model.text import one_line, plural
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, HOUR, MINUTE, format_duration, local
from mur_sched.model.triggers import At, Cron, Every, Trigger

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def format_instant(instant: float, zone: str) -> str:
    return format_datetime(local(int(instant), zone))


def format_datetime(time: datetime) -> str:
    """`Tue 2026-09-01 10:00 +08:00`, with seconds only where there are some."""
    text = time.isoformat(" ", "seconds")
    return f"{_WEEKDAYS[time.weekday()]} {text[: 19 if time.second else 16]} {text[19:]}"


def format_with_zone(instant: float, zone: str) -> str:
    return f"{format_instant(instant, zone)} ({zone})"


def format_relative(instant: float, now: float) -> str:
    """`in 2 hours` or `3 days ago`."""
    seconds = abs(instant - now)
    scales = ((730 * DAY, 365.25 * DAY, "year"), (2 * DAY, DAY, "day"), (90 * MINUTE, HOUR, "hour"), (90, 60, "minute"))
    size, unit = next(((size, unit) for least, size, unit in scales if seconds >= least), (1, "second"))
    span = plural(round(seconds / size) if size > 1 else int(seconds), unit)
    return "now" if seconds < 1 else f"in {span}" if instant > now else f"{span} ago"


def format_with_relative(instant: float, zone: str, now: float) -> str:
    return f"{format_instant(instant, zone)} ({format_relative(instant, now)})"


def entry_label(entry: Entry) -> str:
    """How a notice names an entry."""
    label = f"“{one_line(entry.label, 50)}”"
    return f"{label} ({entry.id})" if entry.id else f"The turn {label}"


def full_text(entry: Entry) -> str:
    """A line for a notice about something that did not fire, so that its words still reach the owner."""
    return f"Its {'command' if isinstance(entry.work, Script) else 'message'}: {entry.summary}"


def entry_headline(entry: Entry, width: int = 200) -> str:
    return f"{trigger_text(entry.trigger, entry.zone)}  →  {one_line(entry.summary, width)}"


def trigger_text(trigger: Trigger, zone: str) -> str:
    """The trigger as a table's column shows it."""
    match trigger:
        case Cron():
            return trigger.expression
        case Every():
            return f"every {format_duration(trigger.seconds)}"
        case At():
            return f"at {format_instant(trigger.instant, zone)[4:-7]}"
    return f"idle {format_duration(trigger.after_secs)}"


def trigger_words(trigger: Trigger, zone: str) -> str:
    match trigger:
        case Cron():
            return f"{cron_words(parse_cron(trigger.expression))} ({zone})"
        case Every():
            return f"every {format_duration(trigger.seconds)}"
        case At():
            return f"at {format_with_zone(trigger.instant, zone)}"
    cooldown = f", at most every {format_duration(trigger.cooldown_secs)}" if trigger.cooldown_secs else ""
    quiet = ", outside quiet hours" if trigger.quiet_hours else ""
    return f"after {format_duration(trigger.after_secs)} without activity{cooldown}{quiet}"


def bound_words(timeline: Timeline) -> str | None:
    """What ends the entry, or None if nothing does."""
    entry, bounds = timeline.entry, timeline.entry.bounds
    whole = Timeline.of(entry, None, timeline.progress.since)
    only = entry.trigger.instant + entry.delay if isinstance(entry.trigger, At) else None
    if only is None and entry.is_bounded and whole.is_one_off:
        only = whole.pending(0)
    parts = [f"once, on {format_instant(only, entry.zone)}"] if only else []
    if not only and bounds.not_after is not None:
        parts.append(f"until {format_instant(bounds.not_after, entry.zone)}")
    if not only and bounds.max_runs:
        used = f", {timeline.progress.slots_used:,} used" if timeline.progress.slots_used else ""
        parts.append(f"at most {plural(bounds.max_runs, 'run')}{used}")
    if bounds.cancel_on:
        source = "any touch" if bounds.cancel_on == "any" else f"a touch from {one_line(bounds.cancel_on)}"
        parts.append(f"cancelled by {source}")
    return "; ".join(parts) or None
