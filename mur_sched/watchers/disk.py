"""`watch:disk`: a disk that runs low, one that gets markedly worse, and one that has room again."""

import os
from argparse import Namespace

from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.watchers.main import main
from mur_sched.watchers.state import WatcherState

DEFAULT_ABOVE = 90
_MARGIN = 1.1  # the headroom at which a disk has recovered; above 1, so that one at the limit does not flap


class Usage(Struct, frozen=True):
    """Room is what an ordinary user can still have, as `df` counts it."""

    free: int
    room: float  # in percent of the space
    inode_room: float

    @classmethod
    def of(cls, path: str) -> "Usage":
        try:
            disk = os.statvfs(os.path.expanduser(path))
        except OSError as error:
            raise SchedError(f"Cannot measure {path}: {error.strerror}.") from None
        space = disk.f_blocks - disk.f_bfree + disk.f_bavail
        inodes = disk.f_files - disk.f_ffree + disk.f_favail
        return cls(
            disk.f_bavail * disk.f_frsize,
            100 * disk.f_bavail / space if space else 100,
            100 * disk.f_favail / inodes if disk.f_files and inodes else 100,
        )

    def headroom(self, above: float | None, min_free: int | None) -> float:
        """The room that is left, over the least that is wanted. At 1 or under, the disk is low."""
        ratios = [self.free / min_free] if min_free else []
        if above is not None or not ratios:
            most_used = DEFAULT_ABOVE if above is None else above
            least = max(100 - most_used, 1e-9)
            ratios.append(min(self.room, self.inode_room) / least)
        return min(ratios)

    def __str__(self) -> str:
        free = f"{self.free / 2**30:,.1f} GB" if self.free >= 2**30 else f"{self.free / 2**20:.1f} MB"
        inodes = f", {100 - self.inode_room:.0f}% of inodes used" if self.inode_room < self.room else ""
        return f"{100 - self.room:.0f}% full, {free} free{inodes}"


def poll(options: Namespace, state: WatcherState) -> None:
    if options.repeat:
        state.queue.clear()  # each run gives the present state, which an older one would contradict
    for path in dict.fromkeys(options.paths):
        usage = Usage.of(path)
        last_reported = state.levels.get(path)
        headroom = usage.headroom(options.above, options.min_free)
        is_new_or_worse = last_reported is None or headroom < last_reported / 2
        recovered_above = 1 if options.repeat else _MARGIN
        if headroom <= 1 and (is_new_or_worse or options.repeat):
            state.enqueue("Disk space", f"{path} is low: {usage}")
            state.levels[path] = headroom
        elif last_reported is not None and headroom > recovered_above:
            del state.levels[path]
            if not options.repeat:  # with --repeat, no output already means that the disk has room
                state.enqueue("Disk space", f"{path} has room again: {usage}")


if __name__ == "__main__":
    main("disk", poll)
