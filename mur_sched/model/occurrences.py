"""Skipping and moving single occurrences. Each function gives an entry's new values, or refuses with the cause."""

import re
from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from msgspec.structs import replace

from mur_sched.errors import FieldsError, SchedError, reading_field
from mur_sched.model.adjustments import Adjustment, adjustment_between
from mur_sched.model.entry import build_entry
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.exceptions import moves_in, with_exceptions
from mur_sched.model.field_types import Values, scalar
from mur_sched.model.fields import CALENDAR, TIMED
from mur_sched.model.instants import Span, parse_instant, parse_span
from mur_sched.model.settings import Settings
from mur_sched.model.text import quoted
from mur_sched.model.time_text import format_day_and_time, format_span
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, end_of_day, instant_at, local, start_of_day, wall_time
from mur_sched.model.times_of_day import normalised
from mur_sched.model.triggers.base import ClockTrigger


class Occurrences:
    """The slots that an entry has to come, whether or not it is paused. These are without its stagger."""

    def __init__(self, values: Values, timeline: Timeline, settings: Settings, now: float) -> None:
        if not isinstance(timeline.entry.trigger, ClockTrigger):
            raise SchedError("An idle trigger has no occurrences to skip or move.", "Pause it instead.")
        self._values = values
        self._settings = settings
        self._trigger = timeline.entry.trigger
        self._delay = timeline.entry.delay
        self._zone = timeline.entry.zone
        self._now = now
        self._timeline = timeline
        self._unpaused = timeline.with_open_pause() if timeline.entry.paused_until else timeline

    def skip(self, when: str | None) -> Values:
        """The next occurrence, or those of a time, a date or a range."""
        if when is None:
            span = self._whole_day_if_alone(self._next())
        else:
            span = self._read_span(when)
            slot = self._first_in(span)
            is_one_moved_occurrence = slot in self._values.get("also", ()) and self._is_only_one_in(span, slot)
            span = Span(slot, slot) if span.first == span.last or is_one_moved_occurrence else span
        values = with_exceptions(self._values, "skip", [*self._skips, span])
        if self._timeline_with(values).next(self._now) is None:
            raise SchedError("That would skip all that is left of it.", "Remove the entry, or move the occurrence.")
        return values

    def undo_skip(self, when: str | None) -> Values:
        """The skip that was added last, or what is skipped of a time, a date or a range. Failing that, such a move."""
        coming = [span for span in self._skips if span.last > self._now]
        if not coming:
            raise SchedError("Nothing is skipped, so there is nothing to undo.")
        undone = coming[-1] if when is None else self._read_span(when)
        moves = moves_in(self._values)
        kept = [part for span in self._skips for part in ([span] if span in moves else self._without(span, undone))]
        if kept != list(self._skips):
            return with_exceptions(self._values, "skip", kept)
        for source, target in moves.items():
            if source.first in undone and source in coming and target > self._now:
                extras = [instant for instant in self._values["also"] if instant != target]
                kept.remove(source)
                return with_exceptions(with_exceptions(self._values, "skip", kept), "also", extras)
        skipped = "; ".join(map(self._words, coming))
        raise SchedError(f"No skip {self._words(undone)} can be undone.", f"It is skipped {skipped}.")

    def move(self, to: str, source: str | None) -> Values:
        """One occurrence, by default the next."""
        slot = self._next() if source is None else self._only_one_in(self._read_span(source))
        target = self._read_target(to, slot)
        if self._unpaused.is_one_off and not self._skips:
            dropped = (*TIMED, *CALENDAR, "not_after", "max_runs")
            return {name: value for name, value in self._values.items() if name not in dropped} | {"at": target}
        self._require_free(target)

        skips = [span for span in self._skips if span != Span(target, target)]
        extras = [instant for instant in self._values.get("also", ()) if instant != slot]
        if self._is_in_series(slot):
            skips.append(Span(slot, slot))
        if not self._is_in_series(target):
            extras.append(target)
        values = with_exceptions(with_exceptions(self._values, "skip", skips), "also", extras)
        self._require_fires_at(values, target)
        return values

    def require_effect(self, adjustment: Adjustment, values: Values) -> None:
        """For one that was asked for earlier. The entry's other exceptions may have changed since."""
        for span in adjustment.skipped:
            self._first_in(span)
        for instant in adjustment.added:
            self._require_fires_at(values, instant)

    def describe(self, values: Values) -> str:
        """What one of the methods above has done, in one sentence."""
        adjustment = adjustment_between(self._values, values) or Adjustment(
            dropped=(self._next(),), added=(values["at"],)
        )
        return adjustment.describe(self._timeline.entry, self._now)

    @property
    def _skips(self) -> tuple[Span, ...]:
        return tuple(self._values.get("skip", ()))

    def _timeline_with(self, values: Values) -> Timeline:
        """Unpaused, and with the runs that it has used."""
        entry = build_entry(self._timeline.entry.id, values, self._settings)
        timeline = timeline_from_now(replace(entry, since=self._timeline.progress.since), self._now)
        timeline.progress.slots_used = self._timeline.progress.slots_used
        return timeline

    def _require_fires_at(self, values: Values, instant: int) -> None:
        if self._timeline_with(values).next(instant + self._delay - 1) == instant + self._delay:
            return
        when = format_day_and_time(instant, self._zone, self._now)
        for span in values.get("skip", ()):
            if instant in span:
                raise SchedError(f"It is skipped {self._words(span)}.", "Undo that skip first, or choose another time.")
        remedy = "Give it a later `not_after`, or more `max_runs`, or choose an earlier time."
        raise SchedError(f"{when} is after the entry's end, so it would not fire then.", remedy)

    def _is_in_series(self, instant: int) -> bool:
        return self._trigger.without_exceptions.count(instant - 1, instant, self._timeline.progress.since) == 1

    def _after(self, instant: float) -> Iterable[int]:
        return (slot - self._delay for slot in self._unpaused.upcoming(max(instant + self._delay, self._now)))

    def _next(self) -> int:
        """The next that would fire, or if a pause holds all of them, the next in it."""
        slot = self._timeline.next(self._now) or self._unpaused.next(self._now)
        if slot is None:
            raise SchedError("It has no occurrence left.")
        return slot - self._delay

    def _first_in(self, span: Span) -> int:
        """An instant may be typed with the entry's stagger, as it is shown."""
        for first in (span.first, span.first - self._delay) if span.first == span.last else (span.first,):
            slot = next(iter(self._after(first - 1)), None)
            if slot is not None and slot <= first + span.last - span.first:
                return slot
        raise self._no_occurrence(span)

    def _only_one_in(self, span: Span) -> int:
        slot = self._first_in(span)
        if not self._is_only_one_in(span, slot):
            raise FieldsError({"from": f"It fires more than once {self._words(span)}. Give the time too."})
        return slot

    def _is_only_one_in(self, span: Span, first: int) -> bool:
        following = next(iter(self._after(first)), None)
        return following is None or following not in span

    def _no_occurrence(self, span: Span) -> SchedError:
        if any(skipped.first <= span.first and span.last <= skipped.last for skipped in self._skips):
            cause = f"It is already skipped {self._words(span)}."
        elif span.last <= self._now:
            cause = f"That has passed: it is now {format_day_and_time(self._now, self._zone, self._now)}."
        else:
            cause = f"It has no occurrence {self._words(span)}."
        nearest = [*self._last_before(span.first), *islice(self._after(span.last), 2)][:2]
        times = " and ".join(format_day_and_time(slot + self._delay, self._zone, self._now) for slot in nearest)
        return SchedError(cause, f"The nearest {'are' if len(nearest) > 1 else 'is'} {times}." if nearest else "")

    def _last_before(self, instant: int) -> list[int]:
        """None, or one. It looks back twice as far each time, so as not to walk through many slots."""
        reach = 1
        while reach < 800 * DAY:
            reach *= 2
            earlier = [slot for slot in islice(self._after(instant - reach), 100) if slot < instant]
            if earlier:
                return earlier[-1:]
        return []

    def _whole_day_if_alone(self, slot: int) -> Span:
        """A skipped date still holds after the entry gets another time of day."""
        day = local(slot, self._zone).date()
        whole_day = Span(start_of_day(day, self._zone), end_of_day(day, self._zone))
        since = self._timeline.progress.since
        both = (self._trigger, self._trigger.without_exceptions)
        is_alone = all(trigger.count(whole_day.first - 1, whole_day.last, since) == 1 for trigger in both)
        return whole_day if is_alone and self._is_in_series(slot) else Span(slot, slot)

    def _without(self, span: Span, undone: Span) -> list[Span]:
        if undone.last < span.first or span.last < undone.first:
            return [span]
        parts = [Span(span.first, undone.first - 1), Span(undone.last + 1, span.last)]
        since = self._timeline.progress.since
        series = self._trigger.without_exceptions
        return [part for part in parts if (series.nth(1, part.first - 1, since) or part.last + 1) <= part.last]

    def _read_span(self, text: str) -> Span:
        try:
            return parse_span(scalar(text), self._zone, now=self._now)
        except ValueError as error:
            raise SchedError(str(error)) from None

    def _read_target(self, text: str, slot: int) -> int:
        """A time of day alone is on the occurrence's own day, and a date alone keeps its time of day."""
        wall = wall_time(slot, self._zone)
        with reading_field("to"):
            text = f"at {text}" if re.fullmatch(r"\d\d?", normalised(scalar(text))) else text
            typed = parse_span(text, self._zone, now=self._now)
            days = typed.days(self._zone)
            if typed.first != typed.last and (days is None or days[0] != days[1]):
                raise ValueError(f"{quoted(text)} is a range. Give one time.")
            if days:
                target = instant_at(wall.replace(days[0].year, days[0].month, days[0].day), self._zone)
            elif is_only_a_time_of_day(text, local(self._now, self._zone)):
                target = parse_instant(text, self._zone, now=start_of_day(wall.date(), self._zone) - 1)
            else:
                target = typed.first
            if target <= self._now:
                raise ValueError(f"{format_day_and_time(target, self._zone, self._now)} has passed.")
            if target == slot:
                raise ValueError("That is when it fires already.")
        return target

    def _require_free(self, target: int) -> None:
        when = format_day_and_time(target, self._zone, self._now)
        if next(iter(self._after(target - 1)), None) == target:
            raise SchedError(f"It fires on {when} anyway.", "To drop the other occurrence, skip it.")
        if target < (self._timeline.entry.paused_until or 0):
            raise SchedError(f"{when} is inside the entry's pause.", "Resume it first, or choose a later time.")

    def _words(self, span: Span) -> str:
        return format_span(span, self._zone, self._now)


def read_end_of_pause(text: str, zone: str, now: float) -> int:
    with reading_field("until"):
        end = parse_instant(scalar(text), zone, now=now, bare_date="after")
        if end <= now:
            raise ValueError(f"{quoted(text)} has passed: it is now {format_day_and_time(now, zone, now)}.")
    return end


def is_only_a_time_of_day(text: str, now: datetime) -> bool:
    from mur_sched.model.typed_times import names_a_day

    if re.match(r"\s*\d{4}", text) or names_a_day(text, now):
        return False
    if "midnight" in text.lower():
        raise ValueError(f"{quoted(text)} could be the start of that day or its end. Write 00:00 or 23:59.")
    return True
