"""A proposal as a person would write it in a chat: all that would be granted, with no id, cron or command."""

import re
from collections.abc import Sequence

from mur_sched.actions.proposal_views import proposal_view, timeline_if_granted
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.usage import cost_of_similar_turns
from mur_sched.actions.views import ProposalView
from mur_sched.model import review
from mur_sched.model.describe import exception_words, schedule_words
from mur_sched.model.entry import Entry, Reminder, Script
from mur_sched.model.entry_changes import permissions_kept
from mur_sched.model.field_types import LOCAL
from mur_sched.model.field_values import to_display
from mur_sched.model.fields import SERIES
from mur_sched.model.proposals import Proposal
from mur_sched.model.text import one_line, plural
from mur_sched.model.time_text import format_day_and_time, format_relative
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import MINUTE

_ID = r"\b[0-9a-f]{12}\b"
_SENTENCES = {
    "name": "Its name is “{}”.",
    "nag": "It is sent again every {} until you answer.",
    "deliver": "Its results go to {}.",
    "on_error": "Word of its failures goes to {}.",
    "sends_to": "Its results also go to the agent {}.",
    "reply_to": "It belongs to the chat “{}”.",
    "cancel_on": "It ends early when “{}” is reported finished.",
    "conversation": "It runs in the conversation “{}”.",
    "runner": "It is run by {}.",
    "workdir": "It works in the folder {}, and may change what is there.",
    "timeout": "Each run may take {}.",
    "dedup": "The same result is not sent again within {}.",
}
_IF_EMPTY = {
    "deliver": "Its results go only to the inbox on the computer, and not to you here.",
    "on_error": "Word of its failures goes only to the inbox on the computer, and not to you here.",
}


def card_for(snapshot: AgentSnapshot, proposals: Sequence[Proposal]) -> str:
    """Several are the parts of one request."""
    views = [proposal_view(snapshot, proposal) for proposal in proposals]
    words = [f"You said: “{one_line(views[0].asked_for)}”"] if views[0].asked_for else []
    sections = [[line for view in views for line in view.mismatches], words]
    sections += [_lines(snapshot, proposal, view) for proposal, view in zip(proposals, views, strict=True)]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def first_firing_words(snapshot: AgentSnapshot, proposal: Proposal) -> str:
    """For the card once the proposal has been accepted."""
    assert proposal.entry
    slot = timeline_if_granted(snapshot, proposal, proposal.entry).next(snapshot.now)
    if not snapshot.settings.enabled:
        return f"{snapshot.agent} is paused, so it will not fire until you resume that."
    if slot is None or proposal.values.get("enabled") is False:
        return ""
    return f"It fires on {format_day_and_time(slot, proposal.entry.zone, snapshot.now)}."


def _lines(snapshot: AgentSnapshot, proposal: Proposal, view: ProposalView) -> list[str]:
    assert proposal.entry
    timeline = timeline_if_granted(snapshot, proposal, proposal.entry)
    if view.adjustment:
        lines = [f"{snapshot.agent} asks: {view.adjustment}.", *_next(timeline, snapshot.now)]
    else:
        lines = [_heading(snapshot, proposal), f"“{one_line(view.summary)}”", *_schedule(snapshot, proposal, timeline)]
        lines += _other_fields(proposal, timeline) + _changes(snapshot, proposal)
        lines += map(_sentence, filter(None, [cost_of_similar_turns(snapshot, timeline)]))
    if view.suggestion:
        lines.append(f"Your words give: {view.suggestion.schedule}.")
    lines += [f"⚠️ {_without_commands(warning, snapshot)}" for warning in view.warnings]
    return lines + [f"It replaces an earlier request: {each.partition('  ')[2]}" for each in view.superseded]


def _heading(snapshot: AgentSnapshot, proposal: Proposal) -> str:
    assert proposal.entry
    work = proposal.entry.work
    if isinstance(work, Reminder):
        action = "send you this reminder"
    elif isinstance(work, Script):
        action = "run this command, and report what it prints"
    else:
        action = "work on this by itself" + (", whenever the check before it has news" if work.gate else "")
    replaced = snapshot.profile.entries.get(proposal.replaces or "")
    if replaced:
        return f"{snapshot.agent} asks to change “{one_line(replaced.label, 60)}”, and from now on to {action}:"
    return f"{snapshot.agent} asks to {action}:"


def _schedule(snapshot: AgentSnapshot, proposal: Proposal, timeline: Timeline) -> list[str]:
    entry, values, now = timeline.entry, proposal.values, snapshot.now
    first = timeline.next(now)
    zone = (
        ""
        if entry.zone.removeprefix("Etc/") == snapshot.settings.zone.removeprefix("Etc/")
        else f" ({entry.zone} time)"
    )
    if values.get("tz") == LOCAL:
        zone = ", wherever you are"
    if first and timeline.is_one_off:
        lines = [f"Once, on {format_day_and_time(first, entry.zone, now)}{zone}: {format_relative(first, now)}."]
    else:
        rate = review.rate(timeline, first) if first else ""
        ends = [] if rate.endswith("in all") else _ends(entry, now)
        parts = [schedule_words(timeline, now) + zone, rate, *ends, entry.trigger.describe_first_wait()]
        lines = [_sentence("; ".join(filter(None, parts))), *_next(timeline, now)]
    return lines + [_sentence(line) for line in exception_words(entry, values, now)]


def _ends(entry: Entry, now: float) -> list[str]:
    last = entry.bounds.not_after
    ends = [f"until {format_day_and_time(last // MINUTE * MINUTE, entry.zone, now)}"] if last else []
    if entry.bounds.max_runs:
        ends.append(f"{plural(entry.bounds.max_runs, 'time')} at most")
    return ends if entry.is_bounded else ["until you remove it"]


def _next(timeline: Timeline, now: float) -> list[str]:
    slot = timeline.next(now)
    if slot is None:
        return []
    return [f"Next: {format_day_and_time(slot, timeline.entry.zone, now)}, {format_relative(slot, now)}."]


def _other_fields(proposal: Proposal, timeline: Timeline) -> list[str]:
    """One that has no words of its own is shown as the profile would have it."""
    entry = timeline.entry
    shown_above = ("script", "args", "exec") if isinstance(entry.work, Script) else ()
    values = {name: value for name, value in proposal.values.items() if name not in shown_above}
    shown = to_display(values, entry.zone)
    sentences = [_in_words(name, shown[name]) for name in _SENTENCES if name in values]
    return sentences + review.other_fields(
        {name: values[name] for name in values if name not in _SENTENCES}, entry.zone
    )


def _in_words(name: str, value: object) -> str:
    if value == [] and name in _IF_EMPTY:
        return _IF_EMPTY[name]
    words = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return _SENTENCES[name].format(one_line(words))


def _changes(snapshot: AgentSnapshot, proposal: Proposal) -> list[str]:
    replaced = snapshot.written_entries.get(proposal.replaces or "")
    if replaced is None:
        return []
    old = snapshot.timeline(replaced)
    is_retimed = any(replaced.values.get(name) != proposal.values.get(name) for name in SERIES if name != "tz")
    lines = [f"Until now: {schedule_words(old, snapshot.now)}."] if old and is_retimed else []
    in_words = set(SERIES) - {"tz", "holidays"}
    before, after = (
        {name: each[name] for name in each if name not in in_words}
        for each in (replaced.values, proposal.values | permissions_kept(replaced.values, proposal.values))
    )
    return lines + [f"Changes {line}" for line in review.differences(before, after, snapshot.settings.zone)]


def _without_commands(warning: str, snapshot: AgentSnapshot) -> str:
    """Its first sentence says what is wrong. Later ones that tell a terminal's user what to type are left out."""

    def label(match: re.Match[str]) -> str:
        entry = snapshot.profile.entries.get(match[0])
        return f"“{one_line(entry.label, 60)}”" if entry else "another request"

    first, *later = re.split(r"(?<=\.) (?=[A-Z])", one_line(warning))
    return re.sub(_ID, label, " ".join([first, *(sentence for sentence in later if "`" not in sentence)]))


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."
