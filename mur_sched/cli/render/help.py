"""A command's help. In a docstring, a paragraph of nothing but commands in backticks holds its examples."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from typer.core import TyperGroup

from mur_sched.cli.render.layout import terminal_width
from mur_sched.cli.render.output import style
from mur_sched.cli.render.tables import definitions

Rows = list[tuple[str, str]]

COMMON_FLAGS = "Common options"
# The top-level commands. Any that is not listed comes last.
_HEADINGS = {
    "Start here": ("setup", "demo", "import", "status"),
    "Schedules": ("add", "list", "next", "show", "update", "skip", "move", "pause", "resume", "remove", "restore"),
    "Answering": ("review", "accept", "decline", "done", "snooze", "reply", "allow", "deny"),
    "Looking back": ("inbox", "runs", "usage", "log"),
    "Setting up": ("agent", "channel", "service", "serve", "run"),
}
_OTHER_COMMANDS = "Other commands"
COMMAND_HEADINGS = (*_HEADINGS, _OTHER_COMMANDS, "Commands")


def write_help(ctx: Any, formatter: Any) -> None:
    command = ctx.command
    command.format_usage(ctx, formatter)
    paragraphs, examples = description(command)
    for paragraph in paragraphs:
        formatter.write_paragraph()
        formatter.write_text(paragraph)
    if examples:
        with formatter.section(style("Examples", bold=True)):
            formatter.write("".join(f"  {example}\n" for example in examples))  # unwrapped, so that they can be pasted
    for heading, rows in sections(ctx).items():
        with formatter.section(style(heading, bold=True)):
            if terminal_width():
                lines = definitions([(style(term, "cyan"), meaning) for term, meaning in rows])
                formatter.write("".join(f"{line}\n" for line in lines))
            else:
                formatter.write_dl(rows)


def usage_pieces(command: Any) -> list[str]:
    if isinstance(command, TyperGroup):
        return ["[OPTIONS]", "COMMAND", "..."]
    return [*(_argument(param) for param in command.params if param.param_type_name == "argument"), "[OPTIONS]"]


def description(command: Any) -> tuple[list[str], list[str]]:
    """A command's paragraphs of prose, and its examples."""
    paragraphs = [re.sub(r"\s*\n\s*", " ", each) for each in inspect.cleandoc(command.help or "").split("\n\n") if each]
    examples = [each for each in paragraphs if re.fullmatch(r"(Examples?: )?(`[^`]+`,? ?)+", each)]
    return [each for each in paragraphs if each not in examples], re.findall("`([^`]+)`", " ".join(examples))


def sections(ctx: Any) -> dict[str, Rows]:
    summaries = {
        name: re.split(r"(?<=\.) ", " ".join(description(command)[0]))[0] for name, command in subcommands(ctx)
    }
    found: dict[str, Rows] = {}
    for heading, names in _HEADINGS.items() if ctx.parent is None else ():
        found[heading] = [(name, summaries.pop(name)) for name in names if name in summaries]
    found["Commands" if ctx.parent else _OTHER_COMMANDS] = list(summaries.items())
    found |= {"Arguments": [], COMMON_FLAGS: [], "Options": []}
    for param in ctx.command.get_params(ctx):
        if param.hidden:
            continue
        if param.param_type_name == "argument":
            found["Arguments"] += [(_argument(param), param.help)] if param.help else []
        else:
            panel = str(param.rich_help_panel) if isinstance(param.rich_help_panel, str) else "Options"
            found.setdefault(panel, []).append((_option(param), _meaning(param)))
    return {heading: rows for heading, rows in found.items() if rows}


def subcommands(ctx: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(ctx.command, TyperGroup):
        yield from ((name, command) for name, command in ctx.command.commands.items() if not command.hidden)


def _argument(param: Any) -> str:
    name: str = param.metavar or param.name.upper()
    is_needed = param.required and param.name != "agent"  # see `only_agent`
    return name if is_needed or name.startswith("[") else f"[{name}]"


def _option(param: Any) -> str:
    flags = ", ".join([*sorted(param.opts, key=len), *param.secondary_opts])
    value = (
        param.metavar or "|".join(getattr(param.type, "choices", ())) or ("N" if "int" in param.type.name else "TEXT")
    )
    return flags if param.is_flag else f"{flags} {value}"


def _meaning(param: Any) -> str:
    meaning: str = param.help or ""
    if param.required:
        return f"{meaning} Required.".strip()
    unsaid = param.show_default and param.default and not param.is_flag and "default" not in meaning.lower()
    return f"{meaning} Default: {param.default}.".strip() if unsaid else meaning
