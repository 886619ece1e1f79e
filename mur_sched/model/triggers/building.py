"""From an entry's fields to its trigger."""

from datetime import datetime

from mur_sched.errors import FieldsError
from mur_sched.model.field_types import Values
from mur_sched.model.fields import IDLE, ONLY_FOR_CLOCK, TIMED
from mur_sched.model.instants import as_wall_time, instant_of_start
from mur_sched.model.rules import parse_rule
from mur_sched.model.settings import Settings
from mur_sched.model.times import DAY, MINUTE, WholeDays
from mur_sched.model.triggers import AnyTrigger
from mur_sched.model.triggers.adjusted import Adjusted, OnCertainDays, PlainClockTrigger
from mur_sched.model.triggers.calendars import Cron, RecurrenceRule
from mur_sched.model.triggers.idle import Idle
from mur_sched.model.triggers.intervals import At, Every, EveryDays, EveryInWindow

_ADJUSTING = frozenset(("days", "workdays", "starts", "skip", "also"))
_GOES_WITH = {"between": "every", "days": "every", "times": "rrule"}
_ANY_START = 946684800  # for checking a rule that takes its start from `since`


def build_trigger(values: Values, zone: str, settings: Settings) -> AnyTrigger:
    """`trigger_conflicts` must have found nothing."""
    if "after_secs" in values:
        quiet_hours = settings.quiet_hours if values.get("respect_quiet_hours", True) else None
        return Idle(values["after_secs"], values.get("cooldown_secs", Idle(0).cooldown_secs), quiet_hours)
    plain = _plain_trigger(values, zone)
    if _ADJUSTING.isdisjoint(values):
        return plain

    on_certain_days = None
    weekdays = () if "between" in values else values.get("days", ())  # a window has its own
    if weekdays or "workdays" in values:
        country = values.get("holidays", settings.holidays) if "workdays" in values else None
        on_certain_days = OnCertainDays(zone, plain, weekdays, values.get("workdays"), country)
    return Adjusted(
        plain,
        zone,
        on_certain_days,
        starts=instant_of_start(values["starts"], zone) if "starts" in values else 0,
        skip=tuple(sorted(values.get("skip", ()))),
        also=tuple(sorted(values.get("also", ()))),
    )


def recurrence_rule(values: Values, zone: str) -> RecurrenceRule:
    starts = values.get("starts")
    if isinstance(starts, datetime):
        return RecurrenceRule(zone, values["rrule"], values.get("times", ()), starts.date(), starts.time())
    return RecurrenceRule(zone, values["rrule"], values.get("times", ()), starts)


def _plain_trigger(values: Values, zone: str) -> PlainClockTrigger:
    if "cron" in values:
        return Cron(zone, values["cron"])
    if "at" in values:
        return At(values["at"])
    if "rrule" in values:
        rule = recurrence_rule(values, zone)
        problem = rule.why_it_never_fires(_ANY_START)
        if problem:
            raise FieldsError({"rrule": problem})
        return rule

    interval, starts = values["every"], values.get("starts")
    if "between" in values:
        return EveryInWindow(zone, interval, values["between"], values.get("days", ()))
    if isinstance(interval, WholeDays):
        return EveryDays(zone, interval.count, starts and as_wall_time(starts))
    return Every(interval, starts and instant_of_start(starts, zone))


def trigger_conflicts(values: Values) -> dict[str, str]:
    triggers = [name for name in (*TIMED, "after_secs") if name in values]
    if not triggers:
        return {"cron": "Nothing says when it fires. Give one of `every`, `at`, `cron` or `rrule`."}
    if len(triggers) > 1:
        return {triggers[1]: f"An entry has one trigger, and this has `{triggers[0]}` too. Drop one of them."}
    if "after_secs" in values:
        return {name: "An idle trigger has no slots to move." for name in ONLY_FOR_CLOCK if name in values}

    problems = {name: "Only an idle trigger takes this." for name in IDLE if name in values}
    for name, trigger in _GOES_WITH.items():
        if name in values and trigger not in values:
            problems[name] = f"This goes only with `{trigger}`."
    if "holidays" in values and "workdays" not in values:
        problems["holidays"] = "This has no effect without `workdays`. To leave holidays out, add `workdays: only`."
    if "every" in values:
        problems |= _interval_conflicts(values)
    if "rrule" in values:
        problems |= _rule_conflicts(values)
    return problems


def _interval_conflicts(values: Values) -> dict[str, str]:
    interval = values["every"]
    is_a_day_or_more = isinstance(interval, WholeDays) or interval >= DAY
    problems = {}
    if "between" in values and is_a_day_or_more:
        problems["between"] = "A daily window needs an interval of less than a day."
    if "days" in values and isinstance(interval, WholeDays):
        problems["days"] = "For days of the week at one time of day, give a phrase: `monday and friday at 9:00`."
    if values.get("workdays") in ("before", "after") and not is_a_day_or_more and interval < MINUTE:
        problems["workdays"] = "Slots that are less than a minute apart cannot be moved. Use `only`."
    return problems


def _rule_conflicts(values: Values) -> dict[str, str]:
    rule = parse_rule(values["rrule"])
    if "times" in values and (rule.hours or rule.minutes):
        return {"times": "Give `times`, or BYHOUR and BYMINUTE in the rule, not both."}
    if not (rule.hours or "times" in values or "starts" in values):
        return {"rrule": "Nothing gives its time of day. Add BYHOUR, as in `;BYHOUR=9`, or a `starts` with a time."}
    return {}
