"""Commands that read one agent or all of them."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import typer

from mur_sched.actions.owner import reader
from mur_sched.actions.reader import Reader, visible_agents
from mur_sched.cli import options
from mur_sched.cli.render.output import masked, report_error
from mur_sched.errors import StorageError
from mur_sched.store.home import UnreadableFileError

T = TypeVar("T")


def for_each_agent(ctx: typer.Context, name: str | None, read: Callable[[Reader], Iterable[T]]) -> list[T]:
    """One agent that cannot be read does not hide the others, but the command still ends in failure."""
    home = options.home(ctx)
    names = [name] if name else visible_agents(home)
    if len(names) == 1:
        return list(read(reader(home, names[0])))
    found: list[T] = []
    for each in names:
        try:
            found += read(reader(home, each))
        except (UnreadableFileError, StorageError) as error:
            report_error(masked(error, home))
            ctx.call_on_close(_fail)
    return found


def shows_several_agents(ctx: typer.Context, name: str | None) -> bool:
    """Only then does it help to say whose each line is."""
    return not name and len(visible_agents(options.home(ctx))) > 1


def _fail() -> None:
    raise typer.Exit(1)
