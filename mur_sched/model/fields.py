"""The flat keys of an entry, as files, flags and tool calls spell them."""

from mur_sched.model import field_types as form
from mur_sched.model.field_types import Field, FieldType, Raw, Values, read_keys
from mur_sched.model.text import quoted
from mur_sched.model.times import BareDate, iso, parse_instant


def _label(value: object) -> str:
    if (name := str(form.text(200).read(value)).strip()).isdigit():
        raise ValueError(f"{quoted(name)} is all digits, which would read as an index. Add a letter.")
    return name


_SHORT = form.text(1000)

FIELDS = {
    "id": Field(form.NAME, "A stable id. Without it, one derives from the name, else from the trigger and work."),
    "name": Field(FieldType(_label, {"type": "string"}), "A label that commands take in place of the id."),
    "cron": Field(form.CRON, "Five cron fields: minute hour day month weekday."),
    "every": Field(form.duration(), "An interval, counted from `since`."),
    "at": Field(form.TIME, "One instant."),
    "after_secs": Field(form.duration(write=int), "For an idle trigger: seconds without activity."),
    "cooldown_secs": Field(form.duration(0, write=int), "For an idle trigger: the least seconds between firings."),
    "respect_quiet_hours": Field(form.BOOLEAN, "For an idle trigger: wait for the end of quiet hours."),
    "kind": Field(form.one_of("reminder", "turn", "script"), "Deliver the text, the agent's reply, or stdout."),
    "message": Field(form.text(), "The text to deliver, or to give the agent."),
    "message_file": Field(_SHORT, "A file that is read for the message at each run."),
    "script": Field(form.SCRIPT, "A file in the scripts folder, or a watcher. On a turn it is a gate."),
    "args": Field(form.ARGV, "The script's arguments."),
    "exec": Field(form.text(), "A shell command. On a turn it is a gate."),
    "workdir": Field(_SHORT, "The folder that the script or turn runs in."),
    "runner": Field(form.NAME, "A preset, or a name from `runners`."),
    "conversation": Field(_SHORT, "`fresh`, `main`, or a conversation id."),
    "tz": Field(form.ZONE, "The IANA zone. Without it, the profile's, else the machine's."),
    "not_after": Field(form.TIME, "The last due time, inclusive. A bare date means the end of that day."),
    "max_runs": Field(form.number(1), "The number of slots, whatever their outcome."),
    "cancel_on": Field(_SHORT, "`any`, or a source id: `agent touch` ends the entry."),
    "stagger": Field(form.duration(0), "A delay of up to this long, the same for each slot."),
    "late_limit": Field(form.duration(0), "How late a slot may still run."),
    "timeout": Field(form.duration(), "How long one attempt may take."),
    "retries": Field(form.number(0), "Further attempts after a failure."),
    "retry_delay": Field(form.duration(), "The wait before the first retry, doubled for each one after it."),
    "max_failures": Field(form.number(1), "This many failures in a row suspend the entry."),
    "dedup": Field(form.duration(), "A window in which the same output is not delivered again."),
    "alert": Field(form.duration(), "Deliver when output starts, once in each such window, and when it stops."),
    "deliver": Field(form.DESTINATIONS, "Channels for results. `[]` means the inbox only."),
    "on_error": Field(form.DESTINATIONS, "Channels for notices. `[]` means the inbox only."),
    "best_effort": Field(form.BOOLEAN, "No notice if a send fails."),
    "sends_to": Field(form.NAME, "Another agent that gets the result as a turn."),
    "reply_to": Field(_SHORT, "An opaque id of the chat that asked, returned with each result."),
    "enabled": Field(form.BOOLEAN, "False while the entry is paused."),
    "asked_for": Field(form.text(), "The owner's own words."),
    "added_by": Field(_SHORT, "Where the entry came from: `owner`, `agent` or `standing-grant`."),
    "since": Field(form.TIME, "Slots count from here."),
}

TIMED = ("cron", "every", "at")
TIMING = (*TIMED, "not_after", "max_runs", "stagger", "late_limit")  # what `accept --now` replaces
IDLE = ("after_secs", "cooldown_secs", "respect_quiet_hours")
WORK = ("kind", "message", "message_file", "script", "args", "exec")
POWERS = ("script", "exec", "message_file", "workdir", "runner", "deliver", "on_error", "sends_to")
_LABELS = ("name", "asked_for", "reply_to", "sends_to")
ROUTES = ("deliver", "on_error")
PROVENANCE = ("id", "since", "added_by")  # written on granting, never by a request
INSTANTS: dict[str, BareDate] = {"at": "refuse", "not_after": "end", "since": "start"}


def read_fields(raw: Raw, zone: str, *, now: float | None = None) -> tuple[Values, dict[str, str]]:
    """Typed values and problems. Times without an offset are in the entry's zone, else in `zone`."""
    values, problems = read_keys(raw, FIELDS)
    if problems and now is None:  # in a file, programs write an absent label as an empty one
        problems = {name: why for name, why in problems.items() if not (name in _LABELS and raw[name] == "")}
    for name, bare_date in INSTANTS.items():
        if name in values:
            try:
                values[name] = parse_instant(values[name], values.get("tz", zone), now=now, bare_date=bare_date)
            except ValueError as error:
                problems[name] = str(error)
                del values[name]
    return values, problems


def to_profile(values: Values, zone: str) -> Values:
    """Typed values as a profile spells them."""
    routes = {name: [each.stored for each in values[name]] for name in ROUTES if name in values}
    return to_display(values, zone) | routes


def to_display(values: Values, zone: str) -> Values:
    """Typed values as output spells them, in the usual order. Inline addresses become their labels."""
    zone = values.get("tz", zone)
    return {name: _written(name, values[name], zone) for name in FIELDS if name in values}


def _written(name: str, value: object, zone: str) -> object:
    if name in INSTANTS and isinstance(value, int):
        return iso(value, zone)
    write = FIELDS[name].type.write
    return write(value) if write else value
