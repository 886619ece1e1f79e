"""What the comparisons of a one-off and of a series have in common."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from msgspec import Struct

from mur_sched.model.word_check.clocks import TimeOfDay, is_just_before_next_day, times_of_day
from mur_sched.model.word_check.days import NIGHT_ENDS, day_mentions
from mur_sched.model.word_check.mentions import Kind, Mention, Part, Slack
from mur_sched.model.word_check.reading import Reading
from mur_sched.model.word_check.values import Schedule
from mur_sched.model.word_check.views import View

_NIGHT_PARTS = (Part.EVENING, Part.NIGHT)
_SIGNS_OF_ANOTHER_REQUEST = (Kind.AND, Kind.COMMA, Kind.CONDITION, Kind.BEFORE, Kind.AFTER, Kind.UNKNOWN_TIME)


class Comparison(Struct, frozen=True):
    reading: Reading
    schedule: Schedule
    now: datetime
    times: list[TimeOfDay]
    days: list[Mention]

    @staticmethod
    def of(reading: Reading, schedule: Schedule, now: datetime) -> "Comparison":
        return Comparison(reading, schedule, now, times_of_day(reading), day_mentions(reading))

    def checked_times(self, view: View) -> list[Mention]:
        """The words about the time of day that the schedule must agree with."""
        times = [time for time in self.times if time.mention.is_checked]
        own_times = [time for time in times if time.mention.slack is Slack.NONE]
        if not own_times and (self.reading.has(Kind.UNKNOWN_TIME) or not view.keeps_time_of_day):
            return []
        if not self._has_one_time_for_all() and not self.applies_to_every_part([time.mention for time in times]):
            return []
        return [mention for time in own_times or times for mention in (time.mention, *time.parts)]

    def _has_one_time_for_all(self) -> bool:
        """An agent may label a proposal as a part though the words are one request, with one time."""
        reading = self.reading
        is_one_clock = len(self.times) == 1 and self.times[0].is_clock and self.times[0].mention.slack is Slack.NONE
        is_one_phrase = len({mention.group for mention in reading.mentions}) == 1 and reading.requests == 1
        return is_one_clock and is_one_phrase and not reading.has(*_SIGNS_OF_ANOTHER_REQUEST)

    def checked_days(self) -> list[Mention]:
        days = [day for day in self.days if day.is_checked]
        own_days = [day for day in days if day.slack is Slack.NONE]
        if self.reading.has(Kind.OTHER_CALENDAR) or (self.reading.has(Kind.UNKNOWN_DAY) and not own_days):
            return []
        return (own_days or days) if self.applies_to_every_part(days) else []

    def with_their_days(self, repeats: Sequence[Mention]) -> list[Mention]:
        """So that a sentence quotes "every other Tuesday", and not "every other"."""
        days = [day for day in self.checked_days() if day.group == repeats[0].group and day.marker is None]
        return [*repeats, *days]

    def applies_to_every_part(self, mentions: Sequence[Mention]) -> bool:
        """In a request for several things, what is said of one need not hold for the one that this schedule is for."""
        said = self.reading.checked(Kind.CLOCK, Kind.PART, Kind.DAY, Kind.DELAY, Kind.PERIOD)
        covered = {mention.group for mention in mentions}
        if self.schedule.is_part:
            return len(mentions) > 1 and covered >= {mention.group for mention in said}
        own_groups = {mention.group for mention in said if mention.slack is Slack.NONE}
        return self.reading.requests < 2 or len(own_groups) < 2 or covered >= own_groups

    def days_of(self, moment: datetime) -> list[date]:
        """Its date, and a neighbour for which it may count: "Friday night at 1", or just before Friday's 00:00."""
        day = moment.date()
        if any(is_just_before_next_day(time, minute_of_day(moment)) for time in self.times):
            return [day, day + timedelta(days=1)]
        is_midnight_said = any(time.starts == [0] for time in self.times)
        is_night_said = any(mention.part in _NIGHT_PARTS for mention in self.reading.mentions)
        if moment.hour < NIGHT_ENDS and (is_night_said or is_midnight_said or self._is_small_hours_of_today()):
            return [day, day - timedelta(days=1)]
        return [day]

    def _is_small_hours_of_today(self) -> bool:
        """Said by day, "today at 2am" can only be the coming night."""
        return self.now.hour >= NIGHT_ENDS and any(day.days_ahead == 0 for day in self.days)

    @property
    def is_rough(self) -> bool:
        return self.reading.has(Kind.ROUGHLY)


def minute_of_day(moment: datetime) -> int:
    return moment.hour * 60 + moment.minute
