"""Small files from the agent's side: activity, events, and requests to pause, cancel, withdraw or mark done."""

import os
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from mur_sched.files import list_untrusted_files, read_bytes, write_atomically
from mur_sched.store.home import AgentFolder

_MAX_BYTES = 8 << 10
_MOST_AT_ONCE = 1000


class Signal(Struct, frozen=True, omit_defaults=True):
    type: Literal["activity", "touch", "pause", "cancel", "withdraw", "done"]
    at: float
    subject: str = ""  # a touch's source, or the id of an entry, a proposal or an inbox item
    unattended: bool = False  # a touch from a program that no person is using, which is no activity


def write_signal(folder: AgentFolder, signal: Signal) -> None:
    folder.create()
    path = folder.signals_path / f"{signal.type}-{os.urandom(6).hex()}.json"
    write_atomically(path, msgspec.json.encode(signal), follow_links=False)


def read_signals(folder: AgentFolder) -> list[tuple[Path, Signal | None]]:
    """Oldest first, up to a limit. A file that is no signal comes with None."""
    return [(path, _read(path)) for _, path in list_untrusted_files(folder.signals_path)[:_MOST_AT_ONCE]]


def _read(path: Path) -> Signal | None:
    try:
        return msgspec.json.decode(read_bytes(path, _MAX_BYTES, follow_links=False), type=Signal)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
