"""What a stretch of words can say about time, in any language."""

from enum import Enum, IntEnum, auto

from msgspec import Struct

from mur_sched.model.times import DAY

# Months and years have no fixed length. These stand for them, and are compared with a tolerance.
WEEK, MONTH, YEAR = 7 * DAY, 30 * DAY, 365 * DAY
LAST = -1  # as a day of the month, or as which of a month's weekdays
WORKDAYS, WEEKEND = (0, 1, 2, 3, 4), (5, 6)


class Kind(IntEnum):
    # Mentions of time.
    CLOCK = auto()  # 7:30pm
    PART = auto()  # in the morning
    DAY = auto()  # tomorrow, Friday, 15 March
    SPAN = auto()  # next week, in March
    DELAY = auto()  # in two hours
    PERIOD = auto()  # every two hours
    DURATION = auto()  # for two hours
    LEAD = auto()  # two hours before
    LAG = auto()  # two hours after
    ZONE = auto()  # Tokyo time

    # Cues that bear on the mention beside them.
    AND = auto()
    OR = auto()
    TO = auto()
    START = auto()
    UNTIL = auto()
    EXCEPT = auto()
    BY = auto()  # the time that follows is the latest that will do
    DETERMINER = auto()  # "my 3pm ...": the time that follows names a thing
    POSSESSIVE = auto()  # "tomorrow's ...": the time before it names a thing
    PURPOSE = auto()  # "a cake for Sunday": the task may come days before the time that follows
    PAST = auto()  # paid, was: the time that follows may have gone by
    DONE = auto()  # a mark after a verb: the time before that verb may have gone by
    REQUEST = auto()  # remind me
    ALARM = auto()

    # Cues that bear on the whole request.
    EVENT = auto()  # something that one may want to hear of beforehand
    WEEKLY_EVENT = auto()  # one that comes every week, whether or not that is said
    ARRIVAL = auto()  # lands, gets home: something that a reminder may follow
    SUBJECT = auto()  # about, that: an event may follow
    DEADLINE = auto()  # something that one may want to hear of days beforehand
    ANNIVERSARY = auto()
    ARRANGE = auto()  # book, tell, move: the times that follow may be those of something else
    BEFORE = auto()
    AFTER = auto()
    NEGATION = auto()
    CHANGE = auto()  # actually, instead
    CONDITION = auto()  # when, if
    ROUGHLY = auto()
    ONCE = auto()
    UNKNOWN_DAY = auto()  # Christmas, payday
    UNKNOWN_TIME = auto()  # sunset, bedtime
    OTHER_CALENDAR = auto()

    COMMA = auto()
    STOP = auto()
    FILLER = auto()  # does not part two mentions: "on", "the", "please"
    OTHER = auto()


class Part(Enum):
    """A part of the day. Not to be confused with a part of a request, which `Schedule.is_part` marks."""

    AM = auto()
    PM = auto()
    SMALL_HOURS = auto()
    MORNING = auto()
    MIDDAY = auto()
    AFTERNOON = auto()
    EVENING = auto()
    NIGHT = auto()
    ANY = auto()


class Slack(IntEnum):
    """How long before a mentioned time a firing is still sensible."""

    NONE = auto()  # remind me at 3pm
    LITTLE = auto()  # remind me to leave at 3pm
    HOURS = auto()  # I have a meeting at 3pm
    DAYS = auto()  # the report is due on Friday
    UNCHECKED = auto()  # it may explain a firing, but never contradicts one


class Mention(Struct, frozen=True):
    """Some adjacent words and their meaning. The rule that matched them fills in the fields that apply."""

    kind: Kind
    start: int
    end: int
    is_doubtful: bool = False  # it may not be about time at all: "may", a bare number
    repeats: bool = False  # "Mondays", "every morning"

    hour: int | None = None
    minute: int = 0
    minutes_to: int = 0
    is_24_hour: bool = False
    part: Part | None = None

    days_ahead: int | None = None
    weeks_ahead: int | None = None
    months_ahead: int | None = None
    years_ahead: int | None = None
    is_next: bool = False  # "next Friday", which is either of the coming two
    weekdays: tuple[int, ...] = ()
    last_weekday: int | None = None  # the end of a range
    nth: int | None = None
    day: int | None = None
    month: int | None = None
    year: int | None = None
    may_be_swapped: bool = False  # 3/4
    is_roughly: bool = False  # "the end of the month", which a few days earlier also is

    count: int = 1
    halves: int = 0
    unit: int = 0  # seconds; 0 where the length is not said
    extra_count: int = 0
    extra_unit: int = 60
    times: int = 1  # twice a day
    may_count_gaps: bool = False  # the count may be of the days left out in between

    zones: tuple[str, ...] = ()
    offset_sign: int = 0  # UTC+8, with the offset in `hour` and `minute`

    # These depend on the words around it.
    group: int = 0  # mentions that stand together, as in "tomorrow at 9", have the same number
    slack: Slack = Slack.UNCHECKED
    is_label: bool = False  # it names a thing: "the 7pm table"
    marker: Kind | None = None  # START, UNTIL, EXCEPT or BY
    range_end: "Mention | None" = None

    @property
    def length(self) -> int:
        """Seconds."""
        return self.count * self.unit + self.halves * self.unit // 2 + self.extra_count * self.extra_unit

    @property
    def is_about_time(self) -> bool:
        return self.kind <= Kind.ZONE

    @property
    def is_checked(self) -> bool:
        return self.slack is not Slack.UNCHECKED

    @property
    def all_weekdays(self) -> set[int]:
        if self.last_weekday is None:
            return set(self.weekdays)
        first = self.weekdays[0]
        steps = (self.last_weekday - first) % 7
        return {(first + step) % 7 for step in range(steps + 1)}
