"""The `serve` command."""

from typing import Annotated

import typer

from mur_sched.cli import options as o
from mur_sched.cli.render.output import as_json, say


def serve(
    ctx: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="On 127.0.0.1. 0 takes a free one.")] = 8737,
    run: Annotated[bool, typer.Option("--run", help="Run the runtime in this process too.")] = False,
    json: o.JsonLog = False,
) -> None:
    """Serve the web page and the JSON API, and print the address that signs you in.

    `mur-sched serve --run`
    """
    from mur_sched.cli.commands.runtime import logging_hooks
    from mur_sched.cli.daemon import run_async, stop_on_signals
    from mur_sched.runtime.loop import Runtime
    from mur_sched.web.server import WebServer

    home = o.home(ctx)
    runtime = Runtime(home, (), logging_hooks(json)) if run else None
    server = WebServer(home, port, runtime)

    def announce() -> None:
        say(as_json({"event": "listening", "url": server.url}) if json else f"Open {server.url}")

    async def work() -> None:
        stop_on_signals(server.stop)
        await server.run(announce)

    run_async(work())
