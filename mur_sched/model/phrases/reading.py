"""From words to a `Phrase`. This is a strict grammar: every word is understood, or the whole is refused."""

import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from mur_sched.model.day_patterns import ALL_WEEK, LAST, DayPattern, in_order
from mur_sched.model.english import MONTHS, UNITS
from mur_sched.model.phrases import Phrase
from mur_sched.model.phrases import grammar as g
from mur_sched.model.text import quoted
from mur_sched.model.times import DAY, HOUR, MINUTE, WholeDays, parse_interval
from mur_sched.model.times_of_day import ANY_TIME, CLEAR_TIME, HALF_OF_DAY, UP_TO, parse_times_of_day, parse_window

Match = re.Match[str]

_ONCE_OR_TWICE = {"once": 1, "twice": 2}


class UnknownWordError(ValueError):
    def __init__(self, word: str) -> None:
        self.word = word


class NoTimeOfDayError(ValueError):
    pass


def read_phrase(words: str) -> Phrase:
    """`words` are normalised, and have no "every" before them and no dates after them.

    The text of a ValueError goes on from "In this phrase, ".
    """
    return _Clauses(re.sub(r"[a-z]+", lambda word: g.SYNONYMS.get(word[0], word[0]), words)).read()


class _Clauses:
    """Clauses may come in any order. Each says one thing, and nothing may be said twice."""

    def __init__(self, words: str) -> None:
        self._words = words
        self._said: dict[str, Any] = {}
        self._weekdays: set[int] = set()
        self._nth_weekdays: set[tuple[int, int]] = set()

    def read(self) -> Phrase:
        position = 0
        while position < len(self._words):
            position = self._take_clause(position)
        return self._phrase()

    def _take_clause(self, position: int) -> int:
        for pattern, record in _CLAUSES:
            match = re.compile(rf"(?:{pattern})(?![a-z\d:])[, ]*").match(self._words, position)
            if match:
                record(self, match)
                return match.end()
        raise UnknownWordError(self._words[position:].removeprefix("at ").split()[0].rstrip(","))

    def _say(self, what: str, value: object) -> None:
        if self._said.setdefault(what, value) != value:
            raise ValueError(f"the {what} is given twice. Where one schedule cannot say both, make two.")

    # How often

    def _period(self, match: Match) -> None:
        words = match["count"] or "1"
        count = 2 if words == "other" else g.number(words) if re.fullmatch(g.NUMBER, words) else g.ordinal(words)
        if count < 1:
            raise ValueError(f"{quoted(match[0])} is no interval.")
        if UNITS.get(match["unit"], DAY) < DAY:
            self._say("interval", count * UNITS[match["unit"]])
        else:
            self._say("unit", match["unit"])
            self._say("count", count)

    def _duration(self, match: Match) -> None:
        words = match["duration"]
        interval = parse_interval(words)
        if interval == 0:
            raise ValueError(f"{quoted(words)} is no interval.")
        if not isinstance(interval, WholeDays):
            self._say("interval", interval)
        elif re.search(r"w(eeks?)?\b", words) and interval.count % 7 == 0:
            self._say("unit", "week")
            self._say("count", interval.count // 7)
        else:
            self._say("unit", "day")
            self._say("count", interval.count)

    def _other(self, match: Match) -> None:
        self._say("unit", "week")
        self._say("count", 2)

    def _of_the(self, match: Match) -> None:
        self._say("unit", match["unit"])

    # Which days

    def _year_days(self, match: Match) -> None:
        self._say("unit", "year")
        self._say("day of the year", in_order(g.ordinals(match["ordinals"])))

    def _nth(self, match: Match) -> None:
        numbers = g.ordinals(match["ordinals"])
        noun = match["noun"]
        if noun == "day":
            self._say("day of the month", in_order(numbers))
        elif re.fullmatch(g.WEEKDAY, noun):
            self._nth_weekdays |= {(nth, g.weekday(noun)) for nth in numbers}
        elif numbers not in ({1}, {LAST}):
            raise ValueError(f"only the first or the last {noun} can be named.")
        elif noun == "weekday":
            self._say("nearest weekday", 1 if numbers == {1} else 31)
        else:
            self._say("day of the month", tuple(numbers))
            self._say("rule for working days", "after" if numbers == {1} else "before")

    def _nearest_weekday(self, match: Match) -> None:
        self._say("nearest weekday", g.ordinal(match["day"]))

    def _date(self, match: Match) -> None:
        days = g.in_ranges(match["days"], lambda day: int(re.sub(r"\D", "", day)), range(1, 32))
        self._say("month", (MONTHS[match["month"]],))
        self._say("day of the month", in_order(days))

    def _month_days(self, match: Match) -> None:
        self._say("day of the month", in_order(g.in_ranges(match["days"], g.ordinal, range(1, 32))))

    def _weekday_list(self, match: Match) -> None:
        self._weekdays |= g.weekdays(match["days"])
        if match["is_date_next"] is not None:
            self._both_tests(match)

    def _except_weekdays(self, match: Match) -> None:
        self._say("exception", g.weekdays(match["days"]))

    def _months(self, match: Match) -> None:
        self._say("month", in_order(g.in_ranges(match["months"], MONTHS.__getitem__, range(1, 13))))

    def _both_tests(self, match: Match) -> None:
        self._say("link between date and weekday", "both")

    def _or_weekday(self, match: Match) -> None:
        if self._said.get("link between date and weekday") != "both":
            raise ValueError("`or` leaves the day open. For both days, say `and`.")

    def _either_test(self, match: Match) -> None:
        self._say("link between date and weekday", "either")

    def _positions(self, match: Match) -> None:
        self._say("position", in_order(g.ordinals(match["ordinals"])))

    def _week_start(self, match: Match) -> None:
        self._say("start of the week", g.weekday(match["day"]))

    def _working_days(self, match: Match) -> None:
        self._say("rule for working days", match.groupdict().get("direction") or "only")

    def _no_holidays(self, match: Match) -> None:
        self._said.setdefault("rule for working days", "except-holidays")  # any other rule leaves them out too

    def _holidays_of_a_country(self, match: Match) -> None:
        raise ValueError("the country goes in `holidays`, and not in the phrase. Write `except on public holidays`.")

    # Which times

    def _times(self, match: Match) -> None:
        self._say("time", tuple(re.findall(ANY_TIME, match["times"])))

    def _times_a_day(self, match: Match) -> None:
        self._say("number of times a day", _ONCE_OR_TWICE.get(match["word"]) or g.number(match["number"]))

    def _half_of_day(self, match: Match) -> None:
        self._say("part of the day", match["half"])

    def _window(self, match: Match) -> None:
        self._say("window", parse_window(match["window"]))

    def _on_the_clock(self, match: Match) -> None:
        self._say("minute", "on the clock")

    def _minutes(self, match: Match) -> None:
        self._say("minute", g.in_ranges(match["minutes"], lambda minute: int(minute[1:]), range(60)))

    def _hours(self, match: Match) -> None:
        self._say("hour", g.in_ranges(match["hours"], int, range(24)))

    def _ignore(self, match: Match) -> None:
        """For a word that only joins others."""

    # Putting them together

    def _phrase(self) -> Phrase:
        said = self._said
        times = self._times_of_day()
        if said.get("number of times a day", len(times)) != len(times):
            raise ValueError("each time of day must be named. Write them like `every day at 8:00, 14:00 and 20:00`.")
        interval = None if times else said.get("interval")
        if not times and interval is None:
            if said.get("unit") in ("day", "week") and said.keys() <= {"unit", "count"} and not self._weekdays:
                return Phrase(interval=WholeDays(said["count"] * (7 if said["unit"] == "week" else 1)))
            raise NoTimeOfDayError
        if "window" in said and interval is None:
            raise ValueError("a window such as `from 9:00 to 17:00` goes only with an interval such as `2 hours`.")
        days = self._days()
        if "time" in said and 0 in times and (days.tests_the_date or days.tests_the_weekday):
            self._require_clear_midnight()
        return Phrase(days, times, interval, said.get("window"), said.get("rule for working days"))

    def _require_clear_midnight(self) -> None:
        for typed in self._said["time"]:
            if re.search("midnight|^24", typed):
                raise ValueError(f"{quoted(typed)} could be the start of the day or its end. Write 00:00 or 23:59.")

    def _times_of_day(self) -> tuple[int, ...]:
        said = self._said
        if "time" in said:
            if said.keys() & {"interval", "minute", "hour"}:
                raise ValueError("there is both an interval and a time of day. For a window, say `from 9:00 to 17:00`.")
            return parse_times_of_day(list(said["time"]), said.get("part of the day", ""))
        if "part of the day" in said:
            raise ValueError(f"{quoted(said['part of the day'])} is no time of day. Add one, such as `at 8:00`.")
        if not said.keys() & {"minute", "hour"}:
            return ()

        interval = said.get("interval")
        minutes = said.get("minute")
        if minutes == "on the clock" and interval and DAY % interval == 0 and "hour" not in said:
            return tuple(range(0, DAY, interval))
        if interval != HOUR or not isinstance(minutes, set):
            raise ValueError("the times do not fit the clock. Say `hour at :15`, or `15 minutes on the clock`.")
        hours = sorted(said.get("hour", range(24)))
        return tuple(hour * HOUR + minute * MINUTE for hour in hours for minute in sorted(minutes))

    def _days(self) -> DayPattern:
        said = self._said
        weekdays = self._weekdays
        if "exception" in said:
            weekdays = (weekdays or set(ALL_WEEK)) - said["exception"]
            if not weekdays or self._nth_weekdays:
                raise ValueError("the exception does not fit the days.")
        days = DayPattern(
            interval=said.get("count", 1),
            months=said.get("month", ()),
            month_days=said.get("day of the month", ()),
            year_days=said.get("day of the year", ()),
            weekdays=tuple(sorted(weekdays)),
            nth_weekdays=tuple(sorted(self._nth_weekdays)),
            positions=said.get("position", ()),
            week_start=said.get("start of the week", 0),
            weekday_nearest=said.get("nearest weekday"),
            is_day_or_weekday=said.get("link between date and weekday") == "either",
        )
        if days.weekdays and days.nth_weekdays and not re.search(r"\b(each|a)\b", self._words):
            raise ValueError("only some of the weekdays have a number. Give each its own, or put `each` before it.")
        has_both_tests = days.tests_the_date and days.tests_the_weekday
        if has_both_tests and "link between date and weekday" not in said and "exception" not in said:
            raise ValueError("there is a date and a weekday. Join them with `if it is`, or with `and also on`.")
        if days.is_day_or_weekday and not has_both_tests:
            days = replace(days, is_day_or_weekday=False)
        return self._with_unit(days)

    def _with_unit(self, days: DayPattern) -> DayPattern:
        unit = self._said.get("unit")
        names_a_day_of_a_month = days.tests_the_date or days.nth_weekdays
        if unit is None:
            return replace(days, unit="month" if names_a_day_of_a_month else "week" if days.weekdays else "day")
        if unit != "day" and not (days.tests_the_date or days.tests_the_weekday):
            raise ValueError(f"there is no day of the {unit}.")
        if unit == "year" and not (days.months or days.year_days or days.tests_the_weekday):
            raise ValueError("there is no month.")
        is_every_such_weekday = days.weekdays and not (names_a_day_of_a_month or days.positions)
        if unit in ("month", "year") and is_every_such_weekday and not re.search(r"\beach\b", self._words):
            raise ValueError(f"the weekday comes several times a {unit}. Say which: `the first`, `the last` or `each`.")
        if (unit == "week" and names_a_day_of_a_month) or (unit == "day" and days.nth_weekdays):
            raise ValueError(f"a day of the month does not go with every {unit}.")
        return replace(days, unit=unit)


_ORDINALS = rf"(?P<ordinals>{g.ORDINAL_LIST})"
_DAY_NUMBERS = g.ranges_of(r"\d\d?(?:st|nd|rd|th)?")
_ANY_UNIT = rf"(?:second|minute|hour|{g.CALENDAR_UNIT})"

# In the order in which they are tried.
_CLAUSES: tuple[tuple[str, Callable[[_Clauses, Match], None]], ...] = (
    (rf"(?P<window>(?:from|between) {ANY_TIME}(?:{UP_TO}| and ){ANY_TIME})", _Clauses._window),
    (rf"(?P<window>{CLEAR_TIME}{UP_TO}{ANY_TIME}|{ANY_TIME}{UP_TO}{CLEAR_TIME})", _Clauses._window),
    (rf"at (?P<minutes>{g.ranges_of(':[0-9][0-9]')})", _Clauses._minutes),
    (rf"in the hours? (?P<hours>{g.ranges_of('[0-9][0-9]?')})", _Clauses._hours),
    (r"on the (?:hour|clock)", _Clauses._on_the_clock),
    (rf"(?:(?P<word>once|twice)|(?P<number>{g.NUMBER}) times) (?:a |per |each |every )?day", _Clauses._times_a_day),
    (rf"{_ORDINALS} day of the year", _Clauses._year_days),
    (rf"^(?P<count>(?!first|1st|last){g.ORDINAL}) (?P<unit>{_ANY_UNIT})(?! of)", _Clauses._period),
    (rf"{_ORDINALS} (?P<noun>{g.WEEKDAY}|{g.WORKDAY}|weekday|day)", _Clauses._nth),
    (rf"(?:the )?weekday nearest (?:to )?(?P<day>the {g.ORDINAL})", _Clauses._nearest_weekday),
    (rf"(?:the )?(?P<days>{_DAY_NUMBERS}) (?:of )?(?P<month>{g.MONTH})", _Clauses._date),
    (rf"(?P<month>{g.MONTH}) (?:the )?(?!{CLEAR_TIME})(?P<days>\d\d?(?:st|nd|rd|th)?)", _Clauses._date),
    (rf"(?P<duration>{g.DURATION})", _Clauses._duration),
    (rf"(?:(?P<count>other|{g.NUMBER}) )?(?P<unit>{_ANY_UNIT})s?", _Clauses._period),
    (rf"other(?= (?:weekend|{g.WEEKDAY}))", _Clauses._other),
    (rf"taking only {_ORDINALS} of those", _Clauses._positions),
    (rf"(?P<days>{g.DAY_OF_MONTH_LIST})", _Clauses._month_days),
    (rf"in weeks that start on (?P<day>{g.WEEKDAY})", _Clauses._week_start),
    (rf"or (?:else )?the {g.WORKDAY} (?P<direction>before|after)", _Clauses._working_days),
    (rf"(?:only on )?{g.WORKDAY}(?: only)?", _Clauses._working_days),
    (r"(?:except|(?:but )?not) (?:on )?(?:public |bank |federal )?holidays", _Clauses._no_holidays),
    (r"(?:except|(?:but )?not) (?:on )?[a-z.-]+ (?:public|bank|federal) holidays", _Clauses._holidays_of_a_country),
    (rf"(?:except|(?:but )?not) (?:on )?(?P<days>{g.WEEKDAY_LIST})", _Clauses._except_weekdays),
    (rf"(?:from )?(?P<days>{g.WEEKDAY_LIST})(?P<is_date_next>(?= the \d))?", _Clauses._weekday_list),
    (r"of (?:the|each|every) (?P<unit>month|year)", _Clauses._of_the),
    (rf"(?:in |of |from )?(?P<months>{g.ranges_of(g.MONTH)})", _Clauses._months),
    (rf"(?:in the |at )?(?P<half>{HALF_OF_DAY})s?", _Clauses._half_of_day),
    (rf"at (?P<times>{g.list_of(f'(?:at )?{ANY_TIME}')})", _Clauses._times),
    (rf"(?P<times>{g.list_of(CLEAR_TIME)})", _Clauses._times),
    (r"if it is(?: an?)?", _Clauses._both_tests),
    (rf"(?<=day )or(?= {g.WEEKDAY})", _Clauses._or_weekday),
    (r"and also on", _Clauses._either_test),
    (r"on|and|a(?= [a-z]{3})|every|each", _Clauses._ignore),
)
