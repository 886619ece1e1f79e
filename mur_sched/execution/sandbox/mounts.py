"""A sandbox's file system, built up as a table of mounts. All that is not in the table is read-only.

Every path is a real one, without symlinks. The deepest mount above a path decides what can be done with it.
"""

import os
from pathlib import Path
from typing import Literal

from msgspec import Struct

Access = Literal["read-only", "writable", "stand-in", "hidden"]


class Mount(Struct, frozen=True):
    access: Access  # what is written to a stand-in does not reach the machine's own folder at that place
    options: tuple[str, ...]  # bubblewrap's, without the mount point


class Mounts:
    def __init__(self) -> None:
        self._mounts: dict[Path, Mount] = {
            Path("/"): Mount("read-only", ("--ro-bind", "/")),
            Path("/dev"): Mount("stand-in", ("--dev",)),
        }
        self._hidden_folders: list[Path] = []

    def access_to(self, path: Path) -> Access:
        mount_point = next(each for each in (path, *path.parents) if each in self._mounts)
        return self._mounts[mount_point].access

    def is_mounted(self, path: Path) -> bool:
        return path in self._mounts

    def read_only(self, path: Path, source: Path | None = None) -> None:
        self._mounts[path] = Mount("read-only", ("--ro-bind-try", str(source or path)))

    def writable(self, path: Path, source: Path | None = None) -> None:
        self._mounts[path] = Mount("writable", ("--dev-bind-try", str(source or path)))

    def stand_in(self, path: Path, source: Path | None = None) -> None:
        """Another folder in its place: by default an empty one, which is gone with the sandbox."""
        self._mounts[path] = Mount("stand-in", ("--bind", str(source)) if source else ("--tmpfs",))

    def hide(self, path: Path) -> None:
        if path.is_dir():
            self._mounts[path] = Mount("hidden", ("--tmpfs",))
            self._hidden_folders.append(path)
        else:
            self._mounts[path] = Mount("hidden", ("--ro-bind", os.devnull))

    def make_folder(self, path: Path) -> None:
        self._mounts[path] = Mount("hidden", ("--dir",))

    def make_link(self, path: Path, target: Path) -> None:
        self._mounts[path] = Mount("hidden", ("--symlink", str(target)))

    def options(self) -> list[str]:
        self._pin_parents()
        options = []
        for path in sorted(self._mounts):
            options += [*self._mounts[path].options, str(path)]
        # These become read-only last, once the mount points inside them have been made.
        for path in self._hidden_folders:
            if self._mounts[path].options == ("--tmpfs",):
                options += ["--remount-ro", str(path)]
        return options

    def _pin_parents(self) -> None:
        """A mount point cannot be renamed. Any other writable parent could be swapped for a forged one."""
        for path in list(self._mounts):
            for parent in reversed(path.parents):
                if parent not in self._mounts and self.access_to(parent) == "writable":
                    self.writable(parent)
