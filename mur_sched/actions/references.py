"""Whether the channels, agents, runners and scripts that an entry names exist.

The sandbox hides channels, other agents and scripts. In there they are taken on trust, and checked on granting.
"""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.execution.commands import access_of, check_arguments, interval_warnings, script_command, script_path
from mur_sched.model.config import Config, NoChannelError, variables_in
from mur_sched.model.destinations import Destination
from mur_sched.model.entry import WATCHER_PREFIX
from mur_sched.model.field_types import Values
from mur_sched.model.fields import ROUTES
from mur_sched.model.routing import Router
from mur_sched.model.settings import SANDBOX_MARK, Settings
from mur_sched.model.text import one_line
from mur_sched.store.home import AgentFolder, UnreadableFileError

_PATHS = ("message_file", "workdir")


class ReferenceChecker:
    def __init__(self, folder: AgentFolder, settings: Settings) -> None:
        self._folder = folder
        self._home = folder.home
        self._settings = settings

    @cached_property
    def _in_sandbox(self) -> Config | None:
        """All that the sandbox shows of the config, if this runs in one."""
        mark = self._home.path / SANDBOX_MARK
        return Config(default_channels=tuple(sorted(os.listdir(mark)))) if mark.is_dir() else None

    @cached_property
    def _config(self) -> Config:
        try:
            return self._in_sandbox or self._home.config()
        except UnreadableFileError:  # its cause may quote an address, and the agent reads these problems
            raise SchedError(
                "config.yaml cannot be read.", Remedy("The owner sees why with {}.", Command.STATUS.step())
            ) from None

    @cached_property
    def channels(self) -> set[str]:
        lock_info = self._folder.lock_info()
        return {*self._config.channels, *self._home.hosted_channels, *(lock_info.hosts_channels if lock_info else ())}

    @cached_property
    def own_channels(self) -> tuple[str, ...]:
        # The config is read only if it is needed, so that a broken one stops no proposal that it has no bearing on.
        default_channels = () if self._settings.on_task_complete else self._config.default_channels
        return Router(self._settings, default_channels).own_channels

    def problems(self, values: Values, entry_id: str = "") -> dict[str, str]:
        problems = {}
        for name in values.keys() & {*ROUTES, "sends_to", "runner", "script"}:
            try:
                self._check(name, values, entry_id)
            except SchedError as error:
                problems[name] = str(error)
        if "script" in values and "script" not in problems:
            try:
                check_arguments(values["script"], values.get("args", ()))
            except SchedError as error:
                problems["args"] = str(error)
        return problems

    def watcher_warnings(self, values: Values) -> list[str]:
        """For a review: which files, calendar or token a watcher would use, and whether it runs often enough."""
        script, args = values.get("script", ""), values.get("args", ())
        access = access_of(script, args)
        return access.warnings() + interval_warnings(script, args, values.get("every", 0)) if access else []

    def watcher_needs_review(self, values: Values) -> bool:
        access = access_of(values.get("script", ""), values.get("args", ()))
        return access is not None and access.needs_review

    def wide_workdir(self, values: Values) -> list[str]:
        """For a review: the sandbox guards the settings of the `workdir` itself, and not of projects further down."""
        if "workdir" not in values or values.get("kind") != "turn":
            return []
        workdir = os.path.realpath(self._folder.path / os.path.expanduser(values["workdir"]))
        if not Path.home().resolve().is_relative_to(workdir):
            return []
        return ["Its `workdir` holds all of your files, so a turn can change any project's scripts and hooks."]

    def warnings(self, values: Values) -> list[str]:
        """For an entry that the owner writes."""
        unusable = [*self._absent_paths(values), *_relative_program(values), *self._unusable_variables(values)]
        return [*unusable, *self._repeats_unheard(values), *self.watcher_warnings(values), *self.wide_workdir(values)]

    def _repeats_unheard(self, values: Values) -> list[str]:
        if not values.get("nag"):
            return []
        with suppress(SchedError):  # `status` tells of a config.yaml that cannot be read
            if not self.channels:
                return [f"Repeats go only to channels, and there is none. Add one with `{Command.ADD_CHANNEL.step()}`."]
        return []

    def _unusable_variables(self, values: Values) -> list[str]:
        """Those in a watcher's arguments. This is not for an agent, which may not learn what secrets.env holds."""
        args = values.get("args", ())
        access = access_of(values.get("script", ""), args)
        if access is None:
            return []
        warnings = []
        for name in dict.fromkeys(variables_in(" ".join(args))):
            if access.calendar != f"${{{name}}}":
                warnings.append(f"${{{name}}} is passed to the watcher as it is written, and not replaced by a value.")
            elif not (self._settings.task_queue or self._may_be_set(name)):
                warnings.append(
                    f"${{{name}}} is not set. Runs fail until you put `{name}=` and the calendar's address in "
                    f"{self._home.secrets_path}."
                )
        return warnings

    def _may_be_set(self, variable: str) -> bool:
        try:
            return variable in os.environ or variable in self._home.secrets()
        except SchedError:
            return True  # `status` tells of a secrets.env that cannot be read

    def _absent_paths(self, values: Values) -> list[str]:
        """Warnings only: they may be made before the first run, or be on a worker."""
        paths = {name: self._folder.path / os.path.expanduser(values[name]) for name in _PATHS if name in values}
        return [
            f"`{name}` means {one_line(str(path))}, which does not exist. Runs fail until it does."
            for name, path in paths.items()
            if not (self._settings.task_queue or os.path.exists(path))
        ]

    def check_destination(self, destination: Destination) -> None:
        name = destination.address
        if destination.kind == "channel" and name not in self.channels and not self._in_sandbox:
            raise NoChannelError(name, self.channels)
        if destination.kind == "agent" and name == self._folder.name:
            raise SchedError("An agent cannot send to itself.", "Name another agent, or use a turn.")
        if destination.kind == "agent" and not self._in_sandbox:
            self._home.agent(name)

    def _check(self, name: str, values: Values, entry_id: str) -> None:
        value = values[name]
        if name == "runner":
            self._settings.runner_config(value)
        elif name == "script":
            self._check_script(value, entry_id)
        elif name == "sends_to":
            self.check_destination(Destination("agent", value))
        else:
            for destination in value:
                self.check_destination(destination)

    def _check_script(self, script: str, entry_id: str) -> None:
        is_file = not script.startswith(WATCHER_PREFIX)
        if is_file and self._in_sandbox:
            return
        if is_file and ("{id}" in script or self._settings.task_queue):
            # It is written once the id is known, or it is on the workers.
            script_path(script.replace("{id}", entry_id), self._home.scripts_path)
        else:
            script_command(script, self._home.scripts_path)


def _relative_program(values: Values) -> list[str]:
    if "workdir" in values or not values.get("exec", "").startswith(("./", "../")):
        return []
    return ["The command does not run in the folder that you are in. Give the program's whole path, or a `workdir`."]
