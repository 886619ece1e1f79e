"""The `schema` command."""

from typing import Annotated

import typer

from mur_sched.cli.render.output import as_json, say
from mur_sched.model.schema import profile_schema


def schema(json: Annotated[bool, typer.Option("--json", help="It is JSON either way.")] = False) -> None:
    """Print the JSON Schema of profiles, with which an editor checks and completes them.

    `mur-sched schema > ~/.mur-sched/profile.schema.json`
    """
    say(as_json(profile_schema(), indent=2))
