"""What the commands that stay up share: an event loop, signals and a log."""

import asyncio
import gc
import signal
import sys
import time
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

import typer

from mur_sched.cli.render.output import say, style

T = TypeVar("T")


def run_async(work: Coroutine[Any, Any, T]) -> T:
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


def log(lines: Iterable[str]) -> None:
    with suppress(OSError):  # a closed pipe or a full disk stops the log, not the work
        say(*lines)


def log_time() -> str:
    # Without an argument, strftime reads a coarser clock, which just after a slot still shows the second before.
    return style(time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(time.time())), dim=True)
