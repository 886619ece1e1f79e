"""Which results the connected chats of each folder have been given already."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mur_sched.files import discard, read_bytes, write_atomically
from mur_sched.model.text import digest
from mur_sched.store.home import AgentFolder
from mur_sched.store.locks import try_lock

# They lie among the signals, which is a folder that the sandbox can write. A dot file is no signal.
_PREFIX = ".brought"


class Bookmark:
    """The id of the newest inbox item that has been looked at for a chat in one folder, or in any."""

    def __init__(self, folder: AgentFolder, chat_folder: str | None) -> None:
        suffix = f"-{digest(chat_folder)[:16]}" if chat_folder else ""
        self._path = folder.signals_path / f"{_PREFIX}{suffix}"
        self.item_id = 0
        with suppress(OSError, ValueError):
            self.item_id = int(read_bytes(self._path, 18, follow_links=False))

    def move_to(self, item_id: int) -> None:
        write_atomically(self._path, str(item_id).encode(), follow_links=False)


@contextmanager
def held_bookmark(folder: AgentFolder, chat_folder: str | None) -> Iterator[Bookmark | None]:
    """None while another chat is taking results."""
    lock = os.open(folder.signals_path, os.O_RDONLY)
    try:
        yield Bookmark(folder, chat_folder) if try_lock(lock) else None
    finally:
        os.close(lock)


def clear_bookmarks(folder: AgentFolder) -> None:
    """For when the inbox's ids start again."""
    for path in folder.signals_path.glob(f"{_PREFIX}*"):
        discard(path)
