"""English vocabulary. The patterns that use it are in `english`."""

from mur_sched.model import english
from mur_sched.model.times import DAY
from mur_sched.model.word_check.language import words
from mur_sched.model.word_check.mentions import LAST, MONTH, WEEK, YEAR, Kind, Part


def _as_phrases(numbers: dict[str, int]) -> dict[str, int]:
    """As the table spells "twenty one" and "twenty-one"."""
    return {word.replace(" ", "_").replace("-", "_-_"): number for word, number in numbers.items()}


NUMBERS = _as_phrases(english.NUMBERS)
_WEEKDAYS = {
    **english.WEEKDAYS,
    **english.counted("munday tusday wensday thurday firday saterday sundy", 0),
    **english.counted("teusday wendesday thrusday", 1),
    **english.counted("wednsday thurdsay", 2),
}
_ORDINARY_WORDS = {"sat", "sun", "wed", "mon", "may", "march", "mar", "april", "june", "august", "jan"}

_PLACES = {
    "America/New_York": "new_york nyc ny boston toronto miami eastern east_coast",
    "America/Chicago": "chicago dallas houston texas central",
    "America/Denver": "denver mountain",
    "America/Los_Angeles": "los_angeles la san_francisco sf seattle vancouver california pacific west_coast",
    "America/Sao_Paulo": "sao_paulo brazil",
    "Pacific/Honolulu": "hawaii honolulu",
    "Europe/London": "london uk british dublin lisbon",
    "Europe/Berlin": "berlin germany german paris france madrid rome amsterdam zurich stockholm central_european",
    "Europe/Moscow": "moscow",
    "Asia/Dubai": "dubai",
    "Asia/Kolkata": "india indian delhi mumbai bangalore",
    "Asia/Bangkok": "bangkok thailand vietnam jakarta",
    "Asia/Shanghai": "beijing shanghai china taipei taiwan hong_kong singapore manila",
    "Asia/Tokyo": "tokyo japan seoul korea",
    "Australia/Sydney": "sydney melbourne",
    "Pacific/Auckland": "auckland new_zealand",
}
# People say EST in summer too, so an abbreviation stands for the place as well as for the offset.
ZONE_ABBREVIATIONS = {
    **words("utc zulu", ("UTC",)),
    **words("gmt", ("UTC", "Europe/London")),
    **words("bst", ("Europe/London",)),
    **words("et est edt", ("America/New_York", "Etc/GMT+5")),
    **words("ct cst cdt", ("America/Chicago", "Etc/GMT+6", "Asia/Shanghai")),
    **words("mt mst mdt", ("America/Denver", "Etc/GMT+7")),
    **words("pt pst pdt", ("America/Los_Angeles", "Etc/GMT+8")),
    **words("cet cest", ("Europe/Berlin", "Etc/GMT-1")),
    **words("ist", ("Asia/Kolkata", "Asia/Jerusalem", "Europe/Dublin")),
    **words("jst kst", ("Asia/Tokyo",)),
    **words("hkt sgt", ("Asia/Singapore",)),
    **words("aest aedt", ("Australia/Sydney", "Etc/GMT-10")),
    **words("eet eest msk nzst nzdt hst akst akdt ast adt awst acst brt sast wib ict pht gst", ()),
}

CLASSES: dict[str, dict[str, object]] = {
    "WEEKDAY": dict(_WEEKDAYS),
    "PLAIN_WEEKDAY": {word: day for word, day in _WEEKDAYS.items() if word not in _ORDINARY_WORDS},
    "WEEKDAYS": {f"{name.lower()}s": day for day, name in enumerate(english.WEEKDAY_NAMES)},
    "MONTH": dict(english.MONTHS),
    "PLAIN_MONTH": {word: month for word, month in english.MONTHS.items() if word not in _ORDINARY_WORDS},
    "ORDINAL_WORD": dict(_as_phrases(english.ORDINALS)),
    "NTH_WORD": {**english.FIRST_TO_FIFTH, "last": LAST, "final": LAST},
    "NAMED_HOUR": {**english.NAMED_HOURS, "mid_-_day": 12, "mid_night": 0, "noontime": 12},
    "ROUND_MINUTES": {
        **english.counted("five ten", 5, 5),
        "twenty": 20,
        "twenty_five": 25,
        "quarter": 15,
        "a_quarter": 15,
    },
    "UNIT": {
        **english.UNITS,
        **words("wk wks", WEEK),
        **words("fortnight fortnights", 2 * WEEK),
        **words("month months", MONTH),
        **words("year years yr yrs", YEAR),
    },
    "SMALL_UNIT": {word: seconds for word, seconds in english.UNITS.items() if seconds < DAY},
    "ONE": words("a an", 1),
    "ADVERB": {
        "hourly": 3600,
        "half_-_hourly": 1800,
        "half_hourly": 1800,
        "daily": DAY,
        "nightly": DAY,
        "weekly": WEEK,
        "fortnightly": 2 * WEEK,
        "monthly": MONTH,
        "quarterly": 3 * MONTH,
        **words("yearly annually annual", YEAR),
    },
    "MERIDIEM": {**words("am a_._m a_._m_. a_m", Part.AM), **words("pm p_._m p_._m_. p_m", Part.PM)},
    "PART": {
        **words("morning morn", Part.MORNING),
        **words("afternoon after_noon arvo", Part.AFTERNOON),
        **words("evening", Part.EVENING),
        **words("night nite", Part.NIGHT),
    },
    "PARTS": {"mornings": Part.MORNING, "afternoons": Part.AFTERNOON, "evenings": Part.EVENING, "nights": Part.NIGHT},
    "TOMORROW": words("tomorrow tomorrows tmrw tmr tmw tomoz tomorow tommorow tommorrow 2_moro"),
    "OCLOCK": words("o_'_clock oclock o_clock"),
    "EVERY": words("every each"),
    "WORKDAY": words("weekday week_day workday work_day working_day business_day weeknight"),
    "WORKDAYS": words("weekdays week_days workdays work_days working_days business_days weeknights"),
    "THROUGH": words("to through thru till til until - ~"),
    "REMINDER": words("reminder reminders alarm alarms alert alerts notification notifications timer event basis"),
    # What may follow a number that is a time or a date, and not a count of something.
    "AFTER_NUMBER": words(
        "to and or on in at for about that so with please sharp then if when every each daily today tonight this "
        "next tomorrow i remind wake ping tell set ish not instead but until from starting except , . ; ! - ) ?"
    ),
    "PLACE": {place: (zone,) for zone, places in _PLACES.items() for place in places.split()},
    "ABBREVIATION": ZONE_ABBREVIATIONS,
}

CUES = {
    Kind.FILLER: """
        on at @ in the of for a an up please pls kindly hey hi ok okay olly alexa can_you could_you will_you
        would_you sharp exactly early late from between this me set ( ) :""",
    Kind.COMMA: ", -",
    Kind.STOP: ". ; ! ?",
    Kind.AND: "and & / + plus then also",
    Kind.OR: "or",
    Kind.START: "starting start_on starts beginning begins commencing effective as_of since onwards onward",
    Kind.UNTIL: "until till til through thru ending ends up_to stop stopping end_on",
    Kind.EXCEPT: "except excluding but_not not other_than apart_from besides skip skipping instead_of rather_than",
    Kind.BY: "by no_later_than not_later_than within",
    Kind.DETERMINER: "my our his her their your",
    Kind.POSSESSIVE: "'_s",
    Kind.REQUEST: """
        remind remind_me remind_us reminder reminders reminded ping_me notify notify_me notified notification alert
        alert_me alerted tell_me nudge_me text_me message_me email_me call_me buzz_me warn_me let_me_know repeat
        tell_me_when_it_is""",
    Kind.ALARM: "alarm alarms alarm_clock wake wake_me wake_up_call get_me_up get_up timer",
    Kind.EVENT: """
        meeting meetings meet appointment appointments event events party flight train bus class lesson lecture
        interview conference game match concert show movie dinner lunch brunch breakfast reservation wedding date
        session standup practice doctor dentist visit trip ceremony service services calendar schedule scheduled
        leaves arrives begin opens closes airport shift webinar demo catch""",
    Kind.WEEKLY_EVENT: "trash bin bins garbage rubbish recycling",
    Kind.ARRIVAL: "land lands arrive get_home be_home get_back be_back get_in gets_in finish gets_out clock_off",
    Kind.PAST: """
        was were did had went paid said sent bought came called happened missed forgot took made met saw started left
        parked ate fed woke""",
    Kind.SUBJECT: "about regarding have has got there_is that is are will_be need_to needs_to must",
    Kind.DEADLINE: "due deadline expires expire expiring expiry runs_out renews exam quiz prepare ready gift present",
    Kind.ANNIVERSARY: "birthday birthdays bday anniversary",
    Kind.ARRANGE: """
        book reserve tell ask confirm cancel move moved change reschedule postpone push delay snooze invite inform
        say saying mention rsvp tickets ticket order pack arrange whether""",
    Kind.BEFORE: "before beforehand prior ahead in_advance earlier in_time eve",
    Kind.AFTER: "after afterwards later following finishes past",
    Kind.NEGATION: "don_'_t dont do_not never no won_'_t can_'_t cannot without unless off",
    Kind.CHANGE: "actually instead sorry wait i_mean make_it make_that scratch_that rather",
    Kind.CONDITION: "when whenever if as_soon_as once watch monitor poll keep while",
    Kind.ROUGHLY: """
        around roughly approximately ish or_so sometime shortly or_later or_a_little or_a_bit thereabouts""",
    Kind.ONCE: "just_once only_once one_time one_-_time one_-_off one_off this_once just_this",
    Kind.UNKNOWN_DAY: """
        christmas xmas easter thanksgiving halloween new_year new_years valentine valentines holidays public_holiday
        bank_holiday payday that_day same_day next_day yesterday mother_'_s_day father_'_s_day semester season
        mothers_day fathers_day""",
    Kind.UNKNOWN_TIME: "sunrise sunset dawn dusk bedtime lunchtime dinnertime eod end_of_day end_of_the_day now",
    Kind.OTHER_CALENDAR: "lunar hijri ramadan hebrew",
}
