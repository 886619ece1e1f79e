"""Adding, listing, testing and removing a home's channels. No address is ever returned."""

import os
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from mur_sched.actions.owner.base import require_owner
from mur_sched.actions.owner.outbox import discard
from mur_sched.channels.base import Message, SendError
from mur_sched.channels.senders import sender_for
from mur_sched.model.config import CHANNEL, CHANNEL_FORM, DESKTOP_URL, Address, Channel, variables_in
from mur_sched.model.destinations import Destination, parse_name
from mur_sched.model.errors import SchedError
from mur_sched.model.field_types import Raw, Values, read_request, to_raw
from mur_sched.model.text import one_line
from mur_sched.model.times import to_datetime
from mur_sched.runs.context import HomeConfig
from mur_sched.store.editing import edit_yaml
from mur_sched.store.editing.secrets import save_secrets
from mur_sched.store.home import Home, machine_zone

TEST_TEXT = "This is a test from mur-sched. Results and requests will reach you here."

_OUR_VARIABLES = "CHANNEL_"


class ChannelView(Struct, kw_only=True):
    name: str
    service: str
    default: bool
    problem: str | None = None  # why nothing can be sent, or why the test did not arrive
    tested: bool = False


def list_channels(home: Home) -> list[ChannelView]:
    require_owner()
    secrets = HomeConfig(home)
    return [channel_view(secrets, name) for name in secrets.config.channels]


def channel_view(secrets: HomeConfig, name: str) -> ChannelView:
    channel = secrets.channel(name)
    service = "webhook" if channel.webhook else Address("url", channel.url or "").service
    view = ChannelView(name=name, service=service, default=name in secrets.config.default_channels)
    try:
        view.service = (address := secrets.address(channel)).service
        sender_for(address)
    except SchedError as error:
        view.problem = str(error)
    return view


def try_channel(home: Home, name: str) -> ChannelView:
    """Send a test now, past the outbox. `problem` says why it did not arrive."""
    require_owner()
    view = channel_view(secrets := HomeConfig(home), name)
    view.problem = view.problem or _try(home, secrets, secrets.channel(name))
    view.tested = True
    return view


def add_channel(home: Home, name: str, fields: Raw, *, default: bool = False, replace: bool = False) -> ChannelView:
    """Save a channel with the keys of config.yaml. Its address goes to secrets.env. The first becomes the default."""
    require_owner()
    name, values = checked_name(home, name, replace=replace), _read(fields)
    home.create()
    with edit_yaml(home.config_path) as edit:
        secrets = HomeConfig(home)
        checked_name(home, name, replace=replace)  # again, now that nobody else can take it
        sender_for(secrets.address(_channel(values)))
        key = "url" if "url" in values else "webhook"
        moved = {}
        if not variables_in(values[key]) and values[key] != DESKTOP_URL:
            variable = next(each for each in _variable_names(name) if each not in secrets.variables)
            moved[variable], values[key] = values[key], f"${{{variable}}}"
        edit.mapping("channels")[name] = values
        if (default or not secrets.config.channels) and name not in secrets.config.default_channels:
            edit.items("default_channels").append(name)
        result = edit.result()
        save_secrets(home, moved)  # first, so that a runtime never sees the channel without its address
        edit.save(result)
        _forget_secrets(home, secrets)
    return channel_view(HomeConfig(home), name)


def add_desktop(home: Home) -> ChannelView:
    """Show a test notification, and only if that works, have a desktop channel. Calling it again adds no second."""
    require_owner()
    secrets = HomeConfig(home)
    known = next((name for name, each in secrets.config.channels.items() if each.url == DESKTOP_URL), None)
    if problem := _try(home, secrets, Channel(url=DESKTOP_URL)):
        raise SchedError(problem, "Choose another channel with `mur-sched channel add`.")
    view = channel_view(secrets, known) if known else add_channel(home, "desktop", {"url": DESKTOP_URL})
    view.tested = True
    return view


def remove_channel(home: Home, name: str, *, force: bool = False) -> ChannelView:
    """Remove a channel, the address that `add` stored for it, and what was waiting for it."""
    require_owner()
    view = channel_view(secrets := HomeConfig(home), name)
    if not force and (users := _users(home, name)):
        raise SchedError(f"The profile of {', '.join(users)} names `{name}`.", "Change that first, or use --force.")
    with edit_yaml(home.config_path) as edit:
        edit.mapping("channels").pop(name, None)
        if view.default:
            edit.data["default_channels"] = [each for each in edit.items("default_channels") if each != name]
        edit.save()
        _forget_secrets(home, secrets)
    discard(home, name, must_exist=False)
    return view


def checked_name(home: Home, name: str, *, replace: bool = False) -> str:
    require_owner()
    try:
        name = parse_name(name)
    except ValueError as error:
        raise SchedError(str(error), "The name comes first: `mur-sched channel add NAME URL`.") from None
    if name in home.config().channels and not replace:
        raise SchedError(f"There is a channel `{name}` already.", "Choose another name, or use --replace.")
    return name


def _read(fields: Raw) -> Values:
    values = read_request(fields, CHANNEL)
    if "token_file" in values:  # typed from the working folder, where config.yaml counts from the home
        values["token_file"] = os.path.abspath(os.path.expanduser(values["token_file"]))
    return {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}


def _channel(values: Values) -> Channel:
    try:
        channel: Channel = CHANNEL_FORM.read(to_raw(values))
    except ValueError as error:
        raise SchedError(str(error)) from None
    return channel


def _variable_names(name: str) -> Iterator[str]:
    yield (variable := f"{_OUR_VARIABLES}{name.upper().replace('-', '_')}_URL")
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


def _try(home: Home, secrets: HomeConfig, channel: Channel) -> str | None:
    message = Message(
        f"test.{os.urandom(6).hex()}", "mur-sched", "notice", TEST_TEXT, to_datetime(home.now(), machine_zone())
    )
    try:
        for part in sender_for(secrets.address(channel))(message):
            part()
    except SendError as error:
        cause = str(error)
    except SchedError:
        raise
    except Exception as error:  # one of Apprise's plugins may raise anything
        cause = f"{type(error).__name__}: {error}"
    else:
        return None
    return one_line(secrets.known.masker().output(cause), 300)
