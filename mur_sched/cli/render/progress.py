"""A line that says a slow command is still working. It is erased before anything else is printed."""

import sys
import threading

from mur_sched.cli.render.layout import wants_colour

_SLOW_AFTER = 1.0  # seconds
_ERASE_LINE = "\r\x1b[K"


class ProgressLine:
    def __init__(self) -> None:
        self._timer: threading.Timer | None = None
        self._is_shown = False

    def show_if_slow(self) -> None:
        if sys.stdout.isatty() and wants_colour(sys.stderr):
            self._timer = threading.Timer(_SLOW_AFTER, self._show)
            self._timer.start()

    def erase(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        if self._is_shown:
            self._is_shown = False
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)

    def _show(self) -> None:
        self._is_shown = True
        print("Working…", end="", file=sys.stderr, flush=True)


progress_line = ProgressLine()
