"""Cron follows Debian's rules, across zones and clock changes."""

import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from mur_sched.model.cron import parse_cron
from mur_sched.model.triggers import Cron
from tests.support.harness import at

MINUTE = timedelta(minutes=1)
CLOCK_CHANGES = [
    ("America/New_York", "2026-03-08"),
    ("America/New_York", "2026-11-01"),
    ("Europe/London", "2026-10-25"),
    ("Australia/Lord_Howe", "2026-04-05"),  # by half an hour
    ("Australia/Lord_Howe", "2026-10-04"),
    ("America/Havana", "2026-03-08"),  # at midnight
    ("America/Havana", "2026-11-01"),
    ("America/Santiago", "2026-04-05"),
    ("America/Santiago", "2026-09-06"),
    ("America/Nuuk", "2026-03-29"),  # the gap ends at midnight
    ("Pacific/Chatham", "2026-09-27"),
    ("Antarctica/Troll", "2026-10-25"),  # by two hours
    ("Asia/Kathmandu", "2026-12-31"),
]


def firings(expression, zone, after, count):
    trigger, slots = Cron(expression, zone), [at(after).timestamp()]
    for _ in range(count):
        slots.append(trigger.nth(1, slots[-1], 0))
    return [datetime.fromtimestamp(slot, UTC) for slot in slots[1:]]


def test_published_firings(outside_data):
    cases = json.loads((outside_data / "cron" / "firings.json").read_text())

    for case in cases:
        expected = [at(each) for each in case["expected"]]
        assert firings(case["expr"], case["tz"], case["after"], len(expected)) == expected, case
    assert cases


def test_published_invalid_expressions(outside_data):
    for case in json.loads((outside_data / "cron" / "invalid.json").read_text()):
        with pytest.raises(ValueError, match=r"\w"):
            parse_cron(case["expr"])


def random_field(rng, low, high, likely):
    """A field's text, and the values that it names."""
    every = range(low, high + 1)
    first, last = sorted(rng.sample(every, 2))
    step, some = rng.randint(2, (high - low) // 2), sorted(set(rng.choices(likely, k=rng.randint(1, 3))))
    return rng.choice(
        [
            ("*", every),
            (f"*/{step}", every[::step]),
            (f"{first}-{last}", range(first, last + 1)),
            (f"{first}-{last}/{step}", range(first, last + 1, step)),
            *[(",".join(map(str, some)), some)] * 2,
        ]
    )


def walk(fields, zone, start, end):
    """Look at the clock once a minute, as Debian's cron does."""
    (minute, minutes), (hour, hours), (day, days), (weekday, weekdays) = fields
    both = day.startswith("*") or weekday.startswith("*")

    def matches(wall):
        sides = [wall.day in days, wall.isoweekday() % 7 in weekdays]
        return wall.minute in minutes and wall.hour in hours and (all(sides) if both else any(sides))

    def wall_at(instant):
        return instant.astimezone(zone).replace(tzinfo=None)

    furthest = max(wall_at(start - MINUTE * back) for back in range(180))
    while (start := start + MINUTE) <= end:
        passed = []
        while furthest < wall_at(start):
            passed.append(furthest := furthest + MINUTE)
        if any(map(matches, [wall_at(start)] if "*" in (minute[0], hour[0]) else passed)):
            yield int(start.timestamp())


@pytest.mark.parametrize(("zone", "date"), CLOCK_CHANGES)
def test_agrees_with_a_minute_by_minute_walk(zone, date):
    rng, midnight = random.Random(zone + date), at(date).replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
    for _ in range(25):
        fields = [
            random_field(rng, 0, 59, [0, 15, 30, 45, 59]),
            random_field(rng, 0, 23, [0, 1, 2, 3, 23]),
            rng.choice([("*", range(32)), random_field(rng, 1, 31, [at(date).day, 1])]),
            rng.choice([("*", range(7)), random_field(rng, 0, 6, [0, 6])]),
        ]
        trigger = Cron("{} {} {} * {}".format(*(text for text, _ in fields)), zone)
        start = midnight + MINUTE * rng.randint(-240, 200)
        after, until = start.timestamp(), start.timestamp() + 30 * 3600

        expected = list(walk(fields, ZoneInfo(zone), start, start + timedelta(hours=30)))

        assert [trigger.nth(1, slot, 0) for slot in [after, *expected]][:-1] == expected, trigger
        assert trigger.count(after, until, 0) == len(expected), trigger
        assert trigger.nth(len(expected) + 1, after, 0) > until, trigger


@pytest.mark.parametrize(
    ("expression", "dates", "words"),
    [
        ("0 9 * * 1", ["09-07", "09-14"], "at 09:00, on Monday"),
        ("0 9 * * 0", ["09-06", "09-13"], "at 09:00, on Sunday"),
        ("0 9 * * 7", ["09-06", "09-13"], "at 09:00, on Sunday"),
        ("0 9 * * Sun-Sun", ["09-06", "09-13"], "at 09:00, on Sunday"),
        ("0 9 * * 0-7", ["09-02", "09-03"], "at 09:00, every day"),
        ("0 9-9 ? * SAT-SUN", ["09-05", "09-06", "09-12"], "at 09:00, on Saturday and Sunday"),
        ("0 9 L * *", ["09-30", "10-31"], "at 09:00, on the last day of the month"),
        ("0 9 LW * *", ["09-30", "10-30"], "at 09:00, on the last weekday of the month"),
        ("0 9 5W * *", ["09-04", "10-05"], "at 09:00, on the weekday nearest day 5 of the month"),
        ("0 9 * * 5L", ["09-25", "10-30"], "at 09:00, on the last Friday of the month"),
        ("0 9 * * mon#1", ["09-07", "10-05"], "at 09:00, on the first Monday of the month"),
        ("0 9 3 * 1#1", ["09-03", "09-07"], "at 09:00, on day 3 of the month, and also on the first Monday"),
        ("0　９ * * *", ["09-02"], "at 09:00, every day"),
        ("0 9 */10 * 1", ["09-21", "12-21"], "at 09:00, on day 1, 11, 21 and 31 of the month, if that is a Monday"),
        ("0 9 1,L 9-11 *", ["09-30", "10-01"], "at 09:00, on day 1 and the last day of September through November"),
        (
            "*/30 9-11,14 * * 1-5",
            ["09-01"],
            "every 30 minutes, in the hours 9 through 11 and 14, on Monday through Fri",
        ),
        (
            "*/14 9-17 * * *",
            ["09-01"],
            "at minute 0, 14, 28, 42 and 56 of each hour from 09:00 through 17:56, every day",
        ),
        ("0 9 * September Friday-Saturday", ["09-04", "09-05"], "at 09:00, on Friday and Saturday in September"),
        ("0 9 1-31 * 1", ["09-02", "09-03"], "at 09:00, every day (UTC)"),
        ("0 9 1 10 0-6", ["10-01", "10-02"], "at 09:00, every day in October (UTC)"),
        ("@Weekly", ["09-06"], "at 00:00, on Sunday"),
    ],
)
def test_days_and_their_plain_words_agree(expression, dates, words):
    found = firings(expression, "UTC", "2026-09-01T12:00+00:00", len(dates))

    assert [f"{each:%m-%d}" for each in found] == dates
    assert Cron(expression, "UTC").describe("UTC").startswith(words)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("0 0 9 * * *", "6 fields"),
        ("R 9 * * *", "random"),
        ("0 0 30 2 *", "never comes"),
        ("*/90 * * * *", "every: 90m"),
        ("0 */36 * * *", "every: 36h"),
        ("0 25 * * *", "hour"),
        ("@reboot", "@daily"),
    ],
)
def test_refusal_names_its_cause(expression, cause):
    with pytest.raises(ValueError, match=cause):
        parse_cron(expression)
