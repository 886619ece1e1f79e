"""Child processes: no terminal, bounded output, and no survivors when one is ended."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import cast

from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.execution.process_trees import kill_run_processes, record_process
from mur_sched.execution.threads import in_background
from mur_sched.model.jobs import Result
from mur_sched.model.records import Outcome

MAX_OUTPUT = 1 << 20
_TAIL = 4096  # of a longer output, so that its last line is still read
CUT_MARK = "\n[… cut here: "
_GRACE = 1.0
_STDIN, _STDOUT, _STDERR = 0, 1, 2


class Exit(Struct, frozen=True):
    status: int
    stdout: str
    stderr: str
    was_ended: bool = False  # by a timeout, a stop or the runtime's own end

    def as_cut_short(self) -> Result:
        """With all that it had printed. Whoever ended it says why."""
        return Result(self.stdout, self.end_of_stderr, Outcome.INTERRUPTED)

    @property
    def end_of_stderr(self) -> str:
        return _tail_of(self.stderr.strip())

    def failure(self, program: str) -> str:
        """Why it failed, in words."""
        how = f"exited with status {self.status}" if self.status > 0 else f"was ended by signal {-self.status}"
        output = "\n".join(_tail_of(stream.strip()) for stream in (self.stderr, self.stdout) if stream.strip())
        return f"{program} {how}" + (f": {output}" if output else ".")


def _tail_of(text: str, limit: int = 4000) -> str:
    """Without a line that is cut in two, since half of a secret would not be masked."""
    if len(text) <= limit:
        return text
    tail = text[-limit:]
    return tail.partition("\n")[2] or tail.partition(" ")[2] or tail


class BoundedOutput:
    """The start and the end of what a program prints."""

    def __init__(self) -> None:
        self.head = bytearray()
        self.tail = b""
        self.size = 0

    def add(self, data: bytes) -> None:
        self.size += len(data)
        self.head += data[: MAX_OUTPUT - len(self.head)]
        self.tail = (self.tail + data)[-_TAIL:]

    def text(self) -> str:
        if self.size > MAX_OUTPUT:
            mark = f"{CUT_MARK}{self.size:,} bytes is past the limit of 1 MB]\n".encode()
            # Without the lines that were cut in two, since half of a secret would not be masked.
            kept = self.head[: MAX_OUTPUT - _TAIL - len(mark)]
            self.head = (kept.rpartition(b"\n")[0] or kept) + mark + self.tail.partition(b"\n")[2]
        return self.head.decode(errors="replace")


class _Child(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.streams = {_STDOUT: BoundedOutput(), _STDERR: BoundedOutput()}
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.streams[fd].add(cast(bytes, data))

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


def require_folder(cwd: Path) -> None:
    if not cwd.is_dir():
        raise SchedError(f"The folder {cwd} does not exist.", "Make it, or change the entry's `workdir`.")


async def run_process(
    argv: Sequence[str],
    *,
    stdin: str | None,
    env: Mapping[str, str],
    cwd: Path,
    ends_leftovers: bool = False,
    time_to_cancel: float = 0,
) -> Exit:
    """Run a program to its end. With `ends_leftovers`, whatever it leaves running is then ended.

    Cancelling this ends the program with all that it started, and returns what it had printed. With `time_to_cancel`,
    the program alone gets SIGTERM that long before the others.
    """
    require_folder(cwd)
    try:
        transport, child = await asyncio.get_running_loop().subprocess_exec(
            _Child, *argv, stdin=DEVNULL if stdin is None else PIPE, env=env, cwd=cwd, start_new_session=True
        )
    except OSError as error:
        raise SchedError(
            f"`{argv[0]}` cannot be started: {error.strerror}.", "Check that it is on the runtime's PATH."
        ) from None
    kill_all = partial(kill_run_processes, env["MUR_SCHED_HOME"], [env["MUR_RUN"]], transport.get_pid())
    record = record_process(env["MUR_SCHED_HOME"], env["MUR_RUN"], transport.get_pid())
    was_ended = False
    try:
        if stdin is not None:
            pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(_STDIN))
            pipe.write(stdin.encode())
            pipe.write_eof()
        await child.exited.wait()
        await _wait_briefly(child.closed)  # something that it left in the background may hold the pipes open
        if ends_leftovers:
            await in_background(kill_all)
    except asyncio.CancelledError:
        was_ended = not child.exited.is_set()
        if was_ended and time_to_cancel:
            with suppress(ProcessLookupError):
                transport.terminate()
            await _wait_briefly(child.exited, time_to_cancel)
        await in_background(kill_all)
        await _wait_briefly(child.closed)  # a program of another user's, or one stuck in the kernel, cannot be ended
    finally:
        with suppress(OSError):
            record.unlink()
        with suppress(PermissionError):
            transport.close()
    return Exit(
        transport.get_returncode() or 0, child.streams[_STDOUT].text(), child.streams[_STDERR].text(), was_ended
    )


async def _wait_briefly(event: asyncio.Event, seconds: float = _GRACE) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
