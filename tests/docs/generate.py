"""The pages of docs/ that are generated. `make docs` writes them."""

import json
from collections import Counter
from pathlib import Path

import typer

from mur_sched.cli.render import help
from mur_sched.cli.root import app
from mur_sched.commands import Command
from mur_sched.model.schema import profile_schema

DOCS = Path(__file__).parents[2] / "docs"

_OPENING = """\
# Commands

Generated from the commands by `make docs`. Each one prints the same with `--help`.
Exit status: 0 done, 1 refused or unhealthy, 2 wrong usage.
Where a home has one agent, NAME can be left out, except to make or remove that agent.
The `schedule` commands also work without that word, as in `mur-sched skip`, except those that start with `idle-`.
So do `permission allow` and `deny`.
For people who come from mur, `mur-sched schedule` is also spelled `mur-sched agent schedule`.
"""
_EVERYWHERE = ("-h, --help", "--json")


def contexts(ctx=None):
    """Each group and command once, in the order of the help."""
    if ctx is None:
        root = typer.main.get_command(app)
        ctx = typer.Context(root, info_name="mur-sched", **root.context_settings)
    yield ctx
    for name, command in help.subcommands(ctx):
        is_short_form = ctx.parent is None and name in (each.verb for each in Command if each.has_short_form)
        if f"{ctx.command_path} {name}" != "mur-sched agent schedule" and not is_short_form:
            yield from contexts(typer.Context(command, parent=ctx, info_name=name))


def path_of(ctx):
    return f"{path_of(ctx.parent)} {ctx.info_name}" if ctx.parent else ctx.info_name


def parse(words):
    """Raises if the words after `mur-sched` are no command. Nothing is run."""
    root = typer.main.get_command(app)
    ctx, command = typer.Context(root, info_name="mur-sched", **root.context_settings), root
    while words and hasattr(command, "commands"):
        name, *words = words
        command = command.commands[name]
        if hasattr(command, "commands"):
            ctx = typer.Context(command, parent=ctx, info_name=name)
        elif "--help" not in words:
            command.make_context(name, words, ctx)


def commands_page():
    every = [(ctx, help.sections(ctx)) for ctx in contexts()]
    uses = Counter(row for _, sections in every for rows in sections.values() for row in rows)
    shared = {}
    for _, sections in every:
        for heading, rows in sections.items():
            for row in rows:
                is_field = heading not in (*help.COMMAND_HEADINGS, "Arguments", "Options") or uses[row] > 2
                if is_field and row[0].startswith("--") and row[0] not in _EVERYWHERE and "Required" not in row[1]:
                    shared.setdefault(row, "Other" if heading == "Options" else heading)
    lines = [_OPENING]
    for ctx, sections in every:
        lines += _command(ctx, sections, shared)
    lines += ["## Shared flags", "", "| group | flag | meaning |", "|---|---|---|"]
    groups = list(dict.fromkeys(sorted(shared.values(), key=lambda group: group == "Other")))
    lines += [f"| {group} {_row(*row)}" for group in groups for row in shared if shared[row] == group]
    return "\n".join(lines) + "\n"


def _command(ctx, sections, shared):
    paragraphs, examples = help.description(ctx.command)
    rows = [row for heading, rows in sections.items() if heading not in help.COMMAND_HEADINGS for row in rows]
    arguments = [piece for piece in help.usage_pieces(ctx.command) if piece not in ("[OPTIONS]", "COMMAND", "...")]
    usage = " ".join([path_of(ctx), *arguments, *["[--json]"] * any(term == "--json" for term, _ in rows)])
    level = "###" if ctx.parent and ctx.parent.parent else "##"
    lines = [f"{level} `{usage}`", "", " ".join(paragraphs), ""]
    lines += ["```sh", *examples, "```", ""] if examples else []
    own = [row for row in rows if row not in shared and row[0] not in _EVERYWHERE and row[0].strip("[]") != "NAME"]
    lines += [*(f"- `{term}`: {meaning}".rstrip(": ") for term, meaning in own), ""] if own else []
    if flags := [row[0].split()[0].rstrip(",") for row in rows if row in shared]:
        lines += [f"[Shared flags](#shared-flags): `{' '.join(flags)}`", ""]
    return lines


def _row(term, meaning):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in (f"`{term}`", meaning)) + " |"


def generated():
    return {"commands.md": commands_page(), "profile.schema.json": json.dumps(profile_schema(), indent=2) + "\n"}


if __name__ == "__main__":
    for name, text in generated().items():
        (DOCS / name).write_text(text, encoding="utf-8")
