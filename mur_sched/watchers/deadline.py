"""A time limit on code that has none of its own."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class _Overdue(BaseException):
    """Not an Exception, which a library would report as an error of its own."""


@contextmanager
def deadline(seconds: float, *, of_processor_time: bool = False) -> Iterator[None]:
    """Raises TimeoutError in the block. Processor time does not pass while the machine is busy with other work."""

    def on_alarm(*_: object) -> None:
        raise _Overdue

    timer = signal.ITIMER_VIRTUAL if of_processor_time else signal.ITIMER_REAL
    alarm = signal.SIGVTALRM if of_processor_time else signal.SIGALRM
    signal.signal(alarm, on_alarm)
    signal.setitimer(timer, seconds)
    try:
        yield
    except _Overdue:
        raise TimeoutError from None
    finally:
        signal.setitimer(timer, 0)
