"""Commands are data. Messages name only those that exist."""

from pathlib import Path

import typer

import mur_sched.model
from mur_sched.cli.root import app
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError


def names_under(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from names_under(command, (*path, name))
        else:
            yield " ".join((*path, name))


def test_every_command_has_a_name_and_every_name_a_command():
    typed = {name for name in names_under(typer.main.get_command(app)) if not name.startswith("agent schedule ")}

    assert typed == {*Command, *(command.verb for command in Command if command.has_short_form)}


def test_remedy_reads_as_a_command_line_and_keeps_its_steps():
    step = Command.RESUME.step("mur", "{pills}")

    error = SchedError("It is paused.", Remedy("Run {}.", step))

    assert str(error) == "It is paused. Run `mur-sched resume mur {pills}`."
    assert error.advice.steps == (step,)


def test_model_spells_out_no_command():
    sources = Path(mur_sched.model.__file__).parent.glob("*.py")

    assert [path.name for path in sources if "`mur-sched " in path.read_text()] == []
