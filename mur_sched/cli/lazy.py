"""Command groups that import and build only the command that was typed."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from mur_sched.cli.only_agent import with_agents_name
from mur_sched.cli.render.progress import progress_line
from mur_sched.commands import PROGRAM, Command

# By name: `module:function` under `cli/commands`, or what makes a further group.
Members = dict[str, str | Callable[[], typer.Typer]]


# These can take seconds on a very large home before they print. `fire` and `import` have a spinner of their own.
_CAN_BE_SLOW = (
    *(command for command in Command if command.group == "schedule" and command != Command.FIRE),
    Command.LIST_AGENTS,
    Command.REMIND,
    Command.REVIEW,
    Command.INBOX,
    Command.DONE,
    Command.SNOOZE,
    Command.USAGE,
    Command.STATUS,
)


class _PlainHelp:
    """Typer's own help reads markup, which would eat the stars of a cron expression."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from mur_sched.cli.render.help import write_help

        write_help(ctx, formatter)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        from mur_sched.cli.render.help import usage_pieces

        return usage_pieces(ctx.command)


class _Command(_PlainHelp, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, with_agents_name(self, ctx, args))

    def invoke(self, ctx: Any) -> Any:
        group_name = ctx.parent.info_name if ctx.parent.parent else ""
        can_be_slow = any(command.verb == self.name and command.works_under(group_name) for command in _CAN_BE_SLOW)
        if can_be_slow and not (ctx.params.get("json") or ctx.params.get("follow")):
            progress_line.show_if_slow()
        try:
            return super().invoke(ctx)
        finally:
            progress_line.erase()


class _Commands(Mapping[str, Any]):
    def __init__(self, members: Members) -> None:
        self._members = members
        self._built: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._built:
            member = self._members[name]
            app = _single_command(name, member) if isinstance(member, str) else member()
            self._built[name] = typer.main.get_command(app)
            self._built[name].name = name
        return self._built[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


def _single_command(name: str, place: str) -> typer.Typer:
    module, _, function = place.partition(":")
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name, cls=_Command)(getattr(import_module(f"mur_sched.cli.commands.{module}"), function))
    return app


def group(summary: str, places: Members, *, is_root: bool = False) -> typer.Typer:

    class LazyGroup(_PlainHelp, TyperGroup):
        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            self.commands = _Commands(places)  # type: ignore[assignment]

        def list_commands(self, ctx: Any) -> list[str]:
            return list(places)

        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            if args[0] not in places and not (ctx.resilient_parsing or args[0].startswith("-")):
                ctx.fail(f"No such command {args[0]!r}.{_suggestion(args[0], '' if is_root else ctx.info_name)}")
            return super().resolve_command(ctx, args)

    app = typer.Typer(
        cls=LazyGroup,
        help=summary,
        no_args_is_help=not is_root,
        add_completion=is_root,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback()(lambda: None)
    return app


def _suggestion(typed: str, group_name: str) -> str:
    """The same verb in another group, or else a near one in this group."""
    from difflib import get_close_matches

    meant = [
        str(command)
        for command in Command
        if command.verb == typed and not (group_name and command.takes_something_away)
    ]
    harmless = [command for command in Command if not command.takes_something_away]
    here = {each.verb for each in harmless if each.works_under(group_name)}
    here |= set() if group_name else {each.group for each in Command if each.group}
    meant = meant or [f"{group_name} {verb}".strip() for verb in get_close_matches(typed, sorted(here), 2, 0.7)]
    return f" Did you mean {' or '.join(f'`{PROGRAM} {words}`' for words in meant)}?" if meant else ""
