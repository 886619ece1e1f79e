"""Triggers with windows, working days, exceptions and bounds, against a plain walk through each day."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import holidays
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mur_sched.errors import FieldsError
from mur_sched.model.working_days import parse_country
from tests.support.schedules import Schedule

# Each is a week or so before a clock change or a holiday.
PLACES = [
    ("America/New_York", "US", date(2027, 3, 6)),
    ("America/New_York", None, date(2027, 10, 30)),
    ("Europe/Berlin", "DE-BY", date(2027, 3, 20)),
    ("Australia/Lord_Howe", "AU", date(2027, 3, 24)),
    ("Asia/Shanghai", "CN", date(2026, 2, 7)),
    ("Africa/Cairo", "EG", date(2027, 4, 22)),
]
DAYS_WALKED = 24
MARGIN = 15  # days walked on each side, from which slots can move


def instant(day, minutes, zone):
    """The first instant at which the clocks show that time, or have jumped past it."""
    wall = datetime.combine(day, time()) + timedelta(minutes=minutes)
    while datetime.fromtimestamp(wall.replace(tzinfo=zone).timestamp(), zone).replace(tzinfo=None) != wall:
        wall += timedelta(minutes=1)
    return int(wall.replace(tzinfo=zone).timestamp())


def at_times(*minutes, on=lambda day, first: True):
    return lambda day, first, zone: [instant(day, each, zone) for each in minutes if on(day, first)]


def in_window(start, end, step):
    return lambda day, first, zone: range(instant(day, start, zone), instant(day, end, zone) + 1, step * 60)


def elapsed(step):
    def slots(day, first, zone):
        every_slot = range(instant(first, 150, zone), instant(day, 24 * 60, zone), step * 60)
        return [slot for slot in every_slot if slot >= instant(day, 0, zone)]

    return slots


def every_nth_day(n):
    return lambda day, first: day >= first and (day - first).days % n == 0


# The fields, whether they start at 02:30 on the first day, and the slots that each day gives.
TRIGGERS = [
    ({"cron": "30 1,2 * * *"}, False, at_times(90, 150)),
    ({"cron": "0 9 * * 0,3"}, False, at_times(540, on=lambda day, first: day.weekday() in (2, 6))),
    ({"every": "day at 0:00, 2:15 and 23:30"}, True, at_times(0, 135, 1410, on=every_nth_day(1))),
    ({"rrule": "FREQ=DAILY;INTERVAL=3"}, True, at_times(150, on=every_nth_day(3))),
    ({"every": "2d"}, True, at_times(150, on=every_nth_day(2))),
    ({"every": "1w"}, True, at_times(150, on=every_nth_day(7))),
    ({"every": "24h"}, True, elapsed(24 * 60)),
    ({"every": "7h"}, True, elapsed(7 * 60)),
    ({"every": "90m", "between": "09:00-17:00"}, False, in_window(540, 1020, 90)),
    ({"every": "100m", "between": "22:00-04:40"}, False, in_window(1320, 1720, 100)),
]
MOMENTS = st.tuples(st.integers(0, DAYS_WALKED - 1), st.sampled_from([0, 90, 150, 540, 630, 1320]))


def is_working_day(day, country):
    if country is None:
        return day.weekday() < 5
    code, _, region = country.partition("-")
    return holidays.country_holidays(code, subdiv=region or None, years=day.year).is_working_day(day)


def on_working_days(slots, rule, working, zone):
    for slot in slots:
        wall = datetime.fromtimestamp(slot, zone)
        day = wall.date()
        while rule != "only" and not working.get(day, True):
            day += timedelta(1 if rule == "after" else -1)
        if day != wall.date():
            yield instant(day, wall.hour * 60 + wall.minute, zone)
        elif working.get(day, True):
            yield slot


@settings(max_examples=150)
@given(
    place=st.sampled_from(PLACES),
    trigger=st.sampled_from(TRIGGERS),
    workdays=st.sampled_from([None, "only", "before", "after"]),
    starts_in=st.sampled_from([-5, 0, 3]),
    skipped_days=st.lists(st.tuples(st.integers(0, DAYS_WALKED), st.integers(0, 3)), max_size=3),
    skipped_moments=st.lists(MOMENTS, max_size=3),
    extra_moments=st.lists(MOMENTS, max_size=3),
    max_runs=st.sampled_from([None, 1, 7]),
    last_day=st.sampled_from([10, DAYS_WALKED]),
)
def test_agrees_with_a_day_by_day_walk(
    place, trigger, workdays, starts_in, skipped_days, skipped_moments, extra_moments, max_runs, last_day
):
    (zone_name, country, today), (fields, has_start, slots_on) = place, trigger
    zone = ZoneInfo(zone_name)
    first = today + timedelta(starts_in)
    now = instant(today, 60, zone)
    days = [today + timedelta(n) for n in range(-MARGIN, DAYS_WALKED + MARGIN)]
    ranges = [(today + timedelta(n), today + timedelta(n + length)) for n, length in skipped_days]
    skipped, extra = (
        [instant(today + timedelta(n), m, zone) for n, m in each] for each in (skipped_moments, extra_moments)
    )
    start = instant(first, 150, zone) if has_start else 0

    slots = [slot for day in days for slot in slots_on(day, first, zone) if slot >= start]
    if workdays:
        slots = on_working_days(slots, workdays, {day: is_working_day(day, country) for day in days}, zone)
    expected = [
        slot
        for slot in sorted({*(slot for slot in slots if slot >= start), *extra})
        if now < slot < instant(today + timedelta(last_day + 1), 0, zone)
        and slot not in skipped
        and not any(one <= datetime.fromtimestamp(slot, zone).date() <= other for one, other in ranges)
    ][:max_runs]

    def text(moment):
        return datetime.fromtimestamp(moment, zone).isoformat()

    schedule = Schedule(
        now,
        zone_name,
        country,
        **fields,
        starts=f"{first}T02:30" if has_start else None,
        workdays=workdays,
        skip=[*(f"{one}..{other}" for one, other in ranges), *map(text, skipped)],
        also=list(map(text, extra)),
        max_runs=max_runs,
        not_after=today + timedelta(last_day),
    )
    assert list(map(text, schedule.slots(1000))) == list(map(text, expected))
    for number in {0, len(expected) // 2, len(expected) - 1} if expected else ():
        passed = schedule.timeline.passed(expected[number])
        assert (passed.first, passed.last, passed.count) == (expected[0], expected[number], number + 1)


def test_whole_days_keep_their_time_of_day_and_hours_do_not():
    before_the_change = {"now": "2027-03-12T09:00-05:00", "zone": "America/New_York"}

    assert Schedule(**before_the_change, every="1d").times(2) == ["2027-03-13 09:00", "2027-03-14 09:00"]
    assert Schedule(**before_the_change, every="2w").times(1) == ["2027-03-26 09:00"]
    assert Schedule(**before_the_change, every="24h").times(2) == ["2027-03-13 09:00", "2027-03-14 10:00"]


def test_make_up_saturday_is_a_working_day():
    schedule = Schedule("2026-02-13T10:00+08:00", country="CN", every="workday at 9")

    assert schedule.times(2) == ["2026-02-14 09:00", "2026-02-24 09:00"]


def test_holidays_can_be_left_out_without_the_weekends():
    schedule = Schedule("2026-12-24T10:00+08:00", country="US", every="day at 9 except public holidays")

    assert schedule.times(2) == ["2026-12-26 09:00", "2026-12-27 09:00"]


def test_night_belongs_to_the_day_on_which_its_window_opens():
    times = Schedule(every="2 hours from 22:00 to 02:00 on friday").times(4)

    assert times == ["2027-01-08 22:00", "2027-01-09 00:00", "2027-01-09 02:00", "2027-01-15 22:00"]


def test_schedule_whose_days_are_all_dropped_has_no_slot():
    assert Schedule(cron="0 9 * * 6", workdays="only").slots(1) == []
    assert Schedule(country="US", cron="0 9 25 12 *", workdays="only").slots(1) == []


@pytest.mark.parametrize(("typed", "code"), [("tw", "TW"), ("Taiwan", "TW"), ("UK", "GB"), ("de-bayern", "DE-BY")])
def test_country_by_code_or_name(typed, code):
    assert parse_country(typed) == code


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"cron": "0 9 * * *", "workdays": "only", "holidays": "Germny"}, r"`DE` \(Germany\)"),
        ({"cron": "0 9 * * *", "workdays": "only", "holidays": "DE-XX"}, "Its regions: BB"),
        ({"cron": "0 9 * * *", "holidays": "DE"}, "no effect without `workdays`"),
        ({"cron": "0 9 * * *", "between": "9-17"}, "only with `every`"),
        ({"every": "1d", "between": "9-17"}, "less than a day"),
        ({"every": "1h", "between": "9:00-9:00"}, "same time of day"),
        ({"every": "1h", "skip": "2027-02-10..2027-02-01"}, "ends before it starts"),
        ({"every": "1h", "also": "2027-02-10"}, "no time of day"),
        ({"every": "1h", "skip": ["2027-02-10"] * 200}, "past the limit"),
    ],
)
def test_refusal_names_its_cause(fields, cause):
    with pytest.raises(FieldsError, match=cause):
        Schedule(**fields)
