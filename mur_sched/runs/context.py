"""What a home's config and secrets mean for one agent: routes, masking, and the children's environment."""

import os
from typing import Literal

from mur_sched.errors import NotFoundError
from mur_sched.model.config import Address, ChannelConfig, Config, NoChannelError, expand_variables, variables_in
from mur_sched.model.profile import Profile
from mur_sched.model.routing import Router
from mur_sched.runs.known_secrets import KnownSecrets, read_token
from mur_sched.store.home import AgentFolder, Home


class HomeConfig:
    """The home's config and variables, as they were when this was made."""

    def __init__(self, home: Home) -> None:
        self._folder = home.path
        self.config: Config = home.config()
        self.stored = home.secrets()
        self.variables = self.stored | dict(os.environ)
        self.own_names = self.config.variables
        self.known = KnownSecrets(home, self.config, self.stored)

    def channel(self, name: str) -> ChannelConfig:
        channels = self.config.channels
        if name not in channels:
            raise NoChannelError(name, channels)
        return channels[name]

    def address(self, channel: ChannelConfig) -> Address:
        """A token file is read anew each time, since another program may rotate it."""
        url = expand_variables(channel.url or channel.webhook or "", self.variables).strip()
        kind: Literal["url", "webhook"] = "url" if channel.url else "webhook"
        return Address(kind, url, self._token(channel), channel.owner_id, bool(channel.buttons), channel.api_url)

    def variable(self, name: str) -> str:
        return expand_variables(f"${{{name}}}", self.variables).strip()

    def _token(self, channel: ChannelConfig) -> str | None:
        if channel.token_file:
            return read_token(self._folder / os.path.expanduser(channel.token_file))
        return channel.token_env and self.variable(channel.token_env)


class AgentContext:
    """An agent as it is now set up. `listeners` are the embedding program's channels for every result or notice."""

    def __init__(
        self, folder: AgentFolder, profile: Profile, home_config: HomeConfig, listeners: dict[str, str] | None = None
    ) -> None:
        self.folder = folder
        self.profile = profile
        self.home_config = home_config
        self.listeners = listeners or {}
        inline = [each for each in profile.destinations() if each.kind in ("webhook", "slack")]
        self.inline = {destination.label: destination for destination in inline}
        self.withheld = set(home_config.own_names)  # the variables that no child process inherits
        for destination in inline:
            is_slack = destination.kind == "slack"
            self.withheld.update([destination.address] if is_slack else variables_in(destination.address))
        self.mask = home_config.known.masker(profile)
        self.router = Router(profile.settings, home_config.config.default_channels)

    def has_buttons(self, label: str) -> bool:
        channel = self.home_config.config.channels.get(label)
        return channel is not None and bool(channel.buttons)

    def address(self, label: str) -> Address:
        """Where a label in the outbox now leads."""
        destination = self.inline.get(label)
        if destination:
            if destination.kind == "slack":
                return Address("slack", self.home_config.variable(destination.address))
            return self.home_config.address(ChannelConfig(webhook=destination.address))
        if ":" in label:
            raise NotFoundError(f"The profile no longer has the address of {label}.", "Put it back.")
        return self.home_config.address(self.home_config.channel(label))
