"""The `starts` that a command writes when it was given none, or only its date."""

from datetime import date, datetime, timedelta

from mur_sched.errors import FieldsError
from mur_sched.model.entry import build_entry
from mur_sched.model.field_types import LOCAL, Values
from mur_sched.model.field_values import zone_of
from mur_sched.model.fields import TIMED
from mur_sched.model.instants import as_wall_time, instant_of_start
from mur_sched.model.phrases import Phrase
from mur_sched.model.rules import parse_rule
from mur_sched.model.settings import Settings
from mur_sched.model.times import WholeDays, at_time_of_day, wall_time
from mur_sched.model.triggers.building import recurrence_rule, trigger_conflicts
from mur_sched.model.triggers.intervals import EveryDays


def with_start(values: Values, base: Values, settings: Settings, now: float) -> Values:
    """`base` is the entry that is changed or cloned, if there is one."""
    agents_zone = settings.zone
    zone = zone_of(values, agents_zone)
    is_retimed = any(values.get(name) != base.get(name) for name in (*TIMED, "times"))
    if is_retimed and "starts" in values:
        kept = _start_to_keep(values, base, zone, now)
        values = {name: value for name, value in values.items() if name != "starts"} | (
            {"starts": kept} if kept else {}
        )
    if trigger_conflicts(values):
        return values

    start = None
    if "rrule" in values and (is_retimed or "starts" not in values):
        start = _start_of_rule(values, zone, now if is_retimed else base.get("since", now))
    elif base.keys() & {"cron", "rrule"} and (old := _old_phrase_to_follow(values, base, settings, now)):
        earliest = max(now, instant_of_start(values["starts"], zone) - 1) if "starts" in values else now
        start = _first_that_follows(old, values["every"], wall_time(earliest, zone))
    elif "starts" not in values and values.get("tz") == LOCAL and isinstance(values.get("every"), WholeDays):
        # It needs a time of day of its own, to take along to other zones.
        old_zone = zone_of(base, agents_zone)
        slot = EveryDays(old_zone, values["every"].count).nth(1, now, base.get("since", int(now)))
        start = wall_time(slot or now, old_zone)
    return values | ({"starts": start} if start else {})


def with_time_for_start(values: Values, base: Values, settings: Settings, now: float) -> Values:
    """For a `starts` that was given. If it is only a date, an interval of days keeps the time of day that it had."""
    old = _old_phrase_to_follow(values, base, settings, now)
    if old is None or isinstance(values["starts"], datetime):
        return values
    return values | {"starts": at_time_of_day(values["starts"], old.times[0])}


def _old_phrase_to_follow(values: Values, base: Values, settings: Settings, now: float) -> Phrase | None:
    """What fired at one time of day stays at that time when it is told only to fire every four days."""
    if not base or not isinstance(values.get("every"), WholeDays) or "between" in values:
        return None
    try:
        phrase = build_entry("", base, settings).trigger.phrase(base.get("since", int(now)))
    except FieldsError:
        return None
    return phrase if phrase and len(phrase.times) == 1 else None


def _first_that_follows(old: Phrase, interval: WholeDays, after: datetime) -> datetime:
    """At the old time of day. An interval of whole weeks also stays on the old weekday, if there was just one."""
    first = at_time_of_day(after.date(), old.times[0])
    if first <= after:
        first += timedelta(days=1)
    weekdays = {*old.days.weekdays, *(weekday for _, weekday in old.days.nth_weekdays)}
    if interval.count % 7 == 0 and len(weekdays) == 1:
        first += timedelta(days=(weekdays.pop() - first.weekday()) % 7)
    return first


def _start_to_keep(values: Values, base: Values, zone: str, now: float) -> date | datetime | None:
    """Of the old trigger's start, what still holds for the new one."""
    old: date | datetime = base["starts"]
    if "at" in values:
        return None
    if "every" in base and "every" in values:
        return old
    if "rrule" in base and "rrule" in values:
        old_rule, new_rule = parse_rule(base["rrule"]), parse_rule(values["rrule"])
        if old_rule.days == new_rule.days:  # so that every other Tuesday stays on the same Tuesdays
            return as_wall_time(old).date() if new_rule.hours or "times" in values else old
    is_only_first_match = "rrule" in base and as_wall_time(old) == recurrence_rule(base, zone).first_start(now)
    is_to_come = instant_of_start(old, zone) > now
    if is_only_first_match or not is_to_come:
        return None
    return old if "every" in values and "between" not in values else as_wall_time(old).date()


def _start_of_rule(values: Values, zone: str, after: float) -> date | datetime | None:
    """Its first match, from the start that was kept or else from an instant."""
    kept = values.get("starts")
    if isinstance(kept, datetime):
        return kept
    rule = recurrence_rule(values, zone)
    first = rule.first_start(instant_of_start(kept, zone) - 1 if kept else after)
    if first and not kept and values.get("workdays") == "before" and not rule.has_end:
        return _one_interval_before(first, values["rrule"])
    return first


def _one_interval_before(first: datetime, rule: str) -> datetime:
    """The first match may be moved to an earlier working day, and nothing fires before `starts`."""
    from dateutil.relativedelta import relativedelta

    days = parse_rule(rule).days
    if not (days.tests_the_date or days.tests_the_weekday):
        return first  # the rule takes its day from its start
    units = {
        "day": relativedelta(days=1),
        "week": relativedelta(weeks=1),
        "month": relativedelta(months=1),
        "year": relativedelta(years=1),
    }
    return first - units[days.unit] * days.interval
