"""Entries and their bounds in plain words."""

from mur_sched.model.entry import Entry, Script
from mur_sched.model.field_types import LOCAL, Values
from mur_sched.model.text import one_line, plural
from mur_sched.model.time_text import format_day_and_time, format_end_of_pause, format_instant, format_span
from mur_sched.model.timeline import Timeline
from mur_sched.model.triggers.intervals import At


def entry_label(entry: Entry) -> str:
    """How a notice names an entry."""
    label = f"“{one_line(entry.label, 50)}”"
    return f"{label} ({entry.id})" if entry.id else f"The turn {label}"


def full_text(entry: Entry) -> str:
    """A line for a notice about something that did not fire, so that its words still reach the owner."""
    return f"Its {'command' if isinstance(entry.work, Script) else 'message'}: {entry.summary}"


def entry_headline(entry: Entry, now: float, width: int = 200) -> str:
    return f"{schedule_words(Timeline.of(entry, None, now), now)}  →  {one_line(entry.summary, width)}"


def schedule_words(timeline: Timeline, now: float) -> str:
    """When it fires, as every list, card and message says it. Typed back, it gives the same series."""
    entry = timeline.entry
    only_firing = _only_firing(timeline)
    trigger = entry.trigger if only_firing is None else At(only_firing - entry.delay)
    return trigger.describe(entry.zone, now, timeline.progress.since)


def schedule_words_with_zone(timeline: Timeline, values: Values, now: float) -> str:
    zone = timeline.entry.zone
    if timeline.cause == "idle":
        return schedule_words(timeline, now)
    return f"{schedule_words(timeline, now)} ({f'local time, now {zone}' if values.get('tz') == LOCAL else zone})"


def exception_words(entry: Entry, values: Values, now: float) -> list[str]:
    """A line each for what is skipped, for the further times and for a pause, as far as they are still to come."""
    zone = entry.zone
    skips = [format_span(span, zone, now) for span in sorted(values.get("skip", ())) if span.last > now]
    extras = [format_day_and_time(each, zone, now) for each in sorted(values.get("also", ())) if each > now]
    lines = [f"skipped {'; '.join(skips)}"] if skips else []
    if extras:
        lines.append(f"also on {'; '.join(extras)}")
    if entry.paused_until and entry.paused_until > now:
        lines.append(f"paused {format_end_of_pause(entry.paused_until, zone, now)}")
    return lines


def bound_words(timeline: Timeline) -> str | None:
    """What ends the entry, or None if nothing does."""
    entry = timeline.entry
    only_firing = _only_firing(timeline)
    parts = [f"once, on {format_instant(only_firing, entry.zone)}"] if only_firing else _limits(timeline)
    if entry.bounds.cancel_on == "any":
        parts.append("cancelled by any touch")
    elif entry.bounds.cancel_on:
        parts.append(f"cancelled by a touch from {one_line(entry.bounds.cancel_on)}")
    return "; ".join(parts) or None


def _only_firing(timeline: Timeline) -> int | None:
    """When a one-off fires, or fired."""
    entry = timeline.entry
    if entry.trigger.only_slot is not None:
        return entry.trigger.only_slot + entry.delay
    from_its_start = Timeline.of(entry, None, timeline.progress.since)
    return from_its_start.pending(0) if entry.is_bounded and from_its_start.is_one_off else None


def _limits(timeline: Timeline) -> list[str]:
    bounds = timeline.entry.bounds
    parts = []
    if bounds.not_after is not None:
        parts.append(f"until {format_instant(bounds.not_after, timeline.entry.zone)}")
    if bounds.max_runs:
        used = f", {timeline.progress.slots_used:,} used" if timeline.progress.slots_used else ""
        parts.append(f"at most {plural(bounds.max_runs, 'run')}{used}")
    return parts
