"""The times of day that words can mean, as minutes after midnight, and whether a firing fits them."""

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.word_check.mentions import Kind, Mention, Part, Slack
from mur_sched.model.word_check.reading import Reading

WHOLE_DAY, HALF_DAY = 24 * 60, 12 * 60

# The hours that a clock time said with this part of the day can be: "2 at night" is 02:00. The end is exclusive.
_CLOCK_HOURS = {
    Part.AM: (0, 12),
    Part.PM: (12, 24),
    Part.SMALL_HOURS: (23, 34),
    Part.MORNING: (0, 13),
    Part.MIDDAY: (10, 16),
    Part.AFTERNOON: (12, 24),
    Part.EVENING: (15, 28),
    Part.NIGHT: (16, 30),
    Part.ANY: (0, 24),
}
# The hours at which a reminder for this part of the day may fire, inclusive.
_FIRING_HOURS = {
    Part.SMALL_HOURS: (0, 8),
    Part.MORNING: (4, 12),
    Part.MIDDAY: (11, 14),
    Part.AFTERNOON: (12, 18),
    Part.EVENING: (16, 24),
    Part.NIGHT: (17, 28),
}
_MINUTES_EARLY = {Slack.LITTLE: 120, Slack.HOURS: 180, Slack.DAYS: 180}
_MINUTES_LATE = 10  # "the results come out at 2" may be followed up just after
_MINUTES_TO_ARRIVE = 60
_MINUTES_ROUGHLY = 30
_WAKING = 6 * 60
EVENING = 17 * 60


class TimeOfDay(Struct, frozen=True):
    mention: Mention
    parts: list[Mention]  # the mentions that settle its half of the day
    starts: list[int]  # each reading, the likeliest first
    length: int  # minutes; 0 for an exact time

    @property
    def is_clock(self) -> bool:
        return self.mention.kind is Kind.CLOCK

    def includes(self, minute: int, *, early: int = 0, late: int = 0) -> bool:
        return any((minute - start + early) % WHOLE_DAY <= early + self.length + late for start in self.starts)


def times_of_day(reading: Reading) -> list[TimeOfDay]:
    clocks = reading.of(Kind.CLOCK)
    parts = [mention for mention in reading.mentions if mention.part and mention.kind is not Kind.CLOCK]
    times = [_read_clock(clock, [part for part in parts if part.group == clock.group]) for clock in clocks]
    if reading.has(Kind.ARRIVAL):
        times = [_with_time_to_arrive(time) for time in times]
    settled = {clock.group for clock in clocks if not clock.is_doubtful}
    return times + [_read_part(part) for part in parts if part.group not in settled]


def _with_time_to_arrive(time: TimeOfDay) -> TimeOfDay:
    """After "I land at 9", a reminder may well come a little later."""
    return time if time.mention.slack is Slack.NONE else replace(time, length=time.length + _MINUTES_TO_ARRIVE)


def _read_part(mention: Mention) -> TimeOfDay:
    first, last = _FIRING_HOURS.get(mention.part or Part.ANY, (0, 24))
    return TimeOfDay(mention, [], [first * 60], (last - first) * 60)


def _read_clock(clock: Mention, parts: list[Mention]) -> TimeOfDay:
    parts = [] if clock.part else parts
    starts = _readings(clock, parts)
    if clock.range_end is None:
        return TimeOfDay(clock, parts, starts, 0)
    ranges = [((end - start) % WHOLE_DAY, start) for start in starts for end in _readings(clock.range_end, parts)]
    shortest = min(length for length, _ in ranges)
    return TimeOfDay(clock, parts, [start for length, start in ranges if length == shortest], shortest)


def _readings(clock: Mention, parts: list[Mention]) -> list[int]:
    hour = clock.hour or 0
    hours = [hour % 24]
    if 1 <= hour <= 12 and (clock.part or parts or not clock.is_24_hour):
        is_morning_likelier = 7 <= hour <= 11
        hours = sorted((hour % 12, hour % 12 + 12), reverse=not is_morning_likelier)
        said = [mention.part for mention in (clock, *parts) if mention.part]
        if hour == 12 and clock.minutes_to:
            # In "quarter to twelve am", the am may be that of twelve or that of 11:45.
            said = [part for part in said if part not in (Part.AM, Part.PM)]
        hours = [hour for hour in hours if any(_is_in_part(hour, part) for part in said)] or hours
    return [(hour * 60 + clock.minute - clock.minutes_to) % WHOLE_DAY for hour in hours]


def _is_in_part(hour: int, part: Part) -> bool:
    first, end = _CLOCK_HOURS[part]
    return first <= hour < end or first <= hour + 24 < end


def fits_time(times: list[TimeOfDay], minute: int, *, is_rough: bool, may_be_eve: bool) -> bool:
    """Whether any of the times explains a firing at this minute. `may_be_eve`: the event may be on the next day."""
    has_own_clock = any(time.is_clock and time.mention.slack is Slack.NONE for time in times)
    margin = _MINUTES_ROUGHLY if is_rough else 0
    for time in times:
        if has_own_clock and time.mention.is_label:
            continue
        # Midnight is often set as 23:59, to keep it on the day that was named.
        early = max(margin, 1) if time.starts == [0] else margin
        if time.includes(minute, early=early, late=margin):
            return True
        if not has_own_clock and _is_sensibly_near(time, minute, may_be_eve=may_be_eve):
            return True
    return False


def is_just_before_next_day(time: TimeOfDay, minute: int) -> bool:
    """Whether a firing at this minute is a sensibly early one for that time on the next day."""
    minutes_early = WHOLE_DAY - minute + time.starts[0]
    return time.is_clock and minutes_early <= _MINUTES_EARLY.get(time.mention.slack, 1)


def _is_sensibly_near(time: TimeOfDay, minute: int, *, may_be_eve: bool) -> bool:
    slack = time.mention.slack
    if slack not in _MINUTES_EARLY:
        return False
    if time.includes(minute, early=_MINUTES_EARLY[slack], late=_MINUTES_LATE):
        return True
    is_wrong_half = time.is_clock and (minute + HALF_DAY) % WHOLE_DAY in time.starts
    if slack is Slack.LITTLE or is_wrong_half:
        return False
    start = time.starts[0]
    is_earlier_that_day = _WAKING < minute < (start or WHOLE_DAY)
    return is_earlier_that_day or (may_be_eve and minute >= EVENING and start <= HALF_DAY)
