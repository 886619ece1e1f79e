"""What a home's config and secrets mean for one agent: routes, masking, and the children's environment."""

import os
from typing import Literal

from mur_sched.model.config import Address, Channel, Config, NoChannelError, expand_variables, variables_in
from mur_sched.model.destinations import AGENT_PREFIX, labels
from mur_sched.model.entry import Routing
from mur_sched.model.errors import NotFoundError
from mur_sched.model.profile import Profile
from mur_sched.runs.known_secrets import KnownSecrets, read_token
from mur_sched.store.home import AgentFolder, Home


class HomeConfig:
    """The home's config and variables, as they were when this was made."""

    def __init__(self, home: Home) -> None:
        self._folder = home.path
        self.config: Config = home.config()
        stored = home.secrets()
        self.variables = stored | dict(os.environ)
        self.own_names = self.config.variables
        self.known = KnownSecrets(home, self.config, stored)

    def channel(self, name: str) -> Channel:
        channels = self.config.channels
        if name not in channels:
            raise NoChannelError(name, channels)
        return channels[name]

    def address(self, channel: Channel) -> Address:
        """A token file is read anew each time, since another program may rotate it."""
        url = expand_variables(channel.url or channel.webhook or "", self.variables).strip()
        kind: Literal["url", "webhook"] = "url" if channel.url else "webhook"
        return Address(kind, url, self._token(channel), channel.owner_id, channel.buttons, channel.api_url)

    def variable(self, name: str) -> str:
        return expand_variables(f"${{{name}}}", self.variables).strip()

    def _token(self, channel: Channel) -> str | None:
        if channel.token_file:
            return read_token(self._folder / os.path.expanduser(channel.token_file))
        return channel.token_env and self.variable(channel.token_env)


class AgentContext:
    """An agent as it is now set up. `listeners` are the embedding program's channels for every result or notice."""

    def __init__(
        self, folder: AgentFolder, profile: Profile, secrets: HomeConfig, listeners: dict[str, str] | None = None
    ) -> None:
        self.folder, self.profile, self.secrets = folder, profile, secrets
        self.listeners = listeners or {}
        inline = [each for each in profile.destinations() if each.kind in ("webhook", "slack")]
        self.inline = {destination.label: destination for destination in inline}
        self.withheld = secrets.own_names | {
            name
            for each in inline
            for name in (variables_in(each.address) if each.kind == "webhook" else [each.address])
        }
        self.mask = secrets.known.masker(profile)
        self.result_channels = labels(profile.settings.on_task_complete) or secrets.config.default_channels
        self._notice_channels = labels(profile.settings.on_error)

    def address(self, label: str) -> Address:
        """Where a label in the outbox now leads."""
        if destination := self.inline.get(label):
            if destination.kind == "slack":
                return Address("slack", self.secrets.variable(destination.address))
            return self.secrets.address(Channel(webhook=destination.address))
        if ":" in label:
            raise NotFoundError(f"The profile no longer has the address of {label}.", "Put it back.")
        return self.secrets.address(self.secrets.channel(label))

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
