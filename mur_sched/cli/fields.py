"""An entry's fields as flags. Values stay text: the model reads them, as it does a file's."""

import inspect
import re
from collections.abc import Callable
from functools import cache, wraps
from keyword import iskeyword
from typing import Annotated, Any

import typer

from mur_sched.cli import completion
from mur_sched.model.fields import FIELDS, IDLE, ROUTES
from mur_sched.model.proposals import ENVELOPE
from mur_sched.model.requests import SHORTHANDS
from mur_sched.model.values import BOOLEAN

Command = Callable[..., None]

WHEN = ("cron", "every", "at", "in", "tz", "stagger", "late_limit")
WHAT = ("message", "message_file", "kind", "script", "args", "exec", "workdir", "runner", "conversation")
ENDS = ("once", "for", "not_after", "max_runs", "cancel_on")
RUNS = ("timeout", "retries", "retry_delay", "max_failures", "dedup", "alert")
WHERE = ("deliver", "on_error", "best_effort", "sends_to", "reply_to")
BESIDES_WHEN = (*WHAT, *ENDS, *RUNS, *WHERE, "name")

CronArgument = Annotated[str | None, typer.Argument(metavar="[CRON]", help="The same as --cron.")]
MessageArgument = Annotated[
    str | None, typer.Argument(metavar="[MESSAGE]", help="The same as --message. It needs no CRON before it.")
]

_KEYS = FIELDS | SHORTHANDS | ENVELOPE
_LIKE_CRON = r"\s*(@\w+\s*$|[\d*?,/-]+(\s*$|\s+[\d*?]))"
_PANELS = {"When": (*WHEN, *IDLE), "What": WHAT, "What ends it": ENDS, "How it runs": RUNS, "Where it goes": WHERE}
_METAVARS = {
    **dict.fromkeys(("every", "in", "for", "stagger", "late_limit"), "DURATION"),
    **dict.fromkeys(("timeout", "retry_delay", "dedup", "alert"), "DURATION"),
    **dict.fromkeys(("after_secs", "cooldown_secs", "max_runs", "retries", "max_failures"), "N"),
    **dict.fromkeys(("at", "not_after"), "TIME"),
    **dict.fromkeys(("message_file", "script"), "FILE"),
    **dict.fromkeys(("name", "part"), "LABEL"),
    **dict.fromkeys(ROUTES, "CHANNEL"),
    "replaces": "ENTRY",
    "asked_for": "WORDS",
    "tz": "ZONE",
    "message": "TEXT",
    "kind": "reminder|turn|script",
    "exec": "COMMAND",
    "workdir": "FOLDER",
    "conversation": "NAME",
    "cancel_on": "SOURCE",
    "sends_to": "AGENT",
    "reply_to": "CHAT",
}
_HINTS = {
    "at": "Such as 2027-03-04T10:00, or 'tomorrow 10:00'.",
    "cooldown_secs": "Default: 600.",
    "args": "Once, quoted as for a shell, or once for each.",
    "timeout": "Default: 10m.",
}
_COMPLETIONS: dict[str, Any] = {
    **dict.fromkeys(ROUTES, completion.channels),
    "replaces": completion.entries,
    "tz": completion.zones,
    "sends_to": completion.agents,
}
_OF_THEIR_OWN = {
    "id": typer.Option("--id", help="An id of your choice. Default: a random one."),
    "clone_from": typer.Option(
        metavar="ENTRY", help="Start from this entry's fields.", autocompletion=completion.entries
    ),
}


def takes(*names: str, required: str | None = None) -> Callable[[Command], Command]:
    """Give a command a flag for each of these fields. It gets their values from `request`."""

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters

        @wraps(command)
        def call(**given: Any) -> None:
            command(**{name: given[name] for name in own})

        flags = [_flag(name, is_required=name == required) for name in names]
        rest = [each.replace(kind=each.KEYWORD_ONLY) for each in own.values()]
        call.__signature__ = inspect.Signature([*flags, *rest])  # type: ignore[attr-defined]
        return call

    return decorate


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
    for name in ROUTES:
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


def _flag(name: str, *, is_required: bool) -> inspect.Parameter:
    return inspect.Parameter(
        f"{name}_" if iskeyword(name) else name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if is_required else None,
        annotation=_annotation(name),
    )


@cache
def _annotation(name: str) -> Any:
    if name in _OF_THEIR_OWN:
        return Annotated[str | None, _OF_THEIR_OWN[name]]
    flag, meaning = name.replace("_", "-"), f"{_KEYS[name].meaning} {_HINTS.get(name, '')}".strip()
    panel = next((panel for panel, names in _PANELS.items() if name in names), "Options")
    if _KEYS[name].form is BOOLEAN:
        switch = typer.Option(f"--{flag}/--no-{flag}", help=meaning, rich_help_panel=panel, show_default=False)
        return Annotated[bool | None, switch]
    metavar, complete = _METAVARS.get(name, name.upper()), _COMPLETIONS.get(name)
    option = typer.Option(f"--{flag}", metavar=metavar, help=meaning, rich_help_panel=panel, autocompletion=complete)
    return Annotated[list[str] | None, option] if name in ("args", *ROUTES) else Annotated[str | None, option]
