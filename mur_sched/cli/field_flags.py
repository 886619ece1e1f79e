"""The flags for an entry's fields, built from the table in `model/fields.py`.

Their values stay text: the model reads them, as it does a file's.
"""

import inspect
import re
from collections.abc import Callable, Collection
from functools import wraps
from typing import Annotated, Any

import typer

from mur_sched.cli import completion
from mur_sched.cli.render.help import COMMON_FLAGS
from mur_sched.errors import FieldsError
from mur_sched.model.field_types import BOOLEAN
from mur_sched.model.fields import FIELDS, PROPOSAL_FIELDS, PROVENANCE, ROUTES, SHORTHANDS, TIMED, EntryField, Group
from mur_sched.model.when import starts_like_cron, trigger_in_words

CommandFunction = Callable[..., None]

_FIELDS = FIELDS | SHORTHANDS | PROPOSAL_FIELDS
_COMPLETIONS: dict[str, Any] = {
    "agent": completion.agents,
    "channel": completion.channels,
    "entry": completion.entries,
    "zone": completion.zones,
}
_COMMON = ("every", "at", "in", "message", "name", "kind", "nag", "for", "asked_for")  # in the order of the help


def entry_fields(family: str | None = None, *, without: Collection[str] = ()) -> list[str]:
    """The fields that a request may have: for the `clock` or the `idle` family of triggers, or for either."""
    return [
        name
        for name, field in (FIELDS | SHORTHANDS).items()
        if name not in (*PROVENANCE, *without) and (family is None or field.only_for in ("", family))
    ]


def with_flags(*names: str, required: Collection[str] = ()) -> Callable[[CommandFunction], CommandFunction]:
    """Give a command a flag for each of these fields. It reads them with `request(ctx)`."""

    def decorate(command: CommandFunction) -> CommandFunction:
        own = inspect.signature(command).parameters
        in_help_order = sorted(names, key=_place_in_help)
        flags = [_parameter(name, is_required=name in required) for name in in_help_order]

        @wraps(command)
        def call_with_its_own(**arguments: Any) -> None:
            try:
                command(**{name: arguments[name] for name in own})
            except FieldsError as error:
                raise _named_as_typed(error, arguments) from None

        parameters = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in own.values()] + flags
        # Typer learns a command's options from these two.
        call_with_its_own.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call_with_its_own.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call_with_its_own

    return decorate


def request(ctx: typer.Context) -> dict[str, Any]:
    """The fields that this command was given, under their own names."""
    given = {name.rstrip("_"): value for name, value in ctx.params.items() if value not in (None, (), [])}
    if _is_lone_message(given):
        given["message_argument"] = given.pop("cron_argument")
    if "cron_argument" in given and not given.keys() & {*TIMED, "in"}:
        given |= trigger_in_words(given.pop("cron_argument"))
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
    return {name: value for name, value in given.items() if name in _FIELDS or name == "clone_from"}


def _named_as_typed(error: FieldsError, arguments: dict[str, Any]) -> FieldsError:
    """A schedule that was given as the argument WHEN is not called by the flag that it was taken for."""
    triggers = (*TIMED, "in")
    if not arguments.get("cron_argument") or any(arguments.get(f"{name}_") for name in triggers):
        return error
    return FieldsError({"WHEN" if name in triggers else name: problem for name, problem in error.problems.items()})


def _is_lone_message(given: dict[str, Any]) -> bool:
    """Whether the one argument, in the place of CRON, can only be the message."""
    if "cron_argument" not in given or given.keys() & {"message", "message_argument"}:
        return False
    if given.keys() & {*TIMED, "in"} - {"cron"} or ("cron" in given and _is_phrase(given["cron_argument"])):
        return True
    return not (starts_like_cron(given["cron_argument"]) or _is_phrase(given["cron_argument"]))


def _is_phrase(argument: str) -> bool:
    return re.match(r"(?i)\s*every\b", argument) is not None


def _place_in_help(name: str) -> int:
    return _COMMON.index(name) if name in _COMMON else len(_COMMON) + list(Group).index(_FIELDS[name].group)


def _parameter(name: str, *, is_required: bool) -> inspect.Parameter:
    return inspect.Parameter(
        f"{name}_",  # `in` and `for` are no names in Python
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if is_required else None,
        annotation=_annotation(name.replace("_", "-"), _FIELDS[name]),
    )


def _annotation(flag: str, field: EntryField) -> object:
    heading = COMMON_FLAGS if flag.replace("-", "_") in _COMMON else field.group
    shared: dict[str, Any] = {"help": f"{field.description} {field.flag_hint}".strip(), "rich_help_panel": heading}
    if field.type is BOOLEAN:
        return Annotated[bool | None, typer.Option(f"--{flag}/--no-{flag}", show_default=False, **shared)]
    placeholder = field.placeholder or field.type.placeholder
    option = typer.Option(f"--{flag}", metavar=placeholder, autocompletion=_COMPLETIONS.get(field.names), **shared)
    return Annotated[list[str] | None, option] if field.type.is_list else Annotated[str | None, option]
