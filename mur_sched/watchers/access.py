"""What a watcher's arguments let it read or send that is private: for reviews, standing grants and starting it."""

import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.model.text import one_line
from mur_sched.watchers.arguments import calendar_address, is_path, origin, token_variable, variable_named

_ADDRESS_VARIABLE = "MUR_CALENDAR"


class Access(Struct, frozen=True):
    token: str | None = None  # the name of a variable
    token_origin: str = ""
    names_its_token: bool = False
    folder: str | None = None
    calendar: str | None = None  # a path, an address or `${NAME}`

    @classmethod
    def of(cls, watcher: str, options: Namespace) -> "Access":
        if watcher == "folder":
            return cls(folder=options.path)
        if watcher == "calendar":
            return cls(calendar=options.calendar)
        token = token_variable(options)
        if token is None:
            return cls()
        return cls(token, origin(getattr(options, "url", None) or options.api_url), bool(options.token_env))

    @property
    def path(self) -> str | None:
        return self.calendar if self.calendar and is_path(self.calendar) else self.folder

    @property
    def written_address(self) -> str | None:
        """A calendar's address, if it stands in the arguments themselves."""
        return None if self.path or variable_named(self.calendar or "") else self.calendar

    @property
    def needs_review(self) -> bool:
        """True if the arguments choose a folder, a calendar or a token, which no standing grant leaves to an agent."""
        return bool(self.folder or self.calendar or self.names_its_token)

    def warnings(self) -> list[str]:
        if self.token:
            unencrypted = ", without encryption" if self.token_origin.startswith("http://") else ""
            receiver = one_line(self.token_origin)
            return [f"It sends the value of {self.token}, if that is set, to {receiver}{unencrypted}."]
        if self.folder:
            return [f"The agent can read the names and sizes of the files that it reports in {one_line(self.folder)}."]
        if self.written_address:
            return [
                f"The address of its calendar, at {one_line(origin(self.written_address))}, is kept in the profile, "
                "which the agent can read. If it is private, put it in secrets.env, and give ${NAME} in its place."
            ]
        if self.calendar:
            return [f"The agent can read the events that it reports from {one_line(self.calendar)}."]
        return []

    def check_path(self, home: Path, agent_folder: Path) -> None:
        """A watcher runs outside the sandbox, so it must not show an agent the parts of the home that that hides."""
        if self.path is None:
            return
        path = Path(os.path.realpath(os.path.expanduser(self.path)))
        if path.is_relative_to(home.resolve()) and not path.is_relative_to(agent_folder.resolve()):
            raise SchedError(
                f"{one_line(self.path)} leads into mur-sched's home, where a watcher may read only its agent's folder.",
                "Watch a place outside the home.",
            )

    def with_address_hidden(
        self, arguments: Sequence[str], variables: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """The arguments and further environment to start it with. Every user of a machine can list the arguments."""
        if self.calendar is None or self.path:
            return list(arguments), {}
        hidden = [f"${{{_ADDRESS_VARIABLE}}}" if argument == self.calendar else argument for argument in arguments]
        return hidden, {_ADDRESS_VARIABLE: calendar_address(self.calendar, variables)}
