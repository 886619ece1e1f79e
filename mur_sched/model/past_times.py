"""Times that are typed to look back: "yesterday", "last tuesday", "7d". Elsewhere, a weekday means the coming one."""

from datetime import date, timedelta
from math import inf

from mur_sched.errors import FieldsError, reading_field
from mur_sched.model.english import WEEKDAY_NAMES
from mur_sched.model.instants import parse_instant
from mur_sched.model.text import quoted
from mur_sched.model.times import end_of_day, is_duration, local, parse_duration, start_of_day

Period = tuple[float, float]  # both ends count
ALWAYS: Period = (-inf, inf)


def past_period(since: str | None, until: str | None, zone: str, now: float) -> Period:
    """A day counts whole at either end."""
    with reading_field("since"):
        first = -inf if since is None else past_instant(since, zone, now)
        if first > now:
            raise ValueError(f"{quoted(since)} is still to come. Give a date with its year, or a length such as 7d.")
    with reading_field("until"):
        last = inf if until is None else past_instant(until, zone, now, is_end=True)
    if last < first:
        raise FieldsError({"until": "This is before `since`."})
    return first, last


def past_instant(text: str, zone: str, now: float, *, is_end: bool = False) -> float:
    words = " ".join(text.lower().split())
    day = _named_day(words, local(now, zone).date())
    if day:
        return end_of_day(day, zone) if is_end else start_of_day(day, zone)
    length = words.removesuffix(" ago")
    if is_duration(length) and not (length.isdecimal() or length.startswith("+")):
        return max(now - parse_duration(length), 0)
    try:
        return parse_instant(text, zone, now=now, bare_date="end" if is_end else "start")
    except ValueError:
        raise ValueError(
            f"{quoted(text)} is no time. Write it like yesterday, last tuesday, 7d or 2026-09-01."
        ) from None


def _named_day(words: str, today: date) -> date | None:
    if words in ("today", "yesterday"):
        return today - timedelta(words == "yesterday")
    name = words.removeprefix("last ")
    for number, weekday in enumerate(WEEKDAY_NAMES):
        if len(name) >= 3 and weekday.lower().startswith(name):
            days_ago = (today.weekday() - number) % 7
            return today - timedelta(days_ago or (7 if name != words else 0))
    return None
