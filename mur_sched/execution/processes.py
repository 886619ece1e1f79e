"""Child processes: no terminal, bounded output, and no survivors when one is ended."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import cast

from msgspec import Struct

from mur_sched.execution.ending import end_processes
from mur_sched.model.errors import SchedError

MAX_OUTPUT = 1 << 20
_TAIL = 4096  # of a longer output, so that its last line is still heard
CUT_MARK = "\n[… cut here: "
_GRACE = 1.0


class Exit(Struct, frozen=True):
    status: int
    stdout: str
    stderr: str

    def failure(self, program: str) -> str:
        """Why it failed, in words."""
        how = f"exited with status {self.status}" if self.status > 0 else f"was ended by signal {-self.status}"
        said = "\n".join(_ending(stream.strip()) for stream in (self.stderr, self.stdout) if stream.strip())
        return f"{program} {how}" + (f": {said}" if said else ".")


def _ending(text: str, limit: int = 4000) -> str:
    """Without a line that is cut in two, since half of a secret would not be masked."""
    if len(text) <= limit:
        return text
    tail = text[-limit:]
    return tail.partition("\n")[2] or tail.partition(" ")[2] or tail


class _Stream:
    def __init__(self) -> None:
        self.head, self.tail, self.size = bytearray(), b"", 0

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
        self.streams = {1: _Stream(), 2: _Stream()}
        self.exited, self.closed = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.streams[fd].add(cast(bytes, data))

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def run_process(argv: Sequence[str], *, stdin: str | None, env: Mapping[str, str], cwd: Path) -> Exit:
    """Run a program to its end. If this is cancelled, so is the program, with all that it started."""
    if not cwd.is_dir():
        raise SchedError(f"The folder {cwd} does not exist.", "Make it, or change the entry's `workdir`.")
    try:
        transport, child = await asyncio.get_running_loop().subprocess_exec(
            _Child, *argv, stdin=DEVNULL if stdin is None else PIPE, env=env, cwd=cwd, start_new_session=True
        )
    except OSError as error:
        raise SchedError(
            f"`{argv[0]}` cannot be started: {error.strerror}.", "Check that it is on the runtime's PATH."
        ) from None
    try:
        if stdin is not None:
            pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
            pipe.write(stdin.encode())
            pipe.write_eof()
        await child.exited.wait()
        with suppress(TimeoutError):  # something that it left in the background may hold the pipes open
            await asyncio.wait_for(child.closed.wait(), _GRACE)
    except asyncio.CancelledError:
        await asyncio.to_thread(end_processes, env["MUR_SCHED_HOME"], [env["MUR_RUN"]], transport.get_pid())
        with suppress(TimeoutError):  # a program of another user's, or one stuck in the kernel, cannot be ended
            await asyncio.wait_for(child.exited.wait(), _GRACE)
        raise
    finally:
        with suppress(PermissionError):
            transport.close()
    return Exit(transport.get_returncode() or 0, child.streams[1].text(), child.streams[2].text())
