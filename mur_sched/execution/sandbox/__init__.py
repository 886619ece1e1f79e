"""Confining an agent with bubblewrap, as far as its profile asks and this machine allows."""

import os
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType

from mur_sched.errors import SchedError
from mur_sched.execution.context import ExecutionContext
from mur_sched.execution.sandbox.agent_programs import copying_login, program_files
from mur_sched.execution.sandbox.bubblewrap import find_bubblewrap, isolation, remedy_for, why_unavailable
from mur_sched.execution.sandbox.layout import Layout
from mur_sched.model.text import one_line

_ENTRYPOINT = [sys.executable, "-I", "-S", str(Path(__file__).with_name("entrypoint.py"))]
# How programs say that they met a read-only folder, or found no socket of tmux, Docker or the service manager.
_REFUSED = (
    r"(?i)read-only file ?system|\bEROFS\b|readonly database|(connecting to|running on) \S*tmux-"
    r"|connect to the docker|connect to (user scope )?bus"
)
_ADVICE = (
    "The sandbox lets a turn write only to its `workdir` and to /tmp, and hides the sockets of tmux, Docker and the "
    "service manager. If it needs more, list the path under `scheduler.writable` in the profile."
)


class Sandbox:
    """One program's confinement. Making it blocks; start `argv` with `env` inside a `with` block on it.

    Where the profile lets the program run unconfined, `argv` and `env` are as they were given.
    """

    def __init__(
        self,
        context: ExecutionContext,
        argv: Sequence[str],
        env: Mapping[str, str],
        *,
        cwd: Path,
        workdir: Path | None,
        programs: Collection[str],
    ) -> None:
        self.argv = list(argv)
        self.env = dict(env)
        self.warnings: list[str] = []  # once the block has ended: what had to be put back
        self._context = context
        self._cwd = cwd
        self._programs = programs
        self._bubblewrap = _usable_bubblewrap(context)
        self._layout = Layout(context, argv, env, workdir, programs) if self._bubblewrap else None
        self._cleanup = ExitStack()

    @property
    def is_confining(self) -> bool:
        return self._layout is not None

    def advice_on(self, printed: str) -> str:
        """What to do, if the program's output shows that the sandbox refused it something."""
        return _ADVICE if self.is_confining and re.search(_REFUSED, printed) else ""

    def __enter__(self) -> "Sandbox":
        if self._layout is None or self._bubblewrap is None:
            return self
        with ExitStack() as cleanup:
            self._layout.show_records_at(cleanup.enter_context(self._context.serving_records()))
            for name, files in program_files(self.env).items():
                stand_in = self._context.sandbox_state / name
                if name in self._programs and stand_in.is_dir():
                    cleanup.enter_context(copying_login(files, stand_in))
            cleanup.callback(self._put_settings_back, self._layout.unmountable)
            start = ["--chdir", os.path.realpath(self._cwd), "--", *_ENTRYPOINT]
            self.argv = [self._bubblewrap, *self._layout.mounts.options(), *isolation(), *start, *self.argv]
            self.env["TMPDIR"] = "/tmp"
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._cleanup.close()

    def _put_settings_back(self, before: Mapping[Path, Path | None]) -> None:
        """A file that does not exist, or a symlink, cannot be mounted read-only. So what appeared there is renamed."""
        for path, target in before.items():
            is_as_before = (path.is_symlink() and path.readlink() == target) if target else not os.path.lexists(path)
            if is_as_before:
                continue
            renamed = path.with_name(f"{path.name}.from-sandbox-{os.urandom(2).hex()}")
            with suppress(OSError):
                path.rename(renamed)
            with suppress(OSError):
                if target:
                    path.symlink_to(target)
            self.warnings.append(
                f"{one_line(str(path))} was written while the sandbox ran, and would take effect outside it, so it was "
                f"renamed to {one_line(renamed.name)}. To allow it, list it under `scheduler.writable` in the profile."
            )


def _usable_bubblewrap(context: ExecutionContext) -> str | None:
    if context.settings.sandbox == "off":
        return None
    program = find_bubblewrap()
    cause = why_unavailable(program)
    if cause and context.settings.sandbox == "required":
        raise SchedError(
            f"`scheduler.sandbox` is `required`, and {cause}, so nothing was started.",
            f"{remedy_for(cause)}, or set `auto`.",
        )
    return None if cause else program
