"""Arguments and options that several commands share. Values stay text: the model reads them, as it does a file's."""

import re
from typing import Annotated, Any

import typer

from mur_sched.cli import completion
from mur_sched.model.entry_input import SHORTHANDS
from mur_sched.model.fields import FIELDS
from mur_sched.model.proposals import PROPOSAL_FIELDS
from mur_sched.store.home import Home

_KEYS = FIELDS | SHORTHANDS | PROPOSAL_FIELDS
_LIKE_CRON = r"\s*(@\w+\s*$|[\d*?,/-]+(\s*$|\s+[\d*?]))"
_WHEN, _WHAT, _END, _RUNS, _WHERE = "When", "What", "What ends it", "How it runs", "Where it goes"


def home(ctx: typer.Context) -> Home:
    return Home(ctx.find_root().params.get("home"))


def request(ctx: typer.Context) -> dict[str, Any]:
    """The fields that this command was given, under their own names."""
    given = {name.rstrip("_"): value for name, value in ctx.params.items() if value not in (None, (), [])}
    if _is_lone_message(given):
        given["message_argument"] = given.pop("cron_argument")
    for name in ("cron", "message"):
        if f"{name}_argument" in given:
            if name in given:
                raise typer.BadParameter(f"The {name} is given twice: as an argument, and with --{name}.")
            given[name] = given[f"{name}_argument"]
    for name in ("deliver", "on_error"):
        if name in given:
            given[name] = ",".join(word.strip("[]") for word in given[name])
    if len(given.get("args", ())) == 1:
        given["args"] = given["args"][0]  # one word is split as a shell would
    return {name: value for name, value in given.items() if name in _KEYS or name == "clone_from"}


def _is_lone_message(given: dict[str, Any]) -> bool:
    """Whether the one argument, in the place of CRON, can only be the message."""
    if "cron_argument" not in given or given.keys() & {"message", "message_argument"}:
        return False
    return bool(given.keys() & {"every", "at", "in"}) or not re.match(_LIKE_CRON, given["cron_argument"])


def _field(name: str, metavar: str, panel: str, more: str = "", complete: Any = None) -> Any:
    flag, meaning = "--" + name.replace("_", "-"), f"{_KEYS[name].description} {more}".strip()
    return typer.Option(flag, metavar=metavar, help=meaning, rich_help_panel=panel, autocompletion=complete)


def _argument(metavar: str, meaning: str, complete: Any) -> Any:
    return typer.Argument(metavar=metavar, help=meaning, autocompletion=complete)


def _switch(name: str, panel: str) -> Any:
    flag = name.replace("_", "-")
    return typer.Option(
        f"--{flag}/--no-{flag}", help=_KEYS[name].description, rich_help_panel=panel, show_default=False
    )


AgentName = Annotated[str, _argument("NAME", "The agent.", completion.agents)]
AnyAgent = Annotated[str | None, _argument("[NAME]", "The agent. Default: all.", completion.agents)]
EntryReference = Annotated[str, _argument("ENTRY", "An id, an index from 0, or a name.", completion.entries)]
AnyEntry = Annotated[
    str | None, _argument("[ENTRY]", "An id, an index from 0, or a name. Default: all.", completion.entries)
]
ProposalId = Annotated[str, _argument("ID", "The proposal.", completion.proposals)]
ProposalIds = Annotated[list[str], _argument("ID...", "The proposals.", completion.proposals)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
JsonLog = Annotated[bool, typer.Option("--json", help="Log a line of JSON for each event.")]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest N.")]
SHORT_LIST = 50
Unset = Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Remove a field. Can be repeated.")]

CronArgument = Annotated[str | None, typer.Argument(metavar="[CRON]", help="The same as --cron.")]
MessageArgument = Annotated[
    str | None, typer.Argument(metavar="[MESSAGE]", help="The same as --message. It needs no CRON before it.")
]
CloneFrom = Annotated[
    str | None, typer.Option(metavar="ENTRY", help="Start from this entry's fields.", autocompletion=completion.entries)
]
Id = Annotated[str | None, typer.Option("--id", help="An id of your choice. Default: a random one.")]
Name = Annotated[str | None, _field("name", "LABEL", "Options")]
Part = Annotated[str | None, _field("part", "LABEL", "Options")]
Replaces = Annotated[str | None, _field("replaces", "ENTRY", "Options", complete=completion.entries)]
AskedFor = Annotated[str | None, _field("asked_for", "WORDS", "Options")]
Enabled = Annotated[bool | None, _switch("enabled", "Options")]

Cron = Annotated[str | None, _field("cron", "CRON", _WHEN)]
Every = Annotated[str | None, _field("every", "DURATION", _WHEN)]
At = Annotated[str | None, _field("at", "TIME", _WHEN, "Such as 2027-03-04T10:00, or 'tomorrow 10:00'.")]
In = Annotated[str | None, _field("in", "DURATION", _WHEN)]
Tz = Annotated[str | None, _field("tz", "ZONE", _WHEN, complete=completion.zones)]
Stagger = Annotated[str | None, _field("stagger", "DURATION", _WHEN)]
LateLimit = Annotated[str | None, _field("late_limit", "DURATION", _WHEN)]
AfterSecs = Annotated[str | None, _field("after_secs", "N", _WHEN)]
CooldownSecs = Annotated[str | None, _field("cooldown_secs", "N", _WHEN, "Default: 600.")]
RespectQuietHours = Annotated[bool | None, _switch("respect_quiet_hours", _WHEN)]

Message = Annotated[str | None, _field("message", "TEXT", _WHAT)]
MessageFile = Annotated[str | None, _field("message_file", "FILE", _WHAT)]
Kind = Annotated[str | None, _field("kind", "reminder|turn|script", _WHAT)]
Script = Annotated[str | None, _field("script", "FILE", _WHAT)]
Args = Annotated[list[str] | None, _field("args", "ARGS", _WHAT, "Once, quoted as for a shell, or once for each.")]
Exec = Annotated[str | None, _field("exec", "COMMAND", _WHAT)]
Workdir = Annotated[str | None, _field("workdir", "FOLDER", _WHAT)]
Runner = Annotated[str | None, _field("runner", "RUNNER", _WHAT)]
Conversation = Annotated[str | None, _field("conversation", "NAME", _WHAT)]

Once = Annotated[bool | None, _switch("once", _END)]
For = Annotated[str | None, _field("for", "DURATION", _END)]
NotAfter = Annotated[str | None, _field("not_after", "TIME", _END)]
MaxRuns = Annotated[str | None, _field("max_runs", "N", _END)]
CancelOn = Annotated[str | None, _field("cancel_on", "SOURCE", _END)]

Timeout = Annotated[str | None, _field("timeout", "DURATION", _RUNS, "Default: 10m.")]
Retries = Annotated[str | None, _field("retries", "N", _RUNS)]
RetryDelay = Annotated[str | None, _field("retry_delay", "DURATION", _RUNS)]
MaxFailures = Annotated[str | None, _field("max_failures", "N", _RUNS)]
Dedup = Annotated[str | None, _field("dedup", "DURATION", _RUNS)]
Alert = Annotated[str | None, _field("alert", "DURATION", _RUNS)]

Deliver = Annotated[list[str] | None, _field("deliver", "CHANNEL", _WHERE, complete=completion.channels)]
OnError = Annotated[list[str] | None, _field("on_error", "CHANNEL", _WHERE, complete=completion.channels)]
BestEffort = Annotated[bool | None, _switch("best_effort", _WHERE)]
SendsTo = Annotated[str | None, _field("sends_to", "AGENT", _WHERE, complete=completion.agents)]
ReplyTo = Annotated[str | None, _field("reply_to", "CHAT", _WHERE)]
