"""Recurrence rules: the published examples, what is refused, and what a rule's age costs."""

import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from mur_sched.errors import FieldsError
from mur_sched.model import series
from mur_sched.model.times import wall_time
from tests.support.schedules import Schedule

NOT_TAKEN = r"HOURLY|MINUTELY|SECONDLY|BYWEEKNO|BYSECOND|(DAILY|WEEKLY).*BYSETPOS"


@pytest.mark.parametrize("name", ["rfc5545", "libical"])
def test_published_example_gives_its_times_unless_it_has_a_part_that_is_not_taken(outside_data, name):
    cases = [json.loads(line) for line in (outside_data / f"rrule/{name}.jsonl").read_text().splitlines()]
    for case in cases:
        zone = case["tz"] or "UTC"
        starts = case["dtstart"][:10] if case.get("date_only") else case["dtstart"]
        after = datetime.fromisoformat(case.get("after") or case["dtstart"]).replace(tzinfo=ZoneInfo(zone))
        now = after.timestamp() - (0 if case.get("after") else 1)
        request = {"rrule": case["rule"], "starts": starts, "skip": case.get("exdate") or None}
        if re.search(NOT_TAKEN, case["rule"]):
            with pytest.raises(FieldsError, match="rrule"):
                Schedule(now, zone, **request)
            continue

        slots = Schedule(now, zone, **request).slots(len(case["expected"]) + case["complete"])

        assert [wall_time(slot, zone).isoformat() for slot in slots] == [each[:19] for each in case["expected"]], case


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("FREQ=DAILY;INTERVAL=0;BYHOUR=9", "INTERVAL takes 1 to"),
        ("FREQ=MONTHLY;BYMONTHDAY=0;BYHOUR=9", "BYMONTHDAY takes"),
        ("FREQ=MONTHLY;BYDAY=53MO;BYHOUR=9", "never comes"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30;BYHOUR=9", "never fires"),
        ("FREQ=MONTHLY;BYDAY=MO;BYSETPOS=6;BYHOUR=9", "never fires"),
        ("FREQ=YEARLY;COUNT=5000;BYHOUR=9", "not reached in 100 years"),
        ("FREQ=DAILY;UNTIL=20200101;BYHOUR=9", "UNTIL is before"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20300101;BYHOUR=9", "not both"),
        ("FREQ=HOURLY", "Use `every`"),
        ("FREQ=WEEKLY;BYDAY=1MO;BYHOUR=9", "MONTHLY or YEARLY"),
        ("FREQ=WEEKLY;BYDAYS=MO", "Did you mean `BYDAY`"),
        ("DTSTART:20270105T190000\nRRULE:FREQ=DAILY", "`starts`"),
        ("FREQ=DAILY", "time of day"),
        ("", "not a part"),
    ],
)
def test_refusal_names_its_cause(rule, cause):
    with pytest.raises(FieldsError, match=cause):
        Schedule(rrule=rule)


def test_rule_whose_interval_never_meets_its_day_is_refused():
    with pytest.raises(FieldsError, match="never fires"):
        Schedule(rrule="FREQ=DAILY;INTERVAL=7;BYDAY=MO", starts="2027-01-05T09:00")


def test_plain_and_numbered_days_add_up():
    times = Schedule(rrule="rrule:freq=monthly; byday=MO,1FR; byhour=9", starts="2027-02-01").times(3)

    assert times == ["2027-02-01 09:00", "2027-02-05 09:00", "2027-02-08 09:00"]


def test_default_start_is_the_first_coming_match():
    schedule = Schedule(rrule="FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;BYHOUR=19")

    assert schedule.stored["starts"] == "2027-01-05T19:00:00+08:00"
    assert schedule.times(2) == ["2027-01-05 19:00", "2027-01-19 19:00"]


def test_first_match_that_moves_to_an_earlier_working_day_is_not_lost():
    schedule = Schedule("2027-04-10T10:00+08:00", every="other month on the 1st at 9:00", workdays="before")

    assert schedule.times(2) == ["2027-04-30 09:00", "2027-07-01 09:00"]


def test_start_in_a_skipped_hour_keeps_its_time_of_day():
    schedule = Schedule(zone="America/New_York", rrule="FREQ=DAILY", starts="2027-03-14T02:30")

    assert schedule.times(2) == ["2027-03-14 03:00", "2027-03-15 02:30"]
    assert schedule.stored["starts"] == "2027-03-14T02:30:00"


def test_old_rule_is_not_searched_from_its_start():
    old = Schedule(rrule="FREQ=DAILY;INTERVAL=3", starts="1987-01-01T09:00")
    series._days_in_year.cache_clear()

    assert old.times(1) == ["2027-01-04 09:00"]
    assert series._days_in_year.cache_info().misses == 1
