"""The one editor, for adding, editing and correcting: from an entry to its controls, and back."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from mur_sched.actions.clashes import ClashFinder
from mur_sched.actions.drafts import WHEN, Draft, Preview, preview
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import EntryView, ProposalView
from mur_sched.errors import FieldsError
from mur_sched.model.entry_input import is_calendar_one_off
from mur_sched.model.field_values import zone_of
from mur_sched.model.fields import TIMED
from mur_sched.model.times import parse_zone
from mur_sched.model.when import trigger_in_words
from mur_sched.web import forms

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# Each way of saying when, with its controls. A problem of the schedule as a whole is shown beside the first.
_WAYS = {
    "words": ("words",),
    "once": ("date", "time"),
    "days": ("weekdays", "time"),
    "cron": ("cron",),
    "rrule": ("rrule",),
    "after_secs": ("after_secs",),
}
_MISSING = {
    "words": "Say when, such as “every weekday at 8:30” or “tomorrow 10:00”.",
    "date": "Choose a date.",
    "time": "Choose a time.",
    "weekdays": "Choose at least one day.",
    "cron": "Type a cron expression, such as 30 8 * * 1-5.",
    "rrule": "Type a rule.",
    "after_secs": "Say how long, such as 1h.",
    "message": "Type the text.",
    "exec": "Type the command.",
}
_SAID_BY_WORDS = ("between", "days", *forms.WITH_CRON_OR_RULE)
_ENDS = ("not_after", "max_runs")
_HIDDEN_FOR_KIND = {"script": "message", "reminder": "exec"}


class Submitted(Struct):
    draft: Draft
    preview: Preview  # with its problems by control, in the form's words
    missing: dict[str, str]  # the controls that are still empty

    def require_valid(self) -> Draft:
        if self.missing or self.preview.problems:
            raise FieldsError(self.preview.problems | self.missing)
        return self.draft


def new_controls(zone: str) -> dict[str, str]:
    return {"trigger": "words", "kind": "reminder", "tz": zone}


def controls_of(view: EntryView | ProposalView, snapshot: AgentSnapshot) -> dict[str, str]:
    shown = snapshot.proposal(view.id) if isinstance(view, ProposalView) else snapshot.profile.find(view.id)
    is_one_off = is_calendar_one_off(shown.values, snapshot.settings, snapshot.now)
    controls = {"kind": view.kind or "reminder"} | forms.to_form(view.fields)
    simple_cron = re.fullmatch(r"(\d+) (\d+) \* \* (\*|[0-7](-[0-7])?(,[0-7](-[0-7])?)*)", controls.get("cron", ""))
    only_time = controls.get("at") or (controls.get("not_after") if is_one_off else None)
    if only_time:
        controls |= dict(zip(("date", "time"), only_time.split(), strict=False), trigger="once")
        controls |= dict.fromkeys(_ENDS, "")
    elif "after_secs" in controls:
        controls["trigger"] = "after_secs"
    elif simple_cron and not view.problems and controls.keys().isdisjoint(_SAID_BY_WORDS):
        minute, hour, days = simple_cron.group(1, 2, 3)
        time = f"{int(hour):02}:{int(minute):02}"
        controls |= {"trigger": "days", "words": view.trigger, "time": time, "weekdays": _weekdays_in_cron(days)}
    else:
        controls |= {"trigger": "words", "words": view.trigger}
    if "not_after" in controls:
        controls["not_after"] = controls["not_after"].partition(" ")[0]
    return controls


def _weekdays_in_cron(days: str) -> str:
    numbers: set[int] = set()
    for part in days.replace("*", "1-7").split(","):
        first, last = int(part[0]), int(part[-1])
        numbers.update(number % 7 for number in range(first, last + (1 if first <= last else 8)))
    return ",".join(name for number, name in enumerate(WEEKDAYS, 1) if number % 7 in numbers)


def read_editor(form: Mapping[str, str], snapshot: AgentSnapshot, finder: ClashFinder | None = None) -> Submitted:
    """`entry` or `proposal` in the form names what is being changed."""
    shown = _as_shown(form)
    missing = {name: _MISSING[name] for name in _required(shown) if not shown.get(name, "").strip()}
    draft = _draft(shown, snapshot, is_complete=missing.keys().isdisjoint(_WAYS.get(shown.get("trigger", ""), ())))
    found = preview(snapshot, draft, finder)
    way = _WAYS.get(shown.get("trigger", ""), ("words",))
    problems = {_control_of(name, way): in_form_words(text) for name, text in found.problems.items()}
    if not missing.keys().isdisjoint(way):
        found = Preview()
        problems = {name: text for name, text in problems.items() if name not in way}
    found.problems = {name: text for name, text in problems.items() if name not in missing}
    return Submitted(draft, found, missing)


def has_changes(form: Mapping[str, str]) -> bool:
    before = forms.baseline_in(form)
    controls = (*forms.KEYS, "trigger", *_WAYS.get(form.get("trigger", ""), ()))
    return any(forms.differs(form, before, name) for name in controls)


def _as_shown(form: Mapping[str, str]) -> dict[str, str]:
    """What a hidden control still holds does not count."""
    shown = dict(form)
    if form.get("trigger") == "days":
        shown.setdefault("weekdays", "")
    if form.get("trigger") == "once":
        shown |= dict.fromkeys(_ENDS, "")
    if form.get("kind") in _HIDDEN_FOR_KIND:
        shown[_HIDDEN_FOR_KIND[form["kind"]]] = ""
    return shown


def _required(shown: Mapping[str, str]) -> list[str]:
    required = list(_WAYS.get(shown.get("trigger", ""), ()))
    if shown.get("kind") == "script" and not shown.get("script"):
        required.append("exec")
    if shown.get("kind") in ("reminder", "turn") and not shown.get("message_file"):
        required.append("message")
    return required


def _draft(shown: Mapping[str, str], snapshot: AgentSnapshot, *, is_complete: bool) -> Draft:
    """Only what was changed, so that an edit made elsewhere to any other field survives."""
    before = forms.baseline_in(shown)
    way = shown.get("trigger", "")
    has_own_days = way in ("cron", "rrule")
    left_out = (*TIMED, "after_secs", *(() if has_own_days else _SAID_BY_WORDS))
    given, unset = forms.changes({name: value for name, value in shown.items() if name not in left_out})

    is_rezoned = forms.differs(shown, before, "tz")
    is_retimed = any(forms.differs(shown, before, name) for name in ("trigger", *_WAYS.get(way, ())))
    if way in _WAYS and is_complete and (is_retimed or (is_rezoned and way == "once")):
        given |= _trigger(shown, snapshot)
        replaced = (*(() if has_own_days else _SAID_BY_WORDS), *(name for name in _ENDS if not shown.get(name)))
        unset += [name for name in replaced if name in before and name not in given]
    if is_rezoned and shown.get("not_after"):
        given["not_after"] = shown["not_after"]
    return Draft(given=given, unset=unset, entry=shown.get("entry", ""), proposal=shown.get("proposal", ""))


def _trigger(shown: Mapping[str, str], snapshot: AgentSnapshot) -> Mapping[str, Any]:
    match shown["trigger"]:
        case "once":
            return {"at": f"{shown['date']} {shown['time']}"}
        case "days":
            return {"every": f"every {shown['weekdays']} at {shown['time']}"}
        case "words":
            return trigger_in_words(shown["words"])
        case field:
            return {field: shown[field]}


def _zone(shown: Mapping[str, str], snapshot: AgentSnapshot) -> str:
    try:
        return parse_zone(zone_of({"tz": shown.get("tz", "")}, snapshot.settings.zone))
    except ValueError:  # the preview says so, beside that field
        return snapshot.settings.zone


def _control_of(field: str, way: tuple[str, ...]) -> str:
    is_in_the_words = field in _SAID_BY_WORDS and way[0] not in ("cron", "rrule")
    return way[0] if field in (*TIMED, "in", "for", WHEN) or is_in_the_words else field


def in_form_words(text: str) -> str:
    """With each field's key replaced by its label in the form."""
    return re.sub(r"`(\w+)`", lambda key: f"“{forms.label(key[1])}”" if key[1] in forms.KEYS else key[0], text)
