"""The `service` commands."""

import os
from collections.abc import Iterator
from typing import Annotated

import typer

from mur_sched.cli import options as o
from mur_sched.cli.render.output import say, show, style
from mur_sched.model.text import one_line, plural
from mur_sched.service import Service, ServiceView
from mur_sched.service.launch import LaunchSpec


def install(
    ctx: typer.Context,
    page: Annotated[bool, typer.Option("--page", help="Serve the web page too.")] = False,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The page's port. Implies --page.")] = None,
    manager: Annotated[
        str | None, typer.Option(metavar="systemd|launchd|process", help="Default: the first that answers.")
    ] = None,
    start: Annotated[bool, typer.Option("--start/--no-start", help="Start it now. Default: yes.")] = True,
    print_only: Annotated[bool, typer.Option("--print", help="Print the definition, and change nothing.")] = False,
    json: o.Json = False,
) -> None:
    """Install and start the service, with this shell's PATH, proxies and model keys. Run it again if they change.

    `mur-sched service install --page`

    `mur-sched service install --manager systemd --print`
    """
    service = Service(o.home(ctx))
    launch = LaunchSpec.of(o.home(ctx), page=page, port=port)
    if print_only:
        say(service.definition(launch, manager).decode().rstrip())
    else:
        show(
            service.install(launch, manager, start=start),
            json,
            lambda view: [*service_lines(view), view.advice, *view.notes],
        )


def uninstall(ctx: typer.Context, json: o.Json = False) -> None:
    """Stop the service and remove it. Agents, history and the log stay."""
    service = Service(o.home(ctx))
    before = service.status()
    summary = f"Removed {one_line(before.file)}." if before.file else "No service was installed."
    show(service.uninstall(), json, lambda _: ["Stopped the service.", summary] if before.running else [summary])


def start(ctx: typer.Context, json: o.Json = False) -> None:
    """Start the service, and wait until its runtime is alive. Where none is installed, start a plain process."""
    show(Service(o.home(ctx)).start(), json, service_lines)


def stop(ctx: typer.Context, json: o.Json = False) -> None:
    """Stop the service. Runs under way get a short time to finish."""
    show(Service(o.home(ctx)).stop(), json, service_lines)


def status(ctx: typer.Context, json: o.Json = False) -> None:
    """Say whether the service is running. Exits 1 when it is not."""
    view = Service(o.home(ctx)).status()
    show(view, json, service_lines)
    if not view.running:
        raise typer.Exit(1)


def logs(
    ctx: typer.Context,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, help="How many of the last lines.")] = 50,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on as lines are added.")] = False,
) -> None:
    """Show the service's log.

    `mur-sched service logs --follow`
    """
    argv = Service(o.home(ctx)).log_command(lines, follow=follow)
    os.execvp(argv[0], argv)


def service_lines(view: ServiceView) -> Iterator[str]:
    if view.running:
        serving = plural(len(view.agents), "agent")
        yield f"The service is {style('running', 'green')} as {view.what} (pid {view.pid}), for {serving}."
    elif view.installed:
        yield f"The service is {style('stopped', 'yellow')}. Start it with `mur-sched service start`."
    else:
        yield "No service is installed or running. See `mur-sched service install`."
    if view.file:
        yield style(f"  {one_line(view.file)}", dim=True)
