"""What a watcher is told of the run that it is part of."""

import os
from datetime import datetime
from pathlib import Path

from msgspec import Struct


class RunEnvironment(Struct, frozen=True):
    state_folder: Path
    watermark: float
    started: float
    zone: str
    is_test: bool

    @classmethod
    def read(cls) -> "RunEnvironment":
        """Raises KeyError or ValueError outside a run."""
        return cls(
            Path(os.environ["MUR_STATE"]),
            _instant("MUR_WATERMARK"),
            _instant("MUR_STARTED"),
            os.environ.get("MUR_ZONE", "UTC"),
            is_test=bool(os.environ.get("MUR_TEST")),
        )


def _instant(variable: str) -> float:
    return datetime.fromisoformat(os.environ[variable]).timestamp()
