"""How config.yaml names a Temporal server."""

from msgspec import Struct

from mur_sched.model import values as form
from mur_sched.model.values import Key


class Temporal(Struct, frozen=True):
    address: str = "localhost:7233"

    @property
    def variables(self) -> list[str]:
        """Those that hold its secrets."""
        return []


TEMPORAL = form.record(Temporal, {"address": Key(form.text(1000), "The server's host and port.")})
