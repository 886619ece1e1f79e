"""What a person needs to see before granting: what it does, when it fires, and what looks wrong."""

from itertools import islice

from mur_sched.commands import Command
from mur_sched.model.describe import bound_words
from mur_sched.model.entry import WATCHER_PREFIX, Entry, Reminder, Script, Turn, reports_news_once
from mur_sched.model.field_types import Values
from mur_sched.model.fields import PROVENANCE, TIMED, to_display
from mur_sched.model.settings import Settings
from mur_sched.model.text import normalise, one_line, plural
from mur_sched.model.time_text import format_instant, format_with_relative
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY

_MOST_OF_A_YEAR = 270 * DAY
_FAR_AHEAD = 2 * 366 * DAY
_SHOWN_ELSEWHERE = (*TIMED, "kind", "message", "asked_for", "tz", "not_after", "max_runs")
_LONGEST_INDEX_LIKE_ID = 6

AGENT_IS_PAUSED = "The agent is paused, so this will not fire unless the agent is resumed first."


def explanation(timeline: Timeline, values: Values, now: float) -> list[str]:
    """The lines under a proposal's heading. `timeline` starts now, as it would on acceptance."""
    entry = timeline.entry
    upcoming = list(islice(timeline.upcoming(now), 3))
    lines = _firing_lines(timeline, upcoming, now)
    if not upcoming or entry.trigger.only_slot is None:  # otherwise the line above has said it all
        start = entry.trigger.describe_start() if entry.since == int(now) else ""
        lines.append(f"schedule: {entry.trigger.describe(entry.zone)}" + (f", {start}" if start else ""))
    lines.append(action(entry))
    for name, value in to_display(values, entry.zone).items():
        if name not in _SHOWN_ELSEWHERE:
            lines.append(f"{name}: {_shown(value)}")
    return lines


def _firing_lines(timeline: Timeline, upcoming: list[int], now: float) -> list[str]:
    if not upcoming:
        return ["its last slot has passed, so it would never fire"]
    first, *later = (format_with_relative(slot, timeline.entry.zone, now) for slot in upcoming)
    if timeline.is_one_off:
        return [f"fires once, on {first}, and does not repeat"]
    end = bound_words(timeline) or "until you remove it"
    return [f"repeats: {rate(timeline, upcoming[0])}; {end}", f"next  {first}", *(f"then  {each}" for each in later)]


def action(entry: Entry) -> str:
    if isinstance(entry.work, Reminder):
        return "sends this text"
    if isinstance(entry.work, Script):
        return "runs this command, and sends what it prints"
    gate = ", when the check before it has news" if entry.work.gate else ""
    return f"runs the agent with this message{gate}"


def rate(timeline: Timeline, first: int) -> str:
    """`288 turns a day`, or `3 runs in all` for what ends within a day."""
    noun = "turn" if isinstance(timeline.entry.work, Turn) else "run"
    end_of_first_day = first + DAY - 1
    steady_rate = timeline.entry.trigger.describe_rate(noun, lambda seconds: timeline.count(first + seconds))
    if steady_rate and timeline.last(end_of_first_day) is None:
        return steady_rate
    return f"{plural(timeline.count(end_of_first_day), noun)} in all"


def warnings(timeline: Timeline, settings: Settings, now: float) -> list[str]:
    """What is legal, but more often a mistake than meant."""
    entry = timeline.entry
    found = []
    first = timeline.next(now)
    if first and not settings.enabled:
        found.append(AGENT_IS_PAUSED)
    if first and first - now > _MOST_OF_A_YEAR and timeline.is_one_off:
        found.append(
            f"This one-off is most of a year away or more: {format_with_relative(first, entry.zone, now)}. "
            f"It is now {format_instant(now, entry.zone)}. Check the date."
        )
    found += entry.trigger.warnings(is_bounded=entry.is_bounded)
    if isinstance(entry.work, Turn) and not (settings.has_runner or entry.work.runner):
        update = Command.UPDATE_AGENT.step()
        found.append(f"This agent has no runner, so the turn will fail until `{update}` gives it one.")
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
    if old.is_one_off or old.entry.trigger.only_slot is not None:
        return []
    was = old.entry.trigger.describe(old.entry.zone)
    if new.is_one_off or new.entry.trigger.only_slot is not None:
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
    return entry.trigger.identity, normalise(entry.summary), entry.routing.reply_to


def differences(old: Values, new: Values, zone: str) -> list[str]:
    """A line for each field that a replacement changes."""
    before = to_display(old, zone)
    after = to_display(new, zone)
    return [
        f"{name}: {_shown(before.get(name, '(not set)'))}  →  {_shown(after.get(name, '(not set)'))}"
        for name in before | after
        if before.get(name) != after.get(name) and name not in (*PROVENANCE, "asked_for")
    ]


def _shown(value: object) -> str:
    return one_line(str(value).lower() if isinstance(value, bool) else str(value))
