"""The file system as a confined agent sees it: all as it is, except for what would let it grant itself anything."""

import os
import site
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from mur_sched.model.settings import SANDBOX_MARK

_WRITABLE = ("schedule-proposals", "signals")
_MOST_LINKS = 40

Mounts = dict[Path, tuple[str, ...]]  # bubblewrap's option for each place, less the place itself


def mount_options(home: Path, folder: Path, default_channels: Collection[str]) -> list[str]:
    """Options for bubblewrap. Folders are bound, not files: a file that is replaced outside slips its mount."""
    home = home.resolve()
    guarded: Mounts = {path: ("--ro-bind", str(path)) for path in _installation()}
    if home.is_dir():
        guarded |= _linked_out(home, folder.name) | {home: ("--tmpfs",)} | _own(home, folder)
        guarded |= {home / SANDBOX_MARK / name: ("--dir",) for name in ("", *default_channels)}
    mounts = _pinned_parents(guarded) | guarded
    options = [word for path in sorted(mounts) for word in (*mounts[path], str(path))]
    sealed = [word for path, how in mounts.items() if how == ("--tmpfs",) for word in ("--remount-ro", str(path))]
    return ["--dev-bind", "/", "/", *options, *sealed]


def _installation() -> set[Path]:
    """The code that the runtime and the owner's commands will load next."""
    places = [
        sys.prefix,
        sys.base_prefix,
        str(Path(__file__).parents[2]),
        site.USER_SITE if site.ENABLE_USER_SITE else None,
    ]
    return {path for place in places if place and (path := Path(place).resolve()).is_dir() and path != path.parent}


def _own(home: Path, folder: Path) -> Mounts:
    if not (real := folder.resolve()).is_dir():
        return {}
    mounts: Mounts = {}
    for place in {home / "agents" / folder.name, real}:
        mounts[place] = ("--ro-bind", str(real))
        for name in _WRITABLE:
            if not (real / name).is_symlink():
                (real / name).mkdir(mode=0o700, exist_ok=True)
                mounts[place / name] = ("--bind", str(real / name))
    profile = real / "profile.yaml"
    if (target := profile.resolve()).is_relative_to(home) and not target.is_relative_to(real):
        mounts[target] = ("--ro-bind", str(target))  # its folder stays hidden, and nothing there is writable
    return mounts


def _linked_out(home: Path, agent: str) -> Mounts:
    """Parts of the home that are really elsewhere, as in a folder of dotfiles."""
    agents = list((home / "agents").glob("*"))
    profiles = [target for folder in agents for target in _targets(folder / "profile.yaml")]
    mounts: Mounts = {target.parent: ("--ro-bind", str(target.parent)) for target in profiles if target.parent.is_dir()}
    private = [home / name for name in ("config.yaml", "secrets.env", "scripts", "agents")]
    for path in (*private, *(folder for folder in agents if folder.name != agent)):
        if path.is_symlink() and path.exists():
            mounts[path.resolve()] = ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull)
    return {path: how for path, how in mounts.items() if not path.is_relative_to(home)}


def _targets(link: Path) -> Iterator[Path]:
    """Each step from a symlink to its file, since any of them could be pointed elsewhere."""
    for _ in range(_MOST_LINKS):
        if not link.is_symlink():
            return
        target = link.parent / link.readlink()
        yield (link := target.parent.resolve() / target.name)


def _pinned_parents(guarded: Mounts) -> Mounts:
    """A mount point cannot be renamed. Any other parent could be moved aside, and a forged one put in its place."""
    parents = {parent for path in guarded for parent in path.parents[:-1]}
    return {
        parent: ("--dev-bind", str(parent))
        for parent in parents
        if guarded.keys().isdisjoint((parent, *parent.parents)) and os.access(parent.parent, os.W_OK)
    }
