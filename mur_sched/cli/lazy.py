"""Command groups that import and build only the command that was typed."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup


class _Commands(Mapping[str, Any]):
    def __init__(self, places: dict[str, str]) -> None:
        self._places = places
        self._built: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._built:
            module, _, attribute = self._places[name].partition(":")
            target = getattr(import_module(f"mur_sched.cli.{module}"), attribute)
            if not isinstance(app := target, typer.Typer):
                app = typer.Typer(add_completion=False, rich_markup_mode="markdown")
                app.command(name)(target)
            self._built[name] = typer.main.get_command(app)
            self._built[name].name = name
        return self._built[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def group(summary: str, places: dict[str, str], *, completion: bool = False) -> typer.Typer:
    """`places` maps each command's name to `module:attribute` in this package: a function, or another group."""

    class LazyGroup(TyperGroup):
        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            self.commands = _Commands(places)  # type: ignore[assignment]

    app = typer.Typer(
        cls=LazyGroup,
        help=summary,
        no_args_is_help=True,
        add_completion=completion,
        rich_markup_mode="markdown",
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)
    return app
