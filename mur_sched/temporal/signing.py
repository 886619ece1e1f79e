"""A worker runs only what its runtime has signed, and each such order only once.

Whoever can reach the Temporal server can start a workflow, and that includes a sandboxed turn. The signature covers the
id that the server gave this one execution of the workflow, so a copy of a signed order is worthless in any other.
"""

import hmac
import secrets
import shutil
import time
from contextlib import suppress

import msgspec
from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.files import storage_errors, write_atomically
from mur_sched.model.jobs import Job
from mur_sched.model.text import digest
from mur_sched.model.times import DAY
from mur_sched.runs.known_secrets import read_token
from mur_sched.store.home import Home
from mur_sched.store.locks import exclusive

_REMEMBERED_FOR = 30 * DAY
_SHORTEST_KEY = 24


class Order(Struct, frozen=True):
    job: str  # as JSON, so that what is checked is the very text that was signed
    signature: str


class Execution(Struct, frozen=True):
    """One execution of a workflow, as the server knows it."""

    namespace: str
    queue: str
    workflow_id: str
    run_id: str


def runtime_key(home: Home) -> str:
    """Made on first use."""
    if not home.worker_key_path.exists():
        with exclusive(home.path, home.worker_key_path):
            if not home.worker_key_path.exists():
                write_atomically(home.worker_key_path, f"{secrets.token_urlsafe(32)}\n".encode())
    return _read_key(home)


def signed(job: Job, execution: Execution, key: str) -> Order:
    text = msgspec.json.encode(job).decode()
    return Order(text, _signature(text, execution, key))


def verified(order: object, execution: Execution, home: Home) -> Job:
    key = _read_key(home)
    with suppress(msgspec.ValidationError, UnicodeError):
        claimed = msgspec.convert(order, Order)
        if hmac.compare_digest(claimed.signature.encode(), _signature(claimed.job, execution, key).encode()):
            return msgspec.json.decode(claimed.job, type=Job)
    raise SchedError(
        f"It is not signed with the key in {home.worker_key_path}.",
        "If it came from your runtime, copy worker.key from the runtime's home to that place.",
    )


def require_first_time(execution: Execution, home: Home) -> None:
    """Record that this home's workers have begun the order, and refuse it if they had."""
    folder = home.path / "worker-orders"
    today = int(time.time()) // DAY
    name = digest(execution)[:32]
    with storage_errors("write", folder):
        (folder / str(today)).mkdir(mode=0o700, parents=True, exist_ok=True)
        days = [day for day in folder.iterdir() if day.name.isdecimal()]
        is_repeat = any((day / name).exists() for day in days)
        try:
            (folder / str(today) / name).touch(exist_ok=False)
        except FileExistsError:
            is_repeat = True
    if is_repeat:
        raise SchedError("It has been run here before.")
    for day in days:
        if int(day.name) < today - _REMEMBERED_FOR // DAY:
            shutil.rmtree(day, ignore_errors=True)


def _read_key(home: Home) -> str:
    key = read_token(home.worker_key_path) if home.worker_key_path.exists() else ""
    if len(key) < _SHORTEST_KEY:
        raise SchedError(
            f"There is no key in {home.worker_key_path}, so no job's signature can be checked.",
            "Copy worker.key there from the runtime's home. A runtime makes it once an agent names a task queue.",
        )
    return key


def _signature(job: str, execution: Execution, key: str) -> str:
    return hmac.new(key.encode(), msgspec.json.encode([execution, job]), "sha256").hexdigest()
