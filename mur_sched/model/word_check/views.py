"""The ways to look at a schedule's firings that the words allow: in which zone, and how long before the event."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo

from msgspec import Struct

from mur_sched.model.times import DAY, zone_named
from mur_sched.model.word_check.mentions import MONTH, YEAR, Kind, Mention, Slack
from mur_sched.model.word_check.reading import Reading
from mur_sched.model.word_check.values import Schedule

_UTC_NAMES = ("UTC", "Etc/UTC", "GMT", "Etc/GMT")
_MOST_LEADS = 3
_MOST_ZONES = 4


class View(Struct, frozen=True):
    zone: tzinfo
    lead: int  # seconds from a firing to the time that the words name

    def wall_time(self, firing: datetime) -> datetime:
        return firing.astimezone(self.zone).replace(tzinfo=None) + timedelta(seconds=self.lead)

    @property
    def keeps_time_of_day(self) -> bool:
        """A reminder days before an event may come at any hour."""
        return abs(self.lead) < DAY


def views_of(reading: Reading, schedule: Schedule, now: datetime) -> list[View]:
    """The likeliest comes first. There are none where the words name a zone or a lead that cannot be worked out."""
    return [View(zone, lead) for zone in _zones(reading, schedule, now) for lead in _leads(reading)]


def _zones(reading: Reading, schedule: Schedule, now: datetime) -> list[tzinfo]:
    owner_zone, entry_zone = now.tzinfo or UTC, schedule.firings[0].tzinfo or UTC
    mentions = reading.of(Kind.ZONE)
    named = [mention for mention in mentions if not mention.is_doubtful]
    if len(mentions) > _MOST_ZONES or not all(map(_zones_named, named)):
        return []
    zones = [zone for mention in mentions for zone in _zones_named(mention)]
    if named and len(reading.checked(Kind.CLOCK)) == 1:
        return zones
    # An agent that chose another zone may know of a place that is not in the table. UTC is more often an oversight.
    chosen = [] if str(entry_zone) in _UTC_NAMES else [entry_zone]
    return list(dict.fromkeys([owner_zone, *chosen, *zones]))


def _zones_named(mention: Mention) -> list[tzinfo]:
    if mention.offset_sign:
        offset = timedelta(hours=(mention.hour or 0) % 24, minutes=mention.minute)
        return [timezone(mention.offset_sign * offset)]
    return [zone_named(name) for name in mention.zones]


def _leads(reading: Reading) -> list[int]:
    mentions = reading.of(Kind.LEAD, Kind.LAG)
    if not mentions:
        return [0, *_delays_from_events(reading), *_durations_of_events(reading)]
    if len(mentions) > _MOST_LEADS or any(mention.unit >= MONTH or mention.length > YEAR for mention in mentions):
        return []
    leads = [mention.length if mention.kind is Kind.LEAD else -mention.length for mention in mentions]
    has_own_time = any(mention.slack is Slack.NONE for mention in reading.of(Kind.CLOCK, Kind.DAY, Kind.DELAY))
    is_plain_lead = len(leads) == 1 and leads[0] > 0 and not has_own_time and not reading.has(Kind.AND)
    return leads if is_plain_lead else [*leads, sum(leads), 0]


def _delays_from_events(reading: Reading) -> list[int]:
    """An "hour later" may count from another time in the words, and not from now."""
    delays = reading.of(Kind.DELAY)[:_MOST_LEADS]
    others = reading.checked(Kind.CLOCK, Kind.DAY)
    return [
        -delay.length for delay in delays if delay.length <= YEAR and any(other.start < delay.start for other in others)
    ]


def _durations_of_events(reading: Reading) -> list[int]:
    """The reminder may be for the end of something: "it goes in at 6 and takes 12 minutes"."""
    clocks = reading.checked(Kind.CLOCK)
    if not clocks or any(clock.slack is Slack.NONE for clock in clocks):
        return []
    return [-duration.length for duration in reading.of(Kind.DURATION)[:_MOST_LEADS] if 0 < duration.length < DAY]
