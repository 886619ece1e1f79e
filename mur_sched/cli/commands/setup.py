"""The `setup` command: from nothing to a reminder that arrives. Each step keeps what it finds already done."""

from typing import Annotated

import typer

from mur_sched.actions.owner.base import require_owner
from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.prompts import can_ask
from mur_sched.cli.render.layout import wrapped
from mur_sched.cli.render.output import say, show, style
from mur_sched.model.text import one_line

_MARKS = {"done": ("✓", "green"), "kept": ("✓", "green"), "skipped": ("-", None), "unavailable": ("!", "yellow")}


def setup(
    ctx: typer.Context,
    agent: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]", help="Default: the first agent, else `mur`.", autocompletion=completion.agents
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, and take each question's default.")] = False,
    client: Annotated[
        str | None, typer.Option(metavar="claude|codex|gemini|none", help="Connect this client to the agent.")
    ] = None,
    runner: Annotated[
        str | None, typer.Option(metavar="PRESET", help="What runs a new agent's turns. Default: the client.")
    ] = None,
    tz: Annotated[str | None, typer.Option(metavar="ZONE", help="A new agent's zone. Default: the machine's.")] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="desktop|none|URL", help="Where results go. Default: the desktop.")
    ] = None,
    grant: Annotated[bool | None, typer.Option(help="Let the agent set plain one-off reminders unasked.")] = None,
    service: Annotated[bool | None, typer.Option(help="Install the service.")] = None,
    page: Annotated[bool, typer.Option("--page", help="Have the service serve the web page too.")] = False,
    test: Annotated[bool, typer.Option(help="Send a test reminder. Default: yes.")] = True,
    json: o.Json = False,
) -> None:
    """Set up an agent, your client, a channel and the service, and send a test reminder. It is safe to run again.

    A flag answers its question. Without a terminal or --yes, a client's settings and the service are left alone unless
    a flag asks for them.

    `mur-sched setup`

    `mur-sched setup mur --yes --client claude --grant`
    """
    from mur_sched.cli.commands.setup_wizard import SetupOptions, SetupWizard

    require_owner()
    if page and service is False:
        raise typer.BadParameter("--page needs the service. Drop --no-service.")
    options = SetupOptions(agent, client, runner, tz, channel, grant, page or service, page, test)
    wizard = SetupWizard(o.home(ctx), options, asks=can_ask() and not (yes or json), takes_defaults=yes)
    steps = []
    for step in wizard.steps():
        steps.append(step)
        if not json:
            mark = style(*_MARKS.get(step.state, ("✗", "red")))
            notes = (style(f"    {one_line(note)}", dim=True) for note in step.notes)
            say(*wrapped([f"{mark} {style(f'{step.step}:', bold=True)} {one_line(step.text)}", *notes]))
    show(steps, json, lambda _: _what_next(wizard.name))
    if any(step.state == "failed" for step in steps):
        raise typer.Exit(1)


def _what_next(agent: str) -> list[str]:
    commands = {
        f'mur-sched add {agent} --in 20m --kind reminder "Tea"': "set a reminder yourself",
        "mur-sched review": "answer what the agent asks for",
        "mur-sched status": "check that all is well",
    }
    width = max(map(len, commands))
    return ["", "Next:", *(f"  {command:<{width}}  {style(f'# {why}', dim=True)}" for command, why in commands.items())]
