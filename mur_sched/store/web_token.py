"""The web page's token. It lies at the top of the home, which the sandbox hides from agents."""

import re
import secrets

from mur_sched.files import read_bytes, storage_errors, write_atomically
from mur_sched.store.home import Home, unreadable


def web_token(home: Home) -> str:
    """Made on first use, and then kept so that browsers stay signed in."""
    home.create()
    path = home.web_token_path
    if not path.exists():
        write_atomically(path, f"{secrets.token_urlsafe(32)}\n".encode())
    with storage_errors("protect", path):
        path.chmod(0o600)
    with unreadable(path):
        token = read_bytes(path, 1 << 10).decode().strip()
        if not re.fullmatch(r"[A-Za-z0-9_-]{24,}", token):
            raise ValueError("A token is 24 or more letters, digits, `_` or `-`. Delete the file to get a new one.")
    return token
