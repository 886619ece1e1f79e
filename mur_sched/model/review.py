"""What a person needs to see before granting: what it does, when it fires, and what looks wrong."""

from itertools import islice

from mur_sched.model.cron import parse_cron
from mur_sched.model.describe import bound_words, format_instant, format_with_relative, trigger_words
from mur_sched.model.entry import WATCHER_PREFIX, Entry, Reminder, Script, Turn, reports_news_once
from mur_sched.model.field_types import Values
from mur_sched.model.fields import PROVENANCE, TIMED, to_display
from mur_sched.model.settings import Settings
from mur_sched.model.text import normalise, one_line, plural
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, HOUR, format_duration
from mur_sched.model.triggers import At, Cron, Every

_MOST_OF_A_YEAR = 270 * DAY
_FAR_AHEAD = 2 * 366 * DAY
_SHOWN_ELSEWHERE = (*TIMED, "kind", "message", "asked_for", "tz", "not_after", "max_runs")
_LONGEST_INDEX_LIKE_ID = 6

AGENT_IS_PAUSED = "The agent is paused, so this will not fire unless the agent is resumed first."


def explanation(timeline: Timeline, values: Values, now: float) -> list[str]:
    """The lines under a proposal's heading. `timeline` starts now, as it would on acceptance."""
    entry = timeline.entry
    upcoming = list(islice(timeline.upcoming(now), 3))
    if not upcoming:
        lines = ["its last slot has passed, so it would never fire"]
    elif timeline.is_one_off:
        lines = [f"fires once, on {format_with_relative(upcoming[0], entry.zone, now)}, and does not repeat"]
    else:
        lines = [f"repeats: {rate(timeline, upcoming[0])}; {bound_words(timeline) or 'until you remove it'}"]
        lines += [
            f"{'then' if n else 'next'}  {format_with_relative(slot, entry.zone, now)}"
            for n, slot in enumerate(upcoming)
        ]
    words = trigger_words(entry.trigger, entry.zone)
    if isinstance(entry.trigger, Every) and entry.since == int(now):
        words += f", first {format_duration(entry.trigger.seconds)} after you accept"
    if not (upcoming and isinstance(entry.trigger, At)):
        lines.append(f"schedule: {words}")
    lines.append(action(entry))
    others = {name: value for name, value in to_display(values, entry.zone).items() if name not in _SHOWN_ELSEWHERE}
    return lines + [f"{name}: {_shown(value)}" for name, value in others.items()]


def action(entry: Entry) -> str:
    if isinstance(entry.work, Reminder):
        return "sends this text"
    if isinstance(entry.work, Script):
        return "runs this command, and sends what it prints"
    gate = ", when the check before it has news" if entry.work.gate else ""
    return f"runs the agent with this message{gate}"


def rate(timeline: Timeline, first: int) -> str:
    """`288 turns a day`, and the week's or the year's count where days differ."""
    noun = "turn" if isinstance(timeline.entry.work, Turn) else "run"
    trigger = timeline.entry.trigger
    if not isinstance(trigger, Cron | Every) or timeline.last(first + DAY - 1):
        return f"{plural(timeline.count(first + DAY - 1), noun)} in all"
    if isinstance(trigger, Every):
        daily = DAY / trigger.seconds
        return f"{plural(round(daily) if daily >= 10 or daily.is_integer() else round(daily, 2), noun)} a day"
    pattern = parse_cron(trigger.expression)
    a_day = f"{plural(len(pattern.times), noun)} a day"
    if pattern.days == ("* * *",):
        return a_day
    weekly = pattern.fields[2:4] == ("*", "*") and not {"#", "l"} & set(pattern.fields[4])
    days, span = (7, "week") if weekly else (365, "year")
    return f"{a_day} on its days, {timeline.count(first + days * DAY - 2 * HOUR):,} in the first {span}"


def warnings(timeline: Timeline, settings: Settings, now: float) -> list[str]:
    """What is legal, but more often a mistake than meant."""
    entry, found = timeline.entry, []
    if not settings.enabled:
        found.append(AGENT_IS_PAUSED)
    first = timeline.next(now)
    if first and first - now > _MOST_OF_A_YEAR and timeline.is_one_off:
        found.append(
            f"This one-off is most of a year away or more: {format_with_relative(first, entry.zone, now)}. "
            f"It is now {format_instant(now, entry.zone)}. Check the date."
        )
    if isinstance(entry.trigger, Cron):
        found += _cron_warnings(entry.trigger.expression, entry.is_bounded)
    if isinstance(entry.work, Turn) and not (settings.has_runner or entry.work.runner):
        found.append("This agent has no runner, so the turn will fail until `mur-sched agent update` gives it one.")
    return found


def _cron_warnings(expression: str, is_bounded: bool) -> list[str]:
    pattern, found = parse_cron(expression), []
    minute, hour, day, month, weekday = pattern.fields
    if len(pattern.days) > 1:
        nth = f"{weekday if weekday.isalnum() else 1}#1"
        found.append(
            f"It fires on day {day} OR on weekday {weekday}, not only when both hold. "
            f"For the first such weekday of a month, write `{minute} {hour} * {month} {nth}`."
        )
    for field, size, unit, whole in ((minute, 60, "m", "hour"), (hour, 24, "h", "day")):
        start, _, step = field.partition("/")
        if step.isdigit() and size % int(step) and (start.isdigit() or start in ("*", f"0-{size - 1}")):
            found.append(
                f"`{field}` gives uneven steps: it starts again each {whole}. "
                f"For a steady interval, use `every: {step}{unit}`."
            )
    if day.startswith("*/") and day != "*/1":
        found.append(f"`{day}` gives uneven steps: it starts again each month. For a steady interval, use `every`.")
    if day.isdigit() and month.isalnum() and weekday == "*" and not is_bounded:
        found.append("It names one date, and repeats every year. For a one-off, use `once` or `at`.")
    return found


def refused_when_typed(values: Values) -> dict[str, str]:
    """By field, what is refused when it is typed. A profile that already holds it still loads, with a warning."""
    found = {}
    entry_id = values.get("id", "")
    if entry_id.isdecimal() and len(entry_id) <= _LONGEST_INDEX_LIKE_ID:
        found["id"] = f"`{entry_id}` reads as an index, and hides the entry that has that index. Add a letter."
    if "alert" in values and reports_news_once(values):
        found["alert"] = "A watcher reports each piece of news only once, so `alert` cannot apply. Leave it out."
    return found


def end_of_repeat(old: Timeline, new: Timeline, now: float) -> list[str]:
    """A warning, if this change takes away slots of an entry that repeats by ending it sooner."""
    if old.is_one_off or isinstance(old.entry.trigger, At):
        return []
    was = trigger_words(old.entry.trigger, old.entry.zone)
    if new.is_one_off or isinstance(new.entry.trigger, At):
        return [f"This ends the repeat. Until now the entry fires {was}. It would fire once more, and never again."]
    if _ends_sooner(old, new, now):
        return [f"This ends the repeat. Until now the entry fires {was}. Its new end: {bound_words(new)}."]
    return []


def _ends_sooner(old: Timeline, new: Timeline, now: float) -> bool:
    if new.entry.bounds.cancel_on not in (None, old.entry.bounds.cancel_on):
        return True
    if new.entry.bounds.not_after is None and new.entry.bounds.max_runs is None:
        return False
    last = new.last(now + _FAR_AHEAD)
    if last is None:
        return not old.entry.is_bounded
    old_last = old.last(now + _FAR_AHEAD)
    return old_last is None or last < old_last


def changeable_files(entry: Entry) -> list[str]:
    script = entry.work if isinstance(entry.work, Script) else getattr(entry.work, "gate", None)
    files = [getattr(entry.work, "message_file", None), script and script.script]
    return [
        f"The file {one_line(file)} is read at each run, so it can change after you approve."
        for file in files
        if file and not file.startswith(WATCHER_PREFIX)
    ]


def duplicate_key(entry: Entry) -> object:
    """Equal for entries that do the same thing at the same times for the same chat."""
    trigger = entry.trigger
    timing = (parse_cron(trigger.expression).fields, trigger.zone) if isinstance(trigger, Cron) else trigger
    return timing, normalise(entry.summary), entry.routing.reply_to


def differences(old: Values, new: Values, zone: str) -> list[str]:
    """A line for each field that a replacement changes."""
    before, after = to_display(old, zone), to_display(new, zone)
    return [
        f"{name}: {_shown(before.get(name, '(not set)'))}  →  {_shown(after.get(name, '(not set)'))}"
        for name in before | after
        if before.get(name) != after.get(name) and name not in (*PROVENANCE, "asked_for")
    ]


def _shown(value: object) -> str:
    return one_line(str(value).lower() if isinstance(value, bool) else str(value))
