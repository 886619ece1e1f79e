"""What a sandbox shows: all is read-only but a short list, and the home is hidden but for the agent's own folder."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mur_sched.execution.context import ExecutionContext
from mur_sched.execution.sandbox import paths
from mur_sched.execution.sandbox.agent_programs import llm_files, mount_program_folder, program_files
from mur_sched.execution.sandbox.bubblewrap import program_folders
from mur_sched.execution.sandbox.mounts import Mounts
from mur_sched.execution.sandbox.paths import real
from mur_sched.model.config import expand_variables
from mur_sched.model.private_files import PRIVATE_FILES
from mur_sched.model.settings import SANDBOX_MARK

_DROP_FOLDERS = ("schedule-proposals", "signals")
_LOCKS = ("runtime.lock", "edit.lock")


class Layout:
    """`workdir` is writable, and `programs` are the agent programs that may be started.

    `unmountable` has the settings that no mount can protect, each with the target that it has as a symlink, or None if
    it does not exist.
    """

    def __init__(
        self,
        context: ExecutionContext,
        argv: Sequence[str],
        env: Mapping[str, str],
        workdir: Path | None,
        programs: Collection[str],
    ) -> None:
        self.mounts = Mounts()
        self.unmountable: dict[Path, Path | None] = {}
        self._context = context
        self._env = env
        self._home = real(context.home)
        self._folder = real(context.folder)
        self._listed = listed_as_writable(context)
        writable = list(self._listed)
        if workdir:
            writable.append(real(workdir))
        if "llm" in programs:
            llm_files(env).folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            writable.append(real(llm_files(env).folder))

        self._empty_the_temporary_folders([*argv, *map(str, writable)])
        for path in writable:
            if path.exists() and not path.is_relative_to(self._home):
                self.mounts.writable(path)
        for name, files in program_files(env).items():
            if name in programs and real(files.folder) not in self._listed:
                mount_program_folder(self.mounts, files, context.sandbox_state / name)
        self._protect_settings(writable, programs)
        self._hide(socket for socket in paths.control_sockets(os.environ) if socket not in self._listed)
        self._hide_the_home()
        self._show_the_agents_folder(writable)

    def show_records_at(self, socket: Path) -> None:
        """The database is read through this socket, because any program that can open the file can also lock it."""
        for folder in self._agent_folder_paths():
            self.mounts.read_only(folder / "state.db", socket)

    def _empty_the_temporary_folders(self, words: list[str]) -> None:
        """What the turn's command and environment name in them stays, read-only."""
        named = [value for name, value in self._env.items() if name not in (*paths.SOCKET_VARIABLES, "OLDPWD")]
        needed = [self._context.home, self._home, self._folder, real(Path.home()), *paths.installation()]
        needed += paths.link_targets(self._folder / "profile.yaml")
        text = "\n".join([*words, *named, *map(str, needed)])
        for folder in sorted(paths.temporary_folders(os.environ)):
            self.mounts.stand_in(folder)
        for folder in sorted(paths.temporary_folders(os.environ)):
            for name in set(re.findall(rf"(?<![\w./-]){re.escape(str(folder))}/([^/\s\"':;,)]+)", text)):
                self._keep_visible(folder / name)
            for path in (*needed, *(Path(word) for word in words)):  # whole paths, which may have spaces
                if folder in path.parents:
                    self._keep_visible(folder / path.relative_to(folder).parts[0])

    def _keep_visible(self, path: Path) -> None:
        if path.name in (".", "..") or self.mounts.is_mounted(path):
            return
        if path.is_symlink():
            self.mounts.make_link(path, real(path))
            if self.mounts.access_to(real(path)) == "stand-in" and not real(path).is_relative_to(self._home):
                self.mounts.read_only(real(path))
        elif path.is_dir() or path.is_file():
            self.mounts.read_only(path)

    def _protect_settings(self, writable: list[Path], programs: Collection[str]) -> None:
        """Inside a writable folder, whatever would be run outside the sandbox later stays read-only."""
        folders_on_path = [Path(each) for each in program_folders(os.environ.get("PATH", ""))]
        for folder in folders_on_path:
            if self.mounts.access_to(real(folder)) == "writable":
                with suppress(OSError):
                    folder.mkdir(parents=True, exist_ok=True)  # or a turn could make it, and put a `bwrap` there
        claude_state = real(Path.home() / ".claude.json")
        if "claude" in programs and self.mounts.access_to(claude_state) == "writable" and not claude_state.exists():
            claude_state.write_text("{}\n")  # or Claude Code would make it in each turn, only to have it set aside
        llm = llm_files(self._env)
        settings = [
            *folders_on_path,
            *paths.installation(),
            *paths.users_settings(),
            *(files.folder for files in program_files(self._env).values()),
            *(llm.folder / name for name in llm.settings),
            *(path for folder in writable if folder.is_dir() for path in paths.projects_settings(folder)),
            *(link for link in (self._context.home, *self._context.home.parents) if link.is_symlink()),
        ]
        for path in settings:
            self._protect(real(path.parent) / path.name)

    def _protect(self, path: Path) -> None:
        if path in self._listed:
            return
        if path.is_symlink() or not path.exists():
            if self.mounts.access_to(path) == "writable":
                self.unmountable[path] = path.readlink() if path.is_symlink() else None
            if path in (self._context.home, *self._context.home.parents):
                return  # what it leads to is the home, or a folder that holds much else
        target = real(path)
        if target.exists() and target not in self._listed and self.mounts.access_to(target) == "writable":
            self.mounts.read_only(target)

    def _hide(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.exists() and self.mounts.access_to(path) in ("read-only", "writable"):
                self.mounts.hide(path)

    def _hide_the_home(self) -> None:
        """With the parts of it that are really elsewhere, as in a folder of dotfiles."""
        home = self._home
        agents = list((self._home / "agents").glob("*"))
        for agent in agents:
            for target in paths.link_targets(agent / "profile.yaml"):
                if target.parent.is_dir() and self.mounts.access_to(target.parent) == "writable":
                    self.mounts.read_only(target.parent)
        private = [home / name for name in (*PRIVATE_FILES, "scripts", "agents")]
        private += [agent for agent in agents if agent.name != self._context.folder.name]
        elsewhere = [real(path) for path in (*private, *self._context.token_files)]
        self._hide(path for path in elsewhere if not path.is_relative_to(home))
        self.mounts.hide(home)
        for name in ("", *self._context.default_channels):
            self.mounts.make_folder(home / SANDBOX_MARK / name)

    def _show_the_agents_folder(self, writable: list[Path]) -> None:
        folder = self._folder
        for name in ("state.db", *_LOCKS):
            # Only made, never opened: closing the database's file would drop this process's locks on it.
            with suppress(FileExistsError):
                (folder / name).touch(0o600, exist_ok=False)
        subfolders = [path.relative_to(folder) for path in writable if folder in path.parents and path.is_dir()]
        subfolders = [each for each in subfolders if each.parts[0] != "script-state"]  # scripts run unconfined
        for name in _DROP_FOLDERS:
            if not (folder / name).is_symlink():
                (folder / name).mkdir(mode=0o700, exist_ok=True)
                subfolders.append(Path(name))
        for mount_point in self._agent_folder_paths():
            self.mounts.read_only(mount_point, folder)
            for subfolder in subfolders:
                self.mounts.writable(mount_point / subfolder, folder / subfolder)
            for name in _LOCKS:
                self.mounts.hide(mount_point / name)
        profile = real(folder / "profile.yaml")
        if profile.is_relative_to(self._home) and not profile.is_relative_to(folder):
            self.mounts.read_only(profile)  # its folder stays hidden, and nothing there is writable

    def _agent_folder_paths(self) -> set[Path]:
        return {self._home / "agents" / self._context.folder.name, self._folder}


def listed_as_writable(context: ExecutionContext) -> list[Path]:
    variables = {"UID": str(os.getuid()), **context.variables}
    return [real(context.path(expand_variables(typed, variables))) for typed in context.settings.writable]
