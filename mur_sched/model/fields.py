"""The fields of an entry, each declared once.

The profile's reader and its JSON Schema, the commands' flags and their help, the page's form, the list of powers and
the keys of `scheduler.defaults` are all built from this table.
"""

from enum import StrEnum
from typing import Literal

from mur_sched.model import field_types
from mur_sched.model.field_types import Field, FieldType
from mur_sched.model.text import quoted


class Group(StrEnum):
    """The heading that a field stands under, in help and in forms."""

    OTHER = "Options"
    WHEN = "When"
    CALENDAR = "Days and exceptions"
    WHAT = "What"
    END = "What ends it"
    RUNS = "How it runs"
    WHERE = "Where it goes"


class EntryField(Field, frozen=True):
    group: Group = Group.OTHER
    placeholder: str = ""  # for its value in help, where its type's would say too little
    flag_hint: str = ""  # what a flag's help adds to the description
    names: Literal["agent", "channel", "entry", "zone", ""] = ""  # what its value is the name of, for completion
    is_power: bool = False  # a proposal may carry it only if `may_propose` allows that
    has_default: bool = False  # `scheduler.defaults` may set it
    only_for: Literal["clock", "idle", ""] = ""  # the family of triggers, if the other cannot take it
    is_provenance: bool = False  # it is written on granting, and never by a request


def _label(value: object) -> str:
    name = str(field_types.text(200).read(value)).strip()
    if name.isdigit():
        raise ValueError(f"{quoted(name)} is all digits, which would read as an index. Add a letter.")
    return name


_SHORT = field_types.text(1000)

_DURATION = field_types.duration()

# In the order in which a profile spells them.
FIELDS = {
    "id": EntryField(
        field_types.NAME,
        "A stable id. Without it, one derives from the name, else from the trigger and work.",
        is_provenance=True,
    ),
    "name": EntryField(
        FieldType(_label, {"type": "string"}), "A label that commands take in place of the id.", placeholder="LABEL"
    ),
    "cron": EntryField(
        field_types.CRON, "Five cron fields: minute hour day month weekday.", Group.WHEN, only_for="clock"
    ),
    "every": EntryField(
        field_types.INTERVAL,
        "An interval such as `90m`, or a phrase such as `weekday at 8:30` or `other tuesday 7pm`.",
        Group.WHEN,
        only_for="clock",
    ),
    "at": EntryField(
        field_types.TIME,
        "One instant.",
        Group.WHEN,
        flag_hint="Such as 2027-03-04T10:00, or 'tomorrow 10:00'.",
        only_for="clock",
    ),
    "rrule": EntryField(
        field_types.RULE, "An RFC 5545 recurrence rule that is daily or coarser.", Group.WHEN, only_for="clock"
    ),
    "times": EntryField(
        field_types.TIMES_OF_DAY,
        "With `rrule`: times of day, in place of BYHOUR and BYMINUTE.",
        Group.CALENDAR,
        only_for="clock",
    ),
    "between": EntryField(
        field_types.WINDOW, "With `every`: a daily window such as 09:00-17:00.", Group.CALENDAR, only_for="clock"
    ),
    "days": EntryField(
        field_types.WEEKDAY_NAMES, "With `every`: only these days of the week.", Group.CALENDAR, only_for="clock"
    ),
    "starts": EntryField(
        field_types.TIME,
        "The first time at which it may fire. A rule or an interval counts from here.",
        Group.CALENDAR,
        only_for="clock",
    ),
    "workdays": EntryField(
        field_types.one_of("only", "before", "after", "except-holidays"),
        "On weekends and holidays: skip it, or move it to a working day. Or else skip holidays only.",
        Group.CALENDAR,
        only_for="clock",
    ),
    "holidays": EntryField(
        field_types.COUNTRY,
        "With `workdays`: whose holidays, such as TW or DE-BY. Without it, the agent's.",
        Group.CALENDAR,
        only_for="clock",
    ),
    "skip": EntryField(
        field_types.TIME_LIST,
        "Times, dates and ranges such as 2027-01-04..2027-01-14 at which it does not fire.",
        Group.CALENDAR,
        only_for="clock",
    ),
    "also": EntryField(field_types.TIME_LIST, "Further times at which it fires.", Group.CALENDAR, only_for="clock"),
    "after_secs": EntryField(
        field_types.duration(write=int),
        "For an idle trigger: seconds without activity.",
        Group.WHEN,
        placeholder="N",
        only_for="idle",
    ),
    "cooldown_secs": EntryField(
        field_types.duration(0, write=int),
        "For an idle trigger: the least seconds between firings.",
        Group.WHEN,
        placeholder="N",
        flag_hint="Default: 600.",
        only_for="idle",
    ),
    "respect_quiet_hours": EntryField(
        field_types.BOOLEAN, "For an idle trigger: wait for the end of quiet hours.", Group.WHEN, only_for="idle"
    ),
    "kind": EntryField(
        field_types.one_of("reminder", "turn", "script"), "Deliver the text, the agent's reply, or stdout.", Group.WHAT
    ),
    "message": EntryField(field_types.text(), "The text to deliver, or to give the agent.", Group.WHAT),
    "message_file": EntryField(
        _SHORT, "A file that is read for the message at each run.", Group.WHAT, placeholder="FILE", is_power=True
    ),
    "script": EntryField(
        field_types.SCRIPT,
        "A file in the scripts folder, or a watcher. On a turn it is a gate.",
        Group.WHAT,
        is_power=True,
    ),
    "args": EntryField(
        field_types.ARGV,
        "The script's arguments.",
        Group.WHAT,
        flag_hint="Once, quoted as for a shell, or once for each.",
    ),
    "exec": EntryField(
        field_types.text(), "A shell command. On a turn it is a gate.", Group.WHAT, placeholder="COMMAND", is_power=True
    ),
    "workdir": EntryField(
        _SHORT,
        "The folder that the script or turn runs in.",
        Group.WHAT,
        placeholder="FOLDER",
        is_power=True,
        has_default=True,
    ),
    "runner": EntryField(
        field_types.NAME,
        "A preset, or a name from `runners`.",
        Group.WHAT,
        placeholder="RUNNER",
        is_power=True,
        has_default=True,
    ),
    "conversation": EntryField(
        _SHORT, "`fresh`, `main`, or a conversation id.", Group.WHAT, placeholder="NAME", has_default=True
    ),
    "tz": EntryField(
        field_types.ZONE_OR_LOCAL,
        "The IANA zone, or `local` to follow the agent's as that changes.",
        Group.WHEN,
        names="zone",
    ),
    "not_after": EntryField(
        field_types.TIME, "The last due time, inclusive. A bare date means the end of that day.", Group.END
    ),
    "max_runs": EntryField(field_types.number(1), "How many times it comes due, whatever the outcome.", Group.END),
    "cancel_on": EntryField(
        _SHORT, "`any`, or a source id: `agent touch` ends the entry.", Group.END, placeholder="SOURCE"
    ),
    "stagger": EntryField(
        field_types.duration(0),
        "A delay of up to this long, the same each time.",
        Group.WHEN,
        has_default=True,
        only_for="clock",
    ),
    "late_limit": EntryField(
        field_types.duration(0), "How late it may still run.", Group.WHEN, has_default=True, only_for="clock"
    ),
    "timeout": EntryField(
        _DURATION, "How long one attempt may take.", Group.RUNS, flag_hint="Default: 10m.", has_default=True
    ),
    "retries": EntryField(field_types.number(0), "Further attempts after a failure.", Group.RUNS, has_default=True),
    "retry_delay": EntryField(
        _DURATION, "The wait before the first retry, doubled for each one after it.", Group.RUNS, has_default=True
    ),
    "max_failures": EntryField(
        field_types.number(1), "This many failures in a row suspend the entry.", Group.RUNS, has_default=True
    ),
    "dedup": EntryField(
        _DURATION, "A window in which the same output is not delivered again.", Group.RUNS, has_default=True
    ),
    "alert": EntryField(
        _DURATION,
        "Deliver when output starts, once in each such window, and when it stops.",
        Group.RUNS,
        has_default=True,
    ),
    "allow": EntryField(
        field_types.list_of(field_types.scalar, {"type": "string"}),
        "The exact requests that its turns need not ask about, such as `Bash(git push)`.",
        Group.RUNS,
        is_provenance=True,
    ),
    "deliver": EntryField(
        field_types.DESTINATIONS,
        "Channels for results. `[]` means the inbox only.",
        Group.WHERE,
        names="channel",
        is_power=True,
        has_default=True,
    ),
    "on_error": EntryField(
        field_types.DESTINATIONS,
        "Channels for notices. `[]` means the inbox only.",
        Group.WHERE,
        names="channel",
        is_power=True,
        has_default=True,
    ),
    "nag": EntryField(
        _DURATION, "Send it again at this interval until it is answered, twelve times at most.", Group.WHERE
    ),
    "best_effort": EntryField(field_types.BOOLEAN, "No notice if a send fails.", Group.WHERE, has_default=True),
    "sends_to": EntryField(
        field_types.NAME,
        "Another agent that gets the result as a turn.",
        Group.WHERE,
        placeholder="AGENT",
        names="agent",
        is_power=True,
    ),
    "reply_to": EntryField(
        _SHORT, "An opaque id of the chat that asked, returned with each result.", Group.WHERE, placeholder="CHAT"
    ),
    "enabled": EntryField(field_types.BOOLEAN, "False while the entry is paused."),
    "paused_until": EntryField(field_types.TIME, "A pause that ends by itself. A bare date means after that day."),
    "asked_for": EntryField(field_types.text(), "The owner's own words.", placeholder="WORDS"),
    "added_by": EntryField(
        _SHORT, "Where the entry came from: `owner`, `agent`, `standing-grant` or `snooze`.", is_provenance=True
    ),
    "since": EntryField(field_types.TIME, "Slots count from here.", is_provenance=True),
}

# A request may have these too. They become the fields above before anything is stored.
SHORTHANDS = {
    "in": EntryField(_DURATION, "Once, this long from now.", Group.WHEN, only_for="clock"),
    "once": EntryField(field_types.BOOLEAN, "Only the first firing.", Group.END),
    "for": EntryField(_DURATION, "End this long from now, or from `starts` if that is given too.", Group.END),
}

# A proposal may have these too. They are no part of the entry that it becomes.
PROPOSAL_FIELDS = {
    "part": EntryField(
        field_types.text(200), "A label that keeps apart several things asked for in one sentence.", placeholder="LABEL"
    ),
    "replaces": EntryField(
        field_types.NAME, "The id of the entry that this changes or resumes.", placeholder="ENTRY", names="entry"
    ),
}

POWERS = tuple(name for name, field in FIELDS.items() if field.is_power)
DEFAULTS = {name: field for name, field in FIELDS.items() if field.has_default}
PROVENANCE = tuple(name for name, field in FIELDS.items() if field.is_provenance)
IDLE = tuple(name for name, field in FIELDS.items() if field.only_for == "idle")
ONLY_FOR_CLOCK = tuple(name for name, field in FIELDS.items() if field.only_for == "clock")
ROUTES = tuple(name for name, field in FIELDS.items() if field.type is field_types.DESTINATIONS)

TIMED = ("cron", "every", "at", "rrule")  # the clock triggers
EXCEPTIONS = ("skip", "also")  # lists of single occurrences, which leave the series as it is
CALENDAR = tuple(name for name, field in FIELDS.items() if field.group == Group.CALENDAR)
SERIES = (*TIMED, *(name for name in CALENDAR if name not in EXCEPTIONS), "tz")  # these say when it fires
TIMING = (*ONLY_FOR_CLOCK, "not_after", "max_runs")  # what `accept --now` replaces
WORK = ("kind", "message", "message_file", "script", "args", "exec")  # an id derives from these, so they never change
