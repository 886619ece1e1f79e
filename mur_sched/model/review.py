"""What a person needs to see before granting: what it does, when it fires, and what looks wrong."""

import re
from calendar import monthrange
from itertools import islice

from msgspec.structs import replace

from mur_sched.commands import Command
from mur_sched.model.day_patterns import DayPattern
from mur_sched.model.describe import bound_words, exception_words, schedule_words, schedule_words_with_zone
from mur_sched.model.english import MONTH_NAMES
from mur_sched.model.entry import (
    WATCHER_PREFIX,
    Entry,
    Reminder,
    Script,
    Turn,
    calendar_addresses,
    reports_news_once,
    without_calendar_addresses,
)
from mur_sched.model.field_types import LOCAL, Values
from mur_sched.model.field_values import to_display
from mur_sched.model.fields import EXCEPTIONS, PROVENANCE, SERIES
from mur_sched.model.settings import Settings
from mur_sched.model.text import comparable, one_line, plural
from mur_sched.model.time_text import (
    format_day_and_time,
    format_end_of_pause,
    format_instant,
    format_span,
    format_with_relative,
)
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, MINUTE, end_of_day, format_duration, local, start_of_day
from mur_sched.model.triggers.base import ClockTrigger

_MOST_OF_A_YEAR = 270 * DAY
_FAR_AHEAD = 2 * 366 * DAY
_IN_WORDS = (*(name for name in SERIES if name != "holidays"), *EXCEPTIONS, "paused_until", "not_after", "max_runs")
_SHOWN_ELSEWHERE = (*_IN_WORDS, "kind", "message", "asked_for")
_DAYS_COUNTED = 8  # for the runs in a day
_LEAP_DAY = 29
_SAYS_YEARLY = r"(?i)year|annual|birthday|anniversary|每年|年年|生日|[週周]年|[紀纪]念日"
_LONGEST_INDEX_LIKE_ID = 6


def explanation(timeline: Timeline, values: Values, now: float) -> list[str]:
    """The lines under a proposal's heading. `timeline` starts now, as it would on acceptance."""
    entry = timeline.entry
    lines = _firing_lines(timeline, values, now)
    lines += exception_words(replace(entry, paused_until=values.get("paused_until")), values, now)
    first_wait = entry.trigger.describe_first_wait() if entry.since == int(now) else ""
    lines += [first_wait, action(entry)] if first_wait else [action(entry)]
    return lines + other_fields(values, entry.zone)


def other_fields(values: Values, zone: str) -> list[str]:
    """A line for each that neither the message nor the schedule's words show."""
    shown = to_display(without_calendar_addresses(values), zone)
    return [f"{name}: {_shown(value)}" for name, value in shown.items() if name not in _SHOWN_ELSEWHERE]


def explanation_of_adjustment(timeline: Timeline, values: Values, now: float) -> list[str]:
    """For a proposal that only skips, moves or pauses."""
    series = [] if timeline.is_one_off else [f"it stays {schedule_words_with_zone(timeline, values, now)}"]
    return series + _next_firings(timeline, now)


def _firing_lines(timeline: Timeline, values: Values, now: float) -> list[str]:
    first = timeline.next(now)
    schedule = schedule_words_with_zone(timeline, values, now)
    if first is None:
        return ["its last time has passed, so it would never fire", f"schedule: {schedule}"]
    if timeline.is_one_off:
        follows = ", at that time of day wherever you are then" if values.get("tz") == LOCAL else ""
        return [f"fires once, on {format_with_relative(first, timeline.entry.zone, now)}{follows}, and does not repeat"]
    end = bound_words(timeline) or ("" if timeline.entry.is_bounded else "until you remove it")
    return [
        "repeats: " + "; ".join(filter(None, (schedule, rate(timeline, first), end))),
        *_next_firings(timeline, now),
    ]


def _next_firings(timeline: Timeline, now: float) -> list[str]:
    slots = islice(timeline.upcoming(now), 3)
    return [
        f"{'then' if index else 'next'}  {format_with_relative(slot, timeline.entry.zone, now)}"
        for index, slot in enumerate(slots)
    ]


def action(entry: Entry) -> str:
    nag = entry.routing.nag
    return _work_in_words(entry) + (f", and again every {format_duration(nag)} until you answer" if nag else "")


def _work_in_words(entry: Entry) -> str:
    if isinstance(entry.work, Reminder):
        return "sends this text"
    if isinstance(entry.work, Script):
        return "runs this command, and sends what it prints"
    gate = ", when the check before it has news" if entry.work.gate else ""
    return f"runs the agent with this message{gate}"


def rate(timeline: Timeline, first: int) -> str:
    """`288 turns a day`, or `3 runs in all` for what ends within a day. Empty for once a day or less."""
    noun = "turn" if isinstance(timeline.entry.work, Turn) else "run"
    if timeline.last(first + DAY - 1) is not None:
        return f"{plural(timeline.count(first + DAY - 1), noun)} in all"
    counts = _counts_by_day(timeline, first)
    most = max(counts, default=0)
    if most < 2:
        return ""
    is_steady = set(counts[1:]) <= {most}  # the first day may have begun already
    return f"{'' if is_steady else 'up to '}{plural(most, noun)} a day"


def _counts_by_day(timeline: Timeline, first: int) -> list[int]:
    """For the first days that have slots, and on which the clocks do not change."""
    zone = timeline.entry.zone
    counts: list[int] = []
    slot: int | None = first
    counted = timeline.count(first - 1)
    while slot and len(counts) < _DAYS_COUNTED:
        day = local(slot, zone).date()
        end = end_of_day(day, zone)
        total = timeline.count(end)
        if end - start_of_day(day, zone) == DAY - 1:
            counts.append(total - counted)
        counted = total
        slot = timeline.next(end) if end > slot else None
    return counts


def warnings(timeline: Timeline, values: Values, settings: Settings, now: float, words: str = "") -> list[str]:
    """What is legal, but more often a mistake than meant. `words` are any that were typed beside the values."""
    entry = timeline.entry
    first = timeline.next(now)
    found = agent_pause_warnings(settings, first, now) if first else []
    if first and first - now > _MOST_OF_A_YEAR and timeline.is_one_off:
        found.append(
            f"This one-off is most of a year away or more: {format_with_relative(first, entry.zone, now)}. "
            f"It is now {format_instant(now, entry.zone)}. Check the date."
        )
    found += entry.trigger.warnings()
    phrase = entry.trigger.phrase(timeline.progress.since)
    if phrase and not timeline.is_one_off:
        all_words = " ".join([words, *(values.get(name, "") for name in ("asked_for", "message", "name"))])
        may_be_meant_once = "cron" in values and not entry.is_bounded and not re.search(_SAYS_YEARLY, all_words)
        found += _warnings_of_days(phrase.days, may_be_meant_once=may_be_meant_once)
    if "workdays" in values and not (settings.holidays or "holidays" in values):
        name_one = Command.UPDATE_AGENT.step("NAME", "--holidays", "COUNTRY")
        found.append(f"No country is named, so public holidays count as working days. Name one with `{name_one}`.")
    found += _skips_without_effect(timeline, values, now)
    for instant in values.get("also", ()):
        if instant > (entry.bounds.not_after or instant):
            found.append(f"{format_day_and_time(instant, entry.zone, now)} is after its end, so it will not fire then.")
    if isinstance(entry.work, Turn) and not (settings.has_runner or entry.work.runner):
        update = Command.UPDATE_AGENT.step()
        found.append(f"This agent has no runner, so the turn will fail. Give it one with `{update}`.")
    return found


def agent_pause_warnings(settings: Settings, first_slot: float, now: float) -> list[str]:
    if not settings.enabled:
        return ["The agent is paused, so this will not fire unless the agent is resumed first."]
    if settings.paused_until and first_slot < settings.paused_until:
        until = format_end_of_pause(settings.paused_until, settings.zone, now)
        return [f"The agent is paused {until}, so this will not fire before then."]
    return []


def pause_warnings(timeline: Timeline, now: float) -> list[str]:
    """For an entry whose pause takes a moved occurrence, or all the slots that it has left."""
    entry = timeline.entry
    if entry.paused_until is None or now >= entry.paused_until or timeline.progress.ended:
        return []
    in_the_pause = timeline.with_open_pause()
    slot = in_the_pause.next(now)
    if slot is None:
        return []
    if timeline.next(now) is not None:
        extras = [instant for instant in entry.trigger.extra_slots if now < instant < entry.paused_until]
        times = [format_day_and_time(instant, entry.zone, now) for instant in extras]
        return [f"The extra time on {time} falls inside the pause, so it will not fire." for time in times]
    if in_the_pause.is_one_off:
        when = format_day_and_time(slot, entry.zone, now)
        return [f"This one-off, on {when}, falls inside the pause, so it will not fire. You get a notice instead."]
    return ["It ends inside the pause, so it will not fire again."]


def _warnings_of_days(days: DayPattern, *, may_be_meant_once: bool) -> list[str]:
    if len(days.month_days) != 1 or days.month_days[0] < 0 or days.tests_the_weekday or days.positions:
        return []
    (day,) = days.month_days
    found = []
    if len(days.months) == 1 and may_be_meant_once:
        found.append("It names one date, and repeats every year. For a one-off, use `once` or `at`.")
    # February is taken from a common year.
    short_months = [MONTH_NAMES[month - 1] for month in days.months or range(1, 13) if monthrange(2001, month)[1] < day]
    if short_months:
        skipped = "February, except in leap years" if day == _LEAP_DAY else ", ".join(short_months)
        advice = "For the end of a month, say `the last day`."
        found.append(f"It skips {plural(len(short_months), 'month')} with no day {day}: {skipped}. {advice}")
    return found


def _skips_without_effect(timeline: Timeline, values: Values, now: float) -> list[str]:
    """A skip that drops nothing is most often a wrong date, or is left from before the entry was retimed."""
    trigger = timeline.entry.trigger
    if not isinstance(trigger, ClockTrigger):
        return []
    found = []
    for span in values.get("skip", ()):
        slot = trigger.without_exceptions.nth(1, span.first - 1, timeline.progress.since)
        drops_a_slot = any(instant in span for instant in (slot or 0, *values.get("also", ())))
        if span.last > now and not drops_a_slot:
            found.append(
                f"It has no occurrence {format_span(span, timeline.entry.zone, now)}, so that skip does nothing."
            )
    return found


def refused_when_typed(values: Values) -> dict[str, str]:
    """By field, what is refused when it is typed. A profile that already holds it still loads, with a warning."""
    found = {}
    entry_id = values.get("id", "")
    if entry_id.isdecimal() and len(entry_id) <= _LONGEST_INDEX_LIKE_ID:
        found["id"] = f"`{entry_id}` reads as an index, and hides the entry that has that index. Add a letter."
    if "alert" in values and reports_news_once(values):
        found["alert"] = "A watcher reports each piece of news only once, so `alert` cannot apply. Leave it out."
    if 0 < values.get("nag", 0) < MINUTE:
        found["nag"] = "All of its repeats would be sent before you could answer. Give 1m or more."
    return found


def refused_among(changed: Values, values: Values) -> dict[str, str]:
    """The same, of only the fields that a request changes, so that an old value stops no other change."""
    typed = {*changed, *(["alert"] if "script" in changed else [])}
    return {name: problem for name, problem in refused_when_typed(values).items() if name in typed}


def end_of_repeat(old: Timeline, new: Timeline, now: float) -> list[str]:
    """A warning, if this change takes away slots of an entry that repeats by ending it sooner."""
    if old.is_one_off or old.entry.trigger.only_slot is not None:
        return []
    was = schedule_words(old, now)
    if new.is_one_off or new.entry.trigger.only_slot is not None:
        return [f"This ends the repeat. Until now the entry fires {was}. It would fire once more, and never again."]
    if _ends_sooner(old, new, now):
        return [f"This ends the repeat. Until now the entry fires {was}. Its new end: {bound_words(new)}."]
    return []


def _ends_sooner(old: Timeline, new: Timeline, now: float) -> bool:
    if new.entry.bounds.cancel_on not in (None, old.entry.bounds.cancel_on):
        return True
    if new.entry.bounds.not_after is None and new.entry.bounds.max_runs is None and not new.entry.trigger.has_end:
        return False
    last = new.last(now + _FAR_AHEAD)
    if last is None:
        return not old.entry.is_bounded
    old_last = old.last(now + _FAR_AHEAD)
    return old_last is None or last < old_last


def changeable_files(entry: Entry) -> list[str]:
    work = entry.work
    files = [] if isinstance(work, Script) else [work.message_file]
    script = work.gate if isinstance(work, Turn) else work
    if isinstance(script, Script):
        files.append(script.script)
    return [
        f"The file {one_line(file)} is read at each run, so it can change after you approve."
        for file in files
        if file and not file.startswith(WATCHER_PREFIX)
    ]


def duplicate_key(entry: Entry) -> object:
    """Equal for entries that do the same thing at the same times for the same chat."""
    addresses = calendar_addresses(entry.work.script, entry.work.args) if isinstance(entry.work, Script) else []
    return entry.trigger.identity, comparable(entry.summary), entry.routing.reply_to, *addresses


def differences(old: Values, new: Values, zone: str) -> list[str]:
    """A line for each field that a replacement changes."""
    before = to_display(without_calendar_addresses(old), zone)
    after = to_display(without_calendar_addresses(new), zone)
    return [
        f"{name}: {_shown(before.get(name, '(not set)'))}  →  {_shown(after.get(name, '(not set)'))}"
        for name in before | after
        if before.get(name) != after.get(name) and (name == "allow" or name not in (*PROVENANCE, "asked_for"))
    ]


def _shown(value: object) -> str:
    if isinstance(value, list) and value and all(isinstance(item, str) and " " not in item for item in value):
        return one_line(", ".join(value))
    return one_line(str(value).lower() if isinstance(value, bool) else str(value))
