"""Telling what kind of schedule a person typed, where one place takes them all: a time, a phrase or cron."""

import re

_NAMED_FIELD = r"(?i)(cron|rrule|in)\s+(.+)"
_HOW_OFTEN = "hourly|daily|nightly|weekly|fortnightly|monthly|yearly|annually"
_TIMES_A_DAY = r"(once|twice|\w+ times) (a day|per day|daily)"
_REPEATING = rf"(?i)({_HOW_OFTEN}|{_TIMES_A_DAY}|weekday|weekends|workday|\w+days|(.* )?(each|every))\b"
_LIKE_CRON = r"\s*(@\w+\s*$|(CRON_)?TZ=|[\d*?,/-]+(\s*$|\s+[\d*?]))"
_NOT_CRON = r"(?i):|\d{4}-\d\d-|\d ?[ap]m\b"  # a time of day or a date, which can start as cron does


def trigger_in_words(words: str) -> dict[str, str]:
    """The field that these words belong in. They repeat only if they say so: "monday 9:00" is a single time."""
    words = words.strip()
    named = re.fullmatch(_NAMED_FIELD, words)
    if named:
        return {named[1].lower(): named[2]}
    if re.match(_REPEATING, words):
        return {"every": words}
    is_cron = "*" in words or not words or (starts_like_cron(words) and not re.search(_NOT_CRON, words))
    return {"cron" if is_cron else "at": words}


def starts_like_cron(words: str) -> bool:
    return re.match(_LIKE_CRON, words) is not None
