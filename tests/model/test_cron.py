"""Cron follows Debian's rules, across zones and clock changes."""

import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from mur_sched.model.cron import parse_cron
from mur_sched.model.triggers.calendars import Cron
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
    trigger, slots = Cron(zone, expression), [at(after).timestamp()]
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
        trigger = Cron(zone, "{} {} {} * {}".format(*(text for text, _ in fields)))
        start = midnight + MINUTE * rng.randint(-240, 200)
        after, until = start.timestamp(), start.timestamp() + 30 * 3600

        expected = list(walk(fields, ZoneInfo(zone), start, start + timedelta(hours=30)))

        assert [trigger.nth(1, slot, 0) for slot in [after, *expected]][:-1] == expected, trigger
        assert trigger.count(after, until, 0) == len(expected), trigger
        assert trigger.nth(len(expected) + 1, after, 0) > until, trigger


@pytest.mark.parametrize(
    ("expression", "dates", "words"),
    [
        ("0 9 * * 1", ["09-07", "09-14"], "every Monday at 09:00"),
        ("0 9 * * 0", ["09-06", "09-13"], "every Sunday at 09:00"),
        ("0 9 * * 7", ["09-06", "09-13"], "every Sunday at 09:00"),
        ("0 9 * * Sun-Sun", ["09-06", "09-13"], "every Sunday at 09:00"),
        ("0 9 * * 0-7", ["09-02", "09-03"], "every day at 09:00"),
        ("0 9-9 ? * SAT-SUN", ["09-05", "09-06", "09-12"], "every Saturday and Sunday at 09:00"),
        ("0 9 L * *", ["09-30", "10-31"], "every month on the last day at 09:00"),
        ("0 9 LW * *", ["09-30", "10-30"], "every month on the last weekday at 09:00"),
        ("0 9 5W * *", ["09-04", "10-05"], "every month on the weekday nearest the 5th at 09:00"),
        ("0 9 * * 5L", ["09-25", "10-30"], "every month on the last Friday at 09:00"),
        ("0 9 * * mon#1", ["09-07", "10-05"], "every month on the first Monday at 09:00"),
        ("0 9 3 * 1#1", ["09-03", "09-07"], "every month on the 3rd, and also on the first Monday at 09:00"),
        ("0　９ * * *", ["09-02"], "every day at 09:00"),
        ("0 9 */10 * 1", ["09-21", "12-21"], "every month on the 1st, 11th, 21st and 31st if it is a Monday at 09:00"),
        ("0 9 1,L 9-11 *", ["09-30", "10-01"], "every year on the 1st and last day in September to November at 09:00"),
        ("*/30 9-11,14 * * 1-5", ["09-01"], "every hour at :00 and :30 in the hours 9 to 11 and 14 on weekdays"),
        ("*/14 9-17 * * *", ["09-01"], "every hour at :00, :14, :28, :42 and :56 in the hours 9 to 17"),
        ("*/5 * * * *", ["09-01"], "every 5 minutes on the clock"),
        ("0 9 * September Friday-Saturday", ["09-04", "09-05"], "every Friday and Saturday in September at 09:00"),
        ("0 9 1-31 * 1", ["09-02", "09-03"], "every day at 09:00"),
        ("0 9 1 10 0-6", ["10-01", "10-02"], "every day in October at 09:00"),
        ("0 9 15 3 *", ["03-15"], "every year on 15 March at 09:00"),
        ("@Weekly", ["09-06"], "every Sunday at 00:00"),
    ],
)
def test_days_and_their_plain_words_agree(expression, dates, words):
    found = firings(expression, "UTC", "2026-09-01T12:00+00:00", len(dates))

    assert [f"{each:%m-%d}" for each in found] == dates
    assert Cron("UTC", expression).describe("UTC", 0, 0) == words


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("0 0 9 * * *", "6 fields"),
        ("R 9 * * *", "random"),
        ("0 0 30 2 *", "never comes"),
        ("*/90 * * * *", "every 90m"),
        ("0 */36 * * *", "every 36h"),
        ("0 25 * * *", "hour"),
        ("@reboot", "@daily"),
    ],
)
def test_refusal_names_its_cause(expression, cause):
    with pytest.raises(ValueError, match=cause):
        parse_cron(expression)
