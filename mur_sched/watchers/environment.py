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

    @classmethod
    def read(cls) -> "RunEnvironment":
        """Raises KeyError or ValueError outside a run."""
        state_folder = Path(os.environ["MUR_STATE"])
        return cls(state_folder, _instant("MUR_WATERMARK"), _instant("MUR_STARTED"), os.environ.get("MUR_ZONE", "UTC"))


def _instant(variable: str) -> float:
    return datetime.fromisoformat(os.environ[variable]).timestamp()
