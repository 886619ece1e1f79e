"""Schedules in a short notation, and a check of words said on Monday 11 January 2027 at 08:20 in Berlin."""

from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from croniter import croniter

from mur_sched.model.times import parse_duration
from mur_sched.model.word_check import Schedule, check_words

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 1, 11, 8, 20, tzinfo=BERLIN)


def schedule(text, *, now=NOW, zone=BERLIN, is_part=False):
    """`01-12 09:00`, `2028-01-12 09:00`, `in 2h`, `every 2h` or a cron line."""
    first_word, _, rest = text.partition(" ")
    if first_word == "in":
        return Schedule([now + timedelta(seconds=parse_duration(rest))], False, False, None, is_part)
    if first_word == "every":
        seconds = parse_duration(rest)
        return Schedule([now + timedelta(seconds=seconds * n) for n in range(1, 61)], True, True, seconds, is_part)
    if ":" in rest:
        moment = datetime.fromisoformat(text if text.count("-") == 2 else f"2027-{text}")
        return Schedule([moment.replace(tzinfo=zone)], False, False, None, is_part)
    firings = croniter(text, now.astimezone(zone)).all_next(datetime)
    return Schedule([firing.astimezone(zone) for firing in islice(firings, 60)], True, True, None, is_part)


def check(words, text, *, now=NOW, **options):
    return check_words(words, schedule(text, now=now, **options), now)


def check_firings(words, *times):
    """Against a series that ends after these times."""
    firings = [schedule(text).firings[0] for text in times]
    return check_words(words, Schedule(firings, True, False, None, False), NOW)
