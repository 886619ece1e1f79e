"""The `run` command, and its log."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

import typer

from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.daemon import log, log_time, run_async, stop_on_signals
from mur_sched.cli.render.output import as_json_lines, state, style
from mur_sched.errors import SchedError
from mur_sched.model.text import one_line
from mur_sched.model.times import iso
from mur_sched.runtime.hooks import Event, RuntimeHooks
from mur_sched.runtime.loop import Runtime

_cached_iso = lru_cache(maxsize=1024)(iso)


def run(
    ctx: typer.Context,
    agents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Default: all, now and later.", autocompletion=completion.agents),
    ] = None,
    drain: Annotated[bool, typer.Option("--drain", help="Handle what is due, sends included, and exit.")] = False,
    json: o.JsonLog = False,
) -> None:
    """Run the runtime: fire entries, give agents their turns, and deliver the results.

    `mur-sched run`

    `mur-sched run mur --drain`
    """
    runtime = Runtime(o.home(ctx), agents or (), logging_hooks(json))

    async def serve() -> None:
        stop_on_signals(runtime.stop)
        if not drain:
            await runtime.run()
            return
        problems = await runtime.drain()
        if problems:
            raise SchedError("\n".join(dict.fromkeys(problems)))

    run_async(serve())


def logging_hooks(wants_json: bool) -> RuntimeHooks:
    return RuntimeHooks(on_events=_log_as_json if wants_json else _log_readably)


def _log_as_json(events: Sequence[Event]) -> None:
    lines = as_json_lines([_fields(event) for event in events if event.event != "loaded"])
    if lines:
        log([lines])


def _log_readably(events: Sequence[Event]) -> None:
    now = log_time()
    log(f"{now}  {event.agent or 'mur-sched'}  {_describe(event)}" for event in events)


def _fields(event: Event) -> dict[str, object]:
    run = event.run
    if run:
        return {
            "event": event.event,
            "agent": event.agent,
            "entry": run.entry or None,
            "due": _cached_iso(run.due, event.zone),
            "outcome": run.outcome,
            "id": run.id,
            "late": run.late > 0,
            "error": run.error or None,
        }
    if event.event == "ready":
        return {"event": "ready"}
    return {"event": event.event, "agent": event.agent, "text": event.text}


def _describe(event: Event) -> str:
    run = event.run
    if run is None:
        return f"{style(event.event, 'red' if event.event == 'error' else None)}: {one_line(event.text, 1000)}"
    remarks = ""
    if run.late:
        remarks += " (late)"
    if run.slots > 1:
        remarks += f" ({run.slots:,} times)"
    detail = one_line((run.error or run.output)[:400], 200)
    return f"{run.entry or run.cause}  {state(run.outcome or 'will retry')}{remarks}  {detail}".rstrip()
