"""The scripts and styles. Their addresses change when they do, so that a browser can keep them."""

import hashlib
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException

_FOLDER = Path(__file__).with_name("static")
_NAMES = ("page.css", "editor.css", "page.js", "updates.js", "editor.js", "key.js", "icon.svg")

VERSION = hashlib.sha256(b"".join((_FOLDER / name).read_bytes() for name in _NAMES)).hexdigest()[:12]
PATHS = ("/worker.js", *(f"/static/{VERSION}/{name}" for name in _NAMES))

router = APIRouter(include_in_schema=False)


@router.get("/worker.js")
def service_worker() -> Response:
    """A service worker serves only the addresses beside and below its own."""
    return FileResponse(_FOLDER / "worker.js")


@router.get(f"/static/{VERSION}/{{name}}")
def static(name: str) -> Response:
    if name not in _NAMES:
        raise HTTPException(404)
    return FileResponse(_FOLDER / name, headers={"Cache-Control": "max-age=31536000, immutable"})
