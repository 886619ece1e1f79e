"""The `channel` commands."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from mur_sched.actions.owner import channels, outbox
from mur_sched.actions.owner.channel_setup import fields_for
from mur_sched.actions.owner.channels import ChannelView
from mur_sched.actions.owner.outbox import Backlog
from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.commands.channel_prompts import KINDS, ask_fields, ask_kind
from mur_sched.cli.render.output import show
from mur_sched.cli.render.tables import table
from mur_sched.errors import SchedError
from mur_sched.model.config import CHANNEL
from mur_sched.model.field_types import Values
from mur_sched.model.text import plural

AnyChannel = Annotated[
    str | None, typer.Argument(metavar="[NAME]", help="The channel. Default: all.", autocompletion=completion.channels)
]
OnlyAgent = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only this agent's.", autocompletion=completion.agents)
]


def _option_for(name: str, metavar: str) -> Any:
    return typer.Option("--" + name.replace("_", "-"), metavar=metavar, help=CHANNEL[name].description)


def add(
    ctx: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="What entries will call it.")] = None,
    address: Annotated[
        str | None,
        typer.Argument(metavar="[URL]", help="An Apprise URL, a webhook, or desktop, telegram, ntfy or email."),
    ] = None,
    url: Annotated[str | None, _option_for("url", "URL")] = None,
    webhook: Annotated[str | None, _option_for("webhook", "URL")] = None,
    token_env: Annotated[str | None, _option_for("token_env", "VARIABLE")] = None,
    token_file: Annotated[str | None, _option_for("token_file", "FILE")] = None,
    owner_id: Annotated[str | None, _option_for("owner_id", "ID")] = None,
    api_url: Annotated[str | None, _option_for("api_url", "URL")] = None,
    buttons: Annotated[bool | None, typer.Option(help=CHANNEL["buttons"].description, show_default=False)] = None,
    default: Annotated[bool, typer.Option("--default", help="Add it to the default channels.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a channel of this name.")] = False,
    test: Annotated[bool, typer.Option(help="Send a test. Exits 1 if that fails; the channel is kept.")] = True,
    json: o.Json = False,
) -> None:
    """Add a channel, and send it a test. With no address, it asks. The first channel becomes the default.

    Examples: `mur-sched channel add desktop`, `mur-sched channel add phone telegram`,
    `mur-sched channel add ops --webhook https://example.com/hook --token-env OPS_TOKEN`
    """
    home = o.home(ctx)
    addresses = [each for each in (address, url, webhook) if each is not None]
    if len(addresses) > 1:
        raise typer.BadParameter("Give one address: as an argument, with --url, or with --webhook.")
    if name is None:
        _require_terminal()
        if not (url or webhook):
            address = ask_kind()
        name = typer.prompt("A name for it", default=address if address in KINDS[:-1] else None)
    name = channels.checked_name(home, name, replace=replace)
    given = {key: ctx.params[key] for key in CHANNEL if ctx.params[key] is not None}
    if not address and name in KINDS:
        address = name
    fields = {} if url or webhook else _fields(address, api_url)
    view = channels.add_channel(home, name, fields | given, default=default, replace=replace)
    if test:
        view = channels.try_channel(home, name)
    show(view, json, _added)
    if view.problem:
        raise SchedError(
            f"The test failed: {view.problem}",
            f"\nMend it with `mur-sched channel add {name} --replace`, or drop it: `mur-sched channel remove {name}`.",
        )


def update(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The channel.", autocompletion=completion.channels)],
    buttons: Annotated[bool | None, typer.Option(help=CHANNEL["buttons"].description, show_default=False)] = None,
    owner_id: Annotated[str | None, _option_for("owner_id", "ID")] = None,
    json: o.Json = False,
) -> None:
    """Turn a channel's buttons on or off.

    `mur-sched channel update phone --buttons`
    """
    view = channels.update_channel(o.home(ctx), name, {"buttons": buttons, "owner_id": owner_id})
    show(view, json, lambda view: [f"Updated {view.name}: its buttons are {'on' if view.buttons else 'off'}."])


def list_channels(ctx: typer.Context, json: o.Json = False) -> None:
    """List the channels. Addresses are secrets, and are not shown."""
    show(channels.list_channels(o.home(ctx)), json, _table)


def send_test(ctx: typer.Context, name: AnyChannel = None, json: o.Json = False) -> None:
    """Send a test now. Exits 1 if one does not arrive."""
    home = o.home(ctx)
    names = [name] if name else [view.name for view in channels.list_channels(home)]
    if not names:
        raise SchedError("There is no channel to test.", "Make one with `mur-sched channel add`.")
    views = [channels.try_channel(home, each) for each in names]
    show(views, json, lambda views: [f"{view.name}: {'failed' if view.problem else 'sent'}" for view in views])
    failed = [f"{view.name}: {view.problem}" for view in views if view.problem]
    if failed:
        raise SchedError("\n".join(failed))


def remove(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The channel.", autocompletion=completion.channels)],
    force: Annotated[bool, typer.Option("--force", help="Even if a profile names it.")] = False,
    json: o.Json = False,
) -> None:
    """Remove a channel and its stored address, and discard what was waiting for it."""
    view = channels.remove_channel(o.home(ctx), name, force=force)
    remark = " It was a default channel." if view.default else ""
    show(view, json, lambda view: [f"Removed {view.name}.{remark}"])


def resend(ctx: typer.Context, name: AnyChannel = None, agent: OnlyAgent = None, json: o.Json = False) -> None:
    """Send failed deliveries again, and try waiting ones now. No run is repeated."""
    show(outbox.resend(o.home(ctx), name, agent), json, lambda backlogs: _backlogs(backlogs, "queued"))


def discard(ctx: typer.Context, name: AnyChannel = None, agent: OnlyAgent = None, json: o.Json = False) -> None:
    """Let go of failed and waiting deliveries. The inbox keeps their text."""
    show(outbox.discard(o.home(ctx), name, agent), json, lambda backlogs: _backlogs(backlogs, "discarded"))


def _fields(address: str | None, api_url: str | None) -> Values:
    if address and address not in KINDS[1:]:
        return fields_for(address)
    _require_terminal()
    return ask_fields(address or ask_kind(), api_url)


def _require_terminal() -> None:
    if not sys.stdin.isatty():
        raise typer.BadParameter("With no terminal to ask at, give a name and an address: `channel add NAME URL`.")


def _added(view: ChannelView) -> Iterator[str]:
    tested = " A test was sent." if view.tested and not view.problem else ""
    yield f"Added {view.name} ({view.service}).{tested}"
    yield "Results and notices go there by default." if view.default else f"Use it with `--deliver {view.name}`."


def _table(views: list[ChannelView]) -> list[str]:
    if not views:
        return ["No channels, so results reach only the inbox. Make one with `mur-sched channel add`."]
    rows = [(view.name, view.service, "yes" if view.default else "", "on" if view.buttons else "") for view in views]
    notes = [[view.problem] if view.problem else [] for view in views]
    return table(("NAME", "SERVICE", "DEFAULT", "BUTTONS"), rows, flexible="NAME", notes=notes)


def _backlogs(backlogs: list[Backlog], done: str) -> Iterator[str]:
    for each in backlogs:
        yield f"{each.agent}: {plural(each.count, 'delivery')} to {each.channel} {done}."
    if not backlogs:
        yield "Nothing has failed or is waiting."
    elif done == "queued" and not all(each.runtime_alive for each in backlogs):
        yield "No runtime is alive to send them. Run `mur-sched run --drain`."
