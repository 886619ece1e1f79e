"""The `run` command, and its log."""

import asyncio
import gc
import signal
import sys
import time
from collections.abc import Callable, Coroutine, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, TypeVar

import typer

from mur_sched.cli import completion
from mur_sched.cli import options as o
from mur_sched.cli.output import as_json, say, state, style
from mur_sched.model.errors import SchedError
from mur_sched.model.text import one_line
from mur_sched.model.times import iso
from mur_sched.runtime.events import Event
from mur_sched.runtime.host import Host
from mur_sched.runtime.loop import Runtime

T = TypeVar("T")

_due = lru_cache(maxsize=1024)(iso)


def run(
    ctx: typer.Context,
    agents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Default: all, now and later.", autocompletion=completion.agents),
    ] = None,
    drain: Annotated[bool, typer.Option("--drain", help="Handle what is due, sends included, and exit.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Log a line of JSON for each event.")] = False,
) -> None:
    """Run the runtime: fire entries, give agents their turns, and deliver the results.

    `mur-sched run`

    `mur-sched run mur --drain`
    """
    runtime = Runtime(o.home(ctx), agents or (), Host(on_events=log_as_json if json else log_readably))

    async def serve() -> None:
        stop_on_signals(runtime.stop)
        if not drain:
            await runtime.run()
        elif troubles := await runtime.drain():
            raise SchedError("\n".join(dict.fromkeys(troubles)))

    in_a_loop(serve())


def in_a_loop(work: Coroutine[Any, Any, T]) -> T:
    """Set the interpreter up for a long life with a punctual loop."""
    gc.freeze()
    gc.enable()
    sys.setswitchinterval(0.0002)  # while a thread reads YAML, the loop waits this long after each call to SQLite

    async def until_signalled() -> T:
        task = asyncio.ensure_future(work)
        stop_on_signals(task.cancel)
        return await task

    try:
        return asyncio.run(until_signalled())
    except asyncio.CancelledError:
        raise typer.Exit(130) from None


def stop_on_signals(stop: Callable[[], object]) -> None:
    hangup = () if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else (signal.SIGHUP,)  # `nohup` is respected
    for number in (signal.SIGINT, signal.SIGTERM, *hangup):
        asyncio.get_running_loop().add_signal_handler(number, stop)


def log_as_json(events: Sequence[Event]) -> None:
    _log(as_json(_fields(event)) for event in events if event.event != "loaded")


def log_readably(events: Sequence[Event]) -> None:
    now = style(time.strftime("%Y-%m-%d %H:%M:%S"), dim=True)
    _log(f"{now}  {event.agent or 'mur-sched'}  {_words(event)}" for event in events)


def _log(lines: Iterable[str]) -> None:
    with suppress(OSError):  # a closed pipe or a full disk stops the log, not the schedule
        say(*lines)


def _fields(event: Event) -> dict[str, object]:
    fields: dict[str, object] = {"event": event.event}
    if event.agent:
        fields["agent"] = event.agent
    if run := event.run:
        fields |= {"entry": run.entry or None, "due": _due(run.due, event.zone), "outcome": run.outcome}
        fields |= {"id": run.id, "late": run.late > 0} | ({"error": run.error} if run.error else {})
    elif event.event != "ready":
        fields["text"] = event.text
    return fields


def _words(event: Event) -> str:
    if (run := event.run) is None:
        return f"{style(event.event, 'red' if event.event == 'error' else None)}: {one_line(event.text, 1000)}"
    remarks = " (late)" * bool(run.late) + f" ({run.slots:,} slots)" * (run.slots > 1)
    said = one_line((run.error or run.output)[:400], 200)
    return f"{run.entry or run.cause}  {state(run.outcome or 'will retry')}{remarks}  {said}".rstrip()
