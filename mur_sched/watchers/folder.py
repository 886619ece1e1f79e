"""`watch:folder`: the new files of a folder, once they have stopped growing."""

import os
import time
from argparse import Namespace
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from mur_sched.errors import SchedError
from mur_sched.files import is_open_for_writing
from mur_sched.model.text import plural
from mur_sched.model.times import MINUTE, format_duration
from mur_sched.watchers.environment import RunEnvironment
from mur_sched.watchers.main import main
from mur_sched.watchers.state import MAX_GONE, KnownFile, WatcherState, short_digest

MAX_FILES = 100_000

_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".opdownload", ".filepart", ".tmp", ".!qb", ".aria2")
_CLOCK_MARGIN = MINUTE  # a file server's clock can be behind ours


def poll(options: Namespace, state: WatcherState) -> None:
    run = RunEnvironment.read()
    now = run.started
    files = _files_in(options, state, now)
    keys = {path: short_digest(os.fsencode(path)) for path in files}
    absent = {key: state.files[key] for key in state.files.keys() - keys.values() if state.files[key].is_reported}
    absent_by_content = {(known.inode, known.size, known.modified): key for key, known in absent.items()}
    heading = f"{'New or changed' if options.edits else 'New'} files in {options.path}"
    room = state.room()
    present = {}
    waiting = []
    there_before = 0
    for path, status in sorted(files.items(), key=lambda each: (each[1].st_mtime_ns, each[0])):
        file = KnownFile(status.st_ino, status.st_size, status.st_mtime_ns, now)
        known = state.files.get(keys[path])
        former_name = absent_by_content.pop((file.inode, file.size, file.modified), None)
        was_there_before = not (state.has_polled or options.all) and status.st_ctime < state.since
        there_before += was_there_before
        if former_name or was_there_before or _is_old(file, known, edits=options.edits):
            absent.pop(former_name or "", None)
            present[keys[path]] = replace(file, unchanged_since=0, is_reported=True)
            continue
        if known and known.has_content_of(file):
            file = replace(file, unchanged_since=min(known.unchanged_since, now))
        why_it_waits = _why_it_waits(path, status, now - file.unchanged_since, options.settle)
        if why_it_waits:
            waiting.append(f"{path} | {why_it_waits}")
        elif room > 0:
            room -= state.enqueue(heading, f"{path} | {_size(file.size)}")
            file = replace(file, unchanged_since=0, is_reported=True)
        present[keys[path]] = file
    # Absent files are remembered, or all of a drive's files would be news when it is mounted again.
    gone = [(key, replace(known, is_absent=True)) for key, known in state.files.items() if key in absent]
    state.files = dict(gone[-MAX_GONE if present else -MAX_FILES :]) | present
    state.has_polled = True
    if run.is_test:
        _explain_unreported(waiting, there_before, state)


def _explain_unreported(waiting: list[str], there_before: int, state: WatcherState) -> None:
    """A test has only a copy of the state, so no real run prints these lines."""
    heading = "Not reported by this test"
    if there_before:
        files = plural(there_before, "file")
        state.enqueue(heading, f"{files} from before the entry was added. `--all` would report such files.")
    for line in waiting:
        state.enqueue(heading, line)


def _is_old(file: KnownFile, known: KnownFile | None, *, edits: bool) -> bool:
    if known is None or not known.is_reported:
        return False
    return known.has_content_of(file) or not (edits or known.is_absent)


def _why_it_waits(path: str, status: os.stat_result, seen_unchanged_for: float, settle: int) -> str:
    """Empty once it has stopped growing."""
    # A file that was last written long ago need not be seen twice. A copy can set mtime back, but not ctime.
    if seen_unchanged_for < settle and time.time() - status.st_ctime < settle + _CLOCK_MARGIN:
        return f"It is reported once a later run finds that it has not changed for {format_duration(settle)}."
    # Firefox and aria2 make the file under its final name at the start, with another beside it until the end.
    if any(os.path.lexists(path + suffix) for suffix in (".part", ".aria2")):
        return "It is still being downloaded."
    return "A program still has it open for writing." if is_open_for_writing(Path(path)) else ""


def _files_in(options: Namespace, state: WatcherState, now: float) -> dict[str, os.stat_result]:
    """Plain files only. No link is followed, so nothing outside the folder is listed."""
    top = os.path.expanduser(options.path)
    folders = [top]
    files = {}
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not _is_left_out(entry.name)]
            for entry in entries:
                if options.recursive and entry.is_dir(follow_symlinks=False) and not _is_the_home(entry.path):
                    folders.append(entry.path)
                elif entry.is_file(follow_symlinks=False) and _matches(entry.name, options.match):
                    with suppress(FileNotFoundError):
                        files[entry.path] = entry.stat(follow_symlinks=False)
        except OSError as error:
            if folder == top:
                raise SchedError(f"Cannot list {options.path}: {error.strerror}.") from None
            if not isinstance(error, FileNotFoundError):
                state.report_problem(
                    f"A folder in {options.path} cannot be listed", f"{folder}: {error.strerror}.", now
                )
        if len(files) > MAX_FILES:
            raise SchedError(
                f"{options.path} has more than {MAX_FILES:,} files.", "Watch a smaller folder, or use `--match`."
            )
    return files


def _is_the_home(folder: str) -> bool:
    """It holds the files of other agents."""
    home = os.environ.get("MUR_SCHED_HOME")
    return home is not None and os.path.realpath(folder) == os.path.realpath(home)


def _is_left_out(name: str) -> bool:
    """Hidden files, editors' locks and backups, and downloads that are not finished."""
    return name.startswith((".", "~$")) or name.lower().endswith(("~", *_UNFINISHED))


def _matches(name: str, patterns: list[str] | None) -> bool:
    return not patterns or any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)


def _size(size: int) -> str:
    for unit, scale in (("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return plural(size, "byte")


if __name__ == "__main__":
    main("folder", poll)
