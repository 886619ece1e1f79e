"""Changing secrets.env. The caller holds the lock of config.yaml, which is in the same folder."""

import io
from collections.abc import Mapping

from dotenv.parser import parse_stream

from mur_sched.files import storage_errors, write_atomically
from mur_sched.store.home import Home, file_errors
from mur_sched.store.yaml.parse import read_text


def save_secrets(home: Home, changes: Mapping[str, str | None]) -> None:
    """Set these variables, or remove those given as None. Other lines stay, and the file ends up private."""
    path, text = home.secrets_path, ""
    if not changes:
        return
    if path.exists():
        with file_errors(path):
            text = read_text(path)
        with storage_errors("protect", path):
            path.chmod(0o600)
    kept = "".join(line.original.string for line in parse_stream(io.StringIO(text)) if line.key not in changes)
    added = [f"{name}='{_escaped(value)}'\n" for name, value in changes.items() if value is not None]
    if kept and not kept.endswith("\n"):
        kept += "\n"
    write_atomically(path, (kept + "".join(added)).encode())


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("'", "\\'")
