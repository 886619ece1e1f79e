"""What a home's config and secrets mean for one agent: routes, masking, and the children's environment."""

import os
import re
from contextlib import suppress
from typing import Literal

from mur_sched.model.config import DESKTOP_URL, Address, Channel, Config, NoChannelError, filled, references
from mur_sched.model.destinations import AGENT_PREFIX, labels
from mur_sched.model.entry import Routing
from mur_sched.model.errors import NotFoundError, SchedError
from mur_sched.model.masking import Masker, secrets_in
from mur_sched.model.profile import Profile
from mur_sched.store.files import read_bytes
from mur_sched.store.home import AgentFolder, Home, unreadable

_TOKEN_BYTES = 16 << 10
_SECRET_NAME = r"(?i)(^|_)(token|secret|password|passwd|api_?key|key)$"


class Secrets:
    """The home's config and variables, as they were when this was made."""

    def __init__(self, home: Home) -> None:
        self._folder = home.path
        self.config: Config = home.config()
        stored = home.secrets()
        self.variables = stored | dict(os.environ)
        self.own_names = self.config.variables
        named = {*stored, *self.own_names, *(name for name in os.environ if re.search(_SECRET_NAME, name))}
        self.values = {*stored.values(), *(self.variables[name] for name in named if name in self.variables)}
        if self.config.temporal and self.config.temporal.api_key:
            self.values.add(self.config.temporal.api_key)
        for channel in self.config.channels.values():
            with suppress(SchedError):
                if channel.url != DESKTOP_URL:
                    self.values.update(secrets_in(filled(channel.url or channel.webhook or "", self.variables)))
            with suppress(SchedError):
                self.values.add(self._token(channel) or "")

    def channel(self, name: str) -> Channel:
        channels = self.config.channels
        if name not in channels:
            raise NoChannelError(name, channels)
        return channels[name]

    def address(self, channel: Channel) -> Address:
        """A token file is read anew each time, since another program may rotate it."""
        url = filled(channel.url or channel.webhook or "", self.variables).strip()
        kind: Literal["url", "webhook"] = "url" if channel.url else "webhook"
        return Address(kind, url, self._token(channel), channel.owner_id, channel.buttons, channel.api_url)

    def variable(self, name: str) -> str:
        return filled(f"${{{name}}}", self.variables).strip()

    def _token(self, channel: Channel) -> str | None:
        if channel.token_file:
            with unreadable(path := self._folder / os.path.expanduser(channel.token_file)):
                return read_bytes(path, _TOKEN_BYTES).decode("utf-8-sig").strip()
        return channel.token_env and self.variable(channel.token_env)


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
        hidden += [each.address for each in inline if each.kind == "webhook"]
        self.mask = Masker([*secrets.values, *(secret for each in hidden for secret in secrets_in(each))])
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
