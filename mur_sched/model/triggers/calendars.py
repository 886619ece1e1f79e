"""The triggers that name days and wall-clock times: `cron` and `rrule`."""

from collections.abc import Hashable, Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any, ClassVar

from msgspec.structs import replace

from mur_sched.model.cron import parse_cron
from mur_sched.model.cron_text import cron_phrase, cron_warnings
from mur_sched.model.day_slots import DaySlots, slots_at_times
from mur_sched.model.instants import instant_of_start
from mur_sched.model.phrases import Phrase
from mur_sched.model.phrases.writing import write_date
from mur_sched.model.rules import parse_rule
from mur_sched.model.series import YEARS_SEARCHED, Series, nth_occurrence
from mur_sched.model.times import END_OF_TIME, LAST_DAY, MINUTE, end_of_day, local, wall_time
from mur_sched.model.triggers.base import DayByDay


class Cron(DayByDay, frozen=True, gc=False, tag="cron"):
    resolution: ClassVar[int] = MINUTE

    expression: str

    @property
    def fingerprint(self) -> str:
        return f"cron {self.expression} {self.zone}"

    @property
    def identity(self) -> Hashable:
        return parse_cron(self.expression).fields, self.zone

    @property
    def follows_the_calendar(self) -> bool:
        return True

    def phrase(self, since: int) -> Phrase:
        return cron_phrase(parse_cron(self.expression))

    def warnings(self) -> list[str]:
        return cron_warnings(parse_cron(self.expression))

    def bound_for_once(self, after: float) -> dict[str, Any]:
        return {"not_after": self.nth(1, after, 0)}

    def days_from(self, first: date, since: int, zone: str) -> Iterator[DaySlots]:
        pattern = parse_cron(self.expression)
        day = pattern.first_day(first)
        while day and day < LAST_DAY:
            yield slots_at_times(day, pattern.times, zone, follows_real_time=pattern.follows_real_time)
            day = pattern.first_day(day + timedelta(1))


class RecurrenceRule(DayByDay, frozen=True, gc=False, tag="rrule"):
    """Without a start of its own, it begins with its first match after `since`."""

    text: str
    times: tuple[int, ...] = ()
    start_day: date | None = None
    start_time: time | None = None

    @property
    def fingerprint(self) -> str:
        return f"rrule {self.text} {self.zone} {self._start or ''} {','.join(map(str, self.times))}"

    @property
    def has_end(self) -> bool:
        rule = parse_rule(self.text)
        return rule.count is not None or rule.until is not None

    @property
    def follows_the_calendar(self) -> bool:
        return self.start_day is not None

    def phrase(self, since: int) -> Phrase:
        series, _ = self._series_and_end(since)
        days = series.days
        if days.unit == "day" and days.interval % 7 == 0 and not (days.tests_the_date or days.tests_the_weekday):
            days = replace(days, weekdays=(series.start.weekday(),))
        return Phrase(days, series.times)

    def describe_dates(self, zone: str, now: float, since: int) -> str:
        series, end = self._series_and_end(since)
        soon = wall_time(int(now) + 1, zone)
        coming = series.first_from(soon)
        words = ""
        if coming and coming != replace(series, days=self.phrase(since).days).first_match(soon):
            is_first_of_its_day = series.first_match(datetime.combine(coming, time())) == coming
            has_begun = series.first_from(series.start) != coming
            words = (
                f", {'next on' if has_begun else 'starting'} {write_date(coming, with_time=not is_first_of_its_day)}"
            )
        if end < END_OF_TIME:
            is_whole_day = end == end_of_day(local(end, zone).date(), zone)
            words += f", until {write_date(wall_time(end, zone), with_time=not is_whole_day)}"
        return words

    def warnings(self) -> list[str]:
        rule = parse_rule(self.text)
        if rule.minutes and not rule.hours and self.start_day and self.start_time is None:
            return ["BYMINUTE has no effect, since neither the rule nor `starts` gives an hour. Add BYHOUR."]
        return []

    def bound_for_once(self, after: float) -> dict[str, Any]:
        return {"not_after": self.nth(1, after, int(after))}

    def first_start(self, after: float) -> datetime | None:
        """Its first match after an instant, whatever its interval."""
        soon = wall_time(int(after) + 1, self.zone)
        midnight = datetime.combine(soon, time())
        return Series.of(parse_rule(self.text), midnight, self.times).first_match(soon)

    def why_it_never_fires(self, since: int) -> str | None:
        series, end = self._series_and_end(since)
        first = series.first_from(series.start)
        count = parse_rule(self.text).count
        if first is None:
            return "No day passes all the parts of this rule, so it never fires. Check them, and `starts`."
        if self.start_day and instant_of_start(first, self.zone) > end:
            return f"UNTIL is before the rule's first time, {first:%Y-%m-%d %H:%M}, so it never fires."
        if count and nth_occurrence(series, count) is None:
            return f"COUNT={count} is not reached in {YEARS_SEARCHED} years. Make it smaller, or leave it out."
        return None

    def days_from(self, first: date, since: int, zone: str) -> Iterator[DaySlots]:
        series, end = self._series_and_end(since)
        for day, times in series.occurrences(first):
            slots = slots_at_times(day, times, zone)
            if slots.base + slots.offsets[-1] > end:
                offsets = tuple(offset for offset in slots.offsets if slots.base + offset <= end)
                yield from [replace(slots, offsets=offsets)] if offsets else []
                return
            yield slots

    @property
    def _start(self) -> date | datetime | None:
        if self.start_day and self.start_time is not None:
            return datetime.combine(self.start_day, self.start_time)
        return self.start_day

    def _series_and_end(self, since: int) -> tuple[Series, int]:
        return _series_and_end(self, 0 if self.start_day else since)


@lru_cache(maxsize=16384)
def _series_and_end(trigger: RecurrenceRule, since: int) -> tuple[Series, int]:
    """No slot comes after the end."""
    rule = parse_rule(trigger.text)
    start = trigger._start or trigger.first_start(since) or wall_time(since, trigger.zone)
    series = Series.of(rule, start, trigger.times)
    end = nth_occurrence(series, rule.count) if rule.count else rule.until
    if end is None or end.year >= LAST_DAY.year:
        return series, END_OF_TIME
    if not isinstance(end, datetime):
        return series, end_of_day(end, trigger.zone)
    return series, int(end.timestamp()) if end.tzinfo else instant_of_start(end, trigger.zone)
