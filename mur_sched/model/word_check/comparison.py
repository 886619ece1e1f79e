"""What the comparisons of a one-off and of a series have in common."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from msgspec import Struct

from mur_sched.model.word_check.clocks import TimeOfDay, times_of_day
from mur_sched.model.word_check.days import NIGHT_ENDS, day_mentions
from mur_sched.model.word_check.mentions import Kind, Mention, Part, Slack
from mur_sched.model.word_check.reading import Reading
from mur_sched.model.word_check.values import Schedule
from mur_sched.model.word_check.views import View

_NIGHT_PARTS = (Part.EVENING, Part.NIGHT)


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
        if not self.applies_to_every_part([time.mention for time in times]):
            return []
        return [mention for time in own_times or times for mention in (time.mention, *time.parts)]

    def checked_days(self) -> list[Mention]:
        days = [day for day in self.days if day.is_checked]
        own_days = [day for day in days if day.slack is Slack.NONE]
        if self.reading.has(Kind.OTHER_CALENDAR) or (self.reading.has(Kind.UNKNOWN_DAY) and not own_days):
            return []
        return (own_days or days) if self.applies_to_every_part(days) else []

    def applies_to_every_part(self, mentions: Sequence[Mention]) -> bool:
        """In a request for several things, what is said of one need not hold for the one that this schedule is for."""
        said = self.reading.checked(Kind.CLOCK, Kind.PART, Kind.DAY, Kind.DELAY, Kind.PERIOD)
        covered = {mention.group for mention in mentions}
        if self.schedule.is_part:
            return len(mentions) > 1 and covered >= {mention.group for mention in said}
        own_groups = {mention.group for mention in said if mention.slack is Slack.NONE}
        return self.reading.requests < 2 or len(own_groups) < 2 or covered >= own_groups

    def days_of(self, moment: datetime) -> list[date]:
        """Its date, and the one before where it is part of that day's night: "Friday night at 1"."""
        day = moment.date()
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
