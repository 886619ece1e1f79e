"""The `worker` command, and its log."""

from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from mur_sched.cli import options as o
from mur_sched.cli.daemon import log, log_time, run_async, stop_on_signals
from mur_sched.cli.render.output import as_json, state
from mur_sched.model import field_types
from mur_sched.model.field_types import Field, read_request
from mur_sched.model.settings import SCHEDULER
from mur_sched.model.text import one_line
from mur_sched.temporal import require_extra

if TYPE_CHECKING:
    from mur_sched.temporal.worker import WorkerEvent

_OPTIONS = {
    "task_queue": Field(
        field_types.list_of(SCHEDULER["task_queue"].type.read, {}),
        "Can be repeated. Default: those that the profiles name.",
    ),
    "grace": Field(field_types.duration(0), "How long runs under way may go on once it is told to stop."),
}


def worker(
    ctx: typer.Context,
    agents: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: all.")] = None,
    task_queue: Annotated[
        list[str] | None, typer.Option(metavar="QUEUE", help=_OPTIONS["task_queue"].description)
    ] = None,
    max_parallel: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, metavar="N", help="Runs at once from each queue. Default: as in config.yaml."),
    ] = None,
    grace: Annotated[str, typer.Option(metavar="DURATION", help=_OPTIONS["grace"].description)] = "2s",
    json: o.JsonLog = False,
) -> None:
    """Execute turns and scripts for a runtime elsewhere, through Temporal."""
    values = read_request({"task_queue": task_queue or [], "grace": grace}, _OPTIONS)
    require_extra()
    from mur_sched.temporal.worker import Worker

    def log_event(event: "WorkerEvent") -> None:
        log([as_json(msgspec.to_builtins(event)) if json else _describe(event)])

    temporal_worker = Worker(
        o.home(ctx),
        agents or (),
        values["task_queue"],
        max_parallel=max_parallel,
        grace=values["grace"],
        on_event=log_event,
    )

    async def serve() -> None:
        stop_on_signals(temporal_worker.stop)
        await temporal_worker.run()

    run_async(serve())


def _describe(event: "WorkerEvent") -> str:
    subject = one_line(event.run or "worker")
    return f"{log_time()}  {subject}  {state(event.failure or event.event)}  {one_line(event.text, 400)}".rstrip()
