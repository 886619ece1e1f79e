"""A date or time in everyday words. Every word is understood, or the whole is refused with the cause."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone, tzinfo

from mur_sched.errors import nearest, suggestion
from mur_sched.model.english import FIRST_TO_FIFTH, MINUTES_TO_AN_HOUR, MONTHS, WEEKDAY_NAMES, WEEKDAYS
from mur_sched.model.text import quoted, quoted_as_typed
from mur_sched.model.times import DAY, at_time_of_day, is_duration, parse_zone, zone_named
from mur_sched.model.times_of_day import (
    ANY_TIME,
    CLEAR_TIME,
    HALF_OF_DAY,
    UP_TO,
    normalised,
    parse_time_of_day,
    refuse_unmarked_early_hours,
)

_LONGEST = 100
_MOST_DAYS_TO_NEXT_YEAR = 270  # a date without a year that passed only lately is a mistake, and not next year's
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2}
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})\b\.?"
_WEEKDAY = "|".join(WEEKDAYS)
_ORDINAL = rf"\d\d?(?:st|nd|rd|th)|{'|'.join(FIRST_TO_FIFTH)}"
_DAY_OF_MONTH = rf"(?P<day>{_ORDINAL}|\d\d?)"
_YEAR = r"(?:,?[ -](?P<year>\d{4}))?"
_OFFSET = r"(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?"
_END_OF_WORD = r"(?=t\d|z\b|[^a-z\d]|$)"  # as in 2027-3-4t9:00z, a letter may come straight after a part
_HOW = "Write it like 2027-03-04T10:00, `tomorrow 9am` or `friday 17:30`."
_SEVERAL_WEEKDAYS = "has several weekdays. Give one, or start with `every` if it repeats"
_WORDS_FOR_DAYS = (*_DAYS_FROM_TODAY, *WEEKDAYS, *MONTHS)
_LIKENESS_OF_A_MISSPELLING = 0.85


def read_typed_time(text: str, now: datetime | None, *, end_of_month: bool = False) -> date | datetime:
    """Without `now`, it must name its year, month and day. A month alone is its first day, or else its last."""
    if len(text) > _LONGEST:
        raise ValueError(f"{quoted(text)} is not a time. {_HOW}")
    return _TypedTime(text, now, end_of_month).read()


def names_a_day(text: str, now: datetime) -> bool:
    """False for a time of day alone."""
    typed = _TypedTime(text, now, end_of_month=False)
    typed.read()
    return typed.names_a_day


class _TypedTime:
    """Each pattern in turn may take the next words. Its method records them as one part of the time."""

    def __init__(self, text: str, now: datetime | None, end_of_month: bool) -> None:
        self._text = text
        self._now = now
        self._own_zone = now.tzinfo if now else None
        self._end_of_month = end_of_month
        self._typed_parts: dict[str, str] = {}

        self._year: int | None = None
        self._month: int | None = None
        self._day: int | None = None
        self._days_from_today: int | None = None
        self._weekday: int | None = None
        self._half_of_day = ""
        self._offset: timedelta | None = None
        self._zone: tzinfo | None = None

    def read(self) -> date | datetime:
        typed = normalised(self._text)
        position = 0
        while position < len(typed):
            position = self._take_next_words(typed, position)
        if "time of day" not in self._typed_parts:
            if self._half_of_day or self._offset is not None or self._zone:
                raise self._refusal("has no time of day. Add one, such as 9:00")
            return self._date(None)
        return self._datetime()

    @property
    def names_a_day(self) -> bool:
        return "date" in self._typed_parts or "weekday" in self._typed_parts

    def _take_next_words(self, typed: str, position: int) -> int:
        for pattern, record in _PATTERNS:
            match = re.compile(rf"(?:{pattern}){_END_OF_WORD} ?").match(typed, position)
            if match and match.end() > position:
                record(self, match)
                return match.end()
        if typed.startswith(("t", ",", " "), position) and not typed[position + 1 : position + 2].isalpha():
            return position + 1
        raise self._unknown_word(typed, typed[position:].split()[0])

    def _unknown_word(self, typed: str, word: str) -> ValueError:
        if is_duration(typed.removeprefix("in ")) and not typed.isdecimal():
            return self._refusal(
                "is a length of time. Give a date or a time here, such as `14 March` or `friday 17:30`"
            )
        if re.search(r"\b(?:this|next) (?:week|weekend|month|year)\b", typed):
            return self._refusal("names no single day. Give one, such as `14 March` or `friday`")
        if typed.isdecimal():
            return ValueError(f"{quoted(self._text)} is not a whole date or time. {_HOW}")
        if re.search(rf"(?i)(?<!at ){MINUTES_TO_AN_HOUR}", self._text) and word in ("to", "5", "10", "20", "25"):
            return self._refusal("could be one time or two. For one, put `at` before it, as in `at ten to nine`")
        if re.fullmatch(r"(?!past|last|next)[a-z]{1,3}t", word) and "time of day" in self._typed_parts:
            return self._refusal(f"is not a time: `{word.upper()}` is no certain zone. Give a `tz`, or an offset")
        if "time of day" in self._typed_parts and re.search(rf"\d(?:[ap]m)?(?:{UP_TO}| and | or |, )\d", typed):
            return self._refusal("has two times. Give one")
        if len(re.findall(rf"\b(?:{_WEEKDAY})\b", typed)) > 1:
            return self._refusal(_SEVERAL_WEEKDAYS)
        return self._not_understood(typed, word)

    def _not_understood(self, typed: str, word: str) -> ValueError:
        following = typed.partition(f"{word} ")[2].partition(" ")[0]
        if word.isdecimal() and nearest(following, MONTHS, _LIKENESS_OF_A_MISSPELLING) not in (None, following):
            word = following  # in `14 febuary`, the number is not the cause
        advice = suggestion(word, _WORDS_FOR_DAYS, _LIKENESS_OF_A_MISSPELLING).strip() or _HOW
        return ValueError(
            f"{quoted(self._text)} is not a time: {quoted_as_typed(word, self._text)} is not understood. {advice}"
        )

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(f"{quoted(self._text)} {cause}.")

    def _note(self, part: str, typed: str) -> None:
        if part in self._typed_parts:
            several = "times" if part == "time of day" else f"{part}s"
            raise self._refusal(f"has two {several}. Give one")
        self._typed_parts[part] = typed.strip()

    # Recording the parts

    def _date_with_month(self, match: re.Match[str]) -> None:
        self._note("date", match[0])
        parts = match.groupdict()
        self._month = MONTHS.get(parts["month"]) or int(parts["month"])
        self._day = _day_number(parts["day"]) if parts.get("day") else None
        if parts["year"]:
            self._year_alone(match)

    def _date_in_numbers(self, match: re.Match[str]) -> None:
        self._note("date", match[0])
        first, second = int(match["first"]), int(match["second"])
        if first != second and max(first, second) <= 12:
            raise self._refusal("is ambiguous: day or month first? Write it like 2027-03-04T10:00")
        self._month, self._day = sorted((first, second))
        if match["year"]:
            self._year_alone(match)

    def _year_alone(self, match: re.Match[str]) -> None:
        self._note("year", match["year"])
        self._year = int(match["year"])

    def _day_of_month(self, match: re.Match[str]) -> None:
        self._note("date", match[0])
        self._day = _day_number(match["day"])

    def _counted_weekday(self, match: re.Match[str]) -> None:
        raise self._refusal("counts the weekdays of a month. Give the date, or start with `every` if it repeats")

    def _day_from_today(self, match: re.Match[str]) -> None:
        self._note("date", match[0])
        self._days_from_today = _DAYS_FROM_TODAY[match["name"]]
        if match["name"] == "tonight":
            self._half_of_day = "night"

    def _weekday_name(self, match: re.Match[str]) -> None:
        if self._weekday is not None:
            raise self._refusal(_SEVERAL_WEEKDAYS)
        self._note("weekday", match[0])
        self._weekday = WEEKDAYS[match["name"]]

    def _time_of_day(self, match: re.Match[str]) -> None:
        self._note("time of day", match["time"])

    def _half(self, match: re.Match[str]) -> None:
        self._note("part of the day", match[0])
        self._half_of_day = match["half"]
        if match["this"]:
            self._note("date", match[0])
            self._days_from_today = 0

    def _utc_offset(self, match: re.Match[str]) -> None:
        self._note("offset", match[0])
        offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
        if offset > timedelta(hours=14):
            raise self._refusal("has two times, or an offset that no zone has. Give one time")
        self._offset = -offset if match["sign"] == "-" else offset

    def _zone_name(self, match: re.Match[str]) -> None:
        self._note("zone", match[0])
        self._zone = zone_named(parse_zone(match["zone"]))

    def _ignore(self, match: re.Match[str]) -> None:
        """For a word that only joins others."""

    # Putting them together

    def _datetime(self) -> datetime:
        typed = self._typed_parts["time of day"]
        is_midnight = "midnight" in typed
        seconds = parse_time_of_day(typed, "" if is_midnight else self._half_of_day)
        if self._year is None and not self._half_of_day:  # programs and profiles give the year, on the 24-hour clock
            refuse_unmarked_early_hours([typed])
        if is_midnight and self._half_of_day == "night":
            seconds = DAY
        zone = self._zone or (None if self._offset is None else timezone(self._offset))
        if self._now and zone:
            self._now = self._now.astimezone(zone)
        day = self._date(seconds)
        if is_midnight and not seconds and self.names_a_day:
            raise self._refusal(f"is ambiguous: the start of that day, or its end? Write {day}T00:00 or {day}T23:59")
        wall = at_time_of_day(day, seconds)
        if self._offset is None:
            return wall.replace(tzinfo=zone)
        self._require_real_offset(wall, seconds)
        return wall.replace(tzinfo=timezone(self._offset))

    def _require_real_offset(self, wall: datetime, seconds: int) -> None:
        if self._zone:
            if all(wall.replace(tzinfo=self._zone, fold=fold).utcoffset() != self._offset for fold in (0, 1)):
                raise self._refusal("contradicts itself: the zone does not have that offset then")
            return
        if not self._typed_parts["offset"].startswith("-"):
            return
        # `9:00-10:00` is a span of the day. Programs that mean an offset give a whole date, and a space or seconds.
        assert self._offset is not None
        is_attached = re.search(r"(?<!:)\b\d\d?:\d\d-\d|m-\d", normalised(self._text))
        is_the_zones_own = wall.replace(tzinfo=self._own_zone).utcoffset() == self._offset
        is_later_in_the_day = -self._offset.total_seconds() > seconds
        if self._year is None or (is_attached and is_later_in_the_day and not is_the_zones_own):
            raise self._refusal("has two times. Give one")

    def _date(self, seconds: int | None) -> date:
        """`seconds` is the time of day, if there is one."""
        try:
            day = self._dated(seconds) if "date" in self._typed_parts else None
        except _NoSuchDateError:
            raise self._refusal("is not a time: there is no such date") from None
        if day is None:
            return self._coming_day(seconds)
        if self._weekday not in (None, day.weekday()):
            raise self._refusal(f"contradicts itself: {day} is a {WEEKDAY_NAMES[day.weekday()]}")
        return day

    def _dated(self, seconds: int | None) -> date:
        if self._month is not None:
            return self._in_named_month(self._month, seconds)
        today = self._today()
        if self._days_from_today is not None:
            return today + timedelta(self._days_from_today)
        for days in range(63):  # the longest wait is from 31 January to 31 March
            day = today + timedelta(days)
            if day.day == self._day and not self._has_passed(day, seconds):
                return day
        raise _NoSuchDateError

    def _in_named_month(self, month: int, seconds: int | None) -> date:
        if self._day is None and seconds is not None:
            raise self._refusal("is not a whole date: it has no day of the month")
        if self._year is not None:
            return self._in_year(self._year, month)
        today = self._today()
        has_passed = (month, self._day or 31) < (today.month, today.day)
        is_soon_next_year = (date(today.year + 1, month, 1) - today).days < _MOST_DAYS_TO_NEXT_YEAR
        return self._in_year(today.year + 1 if has_passed and is_soon_next_year else today.year, month)

    def _in_year(self, year: int, month: int) -> date:
        try:
            whole_month = monthrange(year, month)[1] if self._end_of_month else 1
            return date(year, month, whole_month if self._day is None else self._day)
        except ValueError:
            raise _NoSuchDateError from None

    def _coming_day(self, seconds: int | None) -> date:
        """For a weekday, or a time of day alone."""
        if self._weekday is None and seconds is None:
            raise ValueError(f"{quoted(self._text)} is not a time. {_HOW}")
        today = self._today()
        if self._weekday is None:
            return today + timedelta(1) if self._has_passed(today, seconds) else today
        day = today + timedelta((self._weekday - today.weekday()) % 7)
        if self._typed_parts["weekday"].startswith("next"):
            return self._next_weekday(today, day)
        return day + timedelta(7) if self._has_passed(day, seconds) else day

    def _next_weekday(self, today: date, coming: date) -> date:
        """To some it is the coming one, and to others the one in next week. Weeks start on Sunday or on Monday."""
        week_later = coming + timedelta(7)
        if coming == today:
            return week_later
        is_in_next_week = coming.weekday() < today.weekday() and today.weekday() != WEEKDAYS["sunday"]
        if not is_in_next_week:
            raise self._refusal(f"is ambiguous: {coming:%a} {coming}, or {week_later:%a} {week_later}? Give the date")
        return coming

    def _has_passed(self, day: date, seconds: int | None) -> bool:
        assert self._now
        return seconds is not None and at_time_of_day(day, seconds) <= self._now.replace(tzinfo=None)

    def _today(self) -> date:
        if self._now is None or self._year is not None:
            raise self._refusal("is not a whole date. Write it like 2027-03-04T10:00")
        return self._now.date()


def _day_number(typed: str) -> int:
    return FIRST_TO_FIFTH.get(typed) or int(re.sub(r"\D", "", typed))


class _NoSuchDateError(Exception):
    pass


_PATTERNS: tuple[tuple[str, Callable[[_TypedTime, re.Match[str]], None]], ...] = (
    (r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)", _TypedTime._date_with_month),
    (r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4})", _TypedTime._date_in_numbers),
    (r"(?P<first>\d\d?)/(?P<second>\d\d?)(?P<year>)", _TypedTime._date_in_numbers),
    (rf"(?:[1-5](?:st|nd|rd|th)|{'|'.join(FIRST_TO_FIFTH)}) (?:{_WEEKDAY})", _TypedTime._counted_weekday),
    (rf"{_DAY_OF_MONTH}(?: of |[ -])?{_MONTH}{_YEAR}", _TypedTime._date_with_month),
    (rf"{_MONTH} (?:the )?(?!{CLEAR_TIME}){_DAY_OF_MONTH}{_YEAR}", _TypedTime._date_with_month),
    (rf"{_MONTH}{_YEAR}", _TypedTime._date_with_month),
    (rf"(?P<day>{_ORDINAL})", _TypedTime._day_of_month),
    (rf"(?P<name>{'|'.join(_DAYS_FROM_TODAY)})", _TypedTime._day_from_today),
    (rf"(?:this coming |this |coming |next )?(?P<name>{_WEEKDAY})\.?", _TypedTime._weekday_name),
    (rf"(?:at )?(?P<time>{CLEAR_TIME})", _TypedTime._time_of_day),
    (rf"at (?P<time>{ANY_TIME})(?! (?:{'|'.join(MONTHS)}))", _TypedTime._time_of_day),
    (r"(?:(?<=today )|(?<=tonight )|(?<=tomorrow ))(?P<time>\d\d?)", _TypedTime._time_of_day),
    (rf"(?P<time>\d\d?)(?= (?:in the|at|this) {HALF_OF_DAY}| tonight)", _TypedTime._time_of_day),
    (rf"(?P<this>this )?(?P<half>{HALF_OF_DAY})", _TypedTime._half),
    (rf"(?:utc|gmt|z|(?=[+-]\d))(?: ?{_OFFSET})?", _TypedTime._utc_offset),
    (r"\(?(?P<zone>[a-z]+/[a-z_/+\d-]+|(?<=\()[a-z]+)\)?", _TypedTime._zone_name),
    (r"(?P<year>\d{4})", _TypedTime._year_alone),
    (r"on|at|the|in", _TypedTime._ignore),
)
