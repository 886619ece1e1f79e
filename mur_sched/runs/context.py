"""What a home's config and secrets mean for one agent: routes, masking, and the children's environment."""

import os
import re
from contextlib import suppress
from pathlib import Path

from mur_sched.model.config import Config, filled, references
from mur_sched.model.destinations import AGENT_PREFIX, labels
from mur_sched.model.entry import Routing
from mur_sched.model.errors import SchedError
from mur_sched.model.masking import Masker
from mur_sched.model.profile import Profile
from mur_sched.store.home import AgentFolder, Home

_SECRET_NAME = r"(?i)(^|_)(token|secret|password|passwd|api_?key|key)$"


class Secrets:
    """The home's config and variables, as they were when this was made."""

    def __init__(self, home: Home) -> None:
        self.config: Config = home.config()
        stored = home.secrets()
        self.variables = stored | dict(os.environ)
        self.own_names = self.config.variables
        named = {*stored, *self.own_names, *(name for name in os.environ if re.search(_SECRET_NAME, name))}
        self.values = {*stored.values(), *(self.variables[name] for name in named if name in self.variables)}
        for channel in self.config.channels.values():
            with suppress(SchedError):
                self.values.add(filled(channel.url or channel.webhook or "", self.variables))
            with suppress(OSError, ValueError):
                if channel.token_file:
                    self.values.add((home.path / Path(channel.token_file).expanduser()).read_text().strip())


class Context:
    """An agent as it is now set up. `listeners` are the embedding program's channels for every result or notice."""

    def __init__(
        self, folder: AgentFolder, profile: Profile, secrets: Secrets, listeners: dict[str, str] | None = None
    ) -> None:
        self.folder, self.profile, self.secrets = folder, profile, secrets
        self.listeners = listeners or {}
        inline = [each for each in profile.destinations() if each.kind in ("webhook", "slack")]
        self.inline = {destination.label: destination for destination in inline}
        self.withheld = secrets.own_names | {
            name for each in inline for name in (references(each.address) if each.kind == "webhook" else [each.address])
        }
        hidden = [secrets.variables.get(name, "") for name in self.withheld]
        self.mask = Masker([*secrets.values, *hidden, *(each.address for each in inline if each.kind == "webhook")])
        self.result_channels = labels(profile.settings.on_task_complete) or secrets.config.default_channels
        self._notice_channels = labels(profile.settings.on_error)

    def for_results(self, routing: Routing) -> tuple[str, ...]:
        channels = self.result_channels if routing.deliver is None else routing.deliver
        forward = AGENT_PREFIX + routing.sends_to if routing.sends_to else None
        return (*channels, forward) if forward and forward not in channels else channels

    def for_notices(self, routing: Routing) -> tuple[str, ...]:
        """Its own `on_error`, else the profile's, else wherever its results go, other agents aside."""
        if routing.on_error is not None:
            return routing.on_error
        as_results = routing.deliver or self.result_channels
        return self._notice_channels or tuple(name for name in as_results if not name.startswith(AGENT_PREFIX))
