"""What the Tab key offers. Only plain words: a shell puts them on the command line unquoted, and zsh evaluates them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

import typer

from mur_sched.actions.reader import Reader, visible_agents
from mur_sched.errors import SchedError
from mur_sched.store.home import Home

_PLAIN_WORD = r"\w[\w./+-]*"


def agents(ctx: typer.Context) -> list[str]:
    return _offered(ctx, visible_agents)


def agent_or_next_argument(ctx: typer.Context) -> list[str]:
    """The only agent's name can be left out, so there the next argument may come first."""
    names = agents(ctx)
    arguments = [param for param in ctx.command.params if param.param_type_name == "argument"]
    if len(names) != 1 or len(arguments) < 2:
        return names
    return [*names, *(item.value for item in arguments[1].shell_complete(ctx, ""))]


def entries(ctx: typer.Context) -> list[str]:
    def read(home: Home) -> list[str]:
        return [
            word
            for written in _reader(ctx, home).profile().written_entries
            for word in (written.values.get("name", ""), written.id)
        ]

    return _offered(ctx, read)


def removed_entries(ctx: typer.Context) -> list[str]:
    def read(home: Home) -> list[str]:
        from mur_sched.actions.owner.removed_entries import restorable

        with _reader(ctx, home).snapshot() as snapshot:
            return [
                word for key, each in restorable(snapshot).items() for word in (str(each.fields.get("name", "")), key)
            ]

    return _offered(ctx, read)


def proposals(ctx: typer.Context) -> list[str]:
    def read(home: Home) -> list[str]:
        with _reader(ctx, home).snapshot() as snapshot:
            return [proposal.id for proposal in snapshot.proposals if proposal.id not in (ctx.params.get("ids") or ())]

    return _offered(ctx, read)


def channels(ctx: typer.Context) -> list[str]:
    return _offered(ctx, lambda home: home.config().channels)


def zones() -> list[str]:
    from zoneinfo import available_timezones

    return sorted(available_timezones())


def _reader(ctx: typer.Context, home: Home) -> Reader:
    # While an option still lacks its value, the parser leaves the arguments before it unassigned.
    typed = ctx.params.get("agent") or next(iter(ctx.args), "")
    names = visible_agents(home)
    return Reader(home, names[0] if len(names) == 1 else typed)


def _offered(ctx: typer.Context, read: Callable[[Home], Iterable[str]]) -> list[str]:
    with suppress(SchedError):
        return [word for word in read(Home(ctx.find_root().params.get("home"))) if re.fullmatch(_PLAIN_WORD, word)]
    return []
