"""Adding, listing, testing and removing a home's channels. No address is ever returned."""

import os
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct, structs

from mur_sched.actions.owner.base import require_owner
from mur_sched.actions.owner.channel_setup import unused_name
from mur_sched.actions.owner.outbox import discard
from mur_sched.channels.base import Message, SendError
from mur_sched.channels.opening import open_channel
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.model.config import (
    CHANNEL,
    CHANNEL_TYPE,
    DESKTOP_URL,
    TWO_WAY_SERVICES,
    Address,
    ChannelConfig,
    variables_in,
)
from mur_sched.model.destinations import Destination, parse_name
from mur_sched.model.field_types import Raw, Values, read_request, to_raw
from mur_sched.model.text import one_line
from mur_sched.model.times import to_datetime
from mur_sched.runs.context import HomeConfig
from mur_sched.store.editing import edit_yaml
from mur_sched.store.editing.secrets import save_secrets
from mur_sched.store.home import Home
from mur_sched.store.machine_zone import machine_zone

TEST_TEXT = "This is a test from mur-sched. Results and requests will reach you here."

_OUR_VARIABLES = "CHANNEL_"


class ChannelView(Struct, kw_only=True):
    name: str
    service: str
    default: bool
    buttons: bool = False
    problem: str | None = None  # why nothing can be sent, or why the test did not arrive
    tested: bool = False


def list_channels(home: Home) -> list[ChannelView]:
    require_owner()
    home_config = HomeConfig(home)
    return [channel_view(home_config, name) for name in home_config.config.channels]


def channel_view(home_config: HomeConfig, name: str) -> ChannelView:
    channel = home_config.channel(name)
    service = "webhook" if channel.webhook else Address("url", channel.url or "").service
    view = ChannelView(name=name, service=service, default=name in home_config.config.default_channels)
    view.buttons = bool(channel.buttons)
    try:
        address = home_config.address(channel)
        view.service = address.service
        open_channel(address)
    except SchedError as error:
        view.problem = str(error)
    return view


def try_channel(home: Home, name: str) -> ChannelView:
    """Send a test now, past the outbox. `problem` says why it did not arrive."""
    require_owner()
    home_config = HomeConfig(home)
    view = channel_view(home_config, name)
    view.problem = view.problem or _try(home, home_config, home_config.channel(name))
    view.tested = True
    return view


def add_channel(home: Home, name: str, fields: Raw, *, default: bool = False, replace: bool = False) -> ChannelView:
    """Save a channel with the keys of config.yaml. Its address goes to secrets.env. The first becomes the default."""
    require_owner()
    name = checked_name(home, name, replace=replace)
    values = _read(fields)
    home.create()
    with edit_yaml(home.config_path) as edit:
        home_config = HomeConfig(home)
        checked_name(home, name, replace=replace)  # again, now that nobody else can take it
        _require_usable(home_config.address(_channel(values)))
        key = "url" if "url" in values else "webhook"
        moved = {}
        if not variables_in(values[key]) and values[key] != DESKTOP_URL:
            variable = next(each for each in _variable_names(name) if each not in home_config.variables)
            moved[variable] = values[key]
            values[key] = f"${{{variable}}}"
        edit.mapping("channels")[name] = values
        if (default or not home_config.config.channels) and name not in home_config.config.default_channels:
            edit.items("default_channels").append(name)
        result = edit.result()
        save_secrets(home, moved)  # first, so that a runtime never sees the channel without its address
        edit.save(result)
        _forget_secrets(home, home_config)
    return channel_view(HomeConfig(home), name)


def update_channel(home: Home, name: str, fields: Raw) -> ChannelView:
    """Change keys of config.yaml other than its address."""
    require_owner()
    values = _read(fields)
    if not values:
        raise SchedError("There is nothing to change.", "Give --buttons, --no-buttons or --owner-id.")
    with edit_yaml(home.config_path) as edit:
        home_config = HomeConfig(home)
        _require_usable(home_config.address(structs.replace(home_config.channel(name), **values)))
        edit.mapping("channels", name).update(values)
        edit.save()
    return channel_view(HomeConfig(home), name)


def _require_usable(address: Address) -> None:
    if address.buttons and address.service not in TWO_WAY_SERVICES:
        raise SchedError("Only Telegram and ntfy can hear answers.", "Leave `buttons` out.")
    open_channel(address)


def add_desktop(home: Home) -> ChannelView:
    """Show a test notification, and only if that works, have a default desktop channel. It adds no second one."""
    require_owner()
    home_config = HomeConfig(home)
    known = next((name for name, each in home_config.config.channels.items() if each.url == DESKTOP_URL), None)
    problem = _try(home, home_config, ChannelConfig(url=DESKTOP_URL))
    if problem:
        raise SchedError(problem, Remedy("Choose another channel with {}.", Command.ADD_CHANNEL.step()))
    name = known or add_channel(home, unused_name(home, "desktop"), {"url": DESKTOP_URL}).name
    make_default(home, name)
    view = channel_view(HomeConfig(home), name)
    view.tested = True
    return view


def make_default(home: Home, name: str) -> None:
    """Add a channel to the default ones, unless it is among them."""
    require_owner()
    if name not in home.config().default_channels:
        with edit_yaml(home.config_path) as edit:
            edit.items("default_channels").append(name)
            edit.save()


def remove_channel(home: Home, name: str, *, force: bool = False) -> ChannelView:
    """Remove a channel, the address that `add` stored for it, and what was waiting for it."""
    require_owner()
    home_config = HomeConfig(home)
    view = channel_view(home_config, name)
    users = [] if force else _users(home, name)
    if users:
        raise SchedError(f"The profile of {', '.join(users)} names `{name}`.", "Change that first, or use --force.")
    with edit_yaml(home.config_path) as edit:
        edit.mapping("channels").pop(name, None)
        if view.default:
            edit.data["default_channels"] = [each for each in edit.items("default_channels") if each != name]
        edit.save()
        _forget_secrets(home, home_config)
    discard(home, name, must_exist=False)
    return view


def checked_name(home: Home, name: str, *, replace: bool = False) -> str:
    require_owner()
    try:
        name = parse_name(name)
    except ValueError as error:
        raise SchedError(
            str(error), Remedy("The name comes first: {}.", Command.ADD_CHANNEL.step("NAME", "URL"))
        ) from None
    if name in home.config().channels and not replace:
        raise SchedError(f"There is a channel `{name}` already.", "Choose another name, or use --replace.")
    return name


def _read(fields: Raw) -> Values:
    values = read_request(fields, CHANNEL)
    if "token_file" in values:  # typed from the working folder, where config.yaml counts from the home
        values["token_file"] = os.path.abspath(os.path.expanduser(values["token_file"]))
    return {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}


def _channel(values: Values) -> ChannelConfig:
    try:
        channel: ChannelConfig = CHANNEL_TYPE.read(to_raw(values))
    except ValueError as error:
        raise SchedError(str(error)) from None
    return channel


def _variable_names(name: str) -> Iterator[str]:
    variable = f"{_OUR_VARIABLES}{name.upper().replace('-', '_')}_URL"
    yield variable
    while True:
        yield f"{variable}_{os.urandom(2).hex().upper()}"


def _forget_secrets(home: Home, before: HomeConfig) -> None:
    """Drop the addresses that `add` stored and nothing refers to now. The owner's own variables stay."""
    unused = before.config.variables - home.config().variables
    save_secrets(home, {name: None for name in unused & home.secrets().keys() if name.startswith(_OUR_VARIABLES)})


def _users(home: Home, name: str) -> list[str]:
    users = []
    for agent in home.names():
        with suppress(SchedError):
            if Destination("channel", name) in home.agent(agent).profile().destinations():
                users.append(agent)
    return users


def _try(home: Home, home_config: HomeConfig, channel: ChannelConfig) -> str | None:
    message = Message(
        f"test.{os.urandom(6).hex()}", "mur-sched", "notice", TEST_TEXT, to_datetime(home.now(), machine_zone())
    )
    try:
        for part in open_channel(home_config.address(channel)).parts(message):
            part()
    except SendError as error:
        cause = str(error)
    except SchedError:
        raise
    except Exception as error:  # one of Apprise's plugins may raise anything
        cause = f"{type(error).__name__}: {error}"
    else:
        return None
    return one_line(home_config.known.masker().output(cause), 300)
